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

static double mean_bin(const EnhBands *bands, size_t band) {
  if (band < ENH_NARROW_BANDS)
    return mean_input(&bands->to_bands, band);
  const EnhBroadBand *broad = &bands->broad[band - ENH_NARROW_BANDS];
  double total = 0, mean = 0;
  for (size_t i = 0; i < broad->count; i++) {
    total += broad->weights[i];
    mean += broad->weights[i] * (double)(broad->first + i);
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
      const double hz = band < 40   ? 31.25 * (double)band
                        : band < 80 ? 1250 * pow(6.4, (double)(band - 40) / 39)
                                    : 8000 + 750 * (double)(band - 79);
      if (hz > fmin(0.45 * config.rate, 19500))
        break;
      CHECK_NEAR(mean_bin(enh->plan->network.bands, band) * bin_hz, hz,
                 band == 79 ? 140 : 16); /* where the spacing changes, a triangle leans */
      CHECK_NEAR(mean_input(&enh->plan->network.bands->to_bins, (size_t)(hz / bin_hz + 0.5)),
                 (double)band, 0.51);
    }
    enh_destroy(enh);
  }
}

/* enhance/train/reference.py writes the file. For each rate it has the audio, each model's Wiener
 * gains at every fifth bin, and at 16 kHz the large model's output. */
enum { HOPS = 70, EVERY_BIN = 5 };
/* The start is corrected outside the network. */
enum { FIRST_HOP = 20 };

static float *take_samples(const uint8_t **next, size_t count) {
  float *samples = calloc(count, sizeof *samples);
  for (size_t i = 0; i < count; i++, *next += 2)
    samples[i] = (float)(int16_t)((*next)[0] | (*next)[1] << 8) / 32768;
  return samples;
}

static void check_gains(const EnhConfig *config, const float *audio, float *out,
                        const uint8_t *expected, size_t bins) {
  const size_t hop_size = config->rate / 100;
  Enh *enh = must_create(config, nullptr, 36.5);
  double mean = 0, worst = 0;
  for (size_t hop = 0; hop < HOPS; hop++) {
    enh_process_hops(enh, audio + hop * hop_size, out + hop * hop_size, 1);
    for (size_t k = 1; k < bins && hop >= FIRST_HOP; k++) {
      const double xi = enh->tracks[0].bins.xi[k * EVERY_BIN],
                   error = fabs(xi / (1 + xi) - expected[hop * bins + k] / 255.0);
      mean += error / (double)((HOPS - FIRST_HOP) * bins);
      worst = fmax(worst, error);
    }
  }
  CHECK_RANGE(mean, 0, 0.015); /* what activations of 7 bits cost */
  CHECK_RANGE(worst, 0, 0.25);
  enh_destroy(enh);
}

static void networks_match_pytorch(void) {
  size_t size;
  uint8_t *file = read_test_file("network.bin", &size);
  const uint8_t *next = file;
  const unsigned rates[] = {8000, 16000, 48000};
  for (size_t i = 0; i < COUNT(rates); i++) {
    const size_t length = HOPS * rates[i] / 100, first = FIRST_HOP * rates[i] / 100;
    const size_t bins = (enh_min(rates[i] / 2, 20000) * 4 / 125 + EVERY_BIN - 1) / EVERY_BIN;
    float *audio = take_samples(&next, length), *out = calloc(length, sizeof *out);
    const uint8_t *gains = next;
    next += 2 * bins * HOPS;
    float *filtered = rates[i] == 16000 ? take_samples(&next, length) : nullptr;
    EnhConfig config;
    enh_config_init(&config, rates[i], 1);
    FOR_EACH_ISA (isa) {
      config.max_isa = isa;
      config.built_in_model = ENH_MODEL_SMALL;
      check_gains(&config, audio, out, gains, bins);
      config.built_in_model = ENH_MODEL_LARGE;
      check_gains(&config, audio, out, gains + bins * HOPS, bins);
      if (filtered) {
        const double error_db = difference_db(out + first, filtered + first, length - first);
        CHECK_RANGE(error_db - level_db(filtered + first, length - first), -100, -30);
      }
    }
    free(filtered);
    free(out);
    free(audio);
  }
  CHECK(next == file + size);
  free(file);
}

int main(void) {
  RUN(bands_lie_at_their_frequencies_at_any_rate);
  RUN(networks_match_pytorch);
  return check_finish();
}
