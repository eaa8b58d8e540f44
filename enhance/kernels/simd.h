/* Vectors of the target's native width. This is the only file that names an instruction set. */
#pragma once

#include <math.h>
#include <stdint.h>

#if defined(__AVX512VNNI__)
#define LANES 16
#define X86(name) _mm512_##name
#define EACH_LANE(f)                                                                               \
  f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), f(8), f(9), f(10), f(11), f(12), f(13), f(14),   \
      f(15)
#elif defined(__AVX2__)
#define LANES 8
#define X86(name) _mm256_##name
#define EACH_LANE(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)
#else
#define LANES 4
#define EACH_LANE(f) f(0), f(1), f(2), f(3)
#if defined(__SSE2__)
#define X86(name) _mm_##name
#endif
#endif

#if defined(X86)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 20")
#define VECTOR(type, bytes) type __attribute__((vector_size(bytes)))
#define ANY_ADDRESS __attribute__((aligned(1), may_alias))

typedef VECTOR(float, LANES * 4) vf;
typedef VECTOR(int32_t, LANES * 4) vi;
typedef VECTOR(uint32_t, LANES * 4) vu;
typedef VECTOR(long long, LANES * 4) vraw;
typedef VECTOR(uint8_t, LANES) vbytes;
typedef vf vf_memory ANY_ADDRESS;
typedef vi vi_memory ANY_ADDRESS;
typedef int32_t quad_memory ANY_ADDRESS;

INLINE vf load(const float *from) { return *(const vf_memory *)from; }
INLINE void store(float *to, vf value) { *(vf_memory *)to = value; }
INLINE vi load_int(const void *from) { return *(const vi_memory *)from; }
INLINE void store_int(void *to, vi value) { *(vi_memory *)to = value; }

INLINE vf splat(float value) { return value - (vf){0}; }
INLINE vi splat_quad(const void *bytes) { return *(const quad_memory *)bytes + (vi){0}; }
INLINE vf to_float(vi value) { return __builtin_convertvector(value, vf); }
INLINE vi to_int(vf value) { return __builtin_convertvector(value, vi); } /* truncates */
INLINE vf choose(vi mask, vf yes, vf no) { return (vf)((mask & (vi)yes) | (~mask & (vi)no)); }

/* Both return b where a is NaN. */
#if defined(X86)
INLINE vf vmin(vf a, vf b) { return X86(min_ps)(a, b); }
INLINE vf vmax(vf a, vf b) { return X86(max_ps)(a, b); }
INLINE vf vsqrt(vf a) { return X86(sqrt_ps)(a); }
#elif defined(__aarch64__)
INLINE vf vmin(vf a, vf b) { return vminnmq_f32(a, b); }
INLINE vf vmax(vf a, vf b) { return vmaxnmq_f32(a, b); }
INLINE vf vsqrt(vf a) { return vsqrtq_f32(a); }
#else
INLINE vf vmin(vf a, vf b) { return choose(a < b, a, b); }
INLINE vf vmax(vf a, vf b) { return choose(a > b, a, b); }
INLINE vf vsqrt(vf a) { return (vf){sqrtf(a[0]), sqrtf(a[1]), sqrtf(a[2]), sqrtf(a[3])}; }
#endif

INLINE vf clamp(vf value, float low, float high) {
  return vmin(vmax(value, splat(low)), splat(high));
}

/* Plain loads: the gather instructions are no faster on AMD, and slower on patched Intel. */
INLINE vi gather(const void *table, vi index) {
  uint32_t at[LANES];
  store_int(at, index);
  __asm__("" : "+m"(at)); /* reading them back is quicker than taking the vector apart */
#define GATHERED(lane) ((const quad_memory *)table)[at[lane]]
  return (vi){EACH_LANE(GATHERED)};
}

#if defined(__clang__)
#define SHUFFLE(a, b, source_of) __builtin_shufflevector(a, b, EACH_LANE(source_of))
#else
#define SHUFFLE(a, b, source_of) __builtin_shuffle(a, b, (vi){EACH_LANE(source_of)})
#endif
#define LANE_INDEX(i) (i)
#define REVERSED(i) (LANES - 1 - (i))
#define NEIGHBOUR(i) ((i) ^ 1)
#define ZIP_LOW(i) ((i) / 2 + (i) % 2 * LANES)
#define ZIP_HIGH(i) (ZIP_LOW(i) + LANES / 2)

INLINE vf lane_numbers(void) { return (vf){EACH_LANE(LANE_INDEX)}; }
INLINE vf reverse(vf value) { return SHUFFLE(value, value, REVERSED); }

#define TWO_APART(i) ((i) ^ 2)
#define FOUR_APART(i) (((i) ^ 4) % LANES)
#define EIGHT_APART(i) (((i) ^ 8) % LANES)

