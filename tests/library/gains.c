/* The gain rules against independently computed values, and over their whole domain. */
#include "check.h"
#include "engine/handle.h"
#include "gain/robust_table.h"
#include "gain/rules.h"
#include "signals.h"
#include "support/shared.h"

static double decibels(double ratio) { return 20 * log10(ratio); }

static EnhParams gwsa(double alpha, double beta, double eta) {
  EnhParams params;
  enh_params_init(&params);
  params.estimator = ENH_ESTIMATOR_GWSA;
  params.alpha = alpha;
  params.beta = beta;
  params.eta = eta;
  return params;
}

static Enh *create(const EnhParams *params, EnhIsa isa) {
  EnhConfig config;
  enh_config_init(&config, 16000, 1);
  config.max_isa = isa;
  return must_create(&config, params, INFINITY);
}

/* Runs the handle's rule on the same SNRs in every bin. */
static const float *vector_gains(Enh *enh, double xi, double gamma) {
  const EnhFrame frame = {
      .kernels = enh->kernels, .framing = &enh->plan->stft.framing, .bins = &enh->tracks[0].bins};
  for (size_t k = 0; k < frame.framing->padded; k++) {
    frame.bins->xi[k] = (float)xi;
    frame.bins->gamma[k] = (float)gamma;
  }
  enh_apply_rule(&enh->plan->rule, nullptr, &frame);
  return frame.bins->gain;
}

/* Reads the numbers on the next line, after `skipped` fields of text. Returns the line. */
static char *next_row(char **cursor, int skipped, double *values, int count) {
  char *line = strchr(*cursor, '\n');
  if (!line || !*++line)
    return NULL;
  *cursor = skipped ? strchr(line, ',') : line - 1;
  for (int i = 0; i < count; i++)
    values[i] = strtod(*cursor + 1, cursor);
  return line;
}

static void reference_gains_match(void) {
  size_t size, rows = 0;
  char *text = read_test_file("gains.csv", &size), *cursor = text;
  double v[6]; /* alpha, beta, eta, xi, gamma, gain */
  for (const char *line; (line = next_row(&cursor, 1, v, 6)); rows++) {
    EnhParams params = gwsa(v[0], v[1], v[2]);
    if (strncmp(line, "wiener", 6) == 0)
      params.estimator = ENH_ESTIMATOR_WIENER;
    else
      CHECK_NEAR(decibels(enh_gwsa_gain(v[0], v[1], v[2], v[3], v[4]) / v[5]), 0, 1e-6);
    FOR_EACH_ISA (isa) {
      Enh *enh = create(&params, isa);
      CHECK_NEAR(decibels(vector_gains(enh, v[3], v[4])[rows % 257] / v[5]), 0, 0.01);
      enh_destroy(enh);
    }
  }
  CHECK(rows > 1000);
  free(text);
}

static void reference_robust_gains_match(void) {
  size_t size, rows = 0;
  char *text = read_test_file("robust.csv", &size), *cursor = text;
  double v[5]; /* Q, mean, deviation, mean SNR, gain */
  for (; next_row(&cursor, 0, v, 5); rows++) {
    const EnhRobustKey keys[] = {{v[0], v[2], v[1], 1},
                                 {v[0], v[2], ENH_ROBUST_LOWEST_DB, ENH_ROBUST_ROWS}};
    for (size_t i = 0; i < COUNT(keys); i++) {
      EnhStatus status = ENH_OK;
      const uint32_t *table = enh_robust_table_acquire(&keys[i], &status, NULL);
      float snr[ENH_BLOCK] = {(float)v[3]}, gain[ENH_BLOCK], clean[ENH_BLOCK];
      const int32_t start[ENH_BLOCK] = {(int32_t)(v[1] - keys[i].lowest_mean_db) *
                                        ENH_ROBUST_CELLS};
      FOR_EACH_ISA (isa) {
        enh_select_kernels(isa)->gain->robust(
            &(EnhBins){.gamma = snr, .gain = gain, .clean = clean}, snr, table, start, ENH_BLOCK);
        CHECK_NEAR(decibels(gain[0] / v[4]), 0, 0.05);
      }
      enh_shared_release(table);
    }
  }
  CHECK(rows > 150);
  free(text);
}

