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

/* Where a file has its first number that could be impossible. */
typedef struct {
  const char *name;
  bool is_model;
  uint32_t version, newest_version;
  size_t first_float;
} Stored;

enum { LAYER_HEADER = 16, FIRST_LAYER = ENH_HEADER_SIZE + 4, ROW_HEADER = 8 };
static const Stored profile = {"version-1.enhnoise", false, 1, 1, ENH_HEADER_SIZE + 4};
static const Stored models[] = {
    {"version-1.enhmodel", true, 1, 2, ENH_HEADER_SIZE},
    {"../../enhance/net/small.enhmodel", true, 2, 2, FIRST_LAYER + LAYER_HEADER},
    {"../../enhance/net/large.enhmodel", true, 2, 2, FIRST_LAYER + LAYER_HEADER},
};

static void seal(const Stored *stored, uint32_t version, uint8_t *file, size_t size) {
  enh_container_seal(&(EnhFileKind){stored->is_model ? "ENHMODEL" : "ENHNOISE", "", version}, file,
                     size);
}

static void check_damage(const Stored *stored) {
  Random random = {1};
  const bool model = stored->is_model;
  size_t size;
  uint8_t *file = read_test_file(stored->name, &size);
  CHECK(!is_refused(model, file, size, ""));
  CHECK(is_refused(!model, file, size, "not a speechenhance"));
  CHECK(is_refused(model, file, 0, "not a speechenhance"));
  CHECK(is_refused(model, file, 12, "cut short"));
  CHECK(is_refused(model, file, size - 1, "damaged"));
  for (int i = 0; i < 10; i++) {
    const size_t at = ENH_HEADER_SIZE + below(&random, size - ENH_HEADER_SIZE),
                 bit = 1U << below(&random, 8);
    file[at] ^= bit;
    CHECK(is_refused(model, file, size, "checksum"));
    file[at] ^= bit;
  }
  enh_write_float(file + stored->first_float, NAN);
  seal(stored, stored->version, file, size);
  CHECK(is_refused(model, file, size, "impossible"));
  seal(stored, stored->newest_version + 1, file, size);
  CHECK(is_refused(model, file, size, "newer"));
  free(file);
}

static void damaged_and_newer_files_are_refused(void) {
  check_damage(&profile);
  for (size_t i = 0; i < COUNT(models); i++)
    check_damage(&models[i]);
}

/* Each change keeps the checksum right, as a faulty exporter would. */
static void a_model_is_refused_by_the_layer_at_fault(void) {
  const Stored *large = &models[2];
  size_t size;
  uint8_t *file = read_test_file(large->name, &size);
  size_t layers = 0;
  for (size_t at = FIRST_LAYER, end; at < size - 4; at = end, layers++) {
    end = at + LAYER_HEADER +
          (size_t)enh_read_u32(file + at + 8) * (ROW_HEADER + enh_read_u32(file + at + 12));
    char name[9] = {};
    memcpy(name, file + at, 8);
    /* The fields in turn: the name, the outputs and the inputs. */
    uint8_t *changed = file + at + (size_t[]){0, 11, 12}[layers % 3];
    *changed ^= 0x80;
    seal(large, 2, file, size);
    CHECK(is_refused(true, file, size, changed == file + at ? "is missing" : name));
    *changed ^= 0x80;
  }
  CHECK(layers > 20);
  file[ENH_HEADER_SIZE] = 3;
  seal(large, 2, file, size);
  CHECK(is_refused(true, file, size, "look-ahead"));
  file[ENH_HEADER_SIZE] = 0;
  seal(large, 2, file, size);
  CHECK(is_refused(true, file, size, "follow its last layer"));
  file[ENH_HEADER_SIZE] = 2;
  seal(large, 2, file, size - 1);
  CHECK(is_refused(true, file, size - 1, "'answer' is cut short"));
  free(file);
}

static void weights_that_could_overflow_are_refused(void) {
  for (size_t i = 0; i < COUNT(models); i++) {
    size_t size;
    uint8_t *file = read_test_file(models[i].name, &size);
    /* The first row of the file or, in the large model, the last. */
    enum { INPUTS = 24, LAST_INPUTS = 16 };
    int8_t *weights = i < 2 ? memset(file + models[i].first_float + ROW_HEADER, 0, INPUTS)
                            : memset(file + size - 4 - LAST_INPUTS, 0, LAST_INPUTS);
    for (int sum = 258; sum <= 259; sum++) {
      weights[0] = weights[1] = -127;
      weights[2] = weights[3] = weights[5] = 127;
      weights[4] = (int8_t)(254 - sum);
      seal(&models[i], models[i].version, file, size);
      CHECK(is_refused(true, file, size, "impossible") == (sum > 258));
    }
    free(file);
  }
}

/* The model and the output are those of release 0.1, and must never be replaced. */
static void a_version_1_model_sounds_as_it_did(void) {
  enum { RATE = 48000, LENGTH = RATE };
  EnhConfig config;
  enh_config_init(&config, RATE, 1);
  size_t size;
  void *model = read_test_file("version-1.enhmodel", &config.model_size);
  uint8_t *stored = read_test_file("version-1-sound.s16", &size);
  CHECK(size == 4 * (size_t)LENGTH);
  static float pair[2 * LENGTH];
  for (size_t i = 0; i < COUNT(pair); i++)
    pair[i] = (float)(int16_t)(stored[2 * i] | stored[2 * i + 1] << 8) / 32768;
  config.model = model;
  Enh *enh = must_create(&config, nullptr, 30);
  float *out = enhance_all(enh, pair, LENGTH, 1);
  CHECK_RANGE(difference_db(out, pair + LENGTH, LENGTH) - level_db(out, LENGTH), -120, -35);
  enh_destroy(enh);
  free(out);
  free(stored);
  free(model);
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
      {{.rate = 8000, .channels = 1, .frame_ms = 1e9, .overlap = 50}, "frame-length"},
      {{.rate = 8000, .channels = 1, .frame_ms = NAN, .overlap = 50}, "frame-length"},
      {{.rate = 8000, .channels = 1, .frame_ms = 20, .overlap = 60}, "overlap"},
      {{.rate = 8000,
        .channels = 1,
        .frame_ms = 20,
        .overlap = 50,
        .model = "",
        .model_size = SIZE_MAX},
       "model-location"},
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
  RUN(a_model_is_refused_by_the_layer_at_fault);
  RUN(a_version_1_model_sounds_as_it_did);
  RUN(weights_that_could_overflow_are_refused);
  RUN(settings_past_the_limits_are_refused_by_name);
  RUN(the_speech_prior_is_fitted_to_the_level_of_the_bins);
  return check_finish();
}
