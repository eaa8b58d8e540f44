/* Any sequence of library calls, with any values, gives a refusal or finite audio. */
#include <string.h>

#include "check.h"
#include "fuzz.h"
#include "signals.h"

enum { MOST_CHANNELS = 3, MOST_SAMPLES = 255 * 8 };

typedef struct {
  const uint8_t *at, *end;
} Input;

static unsigned byte(Input *input) { return input->at < input->end ? *input->at++ : 0; }

static float any_float(Input *input) {
  uint8_t bytes[sizeof(float)];
  for (size_t i = 0; i < sizeof bytes; i++)
    bytes[i] = (uint8_t)byte(input);
  float value;
  memcpy(&value, bytes, sizeof value);
  return value;
}

static void change_params(Enh *enh, EnhParams *kept, Input *input) {
  EnhParams p = *kept;
  double *const numbers[] = {&p.smoothing,
                             &p.snr_floor_db,
                             &p.alpha,
                             &p.beta,
                             &p.eta,
                             &p.exponent,
                             &p.auditory_alpha_high,
                             &p.auditory_beta_low,
                             &p.multidim_blend,
                             &p.multidim_coupling,
                             &p.robust_mean_db,
                             &p.robust_level_db,
                             &p.robust_deviation_db};
  double *number = numbers[byte(input) % COUNT(numbers)];
  *number = any_float(input);
  p.estimator = (EnhEstimator)(byte(input) % 13);
  p.noise_estimator = (EnhNoiseEstimator)(byte(input) % 4);
  p.snr_estimator = (EnhSnrEstimator)(byte(input) % 3);
  p.beta_mode = (EnhMode)(byte(input) % 4);
  p.robust_prior = (EnhRobustPrior)(byte(input) % 3);
  p.robust_frames = byte(input) % 33 + 1;
  p.link_channels = byte(input) & 1;
  p.multidim_complex = byte(input) & 1;
  if (enh_set_params(enh, &p, NULL) == ENH_OK)
    *kept = p;
}

static void process(Enh *enh, size_t channels, Input *input) {
  static float audio[MOST_SAMPLES * MOST_CHANNELS + 1]; /* so that no count measured is 0 */
  const size_t samples = 8 * (size_t)byte(input), period = 1 + byte(input);
  const float level = any_float(input);
  for (size_t i = 0; i < samples * channels; i++)
    audio[i] = i / period % 2 ? level : -level;
  enh_process(enh, period == 1 ? NULL : audio, audio, samples);
  EnhLevels levels;
  enh_get_levels(enh, &levels);
  if (!isfinite(level_db(audio, samples * channels + 1) + levels.noise_power +
                levels.speech_probability))
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Input input = {data, data + size};
  EnhConfig config;
  enh_config_init(&config, 8000 + 721 * byte(&input), 1);
  config.channels += byte(&input) % MOST_CHANNELS;
  const unsigned framing = byte(&input);
  config.window = (EnhWindow)(framing & 3);
  config.zero_padding = framing & 4;
  config.overlap = framing & 8 ? 75 : 50;
  config.max_isa = (EnhIsa)(framing >> 6);
  if (framing & 16)
    config.frame_ms = byte(&input) * 0.51;
  EnhParams params;
  enh_params_init(&params);
  Enh *enh;
  if (enh_create(&config, &params, &enh, NULL) != ENH_OK)
    return 0;
  while (input.at < input.end) {
    const unsigned call = byte(&input);
    if (call % 8 == 0)
      change_params(enh, &params, &input);
    else if (call % 8 == 1)
      enh_set_controls(enh, &(EnhControls){.max_attenuation_db = any_float(&input),
                                           .bypass = call & 8,
                                           .residual = call & 16,
                                           .learn_noise = call & 32});
    else if (call % 8 == 2)
      enh_reset(enh, call & 8 ? ENH_RESET_ALL : ENH_RESET_SIGNAL);
    else
      process(enh, config.channels, &input);
  }
  enh_destroy(enh);
  return 0;
}
