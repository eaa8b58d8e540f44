/* Any sequence of library calls, with any values, gives a refusal or finite audio.
 * Settings are changed by name, so a new one is covered as soon as it is in the table. */
#include <string.h>

#include "check.h"
#include "fuzz.h"
#include "input.h"
#include "signals.h"

enum { MOST_CHANNELS = 3, MOST_SAMPLES = 255 * 8 };

static void any_text(Input *input, char text[static 64]) {
  const size_t length = byte(input) % 64;
  for (size_t i = 0; i < length; i++)
    text[i] = (char)byte(input);
  text[length] = '\0';
}

static void require_text_reads_back(const EnhSettings *settings, const char *name) {
  EnhSettings copy;
  enh_settings_init(&copy, 0, 0);
  char text[ENH_MAX_VALUE_TEXT];
  double written, read;
  require(enh_settings_get_number(settings, name, &written, nullptr) == ENH_OK &&
          enh_settings_get_text(settings, name, text, nullptr) == ENH_OK &&
          enh_settings_set_text(&copy, name, text, nullptr) == ENH_OK &&
          enh_settings_get_number(&copy, name, &read, nullptr) == ENH_OK && read == written);
}

static void change_setting(EnhSettings *settings, Input *input) {
  const EnhSettingInfo *info = enh_setting_at(byte(input) % enh_setting_count());
  const EnhPresetInfo *preset;
  EnhError error = {};
  EnhStatus status;
  char text[64];
  switch (byte(input) % 8) {
  case 0:
    status = enh_settings_set_number(settings, info->name, any_float(input), &error);
    break;
  case 1:
    any_text(input, text);
    status = enh_settings_set_text(settings, info->name, text, &error);
    break;
  case 2:
    any_text(input, text);
    status = enh_settings_set_text(settings, text, "1", &error);
    break;
  case 3:
    any_text(input, text);
    preset = enh_preset_at(byte(input) % 16);
    status = enh_settings_apply_preset(settings, preset ? preset->name : text, &error);
    break;
  case 4:
    status = enh_settings_set_file(settings, info->name, input->at,
                                   (size_t)(input->end - input->at), &error);
    break;
  default: /* in range, to get past the checks */
    const double value = info->minimum + (info->maximum - info->minimum) * byte(input) / 255;
    status = enh_settings_set_number(settings, info->name,
                                     info->type == ENH_TYPE_NUMBER ? value : round(value), &error);
  }
  require((status == ENH_OK) == (strlen(error.message) == 0));
  if (info->type != ENH_TYPE_FILE)
    require_text_reads_back(settings, info->name);
}

static void change_while_running(Enh *enh, EnhSettings *kept, Input *input) {
  EnhSettings settings = *kept;
  change_setting(&settings, input);
  require(enh_set_controls(enh, &settings.controls) == ENH_OK);
  if (enh_set_params(enh, &settings.params, nullptr) == ENH_OK)
    *kept = settings;
}

static void process(Enh *enh, size_t channels, Input *input) {
  static float audio[MOST_SAMPLES * MOST_CHANNELS + 1]; /* so that no count measured is 0 */
  const size_t samples = 8 * (size_t)byte(input), period = 1 + byte(input);
  const float level = any_float(input);
  for (size_t i = 0; i < samples * channels; i++)
    audio[i] = i / period % 2 ? level : -level;
  enh_process(enh, period == 1 ? nullptr : audio, audio, samples);
  EnhLevels levels;
  enh_get_levels(enh, &levels);
  require(isfinite(level_db(audio, samples * channels + 1) + levels.noise_power));
  require(levels.speech_probability >= 0 && levels.speech_probability <= 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Input input = {data, data + size};
  EnhSettings settings;
  enh_settings_init(&settings, 8000 + 721 * byte(&input), 1);
  const unsigned channels = settings.config.channels += byte(&input) % MOST_CHANNELS;
  settings.config.max_isa = (EnhIsa)(byte(&input) % (ENH_ISA_AVX512 + 1));
  for (unsigned changes = byte(&input) % 8; changes > 0; changes--)
    change_setting(&settings, &input);
  Enh *enh;
  const EnhStatus status = enh_create_from(&settings, &enh, nullptr);
  require(status == enh_check(&settings.config, &settings.params, nullptr));
  if (status != ENH_OK)
    return 0;
  while (input.at < input.end) {
    const unsigned call = byte(&input);
    if (call % 4 == 0)
      change_while_running(enh, &settings, &input);
    else if (call % 8 == 1)
      enh_set_controls(enh, &(EnhControls){.max_attenuation_db = any_float(&input),
                                           .bypass = call & 8,
                                           .residual = call & 16,
                                           .learn_noise = call & 32});
    else if (call % 8 == 2)
      enh_reset(enh, call & 8 ? ENH_RESET_ALL : ENH_RESET_SIGNAL);
    else
      process(enh, channels, &input);
  }
  enh_destroy(enh);
  return 0;
}