static void any_valid_exponents_give_the_exact_gain(void) {
  Random random = {1};
  for (int valid = 0; valid < 600;) {
    const double alpha = 1 - pow(10, uniform(&random, -2.5, 0.7));
    const double beta = below(&random, 8) ? uniform(&random, 2 * (alpha - 1), 5) : 0;
    const double eta = below(&random, 2) ? uniform(&random, -1, 2) : 0;
    if (isnan(enh_gwsa_gain(alpha, beta, eta, 1, 1)))
      continue;
    const EnhParams params = gwsa(alpha, beta, eta);
    Enh *enh = create(&params, (EnhIsa)(1 + valid++ % 3));
    for (int point = 0; point < 60; point++) {
      const double xi = pow(10, uniform(&random, -4, 4)), gamma = pow(10, uniform(&random, -4, 6));
      const double exact = enh_gwsa_gain(alpha, beta, eta, xi, gamma);
      CHECK(isfinite(exact) && exact > 0);
      if (exact > 1e-8)
        CHECK_NEAR(decibels(vector_gains(enh, xi, gamma)[0] / exact), 0, 0.01);
    }
    CHECK_NEAR(vector_gains(enh, 1, 1e7)[0], 0.5, 1e-3); /* the Wiener limit */
    enh_destroy(enh);
  }
}

static void auditory_values_follow_the_thesis(void) {
  FOR_EACH_ISA (isa) {
    Enh *enh = create(NULL, isa);
    for (int step = -30; step < 40; step++) {
      const double gamma = pow(10, step / 10.0);
      const float *gains = vector_gains(enh, 0.5, gamma);
      for (size_t k = 0; k < enh_bins(enh); k++) {
        const double hz = (double)k * 31.25, alpha = 0.5 + 0.4 * fmax(hz - 2000, 0) / 6000;
        const double beta = 1 - 0.8 * log10(1 + hz / 165.4) / log10(1 + 8000 / 165.4);
        CHECK_NEAR(decibels(gains[k] / enh_gwsa_gain(alpha, beta, 0, 0.5, gamma)), 0, 0.01);
      }
    }
    enh_destroy(enh);
  }
}

/* The models have a kernel of their own, since their gamma is 1 + xi. */
static void the_models_get_the_exact_gain_for_their_xi(void) {
  enum { SAMPLES = 24000 };
  float *in = noisy_syllables(SAMPLES, 48000, 1);
  const EnhParams params = gwsa(0.7, 0.5, 0.25);
  EnhConfig config;
  enh_config_init(&config, 48000, 1);
  FOR_EACH_ISA (isa) {
    config.max_isa = isa;
    Enh *enh = must_create(&config, &params, 30);
    const EnhBins *bins = &enh->tracks[0].bins;
    for (size_t at = 0; at < SAMPLES; at += SAMPLES / 10) {
      static float out[SAMPLES / 10];
      enh_process(enh, in + at, out, COUNT(out));
      for (size_t k = 0; k < enh_bins(enh); k += 3) {
        const double xi = bins->xi[k], exact = enh_gwsa_gain(0.7, 0.5, 0.25, xi, 1 + xi);
        CHECK_NEAR(decibels(bins->gain[k] / exact), 0, 0.01);
        CHECK_NEAR(bins->clean[k] / (exact * exact * (1 + xi)), 1, 0.003);
      }
    }
    enh_destroy(enh);
  }
  free(in);
}

