#include "paths.h"

#include <string.h>

#define SPEECH_FILE                                                                                \
  "/usr/share/pocketsphinx/test/data/librivox/sense_and_sensibility_01_austen_64kb-0870.wav"
enum { WAV_HEADER_SAMPLES = 22 };

Path path;
float speech[SPEECH_SAMPLES];
float in[32 * SECOND];

static bool load_speech(void) {
  size_t size;
  int16_t *file = read_test_file(SPEECH_FILE, &size);
  if (!file)
    return false;
  const int16_t *first = file + WAV_HEADER_SAMPLES;
  while (abs(*first) < 2000)
    first++;
  double offset = 0;
  for (size_t i = 0; i < SPEECH_SAMPLES; i++)
    offset += first[i] / (double)SPEECH_SAMPLES;
  for (size_t i = 0; i < SPEECH_SAMPLES; i++)
    speech[i] = (float)(first[i] - offset);
  const float scale = (float)pow(10, (SPEECH_DB - level_db(speech, SPEECH_SAMPLES)) / 20);
  for (size_t i = 0; i < SPEECH_SAMPLES; i++)
    speech[i] *= scale;
  free(file);
  return true;
}

int run_on_each_path(void (*tests)(void)) {
  static const char *const names[] = {"small model", "large model", "statistical path"};
  if (!load_speech()) {
    puts("skipped: needs " SPEECH_FILE);
    return CHECK_SKIPPED;
  }
  for (size_t i = 0; i < COUNT(names); i++) {
    path = (Path)i;
    printf("# %s\n", names[i]);
    tests();
  }
  return check_finish();
}

EnhConfig path_config(unsigned rate, unsigned channels) {
  EnhConfig config;
  enh_config_init(&config, rate, channels);
  config.built_in_model = path == LARGE_MODEL ? ENH_MODEL_LARGE : ENH_MODEL_SMALL;
  return config;
}

EnhParams path_params(void) {
  EnhParams params;
  enh_params_init(&params);
  if (path == STATISTICAL)
    params.snr_estimator = ENH_SNR_DECISION_DIRECTED;
  return params;
}

const float *run_with(EnhConfig config, EnhParams params, double limit_db, size_t samples) {
  static float *out;
  free(out);
  Enh *enh = must_create(&config, &params, limit_db);
  out = enhance_all(enh, in, samples, config.channels);
  enh_destroy(enh);
  return out;
}

const float *run(unsigned rate, size_t samples) {
  return run_with(path_config(rate, 1), path_params(), by_path(30, 15), samples);
}

void start_with_noise(size_t samples, double level) {
  memset(in, 0, sizeof in);
  add_white_noise(in, samples, level, 1);
}

void add(float *to, const float *from, size_t count) {
  for (size_t i = 0; i < count; i++)
    to[i] += from[i];
}

double suppression_db(const float *out, size_t start, size_t count) {
  return level_db(in + start, count) - level_db(out + start, count);
}
