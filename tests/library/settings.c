/* The table of settings, the calls that work by name, and the presets. */
#include <locale.h>
#include <string.h>

#include "check.h"
#include "signals.h"

static EnhSettings defaults(void) {
  EnhSettings settings;
  enh_settings_init(&settings, 16000, 1);
  return settings;
}

static double number(const EnhSettings *settings, const char *name) {
  double value = NAN;
  CHECK(enh_settings_get_number(settings, name, &value, nullptr) == ENH_OK);
  return value;
}

static size_t count_differences(const EnhSettings *a, const EnhSettings *b) {
  size_t count = 0;
  const EnhSettingInfo *info;
  for (size_t index = 0; (info = enh_setting_at(index)); index++)
    count += info->type != ENH_TYPE_FILE && number(a, info->name) != number(b, info->name);
  return count;
}

static double any_value(const EnhSettingInfo *info, Random *random) {
  if (info->type == ENH_TYPE_NUMBER)
    return uniform(random, info->minimum, info->maximum);
  if (info->type != ENH_TYPE_CHOICE)
    return info->minimum + (double)below(random, (size_t)(info->maximum - info->minimum) + 1);
  size_t count = 0;
  while (info->choices[count].name)
    count++;
  return info->choices[below(random, count)].value;
}

static EnhSettings any_settings(Random *random) {
  EnhSettings settings = defaults();
  const EnhSettingInfo *info;
  for (size_t index = 0; (info = enh_setting_at(index)); index++)
    if (info->type != ENH_TYPE_FILE)
      CHECK(enh_settings_set_number(&settings, info->name, any_value(info, random), nullptr) ==
            ENH_OK);
  return settings;
}

static void every_row_is_complete(void) {
  const EnhSettings settings = defaults();
  const EnhSettingInfo *info;
  for (size_t index = 0; (info = enh_setting_at(index)); index++) {
    CHECK(enh_setting_find(info->name) == info && index < enh_setting_count());
    CHECK(*info->label && info->unit && info->help[strlen(info->help) - 1] == '.');
    CHECK((info->type == ENH_TYPE_CHOICE) == (info->choices != nullptr));
    for (const EnhChoice *choice = info->choices; choice && choice->name; choice++) {
      CHECK_RANGE(choice->value, info->minimum, info->maximum);
      CHECK(strlen(choice->name) < ENH_MAX_VALUE_TEXT && *choice->help);
    }
    if (info->type != ENH_TYPE_FILE)
      CHECK(number(&settings, info->name) == info->default_value);
  }
  CHECK(enh_setting_at(enh_setting_count() - 1) && !enh_setting_at(SIZE_MAX));
}

static void each_name_reaches_one_field_in_its_scope(void) {
  const EnhSettingInfo *info;
  for (size_t index = 0; (info = enh_setting_at(index)); index++) {
    if (info->type == ENH_TYPE_FILE)
      continue;
    const EnhSettings before = defaults();
    EnhSettings after = before, only_scope = before;
    const double other = info->default_value == info->maximum ? info->minimum : info->maximum;
    CHECK(enh_settings_set_number(&after, info->name, other, nullptr) == ENH_OK);
    if (info->scope == ENH_SCOPE_CONFIG)
      only_scope.config = after.config;
    else if (info->scope == ENH_SCOPE_PARAMS)
      only_scope.params = after.params;
    else
      only_scope.controls = after.controls;
    CHECK(count_differences(&before, &after) == 1 && number(&only_scope, info->name) == other);
  }
}

static void names_mean_what_the_header_says(void) {
  EnhSettings s = defaults();
  static const char *const texts[][2] = {
      {"max_attenuation", "12.5"}, {"model", "large"},     {"output", "residual"},
      {"estimator", "mmse_stsa"},  {"overlap", "75"},      {"link-channels", "off"},
      {"alpha", "-.25"},           {"beta", "auto"},       {"eta", "-100"},
      {"snr-floor", "-1.25e+1"},   {"robust-frames", "7"}, {"bypass", "1"}};
  for (size_t i = 0; i < COUNT(texts); i++)
    CHECK(enh_settings_set_text(&s, texts[i][0], texts[i][1], nullptr) == ENH_OK);
  CHECK(s.controls.max_attenuation_db == 12.5 && s.controls.residual && s.controls.bypass);
  CHECK(s.config.built_in_model == ENH_MODEL_LARGE && s.config.overlap == 75);
  CHECK(s.params.estimator == ENH_ESTIMATOR_MMSE_STSA && !s.params.link_channels);
  CHECK(s.params.alpha == -0.25 && s.params.beta == ENH_UNSET && s.params.eta == ENH_UNSET);
  CHECK(s.params.snr_floor_db == -12.5 && s.params.robust_frames == 7);
}

