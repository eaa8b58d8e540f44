/* Kernels with which the guards listen. Unlike the others, they take runs of any length. */
#include "kernels/kernels.h"
#include "kernels/vmath.h"

/* Zero in the lanes past the end. */
INLINE vf first_lanes(vf value, size_t count) {
  return choose(lane_numbers() < (float)count, value, splat(0));
}

/* Here and below, several sums hide the latency of each addition. */
enum { SUMS = 4 };

INLINE float sum_all(const vf sums[SUMS]) {
  return sum_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

static EnhMoments moments(const float *values, float centre, size_t count) {
  vf sums[SUMS] = {}, squares[SUMS] = {};
  size_t i = 0;
  for (; i + SUMS * LANES <= count; i += SUMS * LANES) {
    UNROLL
    for (int way = 0; way < SUMS; way++) {
      const vf value = load(values + i + way * LANES) - centre;
      sums[way] += value;
      squares[way] += value * value;
    }
  }
  for (; i < count; i += LANES) {
    const vf value = first_lanes(load(values + i) - centre, count - i);
    sums[0] += value;
    squares[0] += value * value;
  }
  return (EnhMoments){sum_all(sums), sum_all(squares)};
}

static float distance(const float *a, const float *b, size_t count) {
  vf sums[SUMS] = {};
  size_t i = 0;
  for (; i + SUMS * LANES <= count; i += SUMS * LANES) {
    UNROLL
    for (int way = 0; way < SUMS; way++) {
      const vf difference = load(a + i + way * LANES) - load(b + i + way * LANES);
      sums[way] += difference * difference;
    }
  }
  for (; i < count; i += LANES) {
    const vf difference = first_lanes(load(a + i) - load(b + i), count - i);
    sums[0] += difference * difference;
  }
  return sum_all(sums);
}

INLINE vcomplex times(vcomplex a, vcomplex b) {
  return (vcomplex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

INLINE vcomplex times_plus(vcomplex a, vcomplex b, vcomplex c) {
  return (vcomplex){(c.re + a.re * b.re) - a.im * b.im, (c.im + a.re * b.im) + a.im * b.re};
}

static void circle(EnhSpectrum to, double first, double step, size_t count) {
  const double step_re = cos(step), step_im = sin(step);
  double re = cos(first), im = sin(first);
  for (size_t i = 0; i < LANES; i++) {
    to.re[i] = (float)re;
    to.im[i] = (float)im;
    const double turned = re * step_re - im * step_im;
    im = re * step_im + im * step_re;
    re = turned;
  }
  const vcomplex turn = {splat((float)cos(LANES * step)), splat((float)sin(LANES * step))};
  vcomplex z = {load(to.re), load(to.im)};
  for (size_t i = LANES; i < count; i += LANES) {
    z = times(z, turn);
    store(to.re + i, z.re);
    store(to.im + i, z.im);
  }
}

static void series(float *to, EnhSpectrum points, size_t count, EnhSpectrum terms,
                   size_t term_count) {
  /* Several at a time hide the latency of each step. */
  enum { WAYS = LANES == 16 ? 2 : 4 };
  for (size_t i = 0; i < count; i += WAYS * LANES) {
    vcomplex z[WAYS], sum[WAYS] = {};
    UNROLL
    for (int way = 0; way < WAYS; way++)
      z[way] = (vcomplex){load(points.re + i + way * LANES), load(points.im + i + way * LANES)};
    for (size_t n = term_count; n-- > 0;) {
      UNROLL
      for (int way = 0; way < WAYS; way++)
        sum[way] = times_plus(sum[way], z[way], (vcomplex){splat(terms.re[n]), splat(terms.im[n])});
    }
    UNROLL
    for (int way = 0; way < WAYS; way++)
      store(to + i + way * LANES, sum[way].re);
  }
}

/* Horner's rule in z^RUN: within a run a real sample costs two multiplications, not four. */
static void transform(EnhSpectrum points, size_t count, const float *samples, size_t length) {
  enum { RUN = 6 };
  for (size_t i = 0; i < count; i += LANES) {
    vcomplex powers[RUN + 1] = {[1] = {load(points.re + i), load(points.im + i)}}, sum = {};
    UNROLL
    for (int n = 2; n <= RUN; n++)
      powers[n] = times(powers[n / 2], powers[n - n / 2]);
    size_t left = length;
    while (left % RUN)
      sum = times_plus(sum, powers[1], (vcomplex){.re = splat(samples[--left])});
    for (; left > 0; left -= RUN) {
      const float *run = samples + left - RUN;
      vcomplex part = {run[0] + run[1] * powers[1].re, run[1] * powers[1].im};
      UNROLL
      for (int n = 2; n < RUN; n++)
        part = (vcomplex){part.re + run[n] * powers[n].re, part.im + run[n] * powers[n].im};
      sum = times_plus(sum, powers[RUN], part);
    }
    store(points.re + i, sum.re);
    store(points.im + i, sum.im);
  }
}

INLINE vf change_in_amplitude(EnhSpectrum spectrum, float *average, float share, size_t k) {
  const vf change = vsqrt(norm(load(spectrum.re + k), load(spectrum.im + k))) - load(average + k);
  store(average + k, load(average + k) + share * change);
  return change;
}

static EnhChanges compare_changes(const EnhSpectrum spectra[2], float *averages, float share,
                                  size_t bins) {
  vf first = {}, second = {}, both = {};
  for (size_t k = 0; k < bins; k += LANES) {
    const vf a = change_in_amplitude(spectra[0], averages, share, k);
    const vf b = change_in_amplitude(spectra[1], averages + bins, share, k);
    first += a * a;
    second += b * b;
    both += a * b;
  }
  return (EnhChanges){{sum_lanes(first), sum_lanes(second)}, sum_lanes(both)};
}

const EnhGuardKernels FOR_ISA(enh_guard_kernels) = {
    .moments = moments,
    .distance = distance,
    .circle = circle,
    .series = series,
    .transform = transform,
    .compare_changes = compare_changes,
};
