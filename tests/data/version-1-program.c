/* Uses the library as the manual of release 0.1 showed, and must keep working unchanged.
 * Prints the latency, and by how many dB noise is lowered under three settings. */
#include <enhance.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { RATE = 48000 };
static float in[RATE], out[RATE], known[4096];
static char profile[ENH_MAX_FILE_SIZE];

static void require(bool condition) {
  if (!condition)
    exit(EXIT_FAILURE);
}

static void print_lowering(Enh *enh) {
  double before = 0, after = 0;
  enh_process(enh, in, out, RATE);
  for (int i = RATE / 2; i < RATE; i++) {
    before += in[i] * in[i];
    after += out[i] * out[i];
  }
  printf("%.2f\n", 10 * log10(before / after));
}

int main(void) {
  unsigned long long state = 1;
  for (int i = 0; i < RATE; i++) {
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    in[i] = (float)((double)(state >> 40) / (1 << 24) - 0.5) / 10;
  }
  EnhConfig config;
  enh_config_init(&config, RATE, 1);
  Enh *enh;
  EnhError error;
  require(enh_create(&config, NULL, &enh, &error) == ENH_OK);
  printf("%zu\n", enh_latency(enh));
  print_lowering(enh);
  enh_process(enh, NULL, out, enh_latency(enh));

  EnhParams params;
  enh_params_init(&params);
  require(enh_fit_speech_prior(in, RATE, 16000, &params, &error) == ENH_OK);
  params.noise_estimator = ENH_NOISE_PROFILE;
  params.estimator = ENH_ESTIMATOR_LSA;
  params.auditory_alpha_high = 0.8;
  require(enh_check(&config, &params, &error) == ENH_OK);
  require(enh_set_params(enh, &params, &error) == ENH_OK);
  EnhControls controls;
  enh_controls_init(&controls);
  controls.max_attenuation_db = 12;
  controls.learn_noise = true;
  require(enh_set_controls(enh, &controls) == ENH_OK);
  enh_reset(enh, ENH_RESET_ALL);
  enh_process_hops(enh, in, out, RATE / enh_hop(enh));
  controls.learn_noise = false;
  enh_set_controls(enh, &controls);
  require(enh_has_profile(enh) && enh_save_profile(enh, profile, sizeof profile) > 0);
  enh_reset(enh, ENH_RESET_SIGNAL);
  print_lowering(enh);

  controls.max_attenuation_db = INFINITY;
  enh_set_controls(enh, &controls);
  for (size_t k = 0; k < enh_bins(enh); k++)
    known[k] = 1e-9F;
  require(enh_set_noise(enh, known) == ENH_OK);
  print_lowering(enh);
  EnhLevels levels;
  enh_get_levels(enh, &levels);
  require(enh_gains(enh, 0)[50] > 0.9 && levels.input_power > 0);
  require(enh_gwsa_gain(0, 1, 0, 1, 2) > 0);
  enh_destroy(enh);
  return 0;
}