static void any_settings_survive_a_trip_through_text(void) {
  Random random = {1};
  for (int trial = 0; trial < 50; trial++) {
    const EnhSettings from = any_settings(&random);
    EnhSettings to = defaults();
    const EnhSettingInfo *info;
    for (size_t index = 0; (info = enh_setting_at(index)); index++) {
      char text[ENH_MAX_VALUE_TEXT];
      if (enh_settings_get_text(&from, info->name, text, nullptr) == ENH_OK)
        CHECK(!strchr(text, ',') &&
              enh_settings_set_text(&to, info->name, text, nullptr) == ENH_OK);
    }
    CHECK(count_differences(&from, &to) == 0);
  }
}

static void a_decimal_comma_in_the_locale_changes_nothing(void) {
  if (!setlocale(LC_NUMERIC, "de_DE.UTF-8") && !setlocale(LC_NUMERIC, "German")) {
    printf("  skipped: no German locale is installed\n");
    return;
  }
  names_mean_what_the_header_says();
  any_settings_survive_a_trip_through_text();
  setlocale(LC_NUMERIC, "C");
}

static void refusals_name_the_cause_and_change_nothing(void) {
  static const char *const cases[][3] = {
      {"strength", "1", "there is no setting named \"strength\""},
      {"max", "1", "there is no setting named \"max\""},
      {"max-attenuation", "60.1", "max-attenuation is 60.1, but must be from 0 to 60 dB"},
      {"max-attenuation", "-1", "max-attenuation is -1, but must be from 0 to 60 dB"},
      {"max-attenuation", "12dB", "max-attenuation is \"12dB\", but must be from 0 to 60 dB"},
      {"smoothing", "0,5", "smoothing is \"0,5\", but must be from 0 to 0.999"},
      {"smoothing", "", "smoothing is \"\", but must be from 0 to 0.999"},
      {"smoothing", "nan", "smoothing is \"nan\", but must be from 0 to 0.999"},
      {"smoothing", "0e", "smoothing is \"0e\", but must be from 0 to 0.999"},
      {"alpha", "-50", "alpha is -50, but must be auto or from -20 to 20"},
      {"robust-frames", "2.5", "robust-frames is 2.5, but must be a whole number from 1 to 32"},
      {"bypass", "maybe", "bypass is \"maybe\", but must be true or false"},
      {"bypass", "0.5", "bypass is 0.5, but must be true or false"},
      {"overlap", "60", "overlap is 60, but must be 50 or 75"},
      {"alpha-mode", "adaptive", "alpha-mode is \"adaptive\", but must be auto, fixed or auditory"},
      {"model-location", "a", "model-location takes the contents of a file, not a value"},
  };
  const EnhSettings before = defaults();
  EnhSettings settings = before;
  for (size_t i = 0; i < COUNT(cases); i++) {
    EnhError error;
    CHECK(enh_settings_set_text(&settings, cases[i][0], cases[i][1], &error) == ENH_ERR_ARGUMENT);
    CHECK(strcmp(error.message, cases[i][2]) == 0);
    CHECK(enh_settings_set_text(&settings, cases[i][0], cases[i][1], nullptr) == ENH_ERR_ARGUMENT);
  }
  CHECK(enh_settings_set_number(&settings, "smoothing", NAN, nullptr) == ENH_ERR_ARGUMENT);
  CHECK(count_differences(&before, &settings) == 0);
}

