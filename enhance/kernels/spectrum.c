/* Kernels on spectra that belong to no one method. */
#include "kernels/kernels.h"
#include "kernels/loops.h"
#include "kernels/points.h"
#include "kernels/vmath.h"

INLINE vcomplex reversed(vcomplex z) { return (vcomplex){reverse(z.re), reverse(z.im)}; }

INLINE vcomplex load_bins(EnhSpectrum from, size_t k) {
  return (vcomplex){load(from.re + k), load(from.im + k)};
}

INLINE void store_bins(EnhSpectrum to, size_t k, vcomplex z) {
  store(to.re + k, z.re);
  store(to.im + k, z.im);
}

INLINE vcomplex scaled(vcomplex z, vf gain) { return (vcomplex){z.re * gain, z.im * gain}; }

/* Bins k and half - k depend on each other alone, in the same way in both directions:
 * (a, b) becomes (s + t d, conj(s - t d)), where s = a + conj(b) and d = a - conj(b). */
INLINE void butterfly(vcomplex *a, vcomplex *b, vf t_re, vf t_im) {
  const vcomplex s = {a->re + b->re, a->im - b->im}, d = {a->re - b->re, a->im + b->im};
  const vcomplex td = {t_re * d.re - t_im * d.im, t_re * d.im + t_im * d.re};
  *a = (vcomplex){s.re + td.re, s.im + td.im};
  *b = (vcomplex){s.re - td.re, td.im - s.im};
}

static void split(EnhSpectrum to, const float *packed, EnhSpectrum twiddle, size_t half) {
  for (size_t k = 0; k <= half / 2; k += LANES) {
    const size_t mirror = half - k - (LANES - 1);
    vcomplex a = load_points(packed + 2 * k);
    vcomplex b = load_points_backwards(packed + 2 * mirror);
    butterfly(&a, &b, load(twiddle.re + k), load(twiddle.im + k));
    store_bins(to, k, scaled(a, splat(0.5f)));
    store_bins(to, mirror, reversed(scaled(b, splat(0.5f))));
  }
}

static void merge(float *packed, EnhSpectrum from, const float *gain, EnhSpectrum twiddle,
                  size_t half) {
  for (size_t k = 0; k <= half / 2; k += LANES) {
    const size_t mirror = half - k - (LANES - 1);
    vcomplex a = scaled(load_bins(from, k), load(gain + k));
    vcomplex b = reversed(scaled(load_bins(from, mirror), load(gain + mirror)));
    butterfly(&a, &b, load(twiddle.re + k), -load(twiddle.im + k));
    store_interleaved(packed + 2 * k, a);
    store_interleaved(packed + 2 * mirror, reversed(b));
  }
}

static void deal(float *to, const float *from, size_t points) {
  FOR_EACH_VECTOR (i, points)
    deal_points(to + i, to + points + i, from + 2 * i);
}

static void join(float *to, const float *from, const float *turns, float sign, size_t points) {
  FOR_EACH_VECTOR (i, points) {
    const vf even = load(from + i), odd = load(from + points + i);
    const vf turned =
        odd * load(turns + i) + SHUFFLE(odd, odd, NEIGHBOUR) * sign * load(turns + points + i);
    store(to + i, even + turned);
    store(to + points + i, even - turned);
  }
}

static void add_power(float *power, EnhSpectrum spectrum, float keep, float share, size_t bins) {
  FOR_EACH_VECTOR (k, bins)
    store(power + k,
          keep * load(power + k) + share * norm(load(spectrum.re + k), load(spectrum.im + k)));
}

static void approach(float *average, const float *value, float share, size_t bins) {
  for (size_t k = 0; k < bins; k += LANES)
    store(average + k, (1 - share) * load(average + k) + share * load(value + k));
}

static void limit(float *to, const float *from, float low, float high, size_t bins) {
  FOR_EACH_VECTOR (k, bins)
    store(to + k, clamp(load(from + k), low, high));
}

static float total(const float *values, size_t bins) {
  vf sum = {};
  for (size_t k = 0; k < bins; k += ENH_BLOCK) {
    vf block = load(values + k);
    UNROLL
    for (size_t lane = LANES; lane < ENH_BLOCK; lane += LANES)
      block += load(values + k + lane);
    sum += block;
  }
  return sum_lanes(sum);
}

static float dot(const float *a, const float *b, size_t bins) {
  vf sum = {0};
  for (size_t k = 0; k < bins; k += LANES)
    sum += load(a + k) * load(b + k);
  return sum_lanes(sum);
}

static EnhPowerSums sum_powers(const EnhBins *bins, const float *gain, size_t count) {
  vf input = {}, output = {}, noise = {};
  for (size_t k = 0; k < count; k += LANES) {
    input += load(bins->power + k);
    output += load(gain + k) * load(bins->power + k) * load(gain + k);
    noise += load(bins->noise + k);
  }
  return (EnhPowerSums){sum_lanes(input), sum_lanes(output), sum_lanes(noise)};
}

const EnhSpectrumKernels FOR_ISA(enh_spectrum_kernels) = {
    .split = split,
    .merge = merge,
    .deal = deal,
    .join = join,
    .add_power = add_power,
    .approach = approach,
    .limit = limit,
    .total = total,
    .dot = dot,
    .sum_powers = sum_powers,
};
