/* Kernels on time samples. The caller's arrays have no slack, so the loops over them are plain. */
#include "kernels/kernels.h"
#include "kernels/vmath.h"

constexpr float LARGEST_SAMPLE = 16777216.0f;
constexpr float SMALLEST_SAMPLE = 1e-15f;

INLINE bool read_f32_with(float *restrict to, const float *restrict from, size_t stride,
                          size_t count) {
  int audible = 0;
  for (size_t i = 0; i < count; i++) {
    const float sample = from[i * stride], size = fabsf(sample);
    const int usable = (size > SMALLEST_SAMPLE) & (size <= LARGEST_SAMPLE);
    to[i] = usable ? sample : 0;
    audible |= usable;
  }
  return audible;
}

INLINE bool read_s16_with(float *restrict to, const int16_t *restrict from, size_t stride,
                          size_t count) {
  int16_t audible = 0;
  for (size_t i = 0; i < count; i++) {
    to[i] = (float)from[i * stride] * (1.0f / 32768);
    audible = (int16_t)(audible | from[i * stride]);
  }
  return audible;
}

INLINE void write_f32_with(float *restrict to, const float *restrict from, size_t stride,
                           size_t count) {
  for (size_t i = 0; i < count; i++)
    to[i * stride] = from[i];
}

INLINE void write_s16_with(int16_t *restrict to, const float *restrict from, size_t stride,
                           size_t count) {
  typedef VECTOR(int16_t, LANES * 2) vsamples;
  for (size_t i = 0; i < count; i += LANES) {
    /* Adding 1.5 * 2^23 rounds to the nearest integer, and leaves it in the low bits. */
    const vf scaled = clamp(load(from + i) * 32768, INT16_MIN, INT16_MAX) + 12582912.0f;
    const vsamples rounded = __builtin_convertvector((vi)scaled, vsamples);
    if (stride == 1 && i + LANES <= count)
      memcpy(to + i, &rounded, sizeof rounded);
    else
      for (size_t lane = 0; lane < enh_min(LANES, count - i); lane++)
        to[(i + lane) * stride] = rounded[lane];
  }
}

/* A constant stride lets the compiler vectorise mono and stereo. */
#define WITH_STRIDE(function)                                                                      \
  (stride == 1   ? function(to, from, 1, count)                                                    \
   : stride == 2 ? function(to, from, 2, count)                                                    \
                 : function(to, from, stride, count))

static bool read_f32(float *to, const void *from, size_t stride, size_t count) {
  return WITH_STRIDE(read_f32_with);
}

static bool read_s16(float *to, const void *from, size_t stride, size_t count) {
  return WITH_STRIDE(read_s16_with);
}

static void write_f32(void *to, const float *from, size_t stride, size_t count) {
  WITH_STRIDE(write_f32_with);
}

static void write_s16(void *to, const float *from, size_t stride, size_t count) {
  WITH_STRIDE(write_s16_with);
}

static void multiply(float *to, const float *a, const float *b, size_t count) {
  for (size_t i = 0; i < count; i += LANES)
    store(to + i, load(a + i) * load(b + i));
}

static void multiply_difference(float *to, const float *a, const float *less, const float *b,
                                size_t count) {
  for (size_t i = 0; i < count; i += LANES)
    store(to + i, (load(a + i) - load(less + i)) * load(b + i));
}

static void overlap_add(float *sum, const float *frame, const float *window, size_t hop,
                        size_t count) {
  for (size_t i = 0; i < count; i += LANES)
    store(sum + i, load(sum + hop + i) + load(frame + i) * load(window + i));
}

static void fade(float *to, const float *wet, const float *dry, EnhFade shares, size_t count) {
  for (size_t i = 0; i < count; i += LANES) {
    const vf step = lane_numbers() + (float)(i + 1);
    store(to + i, load(wet + i) * (shares.wet + step * shares.wet_step) +
                      load(dry + i) * (shares.dry + step * shares.dry_step));
  }
}

static void restore(float *to, const float *wet, const float *removed, const float gains[2],
                    const float offsets[2], size_t count) {
  const vf gain[2] = {splat(gains[0]), splat(gains[1])},
           offset[2] = {splat(offsets[0]), splat(offsets[1])};
  for (size_t i = 0; i < count; i += LANES) {
    const vf along = (lane_numbers() + (float)(i + 1)) * (1 / (float)count);
    store(to + i, load(wet + i) + load(removed + i) * mix(gain[0], gain[1], along) +
                      mix(offset[0], offset[1], along));
  }
}

const EnhSampleKernels FOR_ISA(enh_sample_kernels) = {
    .read = {[ENH_FORMAT_F32] = read_f32, [ENH_FORMAT_S16] = read_s16},
    .write = {[ENH_FORMAT_F32] = write_f32, [ENH_FORMAT_S16] = write_s16},
    .multiply = multiply,
    .multiply_difference = multiply_difference,
    .overlap_add = overlap_add,
    .fade = fade,
    .restore = restore,
};
