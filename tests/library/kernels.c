/* Each instruction set's kernels against double precision. gains.c covers the gain rules. */
#include <complex.h>

#include "check.h"
#include "engine/handle.h"
#include "signals.h"
#include "support/shared.h"

static void fft_matches_the_definition(void) {
  enum { LARGEST = 3072 };
  _Alignas(64) static float signal[LARGEST], frame[LARGEST + ENH_BLOCK],
      scratch[LARGEST + ENH_BLOCK], re[LARGEST], im[LARGEST], ones[LARGEST];
  add_white_noise(signal, LARGEST, 0, 1);
  for (size_t i = 0; i < LARGEST; i++)
    ones[i] = 1;
  for (size_t size = 128; size <= LARGEST; size = enh_fft_size_for(size + 1)) {
    EnhStatus status = ENH_OK;
    const EnhFft *fft = enh_fft_acquire(size, &status, NULL);
    FOR_EACH_ISA (isa) {
      enh_copy(frame, signal, size);
      enh_fft_forward(fft, enh_select_kernels(isa), frame, scratch, (EnhSpectrum){re, im});
      for (size_t k = 0; k <= size / 2; k += k < 20 || k + 20 > size / 2 ? 1 : 7) {
        double complex sum = 0;
        for (size_t n = 0; n < size; n++)
          sum += signal[n] * cexp(-2 * M_PI * I * (double)(k * n) / (double)size);
        CHECK_NEAR(cabs(re[k] + I * im[k] - sum), 0, 1e-4);
      }
      enh_fft_inverse(fft, enh_select_kernels(isa), (EnhSpectrum){re, im}, ones, scratch, frame);
      for (size_t n = 0; n < size; n++)
        CHECK_NEAR(frame[n] / (float)size, signal[n], 1e-5);
    }
    enh_shared_release(fft);
  }
}

static void estimates_match_double_precision(void) {
  EnhConfig config;
  enh_config_init(&config, 16000, 1);
  const EnhTrackerRates rates = {0.1f, 0.06f, 0.2f};
  Random random = {3};
  FOR_EACH_ISA (isa) {
    enum { BINS = 256 };
    config.max_isa = isa;
    Enh *enh = must_create(&config, NULL, 30);
    const EnhBins *b = &enh->tracks[0].bins;
    float memory[5][BINS] = {};
    const EnhTracker t = {memory[0], memory[1], memory[2], memory[3], memory[4]};
    double noise[BINS], presence[BINS], ratio = 0;
    for (size_t k = 0; k < BINS; k++) {
      noise[k] = b->noise[k] = (float)pow(10, uniform(&random, -12, 2));
      presence[k] = t.presence[k] = (float)(1 - pow(10, uniform(&random, -3, 0)));
      b->power[k] = (float)(noise[k] * pow(10, uniform(&random, -3, 3)));
      b->clean[k] = (float)pow(10, uniform(&random, -4, 3));
    }
    enh->kernels->estimate->track_noise(b, &t, rates, 0, BINS);
    enh->kernels->estimate->decision_directed(b, 0.92f, 0.003f, BINS);
    for (size_t k = 0; k < BINS; k++) {
      const double speech = pow(10, 1.5);
      double p = 1 / (1 + (1 + speech) * exp(-b->power[k] / noise[k] * speech / (1 + speech)));
      presence[k] += rates.presence * (p - presence[k]);
      p = presence[k] > 0.99 ? fmin(p, 0.99) : p;
      noise[k] += rates.noise * (1 - p) * (b->power[k] - noise[k]);
      const double gamma = b->power[k] / noise[k],
                   xi = fmax(0.92 * b->clean[k] + 0.08 * fmax(gamma - 1, 0), 0.003);
      CHECK_NEAR(t.presence[k], presence[k], 1e-5);
      CHECK_NEAR(b->noise[k] / noise[k], 1, 1e-5);
      CHECK_NEAR(b->xi[k] / xi, 1, 1e-4);
      ratio += (gamma * xi / (1 + xi) - log1p(xi)) / BINS;
    }
    CHECK_NEAR(enh->kernels->estimate->log_likelihood_ratio(b, 0, BINS), ratio, 1e-3);
    enh_destroy(enh);
  }
}

