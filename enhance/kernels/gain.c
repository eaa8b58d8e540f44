/* Kernels of the gain rules. Each writes gain and clean. */
#include "kernels/kernels.h"
#include "kernels/loops.h"
#include "kernels/vmath.h"

constexpr float DB_PER_OCTAVE = 3.01029996f;
constexpr float LEAST_GAMMA = 1e-12f;

INLINE void store_gain(const EnhBins *b, size_t k, vf gain) {
  store(b->gain + k, gain);
  store(b->clean + k, gain * gain * load(b->gamma + k));
}

/* The amplitude rules stay finite as gamma vanishes, although their gains do not. */
INLINE void store_clean(const EnhBins *b, size_t k, vf clean) {
  store(b->clean + k, clean);
  store(b->gain + k, vsqrt(clean / vmax(load(b->gamma + k), splat(LEAST_GAMMA))));
}

INLINE vf wiener_gain(const EnhBins *b, size_t k) {
  return load(b->xi + k) / (1 + load(b->xi + k));
}

static void wiener(const EnhBins *bins, size_t count) {
  const EnhBins b = *bins;
  for (size_t k = 0; k < count; k += LANES)
    store_gain(&b, k, wiener_gain(&b, k));
}

/* Gives `use` the square root of P / (v + 4), from the fit's variable in gain. */
INLINE void evaluate_fits(const EnhBins *b, const EnhFitBlock *fits, size_t blocks, size_t count,
                          void (*use)(const EnhBins *b, size_t k, vf root)) {
  for (size_t first = 0; first < count; first += ENH_BLOCK, fits += first / ENH_BLOCK < blocks) {
    UNROLL
    for (size_t lane = 0; lane < ENH_BLOCK; lane += LANES) {
      const vf t = load(b->gain + first + lane);
      vf above = load((*fits)[ENH_FIT_DEGREE] + lane);
      vf below = load((*fits)[2 * ENH_FIT_DEGREE] + lane);
      UNROLL
      for (int power = ENH_FIT_DEGREE - 1; power >= 0; power--) {
        above = above * t + load((*fits)[power] + lane);
        below = below * t + (power ? load((*fits)[ENH_FIT_DEGREE + power] + lane) : splat(1));
      }
      const vf ratio = above / below;
      use(b, first + lane, ratio * ratio);
    }
  }
}

INLINE void scale_power(const EnhBins *b, size_t k, vf root) {
  store(b->clean + k, load(b->clean + k) * root * root);
}

INLINE void scale_gain(const EnhBins *b, size_t k, vf root) {
  store_gain(b, k, load(b->clean + k) * root);
}

/* Short passes overlap better than one long chain. Between them, gain holds the fit's variable and
 * clean the factor before the fit. */
static void fitted(const EnhBins *bins, const EnhFitBlock *fits, size_t blocks, size_t count) {
  const EnhBins b = *bins;
  FOR_EACH_VECTOR (k, count) {
    const vf w = wiener_gain(&b, k), shifted = w * load(b.gamma + k) + 4;
    store(b.gain + k, 1 - 8 / shifted);
    store(b.clean + k, w * shifted);
  }
  evaluate_fits(&b, fits, blocks, count, scale_power);
  FOR_EACH_VECTOR (k, count)
    store_clean(&b, k, load(b.clean + k));
}

static void fitted_to_prior(const EnhBins *bins, const EnhFitBlock *fits, size_t blocks,
                            size_t count) {
  const EnhBins b = *bins;
  FOR_EACH_VECTOR (k, count) {
    const vf xi = load(b.xi + k), shifted = xi + 4, gamma = xi + 1, inverse = 1 / (shifted * gamma);
    store(b.gain + k, 1 - 8 * gamma * inverse);
    store(b.clean + k, vsqrt(xi * shifted) * (shifted * inverse));
  }
  evaluate_fits(&b, fits, blocks, count, scale_gain);
}

