/* Kernels that estimate the noise and the SNRs. */
#include "kernels/kernels.h"
#include "kernels/loops.h"
#include "kernels/vmath.h"

constexpr float SPEECH_SNR = 31.6228f; /* the 15 dB assumed where speech is present */
constexpr float STUCK_PRESENCE = 0.99f;
constexpr float STEADY_RANGE =
    14.0f; /* the smoothed power of steady noise seldom spans more in a second */

INLINE vf posterior_snr(vf power, vf noise) {
  return vmin(power / (noise + ENH_TINY_POWER), splat(ENH_MAX_SNR));
}

static void track_noise(const EnhBins *bins, const EnhTracker *tracker, EnhTrackerRates rates,
                        size_t first, size_t end) {
  const EnhTracker t = *tracker;
  const EnhBins b = *bins;
  /* Short passes overlap better than one long chain. gamma carries the values between them. */
  for (size_t k = first; k < end; k += LANES)
    store(b.gamma + k, load(b.power + k) * (-LOG2_E * SPEECH_SNR / (1 + SPEECH_SNR)) /
                           (load(b.noise + k) + ENH_TINY_POWER));
  for (size_t k = first; k < end; k += LANES)
    store(b.gamma + k, (1 + SPEECH_SNR) * vexp2(load(b.gamma + k)));
  for (size_t k = first; k < end; k += LANES) {
    const vf power = load(b.power + k), noise = load(b.noise + k), odds = load(b.gamma + k);
    vf absent = odds / (1 + odds);
    const vf presence = mix(load(t.presence + k), 1 - absent, splat(rates.presence));
    absent = choose(presence > STUCK_PRESENCE, vmax(absent, splat(1 - STUCK_PRESENCE)), absent);
    store(t.presence + k, presence);
    store(b.noise + k, mix(noise, power, absent * rates.noise));

    const vf smoothed = mix(load(t.smoothed + k), power, splat(rates.smoothed));
    store(t.smoothed + k, smoothed);
    store(t.peak + k, vmax(load(t.peak + k), smoothed));
    store(t.minimum + k, vmin(load(t.minimum + k), smoothed));
  }
}

INLINE vf least_power(const EnhTracker *t, size_t k) {
  return vmin(load(t->minimum + k), load(t->last_minimum + k));
}

static float steady_share(const EnhTracker *tracker, size_t count) {
  vf steady = {0};
  for (size_t k = 0; k < count; k += LANES)
    steady += choose(load(tracker->peak + k) < STEADY_RANGE * least_power(tracker, k), splat(1),
                     splat(0));
  return sum_lanes(steady) / (float)count;
}

static void end_window(const EnhBins *bins, const EnhTracker *tracker, bool lift, size_t count) {
  const EnhTracker t = *tracker;
  const EnhBins b = *bins;
  for (size_t k = 0; k < count; k += LANES) {
    const vf least = least_power(&t, k);
    if (lift)
      store(b.noise + k, vmax(load(b.noise + k), choose(load(t.peak + k) < 3 * STEADY_RANGE * least,
                                                        least, splat(0))));
    store(t.last_minimum + k, load(t.minimum + k));
    store(t.minimum + k, load(t.smoothed + k));
    store(t.peak + k, splat(0));
  }
}

static void follow_prior(const EnhBins *bins, float share, size_t count) {
  const EnhBins b = *bins;
  for (size_t k = 0; k < count; k += LANES) {
    const vf rest = 1 / (1 + load(b.xi + k));
    store(b.noise + k, mix(load(b.noise + k), rest * load(b.power + k), rest * share));
  }
}

static float log_likelihood_ratio(const EnhBins *bins, size_t first, size_t end) {
  /* One logarithm serves for all: the product's exponent is moved into a sum as it grows. */
  vf sum = {}, product = splat(1);
  vi octaves = {};
  for (size_t k = first; k < end; k += LANES) {
    const vf xi = load(bins->xi + k);
    sum += posterior_snr(load(bins->power + k) * xi, load(bins->noise + k) * (1 + xi));
    const vi bits = (vi)(product * (1 + xi));
    octaves += (bits >> 23) - 127;
    product = (vf)((bits & 0x7FFFFF) | (vi)splat(1));
  }
  return sum_lanes(sum - LN_2 * (to_float(octaves) + vlog2(product))) / (float)(end - first);
}

static void decision_directed(const EnhBins *bins, float smoothing, float floor, size_t count) {
  const EnhBins b = *bins;
  FOR_EACH_VECTOR (k, count) {
    const vf gamma = posterior_snr(load(b.power + k), load(b.noise + k));
    const vf xi = smoothing * load(b.clean + k) + (1 - smoothing) * vmax(gamma - 1, splat(0));
    store(b.gamma + k, gamma);
    store(b.xi + k, clamp(xi, floor, ENH_MAX_SNR));
  }
}

static float subtract_amplitude(float *to, const EnhBins *bins, size_t count) {
  vf sum = {0}, noise = {0};
  for (size_t k = 0; k < count; k += LANES) {
    const vf excess = vmax(vsqrt(load(bins->power + k)) - vsqrt(load(bins->noise + k)), splat(0));
    store(to + k, excess * excess);
    sum += excess * excess;
    noise += load(bins->noise + k);
  }
  return sum_lanes(sum) / (sum_lanes(noise) + ENH_TINY_POWER);
}

const EnhEstimateKernels FOR_ISA(enh_estimate_kernels) = {
    .track_noise = track_noise,
    .steady_share = steady_share,
    .end_window = end_window,
    .follow_prior = follow_prior,
    .log_likelihood_ratio = log_likelihood_ratio,
    .decision_directed = decision_directed,
    .subtract_amplitude = subtract_amplitude,
};