static void named_estimators_are_their_gwsa_parameters(void) {
  static const struct {
    EnhEstimator estimator;
    double exponent, alpha, beta, eta;
  } cases[] = {
      {ENH_ESTIMATOR_MMSE_STSA, ENH_UNSET, 0, 1, 0},
      {ENH_ESTIMATOR_LSA, ENH_UNSET, 0, 0, 0},
      {ENH_ESTIMATOR_BETA_SA, ENH_UNSET, 0, -1, 0},
      {ENH_ESTIMATOR_WE, ENH_UNSET, 0, -1, 0},
      {ENH_ESTIMATOR_WE, 1, -0.5, 1, 0},
      {ENH_ESTIMATOR_COSH, ENH_UNSET, 0.5, 1, 0.5},
      {ENH_ESTIMATOR_WCOSH, ENH_UNSET, 0.75, 1, 0.5},
      {ENH_ESTIMATOR_WCOSH, 1, 0, 1, 0.5},
      {ENH_ESTIMATOR_GWSA, ENH_UNSET, 0.5, 1, 0.25},
  };
  Random random = {2};
  for (size_t i = 0; i < COUNT(cases); i++) {
    EnhParams params = gwsa(ENH_UNSET, ENH_UNSET, ENH_UNSET);
    params.estimator = cases[i].estimator;
    params.exponent = cases[i].exponent;
    Enh *enh = create(&params, ENH_ISA_BEST);
    for (int point = 0; point < 50; point++) {
      const double xi = pow(10, uniform(&random, -3, 3)), gamma = pow(10, uniform(&random, -3, 3));
      CHECK_NEAR(decibels(vector_gains(enh, xi, gamma)[point] /
                          enh_gwsa_gain(cases[i].alpha, cases[i].beta, cases[i].eta, xi, gamma)),
                 0, 0.01);
    }
    enh_destroy(enh);
  }
}

/* One bin stands out from the noise, so it masks fully, and bins far above it not at all. */
static void adaptive_beta_runs_from_a_thousandth_to_four(void) {
  EnhParams params = gwsa(0, ENH_UNSET, 0);
  params.beta_mode = ENH_MODE_ADAPTIVE;
  Enh *enh = create(&params, ENH_ISA_BEST);
  const EnhBins *bins = &enh->tracks[0].bins;
  const struct {
    float peak_power;
    size_t bin;
    double beta;
  } cases[] = {{4, 200, 0.001}, {4, 20, 0.1}, {1e9f, 20, 4}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    for (size_t k = 0; k < enh_bins(enh); k++) {
      bins->noise[k] = 1;
      bins->power[k] = k == 20 ? cases[i].peak_power : 1;
    }
    const double gain = vector_gains(enh, 0.1, 1)[cases[i].bin];
    CHECK_NEAR(decibels(gain / enh_gwsa_gain(0, cases[i].beta, 0, 0.1, 1)), 0, 0.02);
  }
  enh_destroy(enh);
}

static void refusals_name_the_broken_condition(void) {
  static const struct {
    double alpha, beta, eta;
    const char *condition;
  } cases[] = {{1, 1, 0, "alpha < 1"},
               {0.5, -1, 0, "beta > 2 (alpha - 1)"},
               {0.5, -0.6, -0.1, "beta > alpha - 1"},
               {0, 0, 0.8, "complex"},
               {0, 0.79, -0.65, "complex"}};
  EnhConfig config;
  enh_config_init(&config, 16000, 1);
  for (size_t i = 0; i < COUNT(cases); i++) {
    const EnhParams params = gwsa(cases[i].alpha, cases[i].beta, cases[i].eta);
    EnhError error;
    CHECK(enh_check(&config, &params, &error) == ENH_ERR_DOMAIN &&
          strstr(error.message, cases[i].condition));
  }
}

int main(void) {
  RUN(reference_gains_match);
  RUN(reference_robust_gains_match);
  RUN(any_valid_exponents_give_the_exact_gain);
  RUN(auditory_values_follow_the_thesis);
  RUN(the_models_get_the_exact_gain_for_their_xi);
  RUN(named_estimators_are_their_gwsa_parameters);
  RUN(adaptive_beta_runs_from_a_thousandth_to_four);
  RUN(refusals_name_the_broken_condition);
  return check_finish();
}