static void tabulated(const EnhBins *bins, const float *table, int step_bits, const int32_t *start,
                      size_t count) {
  const int fraction_bits = 23 - step_bits;
  const float step = 1.0f / (float)(1 << fraction_bits);
  const float lowest = 1.0f / (1 << ENH_CURVE_OCTAVES_BELOW_1);
  const float highest = 1 << (ENH_CURVE_OCTAVES - ENH_CURVE_OCTAVES_BELOW_1);
  const EnhBins b = *bins;
  for (size_t k = 0; k < count; k += LANES) {
    const vf w = wiener_gain(&b, k), v = w * load(b.gamma + k);
    /* A float's bits are already its octave, then its place within the octave. */
    const vi position = (vi)clamp(v, lowest, highest) - (vi)splat(lowest);
    const vi index = load_int(start + k) + (position >> fraction_bits);
    const vf share = to_float(position & ((1 << fraction_bits) - 1)) * step;
    const vf log_ratio = mix((vf)gather(table, index), (vf)gather(table + 1, index), share);
    store_clean(&b, k, w * (v + 4) * vexp2(log_ratio));
  }
}

static void mean_snr(float *to, const float *frames, size_t frame_count, const float *noise,
                     size_t count) {
  for (size_t k = 0; k < count; k += LANES) {
    vf sum = {0};
    for (size_t frame = 0; frame < frame_count; frame++)
      sum += load(frames + frame * count + k);
    const vf snr = sum / ((load(noise + k) + ENH_TINY_POWER) * (float)frame_count);
    store(to + k, clamp(snr, LEAST_GAMMA, ENH_MAX_SNR));
  }
}

static void subtraction(const EnhBins *bins, const float *snr, size_t count) {
  const EnhBins b = *bins;
  for (size_t k = 0; k < count; k += LANES)
    store_gain(&b, k, vmax(1 - 1 / load(snr + k), splat(0)));
}

static void robust(const EnhBins *bins, const float *snr, const uint32_t *table,
                   const int32_t *start, size_t count) {
  const EnhBins b = *bins;
  for (size_t k = 0; k < count; k += LANES) {
    const vf position = ENH_ROBUST_CELLS * load(snr + k) / (load(snr + k) + (float)ENH_ROBUST_KNEE);
    const vi cell = to_int(vmin(position, splat(ENH_ROBUST_CELLS - 1)));
    const vu ends = (vu)gather(table, load_int(start + k) + cell);
    const vf root =
        mix(to_float((vi)(ends & 0xFFFF)), to_float((vi)(ends >> 16)), position - to_float(cell));
    store_gain(&b, k, root * root * (1.0f / UINT16_MAX / UINT16_MAX));
  }
}

INLINE vi row_start(vf mean_db) {
  return to_int(clamp(mean_db - (float)ENH_ROBUST_LOWEST_DB + 0.5f, 0, ENH_ROBUST_ROWS - 1)) *
         ENH_ROBUST_CELLS;
}

static void tracked_rows(int32_t *start, float *average, const float *noise, float *scratch,
                         size_t bins) {
  enum { REACH = 4 };
  average[-1] = average[0];
  average[bins] = average[bins - 1];
  for (size_t k = 0; k < bins; k += LANES) {
    const vf smoothed =
        0.25f * (load(average + k - 1) + load(average + k + 1)) + 0.5f * load(average + k);
    store(scratch + k, vmin(smoothed / (load(noise + k) + ENH_TINY_POWER), splat(ENH_MAX_SNR)));
  }
  for (size_t i = 1; i <= REACH; i++) {
    *(scratch - i) = scratch[0];
    scratch[bins - 1 + i] = scratch[bins - 1];
  }
  for (size_t k = 0; k < bins; k += LANES) {
    vf sum = {0};
    for (int offset = -REACH; offset <= REACH; offset++)
      sum += load(scratch + k + offset);
    const vf speech = vmax(sum / (2.0f * REACH + 1) - 1, splat(0.03f));
    store_int(start + k, row_start(DB_PER_OCTAVE * vlog2(speech) - 25));
  }
}

static void fitted_rows(int32_t *start, const float *noise, float level_db, size_t count) {
  for (size_t k = 0; k < count; k += LANES)
    store_int(start + k,
              row_start(level_db - DB_PER_OCTAVE * vlog2(load(noise + k) + ENH_TINY_POWER)));
}