static void files_are_checked_as_they_are_set(void) {
  EnhSettings settings = defaults();
  Enh *enh = must_create(&settings.config, nullptr, 30);
  static float power[4096];
  static char profile[ENH_MAX_FILE_SIZE + 1];
  CHECK(enh_set_noise(enh, power) == ENH_OK);
  const size_t size = enh_save_profile(enh, profile, sizeof profile);
  enh_destroy(enh);

  EnhError error;
  CHECK(enh_settings_set_file(&settings, "profile_location", profile, size, &error) == ENH_OK);
  CHECK(enh_settings_set_file(&settings, "profile-location", profile, 9, &error) == ENH_ERR_FILE);
  CHECK(enh_settings_set_file(&settings, "model-location", profile, size, &error) == ENH_ERR_FILE);
  CHECK(enh_settings_set_file(&settings, "alpha", profile, size, &error) == ENH_ERR_ARGUMENT);
  CHECK(enh_settings_set_file(&settings, "model-location", profile, sizeof profile, &error) ==
            ENH_ERR_FILE &&
        strstr(error.message, "MiB"));
  CHECK(settings.params.profile == profile && settings.params.profile_size == size);
  CHECK(!settings.config.model);
  CHECK(enh_create_from(&settings, &enh, &error) == ENH_OK && enh_has_profile(enh));
  enh_destroy(enh);
  CHECK(enh_settings_set_file(&settings, "profile-location", nullptr, 0, &error) == ENH_OK);
  CHECK(!settings.params.profile);
}

static void a_preset_sets_the_sound_and_leaves_the_rest(void) {
  Random random = {2};
  const EnhPresetInfo *preset;
  for (size_t p = 0; (preset = enh_preset_at(p)); p++) {
    const EnhSettings plain = defaults(), before = any_settings(&random);
    EnhSettings fresh = plain, used = before;
    CHECK(enh_settings_apply_preset(&fresh, preset->name, nullptr) == ENH_OK);
    CHECK(enh_settings_apply_preset(&used, preset->name, nullptr) == ENH_OK);
    CHECK(enh_check(&fresh.config, &fresh.params, nullptr) == ENH_OK);
    size_t listed = 0;
    for (const char *letter = preset->values; *letter; letter++)
      listed += *letter == '=';
    CHECK(count_differences(&plain, &fresh) == listed);
    const EnhSettingInfo *info;
    for (size_t index = 0; (info = enh_setting_at(index)); index++)
      if (info->type != ENH_TYPE_FILE)
        CHECK(number(&used, info->name) ==
              number(info->kept_by_presets ? &before : &fresh, info->name));
  }
  EnhSettings settings = defaults();
  EnhError error;
  CHECK(enh_settings_apply_preset(&settings, "radio", &error) == ENH_ERR_ARGUMENT);
  CHECK(strstr(error.message, "\"radio\"") && strstr(error.message, "voip, "));
  CHECK(enh_preset_find("low_latency") && !enh_preset_find("low"));
}

/* The papers' set-up: 16 kHz, frames of 512 every 128, and here white noise of a known power. */
enum { PAPER_RATE = 16000, PAPER_FRAME = 512, PAPER_HOP = 128 };
constexpr double NOISE_DB = -40;

/* The power of one bin of the frame that ends at `end`, over that of the noise. */
static double posterior_snr(const float *signal, size_t end, double hz) {
  double re = 0, im = 0, energy = 0;
  for (size_t n = 0; n < PAPER_FRAME; n++) {
    /* Plourde 2009, eq. 3.8. */
    const double rise = pow(sin(M_PI * (double)(n % 256 + 1) / (2 * 257)), 2);
    const double window = n < 256 ? rise : 1 - rise, angle = 2 * M_PI * hz * (double)n / PAPER_RATE;
    const double sample = end + n < PAPER_FRAME ? 0 : window * signal[end + n - PAPER_FRAME];
    re += sample * cos(angle);
    im += sample * sin(angle);
    energy += window * window;
  }
  return (re * re + im * im) / energy / pow(10, NOISE_DB / 10);
}

/* Plourde 2009, eq. 3.55, 5.7 and 5.10 to 5.12. The memory is the last clean power. */
static double plourde_gain(double gamma, double hz, double memory[static 5]) {
  const double alpha = 0.5 + 0.4 * fmax(hz - 2000, 0) / 6000;
  const double beta = 1 - 0.8 * log1p(hz / 165.4) / log1p(8000 / 165.4);
  const double xi = fmax(0.98 * memory[0] + 0.02 * fmax(gamma - 1, 0), pow(10, -2.5));
  const double gain = enh_gwsa_gain(alpha, beta, 0, xi, gamma);
  memory[0] = gain * gain * gamma;
  return gain;
}

