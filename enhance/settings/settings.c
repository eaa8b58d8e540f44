/* Defaults, limits, and which settings go together. */
#include "settings/settings.h"

#include "gain/exponents.h"
#include "gain/rules.h"
#include "noise/profile.h"
#include "net/model.h"
#include "support/error.h"
#include "support/shared.h"

enum { MODEL_FRAME_MS = 20, EXPONENT_LIMIT = 20 };

void enh_config_init(EnhConfig *config, unsigned rate, unsigned channels) {
  *config =
      (EnhConfig){.rate = rate, .channels = channels, .frame_ms = MODEL_FRAME_MS, .overlap = 50};
}

void enh_params_init(EnhParams *params) {
  *params = (EnhParams){
      .estimator = ENH_ESTIMATOR_WBETA_SA,
      .noise_estimator = ENH_NOISE_TRACKING,
      .snr_estimator = ENH_SNR_LEARNED,
      .link_channels = true,
      .smoothing = 0.92,
      .snr_floor_db = -30,
      .alpha = ENH_UNSET,
      .beta = ENH_UNSET,
      .eta = ENH_UNSET,
      .exponent = ENH_UNSET,
      .auditory_alpha_low = 0.5,
      .auditory_alpha_high = 0.9,
      .auditory_beta_low = 1,
      .auditory_beta_high = 0.2,
      .multidim_blend = 0.5,
      .multidim_coupling = 0.7,
      .multidim_voicing = true,
      .robust_frames = 5,
      .robust_mean_db = -30,
      .robust_level_db = -58,
      .robust_deviation_db = 15,
  };
}

void enh_controls_init(EnhControls *controls) {
  *controls = (EnhControls){.max_attenuation_db = 30};
}

static bool model_serves_framing(const EnhConfig *config) {
  return config->frame_ms == MODEL_FRAME_MS && !config->zero_padding &&
         (config->window == ENH_WINDOW_AUTO || config->window == ENH_WINDOW_ASYMMETRIC);
}

EnhSnrEstimator enh_active_snr_estimator(const EnhConfig *config, const EnhParams *params) {
  const EnhRule *rule = enh_rule(params->estimator);
  if (!rule || !rule->takes_prior)
    return ENH_SNR_DECISION_DIRECTED;
  if (params->snr_estimator == ENH_SNR_LEARNED &&
      (!model_serves_framing(config) || params->noise_estimator != ENH_NOISE_TRACKING))
    return ENH_SNR_DECISION_DIRECTED;
  return params->snr_estimator;
}

static EnhWindow window_for(const EnhConfig *config, bool learned) {
  if (config->window != ENH_WINDOW_AUTO)
    return config->window;
  return learned ? ENH_WINDOW_ASYMMETRIC : ENH_WINDOW_SQRT_HANN;
}

EnhWindow enh_active_window(const EnhConfig *config, const EnhParams *params) {
  return window_for(config, enh_active_snr_estimator(config, params) == ENH_SNR_LEARNED);
}

EnhWindow enh_longest_window(const EnhConfig *config) {
  return window_for(config, model_serves_framing(config));
}

static double exponent_or_zero(double value) { return value == ENH_UNSET ? 0 : value; }

EnhStatus enh_check_values(const EnhConfig *c, const EnhParams *p, EnhError *error) {
  const struct {
    const char *name;
    double value, low, high;
  } ranges[] = {
      {"rate", c->rate, ENH_MIN_RATE, ENH_MAX_RATE},
      {"channels", c->channels, 1, ENH_MAX_CHANNELS},
      {"format", c->format, 0, ENH_FORMAT_S16},
      {"frame length", c->frame_ms, ENH_MIN_FRAME_MS, ENH_MAX_FRAME_MS},
      {"window", c->window, 0, ENH_WINDOW_ASYMMETRIC},
      {"instruction set", c->max_isa, 0, ENH_ISA_AVX512},
      {"model size", (double)c->model_size, 0, ENH_MAX_FILE_SIZE},
      {"profile size", (double)p->profile_size, 0, ENH_MAX_FILE_SIZE},
      {"estimator", p->estimator, 0, ENH_ESTIMATOR_SPECTRAL_SUBTRACTION},
      {"noise estimator", p->noise_estimator, 0, ENH_NOISE_PROFILE},
      {"SNR estimator", p->snr_estimator, 0, ENH_SNR_LEARNED},
      {"smoothing", p->smoothing, 0, 0.999},
      {"SNR floor", p->snr_floor_db, -80, 0},
      {"alpha", exponent_or_zero(p->alpha), -EXPONENT_LIMIT, EXPONENT_LIMIT},
      {"beta", exponent_or_zero(p->beta), -EXPONENT_LIMIT, EXPONENT_LIMIT},
      {"eta", exponent_or_zero(p->eta), -EXPONENT_LIMIT, EXPONENT_LIMIT},
      {"exponent", exponent_or_zero(p->exponent), -EXPONENT_LIMIT, EXPONENT_LIMIT},
      {"alpha mode", p->alpha_mode, 0, ENH_MODE_AUDITORY},
      {"beta mode", p->beta_mode, 0, ENH_MODE_ADAPTIVE},
      {"low auditory alpha", p->auditory_alpha_low, -EXPONENT_LIMIT, EXPONENT_LIMIT},
      {"high auditory alpha", p->auditory_alpha_high, -EXPONENT_LIMIT, EXPONENT_LIMIT},
      {"low auditory beta", p->auditory_beta_low, -EXPONENT_LIMIT, EXPONENT_LIMIT},
      {"high auditory beta", p->auditory_beta_high, -EXPONENT_LIMIT, EXPONENT_LIMIT},
      {"multidim blend", p->multidim_blend, 0, 1},
      {"multidim coupling", p->multidim_coupling, 0, 1},
      {"robust frames", p->robust_frames, 1, ENH_MAX_ROBUST_FRAMES},
      {"robust prior", p->robust_prior, 0, ENH_PRIOR_FITTED},
      {"robust mean", p->robust_mean_db, -60, 30},
      {"robust level", p->robust_level_db, -160, 40},
      {"robust deviation", p->robust_deviation_db, 5, 30},
  };
  for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++)
    if (!(ranges[i].value >= ranges[i].low && ranges[i].value <= ranges[i].high))
      return enh_fail(error, ENH_ERR_ARGUMENT, "%s is %.9g, but must be from %.9g to %.9g",
                      ranges[i].name, ranges[i].value, ranges[i].low, ranges[i].high);
  if (c->overlap != 50 && c->overlap != 75)
    return enh_fail(error, ENH_ERR_ARGUMENT, "overlap is %u %%, but must be 50 or 75", c->overlap);
  const EnhExponentPlan exponents = enh_exponent_plan(p);
  return enh_check_exponents(&exponents, error);
}

EnhStatus enh_check(const EnhConfig *config, const EnhParams *params, EnhError *error) {
  EnhStatus status = enh_check_values(config, params, error);
  if (config->model)
    enh_shared_release(enh_model_acquire(config, &status, error));
  if (status == ENH_OK && params->profile)
    status = enh_profile_check(params->profile, params->profile_size, error);
  return status;
}
