/* The library beside speexdsp: microseconds of CPU for 10 ms of audio, in blocks of that size. */
#include <speex/speex_preprocess.h>
#include <string.h>

#include "check.h"
#include "clock.h"
#include "engine/handle.h"
#include "signals.h"

enum { BLOCKS = 1000, REPEATS = 5 };

typedef struct {
  Enh *enh;
  SpeexPreprocessState *speex;
  const char *audio;
  size_t block, block_bytes;
} Run;

static void run_library(const Run *run, const void *in, void *out) {
  enh_process(run->enh, in, out, run->block);
}

static void run_speex(const Run *run, const void *in, void *out) {
  speex_preprocess_run(run->speex, memcpy(out, in, run->block_bytes));
}

static void run_transforms(const Run *run, const void *in, void *out) {
  (void)in, (void)out;
  const Enh *enh = run->enh;
  enh_clear(enh->scratch.frame, enh->plan->stft.framing.size);
  enh_fft_forward(enh->plan->stft.fft, enh->kernels, enh->scratch.frame, enh->scratch.packed,
                  enh->spectra[0]);
  enh_fft_inverse(enh->plan->stft.fft, enh->kernels, enh->spectra[0], enh->tracks[0].bins.applied,
                  enh->scratch.packed, enh->scratch.frame);
}

static double microseconds(const Run *run, void (*step)(const Run *, const void *, void *)) {
  static float out[ENH_MAX_RATE / 100];
  double times[REPEATS];
  for (int repeat = 0; repeat < REPEATS; repeat++) {
    const double start = cpu_seconds();
    for (size_t i = 0; i < BLOCKS; i++)
      step(run, run->audio + i * run->block_bytes, out);
    times[repeat] = (cpu_seconds() - start) * 1e6 / BLOCKS;
  }
  return percentile(times, REPEATS, 0);
}

/* Asking for a set that this CPU lacks gives the one before it again. */
static bool cpu_has(EnhIsa isa) {
  return isa == ENH_ISA_BASELINE || enh_select_kernels(isa) != enh_select_kernels(isa - 1);
}

static void print_header(void) {
  int columns = 5;
  printf("| Rate | Path |");
  FOR_EACH_ISA (isa) {
    if (!cpu_has(isa))
      continue;
    printf(" %s |", enh_select_kernels(isa)->name);
    columns++;
  }
  puts(" FFT's share | Denormals | speexdsp |");
  while (columns-- > 0)
    printf("|---");
  puts("|");
}

static void print_row(unsigned rate, EnhSnrEstimator snr) {
  const size_t block = rate / 100, samples = BLOCKS * block;
  float *speech = noisy_syllables(samples, rate, 1), *faint = calloc(samples, sizeof *faint);
  int16_t *integers = calloc(samples, sizeof *integers);
  for (size_t i = 0; i < samples; i++) {
    faint[i] = speech[i] * 1e-38f;
    integers[i] = (int16_t)(speech[i] * 32767);
  }
  EnhConfig config;
  enh_config_init(&config, rate, 1);
  EnhParams params;
  enh_params_init(&params);
  params.snr_estimator = snr;
  printf("| %u | %s |", rate, snr == ENH_SNR_LEARNED ? "default" : "statistical");
  Run run = {.audio = (char *)speech, .block = block, .block_bytes = block * sizeof(float)};
  double best = 0;
  FOR_EACH_ISA (isa) {
    if (!cpu_has(isa))
      continue;
    enh_destroy(run.enh);
    config.max_isa = isa;
    run.enh = must_create(&config, &params, 30);
    best = microseconds(&run, run_library);
    printf(" %.2f |", best);
  }
  printf(" %.0f %% |", 100 * microseconds(&run, run_transforms) / best);
  run.audio = (char *)faint;
  printf(" %.2f |", microseconds(&run, run_library));
  const Run peer = {NULL, speex_preprocess_state_init((int)block, (int)rate), (char *)integers,
                    block, block * sizeof(int16_t)};
  printf(" %.1f |\n", microseconds(&peer, run_speex));
  speex_preprocess_state_destroy(peer.speex);
  enh_destroy(run.enh);
  free(speech);
  free(faint);
  free(integers);
}

int main(void) {
  print_header();
  const unsigned rates[] = {8000, 16000, 44100, 48000, 96000};
  for (size_t i = 0; i < 2 * COUNT(rates); i++)
    print_row(rates[i / 2], i % 2 ? ENH_SNR_DECISION_DIRECTED : ENH_SNR_LEARNED);
  return EXIT_SUCCESS;
}