/* Enzner and Thüne, eq. 11 to 16. The memory is the last five frames. */
static double enzner_gain(double gamma, double, double memory[static 5]) {
  memmove(memory + 1, memory, 4 * sizeof *memory);
  memory[0] = gamma;
  const double sum = memory[0] + memory[1] + memory[2] + memory[3] + memory[4];
  double weighted = 0, total = 0;
  for (int db = -130; db <= 100; db++) {
    const double snr = pow(10, db / 10.0), deviations = (db - (-58 - NOISE_DB)) / 18;
    const double likelihood = exp(-5 * log1p(snr) - sum / (1 + snr) - deviations * deviations / 2);
    weighted += likelihood * snr / (1 + snr);
    total += likelihood;
  }
  return weighted / total;
}

static double worst_error_db(const char *preset, double (*formula)(double, double, double *)) {
  static float in[PAPER_RATE], out[PAPER_HOP], known[PAPER_FRAME + 1];
  add_white_noise(memset(in, 0, sizeof in), COUNT(in), NOISE_DB, 1);
  add_vowel(in + 6000, 5000, PAPER_RATE, 125, -20, 300);
  EnhSettings settings = defaults();
  Enh *enh;
  CHECK(enh_settings_apply_preset(&settings, preset, nullptr) == ENH_OK);
  settings.params.noise_estimator = ENH_NOISE_PROFILE;
  CHECK(enh_create_from(&settings, &enh, nullptr) == ENH_OK && enh_hop(enh) == PAPER_HOP);
  for (size_t k = 0; k < COUNT(known); k++)
    known[k] = (float)pow(10, NOISE_DB / 10);
  CHECK(enh_set_noise(enh, known) == ENH_OK);
  const double frequencies[] = {62.5, 250, 1000, 3000, 7000};
  double memory[COUNT(frequencies)][5] = {}, worst = 0;
  for (size_t end = PAPER_HOP; end <= COUNT(in); end += PAPER_HOP) {
    enh_process_hops(enh, in + end - PAPER_HOP, out, 1);
    for (size_t f = 0; f < COUNT(frequencies); f++) {
      const double hz = frequencies[f], gain = formula(posterior_snr(in, end, hz), hz, memory[f]);
      const float ours = enh_gains(enh, 0)[lround(hz / 8000 * (double)(enh_bins(enh) - 1))];
      /* The papers do not say how to start. */
      if (end > COUNT(in) / 4)
        worst = fmax(worst, fabs(20 * log10(ours / gain)));
    }
  }
  enh_destroy(enh);
  return worst;
}

static void the_papers_presets_give_the_papers_gains(void) {
  CHECK_RANGE(worst_error_db("plourde", plourde_gain), 0, 0.05);
  CHECK_RANGE(worst_error_db("enzner", enzner_gain), 0, 0.05);
}

static void a_handle_takes_the_controls_too(void) {
  EnhSettings settings = defaults();
  settings.controls.bypass = true;
  static float noise[8000];
  add_white_noise(noise, COUNT(noise), -30, 1);
  Enh *enh;
  CHECK(enh_create_from(&settings, &enh, nullptr) == ENH_OK);
  float *out = enhance_all(enh, noise, COUNT(noise), 1);
  CHECK_RANGE(difference_db(out, noise, COUNT(noise)), -INFINITY, -120);
  free(out);
  enh_destroy(enh);
  EnhError error;
  settings.controls.max_attenuation_db = -1;
  CHECK(enh_create_from(&settings, &enh, &error) == ENH_ERR_ARGUMENT && !enh);
  CHECK(strstr(error.message, "max-attenuation"));
}

static void the_version_is_the_headers(void) {
  char text[32];
  snprintf(text, sizeof text, "%d.%d.%d", ENH_VERSION_MAJOR, ENH_VERSION_MINOR, ENH_VERSION_PATCH);
  CHECK(strcmp(text, enh_version()) == 0 && enh_version_number() == ENH_VERSION);
}

int main(void) {
  RUN(every_row_is_complete);
  RUN(each_name_reaches_one_field_in_its_scope);
  RUN(names_mean_what_the_header_says);
  RUN(any_settings_survive_a_trip_through_text);
  RUN(a_decimal_comma_in_the_locale_changes_nothing);
  RUN(refusals_name_the_cause_and_change_nothing);
  RUN(files_are_checked_as_they_are_set);
  RUN(a_preset_sets_the_sound_and_leaves_the_rest);
  RUN(the_papers_presets_give_the_papers_gains);
  RUN(a_handle_takes_the_controls_too);
  RUN(the_version_is_the_headers);
  return check_finish();
}
