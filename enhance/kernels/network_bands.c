/* Between a frame's bins and the models' bands: the features on the way in, and the SNR and the
 * filter on the way out. */
#include "kernels/layers.h"

static void add_phase(EnhPhaseProducts products, const EnhBands *bands, const float *re,
                      const float *im, float *earlier, float share, bool first) {
  for (size_t k = 0; k < ENH_PHASE_BINS; k += LANES) {
    const vcomplex now = {load(re + k), load(im + k)};
    const vcomplex others[2] = {{load(re + k + 1), -load(im + k + 1)},
                                {load(earlier + k), load(earlier + ENH_PHASE_BINS + k)}};
    const vcomplex sides[2] = {{now.re, -now.im}, now};
    const vcomplex turns[2] = {{splat(bands->centre_re), splat(bands->centre_im)},
                               {load(bands->advance_re + k), load(bands->advance_im + k)}};
    UNROLL
    for (int i = 0; i < 2; i++) {
      const vf z_re = share * (sides[i].re * others[i].re + sides[i].im * others[i].im);
      const vf z_im = share * (sides[i].im * others[i].re - sides[i].re * others[i].im);
      float *sum_re = products[2 * i] + k, *sum_im = products[2 * i + 1] + k;
      store(sum_re, (first ? splat(0) : load(sum_re)) + z_re * turns[i].re - z_im * turns[i].im);
      store(sum_im, (first ? splat(0) : load(sum_im)) + z_re * turns[i].im + z_im * turns[i].re);
    }
    store(earlier + k, now.re);
    store(earlier + ENH_PHASE_BINS + k, now.im);
  }
}

/* Log power against four references that all move with the input level. Floors power in place. */
INLINE void level_features(EnhPlane *plane, EnhFeatureState *state, float *power, int heard) {
  vf total = {0}, low_total = {0};
  for (int b = 0; b < heard; b += LANES)
    total += load(power + b);
  const float least = 1e-7f / (float)ENH_WIDE_BANDS * sum_lanes(total) + 1e-30f;
  float log_power[ENH_BANDS] = {};
  for (int b = 0; b < heard; b += LANES) {
    store(power + b, load(power + b) + least);
    store(log_power + b, LN_2 * vlog2(load(power + b)));
    if (b < ENH_NARROW_BANDS)
      low_total += load(log_power + b);
  }
  if (state->frames == 0) {
    enh_copy(state->last, log_power, ENH_BANDS);
    enh_copy(state->recent, log_power, ENH_BANDS);
  }
  const float frames = state->frames += 1; /* stops at 2^24, long after it matters */
  const vf early = vmin(splat(3 / frames), splat(1)), settling = early * early;
  const float level_share = frames < 199 ? 2 / (frames + 1) : 0.01f;
  state->level += (sum_lanes(low_total) / (float)ENH_NARROW_BANDS - state->level) * level_share;

  for (int b = 0; b < heard; b += LANES) {
    const vf now = load(log_power + b), before = load(state->recent + b);
    const vf recent = mix(before, now, vmax(settling, splat(0.2f)));
    vf floor = load(state->floor + b);
    floor = mix(floor, recent, vmax(settling, choose(recent < floor, splat(0.1f), splat(0.006f))));
    const vf values[4] = {(now - state->level) * (1.0f / 3), (now - floor) * (1.0f / 3),
                          (now - load(state->last + b)) / 2, (now - before) / 2};
    store_int(plane->bands + b, pack(values, ENH_FEATURE_STEPS, ENH_SIGNED_ZERO));
    store(state->last + b, now);
    store(state->recent + b, recent);
    store(state->floor + b, floor);
  }
}

INLINE void phase_features(EnhPlane *plane, const EnhBands *bands, const float *power,
                           EnhPhaseProducts products) {
  float means[4][ENH_PHASE_BANDS];
  banded(means[0], &bands->to_bands, products[0], ENH_PHASE_BANDS, 4, ENH_PHASE_BINS);
  for (int b = 0; b < bands->heard; b += LANES) {
    vf values[4] = {};
    for (int i = 0; i < 4 && b < ENH_PHASE_BANDS; i += 2) {
      const vf inverse = 1 / load(power + b), re = load(means[i] + b) * inverse,
               im = load(means[i + 1] + b) * inverse;
      const vf scale = 2 / vsqrt(1 + norm(re, im));
      values[i] = re * scale;
      values[i + 1] = im * scale;
    }
    store_int(plane->bands + b, pack(values, ENH_FEATURE_STEPS, ENH_SIGNED_ZERO));
  }
}

INLINE float broad_mean(const EnhBroadBand *band, const float *power) {
  vf sums[PER_BLOCK] = {};
  for (size_t i = 0; i < band->count; i += ENH_BLOCK) {
    UNROLL
    for (int part = 0; part < PER_BLOCK; part++)
      sums[part] +=
          load(band->weights + i + part * LANES) * load(power + band->first + i + part * LANES);
  }
  UNROLL
  for (int part = 1; part < PER_BLOCK; part++)
    sums[0] += sums[part];
  return sum_lanes(sums[0]);
}

static void features(EnhPlane *planes, const EnhBands *bands, EnhFeatureState *state,
                     const float *power, EnhPhaseProducts products) {
  float band_power[ENH_BANDS] = {};
  for (int b = ENH_NARROW_BANDS; b < bands->heard; b++)
    band_power[b] = broad_mean(&bands->broad[b - ENH_NARROW_BANDS], power);
  banded(band_power, &bands->to_bands, power, ENH_NARROW_BANDS, 1, 0);
  level_features(&planes[0], state, band_power, bands->heard);
  phase_features(&planes[1], bands, band_power, products);
  set_margins(planes, ENH_FEATURES / 4, bands->heard, ENH_SIGNED_ZERO);
}

static void wiener(float *to, const float *log_xi, const EnhBands *bands) {
  for (int b = 0; b < bands->refined; b += LANES)
    store(to + b, sigmoid(clamp(load(log_xi + b), -30, 11)));
}

static void spread(float *xi, float *gamma, const EnhBands *bands, const float *band_wiener,
                   float floor) {
  banded(xi, &bands->to_bins, band_wiener, bands->bins, 1, 0);
  for (size_t k = 0; k < bands->bins; k += LANES) {
    const vf snr = vmax(load(xi + k) / (1 - load(xi + k)), splat(floor));
    store(xi + k, snr);
    store(gamma + k, 1 + snr);
  }
}

static void add_tap(float *to_re, float *to_im, const EnhFilter *filter, int tap, const float *re,
                    const float *im, const float *gain, float least_gain) {
  for (size_t k = 0; k < ENH_FILTER_BINS; k += LANES) {
    const vf share = clamp(load(gain + k) - least_gain, 0, 1 - least_gain);
    const vf tap_re = share * load(filter->re[tap] + k), tap_im = share * load(filter->im[tap] + k);
    store(to_re + k, load(to_re + k) + tap_re * load(re + k) - tap_im * load(im + k));
    store(to_im + k, load(to_im + k) + tap_re * load(im + k) + tap_im * load(re + k));
  }
  to_im[0] = 0; /* the signal is real */
}

const EnhBandKernels FOR_ISA(enh_band_kernels) = {
    .add_phase = add_phase,
    .features = features,
    .wiener = wiener,
    .spread = spread,
    .add_tap = add_tap,
};