static void guard_kernels_match_double_precision(void) {
  enum { POINTS = 2 * ENH_SERIES_BLOCK, LONGEST = 150 };
  float a[LONGEST + ENH_BLOCK] = {}, b[LONGEST + ENH_BLOCK] = {};
  add_white_noise(a, COUNT(a), 0, 1);
  add_white_noise(b, COUNT(b), 0, 2);
  FOR_EACH_ISA (isa) {
    const EnhGuardKernels *kernels = enh_select_kernels(isa)->guard;
    for (size_t length = 1; length <= LONGEST; length += 7) {
      double distance = 0, sum = 0, squares = 0;
      for (size_t n = 0; n < length; n++) {
        distance += pow((double)a[n] - b[n], 2);
        sum += a[n] - 0.5;
        squares += pow(a[n] - 0.5, 2);
      }
      CHECK_NEAR(kernels->distance(a, b, length), distance, 1e-3);
      CHECK_NEAR(kernels->moments(a, 0.5f, length).sum, sum, 1e-3);
      CHECK_NEAR(kernels->moments(a, 0.5f, length).squares, squares, 1e-3);

      float re[POINTS], im[POINTS], wave[POINTS];
      kernels->circle((EnhSpectrum){re, im}, 1, 0.1, POINTS);
      kernels->series(wave, (EnhSpectrum){re, im}, POINTS, (EnhSpectrum){a, b}, length);
      kernels->transform((EnhSpectrum){re, im}, POINTS, a, length);
      for (size_t i = 0; i < POINTS; i += 3) {
        double complex of_a = 0, of_b = 0;
        for (size_t n = 0; n < length; n++) {
          const double complex z = cexp(I * (1 + 0.1 * (double)i) * (double)n);
          of_a += a[n] * z;
          of_b += b[n] * z;
        }
        CHECK_NEAR(cabs(re[i] + I * im[i] - of_a), 0, 5e-3);
        CHECK_NEAR(wave[i], creal(of_a + I * of_b), 5e-3);
      }
    }
  }
}

static void a_ramp_ends_on_its_last_sample(void) {
  FOR_EACH_ISA (isa) {
    for (size_t count = 1; count < 3 * ENH_BLOCK; count++) {
      float samples[4 * ENH_BLOCK] = {};
      for (int i = 0; i < 2; i++)
        enh_select_kernels(isa)->samples->add_ramp(samples, 1, 1 + (float)count, count);
      for (size_t n = 0; n < COUNT(samples); n++)
        CHECK_NEAR(samples[n], n < count ? 2 * ((double)n + 2) : 0, 1e-4);
    }
  }
}

static void integers_round_and_saturate(void) {
  const float in[2 * ENH_BLOCK] = {
      1, -1, 7, -1e30f, 0.4f / 32768, 0.6f / 32768, -0.6f / 32768, [16] = 0.5f};
  const int16_t expected[17] = {32767, -32768, 32767, -32768, 0, 1, -1, [16] = 16384};
  FOR_EACH_ISA (isa) {
    for (size_t stride = 1; stride <= 3; stride++) {
      int16_t out[3 * 17 + 1] = {0};
      float back[17];
      enh_select_kernels(isa)->samples->write[ENH_FORMAT_S16](out, in, stride, 17);
      CHECK(enh_select_kernels(isa)->samples->read[ENH_FORMAT_S16](back, out, stride, 17));
      for (size_t i = 0; i < 17; i++)
        CHECK(out[i * stride] == expected[i] && back[i] * 32768 == expected[i]);
      CHECK(out[16 * stride + 1] == 0);
    }
  }
}

static void instruction_sets_agree_on_every_estimator(void) {
  enum { SAMPLES = 22050 };
  float *in = noisy_syllables(SAMPLES, 22050, 4);
  EnhConfig config;
  enh_config_init(&config, 22050, 1);
  EnhParams params;
  enh_params_init(&params);
  params.snr_estimator = ENH_SNR_DECISION_DIRECTED;
  for (params.estimator = 0; params.estimator <= ENH_ESTIMATOR_SPECTRAL_SUBTRACTION;
       params.estimator++) {
    float *outs[ENH_ISA_AVX512 + 1];
    params.beta_mode =
        params.estimator == ENH_ESTIMATOR_BETA_SA ? ENH_MODE_ADAPTIVE : ENH_MODE_AUTO;
    FOR_EACH_ISA (isa) {
      config.max_isa = isa;
      Enh *enh = must_create(&config, &params, 30);
      outs[isa] = enhance_all(enh, in, SAMPLES, 1);
      CHECK_RANGE(difference_db(outs[isa], outs[ENH_ISA_BASELINE], SAMPLES), -400, -90);
      enh_destroy(enh);
    }
    FOR_EACH_ISA (isa) {
      free(outs[isa]);
    }
  }
  free(in);
}

int main(void) {
  RUN(fft_matches_the_definition);
  RUN(estimates_match_double_precision);
  RUN(guard_kernels_match_double_precision);
  RUN(a_ramp_ends_on_its_last_sample);
  RUN(integers_round_and_saturate);
  RUN(instruction_sets_agree_on_every_estimator);
  return check_finish();
}
