/* Profiles and models, and the limits on settings. */
#include <string.h>

#include "check.h"
#include "signals.h"
#include "support/container.h"

/* The noise level that a profile gives at a rate. */
static double profile_level_db(const void *file, size_t size, unsigned rate) {
  EnhConfig config;
  enh_config_init(&config, rate, 1);
  EnhParams params;
  enh_params_init(&params);
  params.noise_estimator = ENH_NOISE_PROFILE;
  params.profile = file;
  params.profile_size = size;
  Enh *enh = must_create(&config, &params, 30);
  float *audio = noisy_syllables(rate / 10, rate, 1);
  enh_process(enh, audio, audio, rate / 10);
  EnhLevels levels;
  enh_get_levels(enh, &levels);
  free(audio);
  enh_destroy(enh);
  return 10 * log10(levels.noise_power);
}

static void a_learned_profile_loads_at_any_rate(void) {
  enum { RATE = 48000 };
  EnhConfig config;
  enh_config_init(&config, RATE, 1);
  Enh *enh = must_create(&config, NULL, 30);
  static float noise[RATE];
  static uint8_t file[8192];
  add_white_noise(noise, RATE, -40, 1);
  CHECK(enh_save_profile(enh, file, sizeof file) == 0);
  enh_set_controls(enh, &(EnhControls){.max_attenuation_db = 30, .learn_noise = true});
  enh_process(enh, noise, noise, RATE);
  const size_t size = enh_save_profile(enh, file, sizeof file);
  CHECK(size == enh_save_profile(enh, NULL, 0));
  const unsigned rates[] = {8000, 16000, 44100, 48000, 192000};
  for (size_t i = 0; i < COUNT(rates); i++)
    CHECK_NEAR(profile_level_db(file, size, rates[i]), -40 + 10 * log10((double)rates[i] / RATE),
               0.3);
  enh_destroy(enh);
}

/* The file was learned from white noise at -40 dBFS and 16 kHz, and must never be replaced. */
static void a_version_1_profile_still_opens(void) {
  size_t size;
  void *file = read_test_file("version-1.enhnoise", &size);
  CHECK_NEAR(profile_level_db(file, size, 16000), -40, 0.3);
  free(file);
}

static bool is_refused(bool as_model, const uint8_t *file, size_t size, const char *cause) {
  EnhConfig config;
  enh_config_init(&config, 16000, 1);
  EnhParams params;
  enh_params_init(&params);
  *(as_model ? &config.model : &params.profile) = file;
  *(as_model ? &config.model_size : &params.profile_size) = size;
  EnhError checked, created;
  Enh *enh;
  const bool refused = enh_create(&config, &params, &enh, &created) == ENH_ERR_FILE &&
                       strstr(created.message, cause) &&
                       enh_check(&config, &params, &checked) == ENH_ERR_FILE &&
                       strstr(checked.message, cause);
  enh_destroy(enh);
  return refused;
}

static void damaged_and_newer_files_are_refused(void) {
  Random random = {1};
  for (int model = 0; model <= 1; model++) {
    size_t size;
    uint8_t *file = read_test_file(
        model ? "../../enhance/net/small.enhmodel" : "version-1.enhnoise", &size);
    CHECK(!is_refused(model, file, size, ""));
    CHECK(is_refused(!model, file, size, "not a speechenhance"));
    CHECK(is_refused(model, file, 0, "not a speechenhance"));
    CHECK(is_refused(model, file, 12, "cut short"));
    CHECK(is_refused(model, file, size - 1, "damaged"));
    for (int i = 0; i < 20; i++) {
      const size_t at = ENH_HEADER_SIZE + below(&random, size - ENH_HEADER_SIZE),
                   bit = 1U << below(&random, 8);
      file[at] ^= bit;
      CHECK(is_refused(model, file, size, "checksum"));
      file[at] ^= bit;
    }
    EnhFileKind kind = {model ? "ENHMODEL" : "ENHNOISE", "", 1};
    enh_write_float(file + ENH_HEADER_SIZE + 4, NAN);
    enh_container_seal(&kind, file, size);
    CHECK(is_refused(model, file, size, "impossible"));
    kind.version = 2;
    enh_container_seal(&kind, file, size);
    CHECK(is_refused(model, file, size, "newer"));
    free(file);
  }
}

static void weights_that_could_overflow_are_refused(void) {
  size_t size;
  uint8_t *file = read_test_file("../../enhance/net/small.enhmodel", &size);
  enum { ROW_HEADER = 8, FIRST_ROW_INPUTS = 24 };
  int8_t *weights = memset(file + ENH_HEADER_SIZE + ROW_HEADER, 0, FIRST_ROW_INPUTS);
  for (int sum = 258; sum <= 259; sum++) {
    weights[0] = weights[1] = -127;
    weights[2] = weights[3] = weights[5] = 127;
    weights[4] = (int8_t)(254 - sum);
    enh_container_seal(&(EnhFileKind){"ENHMODEL", "", 1}, file, size);
    CHECK(is_refused(true, file, size, "impossible") == (sum > 258));
  }
  free(file);
}

static void settings_past_the_limits_are_refused_by_name(void) {
  static const struct {
    EnhConfig config;
    const char *cause;
  } cases[] = {
      {{.rate = 7999, .channels = 1, .frame_ms = 20, .overlap = 50}, "rate"},
      {{.rate = 4000000000U, .channels = 1, .frame_ms = 20, .overlap = 50}, "rate"},
      {{.rate = 8000, .channels = 65, .frame_ms = 20, .overlap = 50}, "channels"},
      {{.rate = 8000, .channels = 0, .frame_ms = 20, .overlap = 50}, "channels"},
      {{.rate = 8000, .channels = 1, .frame_ms = 1e9, .overlap = 50}, "frame length"},
      {{.rate = 8000, .channels = 1, .frame_ms = NAN, .overlap = 50}, "frame length"},
      {{.rate = 8000, .channels = 1, .frame_ms = 20, .overlap = 60}, "overlap"},
      {{.rate = 8000,
        .channels = 1,
        .frame_ms = 20,
        .overlap = 50,
        .model = "",
        .model_size = SIZE_MAX},
       "model size"},
  };
  for (size_t i = 0; i < COUNT(cases); i++) {
    Enh *enh;
    EnhError error;
    CHECK(enh_create(&cases[i].config, NULL, &enh, &error) == ENH_ERR_ARGUMENT && !enh &&
          strstr(error.message, cases[i].cause));
  }
}

static void the_speech_prior_is_fitted_to_the_level_of_the_bins(void) {
  static float noise[2 * 16000];
  add_white_noise(noise, COUNT(noise), -30, 1);
  EnhParams params;
  CHECK(enh_fit_speech_prior(noise, COUNT(noise), 16000, &params, NULL) == ENH_OK);
  /* The logarithm of an exponential variable has these moments. */
  CHECK_NEAR(params.robust_level_db, -30 - 2.51, 0.2);
  CHECK_NEAR(params.robust_deviation_db, 5.57, 0.2);
  CHECK(enh_fit_speech_prior(noise, 100, 16000, &params, NULL) == ENH_ERR_ARGUMENT);
}

int main(void) {
  RUN(a_learned_profile_loads_at_any_rate);
  RUN(a_version_1_profile_still_opens);
  RUN(damaged_and_newer_files_are_refused);
  RUN(weights_that_could_overflow_are_refused);
  RUN(settings_past_the_limits_are_refused_by_name);
  RUN(the_speech_prior_is_fitted_to_the_level_of_the_bins);
  return check_finish();
}
