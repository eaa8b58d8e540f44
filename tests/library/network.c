/* The network and its bands, against their definitions. */
#include "check.h"
#include "engine/handle.h"
#include "signals.h"

/* Of the inputs that one output reads. Their weights must add up to 1. */
static double mean_input(const EnhBanded *matrix, size_t output) {
  const float *weights = matrix->weights + output % ENH_BLOCK;
  for (size_t block = 0; block < output / ENH_BLOCK; block++)
    weights += matrix->runs[block].count * ENH_BLOCK;
  const struct EnhRun run = matrix->runs[output / ENH_BLOCK];
  double total = 0, mean = 0;
  for (size_t step = 0; step < run.count; step++, weights += ENH_BLOCK) {
    total += *weights;
    mean += *weights * (double)(run.first + step + run.diagonal * (output % ENH_BLOCK));
  }
  CHECK_NEAR(total, 1, 1e-5);
  return mean;
}

static void bands_lie_at_their_frequencies_at_any_rate(void) {
  Random random = {5};
  for (int i = 0; i < 40; i++) {
    EnhConfig config;
    enh_config_init(&config, i == 0 ? 8020 : (unsigned)(8000 * pow(24, uniform(&random, 0, 1))), 1);
    Enh *enh = must_create(&config, NULL, 30);
    const double bin_hz = enh_bin_hz(&enh->plan->stft.framing);
    for (size_t band = 0; band < ENH_BANDS; band++) {
      const double hz =
          band < 40 ? 31.25 * (double)band : 1250 * pow(6.4, (double)(band - 40) / 39);
      if (hz > fmin(0.47 * config.rate, 7800))
        break;
      CHECK_NEAR(mean_input(&enh->plan->network.bands->to_bands, band) * bin_hz, hz, 16);
      CHECK_NEAR(mean_input(&enh->plan->network.bands->to_bins, (size_t)(hz / bin_hz + 0.5)),
                 (double)band, 0.51);
    }
    enh_destroy(enh);
  }
}

/* enhance/train/reference.py writes the file: a second of audio, then PyTorch's Wiener gains. */
static void network_matches_pytorch(void) {
  enum { HOPS = 100, HOP = 160, BINS = 257 };
  size_t size;
  int16_t *audio = read_test_file("network.bin", &size), out[HOP];
  const uint8_t *expected = (const uint8_t *)(audio + HOPS * HOP);
  CHECK(size == HOPS * (HOP * sizeof *audio + BINS));
  EnhConfig config;
  enh_config_init(&config, 16000, 1);
  config.format = ENH_FORMAT_S16;
  FOR_EACH_ISA (isa) {
    config.max_isa = isa;
    Enh *enh = must_create(&config, NULL, 30);
    double mean = 0, worst = 0;
    for (size_t hop = 0; hop < HOPS; hop++) {
      enh_process_hops(enh, audio + hop * HOP, out, 1);
      /* The start is corrected outside the network. */
      for (size_t k = 0; k < BINS && hop >= 16; k++) {
        const double xi = enh->tracks[0].bins.xi[k],
                     error = fabs(xi / (1 + xi) - expected[hop * BINS + k] / 255.0);
        mean += error / (HOPS * BINS);
        worst = fmax(worst, error);
      }
    }
    CHECK_RANGE(mean, 0, 0.007); /* what activations of 7 bits cost */
    CHECK_RANGE(worst, 0, 0.1);
    enh_destroy(enh);
  }
  free(audio);
}

int main(void) {
  RUN(bands_lie_at_their_frequencies_at_any_rate);
  RUN(network_matches_pytorch);
  return check_finish();
}
