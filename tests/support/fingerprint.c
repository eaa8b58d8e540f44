/* Prints the output's level every 100 ms on each path, to compare one platform with another. */
#include "check.h"
#include "signals.h"

static void print_levels(const char *name, const char *value, unsigned rate, unsigned channels) {
  enum { PIECES = 15 };
  const size_t piece = rate / 10;
  EnhSettings settings;
  enh_settings_init(&settings, rate, channels);
  if (enh_settings_set_text(&settings, name, value, nullptr) != ENH_OK)
    abort();
  Enh *enh = must_create(&settings.config, &settings.params, 30);
  float *in = noisy_syllables(PIECES * piece * channels, rate * channels, 1);
  float *out = enhance_all(enh, in, PIECES * piece, channels);
  for (size_t i = 0; i < PIECES; i++)
    printf("%s,%u,%zu %.2f\n", value, rate, i,
           level_db(out + i * piece * channels, piece * channels));
  free(in);
  free(out);
  enh_destroy(enh);
}

int main(void) {
  const char *const paths[][2] = {
      {"model", "small"}, {"model", "large"}, {"snr-estimator", "decision-directed"}};
  for (size_t i = 0; i < COUNT(paths); i++) {
    print_levels(paths[i][0], paths[i][1], 16000, 1);
    print_levels(paths[i][0], paths[i][1], 48000, 2);
  }
  return EXIT_SUCCESS;
}
