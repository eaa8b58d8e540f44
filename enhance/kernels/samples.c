/* Kernels on time samples. The caller's arrays have no slack, so the loops over them are plain. */
#include "kernels/kernels.h"
#include "kernels/loops.h"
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

/* Adding 1.5 * 2^8 rounds to the nearest 16-bit step, and leaves it in the low bits. */
INLINE vi rounded(const float *from) {
  return (vi)(clamp(load(from), -1, (float)INT16_MAX / 32768) + 384);
}

INLINE void write_s16_with(int16_t *restrict to, const float *restrict from, size_t stride,
                           size_t count) {
  typedef VECTOR(int16_t, LANES * 2) vsamples;
  size_t i = 0;
  for (; stride == 1 && i + LANES <= count; i += LANES) {
    const vsamples samples = __builtin_convertvector(rounded(from + i), vsamples);
    memcpy(to + i, &samples, sizeof samples);
  }
  for (; i < count; i += LANES) {
    const vi samples = rounded(from + i);
    for (size_t lane = 0; lane < enh_min(LANES, count - i); lane++)
      to[(i + lane) * stride] = (int16_t)samples[lane];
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
  FOR_EACH_VECTOR (i, count)
    store(to + i, load(a + i) * load(b + i));
}

static void multiply_difference(float *to, const float *a, const float *less, const float *b,
                                size_t count) {
  FOR_EACH_VECTOR (i, count)
    store(to + i, (load(a + i) - load(less + i)) * load(b + i));
}

static void overlap_add(float *sum, const float *frame, const float *window, size_t hop,
                        size_t count) {
  FOR_EACH_VECTOR (i, count)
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
  const float gain_step = (gains[1] - gains[0]) / (float)count,
              offset_step = (offsets[1] - offsets[0]) / (float)count, gain = gains[0],
              offset = offsets[0];
  vf steps = lane_numbers() + 1;
  FOR_EACH_VECTOR (i, count) {
    store(to + i, load(wet + i) + (offset + steps * offset_step) +
                      load(removed + i) * (gain + steps * gain_step));
    steps += LANES;
  }
}

static void add_ramp(float *to, float start, float end, size_t count) {
  const float step = (end - start) / (float)count;
  vf steps = lane_numbers() + 1;
  size_t i = 0;
  for (; i + LANES <= count; i += LANES, steps += LANES)
    store(to + i, load(to + i) + (start + steps * step));
  for (; i < count; i++)
    to[i] += start + (float)(i + 1) * step;
}

const EnhSampleKernels FOR_ISA(enh_sample_kernels) = {
    .read = {[ENH_FORMAT_F32] = read_f32, [ENH_FORMAT_S16] = read_s16},
    .write = {[ENH_FORMAT_F32] = write_f32, [ENH_FORMAT_S16] = write_s16},
    .multiply = multiply,
    .multiply_difference = multiply_difference,
    .overlap_add = overlap_add,
    .fade = fade,
    .restore = restore,
    .add_ramp = add_ramp,
};
