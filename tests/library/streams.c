/* Properties that hold for any valid settings, on seeded random ones. */
#include <float.h>
#include <string.h>

#include "check.h"
#include "signals.h"

enum { CASES = 60 };

typedef struct {
  EnhConfig config;
  EnhParams params;
  size_t samples, values;
  float *in;
} Case;

static EnhParams random_params(Random *random) {
  EnhParams params;
  enh_params_init(&params);
  params.estimator = (EnhEstimator)below(random, ENH_ESTIMATOR_SPECTRAL_SUBTRACTION + 1);
  params.noise_estimator = (EnhNoiseEstimator)(below(random, 2) * below(random, 3));
  params.snr_estimator = (EnhSnrEstimator)below(random, 3);
  params.link_channels = below(random, 2);
  params.multidim_complex = below(random, 2);
  params.robust_prior = (EnhRobustPrior)below(random, 3);
  params.beta_mode = below(random, 6) ? ENH_MODE_AUTO : ENH_MODE_ADAPTIVE;
  return params;
}

static Case random_case(Random *random) {
  static const unsigned rates[] = {8000,  8001,  11025, 12345, 16000, 22050,
                                   32000, 44100, 48000, 96000, 192000};
  Case c = {.params = random_params(random)};
  enh_config_init(&c.config, rates[below(random, COUNT(rates))], 1 + (unsigned)below(random, 3));
  c.config.max_isa = (EnhIsa)below(random, 4);
  c.config.overlap = below(random, 3) ? 50 : 75;
  c.config.built_in_model = below(random, 3) ? ENH_MODEL_SMALL : ENH_MODEL_LARGE;
  if (below(random, 2)) {
    c.config.frame_ms = ENH_MIN_FRAME_MS * pow(2, uniform(random, 0, 5));
    c.config.window = (EnhWindow)below(random, 4);
    c.config.zero_padding = below(random, 2);
  }
  c.samples = c.config.rate * 6 / 10;
  c.values = c.samples * c.config.channels;
  c.in = noisy_syllables(c.values, c.config.rate * c.config.channels, random->state);
  return c;
}

static float *run(const Case *c, const float *in, EnhControls controls) {
  Enh *enh = must_create(&c->config, &c->params, 0);
  enh_set_controls(enh, &controls);
  float *out = enhance_all(enh, in, c->samples, c->config.channels);
  CHECK_RANGE(1000.0 * (double)enh_latency(enh) / c->config.rate, 0,
              enh_nominal_latency_ms(&c->config) + 1e-6);
  enh_destroy(enh);
  return out;
}

static void for_random_cases(void (*property)(Case *, Random *), uint64_t seed) {
  Random random = {seed};
  for (int i = 0; i < CASES; i++) {
    Case c = random_case(&random);
    property(&c, &random);
    free(c.in);
  }
}

/* The method changes all the while, so this also switches between analysis windows. */
static void unity_gain_reconstructs(Case *c, Random *random) {
  Enh *enh = must_create(&c->config, &c->params, 1e-9);
  const size_t channels = c->config.channels, latency = enh_latency(enh);
  float *out = calloc(c->values, sizeof *out);
  for (size_t done = 0, count; done < c->samples; done += count) {
    count = (size_t)fmin((double)(c->samples - done), uniform(random, 1, c->config.rate / 4.0));
    enh_process(enh, c->in + done * channels, out + done * channels, count);
    const EnhParams params = random_params(random);
    CHECK(enh_set_params(enh, &params, NULL) == ENH_OK);
  }
  CHECK_RANGE(difference_db(out + latency * channels, c->in, c->values - latency * channels), -400,
              -140);
  free(out);
  enh_destroy(enh);
}

