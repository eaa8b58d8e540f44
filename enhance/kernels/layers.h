/* What the kernels of the models share. */
#pragma once

#include "kernels/kernels.h"
#include "kernels/vmath.h"

extern const EnhBandKernels FOR_ISA(enh_band_kernels);
EnhRefine FOR_ISA(enh_refine);

/* From a network's output to ln xi, or to log odds. */
constexpr float OUTPUT_SCALE = 3;

enum { PER_BLOCK = ENH_BLOCK / LANES, SUMS = 4 };

/* Adds up one block's columns or diagonals, for several vectors that lie stride apart. */
INLINE void add_run(vf sums[SUMS][PER_BLOCK], const float *weights, const float *input,
                    size_t count, bool diagonal, int vectors, size_t stride) {
  /* Alternating between sums hides the latency of each addition. */
  const int ways = SUMS / vectors;
  for (size_t i = 0; i < count; i += ways, weights += ways * ENH_BLOCK) {
    UNROLL
    for (int sum = 0; sum < SUMS; sum++) {
      const float *first = input + sum / ways * stride + i + sum % ways;
      UNROLL
      for (int part = 0; part < PER_BLOCK; part++)
        sums[sum][part] += (diagonal ? load(first + part * LANES) : splat(*first)) *
                           load(weights + sum % ways * ENH_BLOCK + part * LANES);
    }
  }
}

/* Multiplies those vectors by one matrix. */
INLINE void banded(float *to, const EnhBanded *matrix, const float *from, size_t outputs,
                   int vectors, size_t stride) {
  const float *weights = matrix->weights;
  const int ways = SUMS / vectors;
  for (size_t block = 0; block < outputs / ENH_BLOCK; block++) {
    const struct EnhRun run = matrix->runs[block];
    vf sums[SUMS][PER_BLOCK] = {0};
    if (run.diagonal)
      add_run(sums, weights, from + run.first, run.count, true, vectors, stride);
    else
      add_run(sums, weights, from + run.first, run.count, false, vectors, stride);
    weights += run.count * ENH_BLOCK;
    UNROLL
    for (int part = 0; part < PER_BLOCK; part++) {
      UNROLL
      for (int vector = 0; vector < vectors; vector++) {
        vf total = sums[vector * ways][part];
        UNROLL
        for (int way = 1; way < ways; way++)
          total += sums[vector * ways + way][part];
        store(to + vector * outputs + block * ENH_BLOCK + part * LANES, total);
      }
    }
  }
}

INLINE vi pack(const vf channels[4], float steps, float zero) {
  vf scaled[4];
  UNROLL
  for (int channel = 0; channel < 4; channel++)
    scaled[channel] = channels[channel] * steps + (zero + 0.5f);
  return to_quads(scaled);
}

INLINE void store_bytes(uint8_t *to, vf value, float steps) {
  const vf scaled = value * steps + ((float)ENH_SIGNED_ZERO + 0.5f);
  const vbytes bytes = narrow_to_bytes(to_int(clamp(scaled, 0, ENH_LARGEST_BYTE)));
  memcpy(to, &bytes, sizeof bytes);
}

INLINE void set_margins(EnhPlane *planes, int count, int bands, uint8_t zero) {
  for (int i = 0; i < count; i++)
    planes[i].below[ENH_BAND_BLOCK - 1] = planes[i].bands[bands] = (int32_t)(zero * 0x01010101U);
}