/* The rank-one term: stores each bin's noise share q and last power, and returns the products c b
 * and c of docs/estimators.md. Linked channels count as one long vector. */
INLINE void multidim_projection(const EnhBins *b, const EnhMultidimFrame *f,
                                const EnhSpectrum *noisy, const float *previous, size_t channels,
                                size_t count, float *cb, float *c) {
  const float per_channel = 1.0f / (float)channels, coupled = f->delta * f->smoothing;
  vf energy = {0}, overlap = {0};
  for (size_t k = 0; k < count; k += LANES) {
    vf last = {0}, cross = {0};
    for (size_t channel = 0; channel < channels; channel++) {
      const vf re = load(previous + 2 * channel * count + k),
               im = load(previous + (2 * channel + 1) * count + k);
      last += per_channel * norm(re, im);
      cross += per_channel * (re * load(noisy[channel].re + k) + im * load(noisy[channel].im + k));
    }
    const vf noise = load(b->noise + k) + ENH_TINY_POWER;
    const vf total = noise + (1 - f->smoothing) * vmax(load(f->diagonal + k) - noise, splat(0)) +
                     (f->smoothing - coupled + 1 / ENH_MAX_SNR) * last;
    const vf bin = lane_numbers() + (float)k;
    const vf weight = choose((bin == 0) | (bin == (float)f->last_bin), splat(1), splat(2)) / total;
    energy += weight * last;
    overlap += weight * cross;
    store(f->share + k, noise / total);
    store(f->last_power + k, last);
  }
  *c = coupled / (1 + coupled * sum_lanes(energy));
  *cb = *c * sum_lanes(overlap);
}

static void multidim(const EnhBins *bins, const EnhMultidimFrame *f, const EnhSpectrum *noisy,
                     float *previous, size_t channels, size_t count) {
  const EnhBins b = *bins;
  float cb, c;
  multidim_projection(&b, f, noisy, previous, channels, count, &cb, &c);
  for (size_t k = 0; k < count; k += LANES) {
    const vf q = load(f->share + k);
    const vf variance = load(b.noise + k) * (1 - q) + c * q * q * load(f->last_power + k);
    vf speech = f->complex_output ? splat(0) : f->blend * variance;
    for (size_t channel = 0; channel < channels; channel++) {
      float *re = previous + 2 * channel * count + k, *im = re + count;
      store(re, (1 - q) * load(noisy[channel].re + k) + cb * q * load(re));
      store(im, (1 - q) * load(noisy[channel].im + k) + cb * q * load(im));
      speech += norm(load(re), load(im)) / (float)channels;
    }
    const vf gain = vsqrt(vmin(speech / (load(b.power + k) + ENH_TINY_POWER), splat(ENH_MAX_SNR)));
    store_gain(&b, k, gain);
    for (size_t channel = 0; channel < channels; channel++) {
      float *re = previous + 2 * channel * count + k, *im = re + count;
      const vf y_re = load(noisy[channel].re + k), y_im = load(noisy[channel].im + k);
      if (f->complex_output) {
        /* Only the phase is set here, so that the gain still passes through the limit. */
        const vf z_re = mix(load(re), y_re, splat(f->floor)),
                 z_im = mix(load(im), y_im, splat(f->floor));
        const vf scale = vsqrt(norm(y_re, y_im)) / vsqrt(norm(z_re, z_im) + 1e-30f);
        store(noisy[channel].re + k, z_re * scale);
        store(noisy[channel].im + k, z_im * scale);
      } else {
        store(re, gain * y_re);
        store(im, gain * y_im);
      }
    }
  }
}

const EnhGainKernels FOR_ISA(enh_gain_kernels) = {
    .wiener = wiener,
    .fitted = fitted,
    .fitted_to_prior = fitted_to_prior,
    .tabulated = tabulated,
    .mean_snr = mean_snr,
    .subtraction = subtraction,
    .robust = robust,
    .tracked_rows = tracked_rows,
    .fitted_rows = fitted_rows,
    .multidim = multidim,
};