static void blocks_do_not_matter(Case *c, Random *random) {
  float *whole = run(c, c->in, (EnhControls){.max_attenuation_db = 30});
  Enh *enh = must_create(&c->config, &c->params, 30);
  const size_t channels = c->config.channels, skipped = enh_latency(enh) * channels;
  for (size_t done = 0, count; done < c->samples; done += count) {
    count = (size_t)fmin((double)(c->samples - done), pow(2, uniform(random, -1, 12)));
    enh_process(enh, c->in + done * channels, c->in + done * channels, count);
  }
  CHECK(memcmp(c->in + skipped, whole, (c->values - skipped) * sizeof(float)) == 0);
  free(whole);
  enh_destroy(enh);
}

static void speech_and_residual_make_the_input(Case *c, Random *random) {
  const double limit = uniform(random, 1, 60);
  float *speech = run(c, c->in, (EnhControls){.max_attenuation_db = limit});
  float *residual = run(c, c->in, (EnhControls){.max_attenuation_db = limit, .residual = true});
  float *bypassed = run(c, c->in, (EnhControls){.max_attenuation_db = limit, .bypass = true});
  CHECK_RANGE(level_db(c->in, c->values) - level_db(speech, c->values), 0, limit + 0.1);
  for (size_t i = 0; i < c->values; i++)
    speech[i] += residual[i];
  CHECK_RANGE(difference_db(speech, c->in, c->values), -400, -150);
  CHECK_RANGE(difference_db(bypassed, c->in, c->values), -400, -399);
  free(speech);
  free(residual);
  free(bypassed);
}

static void level_does_not_matter(Case *c, Random *random) {
  c->params.robust_prior = ENH_PRIOR_TRACKED;
  float *loud = run(c, c->in, (EnhControls){.max_attenuation_db = 30});
  const float scale = (float)pow(10, uniform(random, -3, 2));
  for (size_t i = 0; i < c->values; i++)
    c->in[i] *= scale;
  float *other = run(c, c->in, (EnhControls){.max_attenuation_db = 30});
  for (size_t i = 0; i < c->values; i++)
    other[i] /= scale;
  CHECK_RANGE(difference_db(loud, other, c->values) - level_db(loud, c->values), -400, -35);
  free(loud);
  free(other);
}

static void hostile_samples_give_finite_output(Case *c, Random *random) {
  const float hostile[] = {NAN,    INFINITY, -INFINITY, 1e38f,  -FLT_MAX,
                           1e-42f, 1.6e7f,   -1.6e7f,   1e-14f, 0};
  for (int burst = 0; burst < 8; burst++) {
    const size_t start = below(random, c->values), end = start + below(random, c->values / 4);
    const float value = hostile[below(random, COUNT(hostile))];
    for (size_t i = start; i < end && i < c->values; i++)
      c->in[i] = value;
  }
  float *out = run(c, c->in, (EnhControls){.max_attenuation_db = below(random, 2) ? 60 : INFINITY});
  CHECK(isfinite(level_db(out, c->values)));
  free(out);
}

static void reset_forgets_everything(Case *c, Random *random) {
  (void)random;
  Enh *enh = must_create(&c->config, &c->params, 30);
  float *first = enhance_all(enh, c->in, c->samples, c->config.channels);
  enh_reset(enh, ENH_RESET_ALL);
  float *second = enhance_all(enh, c->in, c->samples, c->config.channels);
  CHECK(memcmp(first, second, c->values * sizeof(float)) == 0);
  free(first);
  free(second);
  enh_destroy(enh);
}

#define PROPERTY(name)                                                                             \
  static void for_all_##name(void) { for_random_cases(name, __LINE__); }
/* clang-format off */
PROPERTY(unity_gain_reconstructs)
PROPERTY(blocks_do_not_matter)
PROPERTY(speech_and_residual_make_the_input)
PROPERTY(level_does_not_matter)
PROPERTY(hostile_samples_give_finite_output)
PROPERTY(reset_forgets_everything)
/* clang-format on */

int main(void) {
  RUN(for_all_unity_gain_reconstructs);
  RUN(for_all_blocks_do_not_matter);
  RUN(for_all_speech_and_residual_make_the_input);
  RUN(for_all_level_does_not_matter);
  RUN(for_all_hostile_samples_give_finite_output);
  RUN(for_all_reset_forgets_everything);
  return check_finish();
}
