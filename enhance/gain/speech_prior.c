/* Fits the robust filter's prior as its paper does: a Gaussian over the level of every bin. */
#include <math.h>

#include "engine/handle.h"
#include "gain/robust_table.h"
#include "support/error.h"

constexpr double SPEECH_BAND_HZ = 8000;

EnhStatus enh_fit_speech_prior(const float *speech, size_t samples, unsigned rate,
                               EnhParams *params, EnhError *error) {
  EnhConfig config;
  enh_config_init(&config, rate, 1);
  config.frame_ms = 32;
  config.overlap = 75;
  config.window = ENH_WINDOW_RAISED_COSINE;
  EnhParams cheapest;
  enh_params_init(&cheapest);
  cheapest.estimator = ENH_ESTIMATOR_WIENER;
  Enh *enh = nullptr;
  const EnhStatus status = enh_create(&config, &cheapest, &enh, error);
  if (status != ENH_OK)
    return status;

  const EnhFraming *f = &enh->plan->stft.framing;
  const size_t bins = enh_min((size_t)(SPEECH_BAND_HZ / enh_bin_hz(f)), f->bins);
  double count = 0, sum = 0, squares = 0;
  for (size_t start = 0; start + f->hop <= samples; start += f->hop) {
    enh_process_hops(enh, speech + start, enh->block_out, 1);
    for (size_t k = 0; k < bins && enh_is_complete(f, enh->channels[0].audible); k++) {
      const double level =
          10 * log10(enh->tracks[0].bins.power[k] * ENH_FITTED_PRIOR_RATE / rate + ENH_TINY_POWER);
      count += 1;
      sum += level;
      squares += level * level;
    }
  }
  const bool enough = count * enh_hop_seconds(f) >= (double)bins;
  enh_destroy(enh);
  if (!enough)
    return enh_fail(error, ENH_ERR_ARGUMENT, "a speech prior needs at least a second of sound");
  const double mean = sum / count;
  params->robust_prior = ENH_PRIOR_FITTED;
  params->robust_level_db = fmin(fmax(mean, -160), 40);
  params->robust_deviation_db = fmin(fmax(sqrt(squares / count - mean * mean), 5), 30);
  return ENH_OK;
}
