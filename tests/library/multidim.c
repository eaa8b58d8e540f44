/* The fast multi-dimensional estimator against the thesis's full matrices (eq. 7.13 to 7.45). */
#include <complex.h>

#include "check.h"
#include "engine/handle.h"
#include "signals.h"

enum { RATE = 8000, N = 128, HOP = N / 2, FRAMES = 80 };
#define NOISE_DB (-38)
#define TAU 0.98

typedef double complex Matrix[N][N];

static double complex turn(size_t k, size_t n) {
  return cexp(-2 * M_PI * I * (double)(k * n % N) / N);
}

/* F Toeplitz(r) F^H, on the library's scale, and the frame's spectrum. */
static void analyse(const float *frame, Matrix correlation, double complex *spectrum) {
  static Matrix dft, half;
  double r[N] = {0};
  for (size_t k = 0; k < N; k++) {
    spectrum[k] = 0;
    for (size_t n = 0; n < N; n++) {
      spectrum[k] += frame[n] * (dft[k][n] = turn(k, n));
      r[k] += n + k < N ? (double)frame[n] * frame[n + k] / N : 0;
    }
  }
  memset(half, 0, sizeof half);
  memset(correlation, 0, sizeof(Matrix));
  for (size_t k = 0; k < N; k++)
    for (size_t n = 0; n < N; n++)
      for (size_t m = 0; m < N; m++)
        half[k][n] += dft[k][m] * r[m > n ? m - n : n - m];
  for (size_t k = 0; k < N; k++)
    for (size_t j = 0; j < N; j++)
      for (size_t n = 0; n < N; n++)
        correlation[k][j] += half[k][n] * conj(dft[j][n]);
}

/* In place. The matrix is positive definite, so it needs no pivoting. */
static void invert(Matrix m) {
  for (size_t i = 0; i < N; i++) {
    const double complex pivot = 1 / m[i][i];
    m[i][i] = 1;
    for (size_t k = 0; k < N; k++)
      m[i][k] *= pivot;
    for (size_t row = 0; row < N; row++) {
      const double complex factor = row == i ? 0 : m[row][i];
      m[row][i] -= factor;
      for (size_t k = 0; k < N; k++)
        m[row][k] -= factor * m[i][k];
    }
  }
}

/* Replaces the last output with this frame's. In white noise of power W, G = I - W (R_X + R_W)^-1.
 */
static void full_matrix_step(const float *frame, const EnhParams *p, bool only_diagonal,
                             double complex *output) {
  static Matrix total;
  const double noise = pow(10, NOISE_DB / 10.0);
  double complex noisy[N];
  analyse(frame, total, noisy);
  for (size_t k = 0; k < N; k++) {
    for (size_t j = 0; j < N; j++) {
      const double complex observed = j == k          ? fmax(creal(total[k][k]) - noise, 0)
                                      : only_diagonal ? 0
                                                      : total[k][j];
      const double complex speech = TAU * output[k] * conj(output[j]) + (1 - TAU) * observed;
      total[k][j] = j == k ? speech + noise : p->multidim_coupling * speech;
    }
  }
  invert(total);
  for (size_t k = 0; k < N; k++) {
    double complex estimate = noisy[k];
    for (size_t j = 0; j < N; j++)
      estimate -= noise * total[k][j] * noisy[j];
    const double variance = fmax(noise * (1 - noise * creal(total[k][k])), 0);
    const double amplitude = sqrt(pow(cabs(estimate), 2) + p->multidim_blend * variance);
    output[k] = p->multidim_complex ? estimate : amplitude * noisy[k] / cabs(noisy[k]);
  }
}

static double distance_db(double blend, double coupling, bool complex_output, bool only_diagonal) {
  EnhConfig config;
  enh_config_init(&config, RATE, 1);
  config.frame_ms = 1000.0 * N / RATE;
  config.window = ENH_WINDOW_RAISED_COSINE;
  EnhParams p;
  enh_params_init(&p);
  p.estimator = ENH_ESTIMATOR_MULTIDIM;
  p.noise_estimator = ENH_NOISE_PROFILE;
  p.smoothing = pow(TAU, 0.01 * RATE / HOP);
  p.multidim_blend = blend;
  p.multidim_coupling = coupling;
  p.multidim_complex = complex_output;
  p.multidim_voicing = false;
  Enh *enh = must_create(&config, &p, INFINITY);
  float noise[N], frame[N], out[HOP], *in = noisy_syllables(FRAMES * HOP, RATE, 5);
  for (size_t k = 0; k < N; k++)
    noise[k] = powf(10, NOISE_DB / 10.0f);
  CHECK(enh_set_noise(enh, noise) == ENH_OK);

  double complex reference[N] = {0};
  double error = 0, energy = 0;
  for (size_t i = 0; i < FRAMES; i++) {
    enh_process_hops(enh, in + i * HOP, out, 1);
    enh_channel_window(enh->channels, enh->kernels, &enh->plan->stft, 0, frame);
    full_matrix_step(frame, &p, only_diagonal, reference);
    for (size_t k = 0; k <= N / 2; k++) {
      error += pow(cabs(enh_gains(enh, 0)[k] * (enh->spectra->re[k] + I * enh->spectra->im[k]) -
                        reference[k]),
                   2);
      energy += pow(cabs(reference[k]), 2);
    }
  }
  free(in);
  enh_destroy(enh);
  return 10 * log10(error / energy);
}

static void fast_form_solves_its_own_matrix_exactly(void) {
  CHECK_RANGE(distance_db(0.5, 0.7, false, true), -200, -80);
  CHECK_RANGE(distance_db(0, 1, true, true), -200, -80);
}

static void fast_form_is_near_the_full_matrix(void) {
  CHECK_RANGE(distance_db(0, 1, false, false), -200, -24);
  CHECK_RANGE(distance_db(1, 1, false, false), -200, -24);
  CHECK_RANGE(distance_db(0.5, 0.7, false, false), -200, -24);
}

int main(void) {
  RUN(fast_form_solves_its_own_matrix_exactly);
  RUN(fast_form_is_near_the_full_matrix);
  return check_finish();
}
