/* Defaults, limits, and which settings go together. */
#include "settings/settings.h"

#include "gain/exponents.h"
#include "gain/rules.h"
#include "net/learned.h"
#include "settings/table.h"
#include "support/error.h"

void enh_settings_init(EnhSettings *settings, unsigned rate, unsigned channels) {
  *settings = (EnhSettings){.config = {.rate = rate, .channels = channels}};
  for (const EnhSetting *setting = enh_table; setting->info.name; setting++)
    if (setting->info.type != ENH_TYPE_FILE)
      enh_store(settings, setting, setting->info.default_value);
}

static EnhSettings defaults(unsigned rate, unsigned channels) {
  EnhSettings settings;
  enh_settings_init(&settings, rate, channels);
  return settings;
}

void enh_config_init(EnhConfig *config, unsigned rate, unsigned channels) {
  *config = defaults(rate, channels).config;
}
void enh_params_init(EnhParams *params) { *params = defaults(0, 0).params; }
void enh_controls_init(EnhControls *controls) { *controls = defaults(0, 0).controls; }

EnhSnrEstimator enh_active_snr_estimator(const EnhConfig *config, const EnhParams *params) {
  const EnhRule *rule = enh_rule(params->estimator);
  if (!rule || (!rule->takes_prior && params->snr_estimator == ENH_SNR_TWO_STEP))
    return ENH_SNR_DECISION_DIRECTED;
  if (params->snr_estimator == ENH_SNR_LEARNED &&
      (!enh_learned_serves(config) || params->noise_estimator != ENH_NOISE_TRACKING))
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
  return window_for(config, enh_learned_serves(config));
}

/* What the program says of its audio and its CPU, which no user sets by name. */
static EnhStatus check_stream(const EnhConfig *config, EnhError *error) {
  const struct {
    const char *name;
    unsigned value, low, high;
  } ranges[] = {
      {"rate", config->rate, ENH_MIN_RATE, ENH_MAX_RATE},
      {"channels", config->channels, 1, ENH_MAX_CHANNELS},
      {"format", config->format, 0, ENH_FORMAT_S16},
      {"instruction set", config->max_isa, 0, ENH_ISA_AVX512},
  };
  for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++)
    if (ranges[i].value < ranges[i].low || ranges[i].value > ranges[i].high)
      return enh_fail(error, ENH_ERR_ARGUMENT, "%s is %u, but must be from %u to %u",
                      ranges[i].name, ranges[i].value, ranges[i].low, ranges[i].high);
  return ENH_OK;
}

EnhStatus enh_check_values(const EnhConfig *config, const EnhParams *params, EnhError *error) {
  const EnhSettings settings = {.config = *config, .params = *params};
  EnhStatus status = check_stream(config, error);
  for (const EnhSetting *setting = enh_table; setting->info.name && status == ENH_OK; setting++)
    if (setting->info.scope != ENH_SCOPE_CONTROLS)
      status = enh_check_value(&setting->info, enh_load(&settings, setting), error);
  if (status != ENH_OK)
    return status;
  const EnhExponentPlan exponents = enh_exponent_plan(params);
  return enh_check_exponents(&exponents, error);
}

EnhStatus enh_check(const EnhConfig *config, const EnhParams *params, EnhError *error) {
  const EnhSettings settings = {.config = *config,
                                .params = params ? *params : defaults(0, 0).params};
  EnhStatus status = enh_check_values(config, &settings.params, error);
  for (const EnhSetting *setting = enh_table; setting->info.name && status == ENH_OK; setting++)
    if (setting->check_file)
      status = setting->check_file(&settings, error);
  return status;
}

EnhStatus enh_create_from(const EnhSettings *settings, Enh **out, EnhError *error) {
  const EnhStatus status = enh_create(&settings->config, &settings->params, out, error);
  if (status != ENH_OK || enh_set_controls(*out, &settings->controls) == ENH_OK)
    return status;
  enh_destroy(*out);
  *out = nullptr;
  return enh_check_value(enh_setting_find("max-attenuation"), settings->controls.max_attenuation_db,
                         error);
}