/* Joins halves, until every lane holds the result. */
INLINE float reduce(vf value, vf (*join)(vf, vf)) {
  if (LANES > 8)
    value = join(value, SHUFFLE(value, value, EIGHT_APART));
  if (LANES > 4)
    value = join(value, SHUFFLE(value, value, FOUR_APART));
  value = join(value, SHUFFLE(value, value, TWO_APART));
  return join(value, SHUFFLE(value, value, NEIGHBOUR))[0];
}

INLINE vf vadd(vf a, vf b) { return a + b; }
INLINE float sum_lanes(vf value) { return reduce(value, vadd); }
INLINE float max_lanes(vf value) { return reduce(value, vmax); }

/* Where in a word lies the byte that is at this offset in memory. */
INLINE int byte_shift(int offset) {
  return 8 * (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 3 - offset : offset);
}

typedef struct {
  vf re, im;
} vcomplex;

INLINE void store_interleaved(float *pairs, vcomplex z) {
  store(pairs, SHUFFLE(z.re, z.im, ZIP_LOW));
  store(pairs + LANES, SHUFFLE(z.re, z.im, ZIP_HIGH));
}

/* For values from 0 to 127. Below AVX-512, GCC makes the portable form scalar. */
INLINE vbytes narrow_to_bytes(vi value) {
#if LANES == 8
  const __m128i words = _mm_packs_epi32(_mm256_castsi256_si128((vraw)value),
                                        _mm256_extracti128_si256((vraw)value, 1));
  return (vbytes)_mm_packus_epi16(words, words)[0];
#else
  return __builtin_convertvector(value, vbytes);
#endif
}

/* Truncates each value, holds it from 0 to 127, and puts a lane's four values into its bytes.
 * A value of 2^31 or more, which no trained model gives, may come out as either limit. */
INLINE vi to_quads(const vf values[4]) {
#if LANES == 8
  __m256i halves[2];
  for (int i = 0; i < 2; i++)
    halves[i] = _mm256_packs_epi32(_mm256_cvttps_epi32(values[2 * i]),
                                   _mm256_cvttps_epi32(values[2 * i + 1]));
  const __m256i bytes = _mm256_max_epi8(_mm256_packs_epi16(halves[0], halves[1]), (__m256i){0});
  const __m128i transposed = _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  return (vi)_mm256_shuffle_epi8(bytes, _mm256_set_m128i(transposed, transposed));
#else
  vu word = {0};
  UNROLL
  for (int i = 0; i < 4; i++)
    word |= (vu)to_int(clamp(values[i], 0, INT8_MAX)) << byte_shift(i);
  return (vi)word;
#endif
}

/* add_quads() adds to each lane the products of its four bytes, of 0 to 127, and four signed
 * weights. quad_total() turns such a sum into an integer. Without an instruction for the purpose,
 * each pair of bytes has a sum of its own in 16 bits, which must stay within their range. */
#if LANES == 16
typedef vi vquads;
INLINE vquads add_quads(vquads sum, vi bytes, vi weights) {
  return (vi)_mm512_dpbusd_epi32((vraw)sum, (vraw)bytes, (vraw)weights);
}
INLINE vi quad_total(vquads sum) { return sum; }
#elif defined(__ARM_FEATURE_DOTPROD)
typedef vi vquads;
INLINE vquads add_quads(vquads sum, vi bytes, vi weights) {
  return vdotq_s32(sum, (int8x16_t)bytes, (int8x16_t)weights);
}
INLINE vi quad_total(vquads sum) { return sum; }
#else
typedef VECTOR(int16_t, LANES * 4) vshort;
typedef VECTOR(uint16_t, LANES * 4) vushort;
typedef vshort vquads;

INLINE vquads add_quads(vquads sum, vi bytes, vi weights) {
#if defined(__SSSE3__)
  const vshort pairs = (vshort)X86(maddubs_epi16)((vraw)bytes, (vraw)weights);
#elif defined(__aarch64__)
  const int8x16_t a = (int8x16_t)bytes, b = (int8x16_t)weights;
  const vshort pairs = vpaddq_s16(vmull_s8(vget_low_s8(a), vget_low_s8(b)), vmull_high_s8(a, b));
#else
  const vshort pairs = (vshort)((vushort)bytes & 0xFF) * ((vshort)((vushort)weights << 8) >> 8) +
                       (vshort)((vushort)bytes >> 8) * ((vshort)weights >> 8);
#endif
  sum += pairs;
#if defined(X86)
  __asm__ volatile("" : "+x"(sum)); /* or GCC multiplies all first, and runs out of registers */
#endif
  return sum;
}

INLINE vi quad_total(vquads sum) {
#if defined(X86)
  return (vi)X86(madd_epi16)((vraw)sum, X86(set1_epi16)(1));
#else
  return ((vi)((vu)sum << 16) >> 16) + ((vi)sum >> 16);
#endif
}
#endif

/* Gives an exported table its per-instruction-set name. */
#define PASTE_(a, b) a##_##b
#define PASTE(a, b) PASTE_(a, b)
#define FOR_ISA(name) PASTE(name, ENH_ISA)
