#include "stft/framing.h"

#include <math.h>

#include "stft/fft.h"
#include "support/error.h"
#include "support/memory.h"
#include "support/shared.h"

enum { ASYMMETRIC_ANALYSIS_MS = 32 };

/* The models were trained on bins 31.25 Hz apart, and lose speech on others. At 11.025 kHz and its
 * doublings, 11 times a power of two comes within 0.3 % of that. Zero at any other rate. */
static size_t compact_disc_size(size_t rate) {
  const size_t times = rate / 11025;
  return rate % 11025 == 0 && (times & (times - 1)) == 0 ? 352 * times : 0;
}

/* With no synthesis window to cut it off, the filter's spread into the padding is kept. */
static bool keeps_padding(const EnhConfig *config) {
  return config->window == ENH_WINDOW_RAISED_COSINE && config->zero_padding;
}

double enh_framing_latency_ms(const EnhConfig *config, size_t lookahead_steps) {
  return config->frame_ms * ((keeps_padding(config) ? 1.5 : 1) + 0.5 * (double)lookahead_steps);
}

EnhFraming enh_framing(const EnhConfig *config, EnhWindow window, size_t lookahead_steps) {
  const size_t hops = config->overlap == 75 ? 4 : 2;
  EnhFraming f = {.rate = config->rate, .window = window};
  f.hop = (size_t)(config->rate * config->frame_ms / 1000 + 1e-6) / hops;
  f.analysis = f.span = f.frame = hops * f.hop;
  const size_t fitting = window == ENH_WINDOW_ASYMMETRIC ? compact_disc_size(f.rate) : 0;
  if (window == ENH_WINDOW_ASYMMETRIC)
    f.analysis = enh_max(f.frame, fitting ? fitting : f.rate * ASYMMETRIC_ANALYSIS_MS / 1000);
  if (keeps_padding(config)) {
    f.tail = f.frame / 2;
    f.span = 2 * f.frame;
  }
  f.analysis_hops = (f.analysis + f.hop - 1) / f.hop;
  f.lookahead = lookahead_steps * hops / 2;
  f.latency = f.span - f.tail + f.lookahead * f.hop;
  f.size = enh_fft_size_for(config->zero_padding ? 2 * f.analysis : f.analysis);
  if (f.analysis == fitting && !config->zero_padding && enh_fft_size_for(f.frame) <= fitting)
    f.size = fitting;
  f.bins = f.size / 2 + 1;
  f.padded = enh_padded(f.bins);
  return f;
}

float enh_hop_share(const EnhFraming *framing, double seconds) {
  return (float)-expm1(-enh_hop_seconds(framing) / seconds);
}

float enh_hop_rise(const EnhFraming *framing, double db_per_second) {
  return (float)pow(10, db_per_second * enh_hop_seconds(framing) / 10);
}

unsigned enh_hops_in(const EnhFraming *framing, double seconds) {
  return (unsigned)fmax(round(seconds / enh_hop_seconds(framing)), 1);
}

size_t enh_bins_up_to(const EnhFraming *framing, double hz) {
  return enh_min(enh_padded((size_t)(hz / enh_bin_hz(framing)) + 1), framing->padded);
}

/* Sample n of a quarter sine that rises over length samples. */
static double rise(size_t n, size_t length) {
  return sin(M_PI / 2 * ((double)n + 0.5) / (double)length);
}

static double analysis_at(const EnhFraming *f, size_t n) {
  const size_t half = f->frame / 2, peak = f->analysis - half;
  if (f->window == ENH_WINDOW_RAISED_COSINE) { /* Plourde 2009, eq. 3.8 */
    const double up = pow(sin(M_PI / 2 * (double)(n % half + 1) / (double)(half + 1)), 2);
    return n < half ? up : 1 - up;
  }
  return n < peak ? rise(n, peak) : rise(f->analysis - 1 - n, half);
}

static double synthesis_at(const EnhFraming *f, size_t n) {
  if (f->window == ENH_WINDOW_RAISED_COSINE)
    return 1;
  return pow(rise(n, f->frame / 2), 2) / analysis_at(f, f->analysis - f->frame + n);
}

static EnhStatus build(const void *key, size_t key_size, void **table, EnhError *error) {
  (void)key_size;
  const EnhFraming *f = key;
  float *windows = enh_allocate((f->size + enh_padded(f->span)) * sizeof(float));
  if (!windows)
    return enh_out_of_memory(error);
  float *analysis = windows + f->size - f->tail - f->analysis;
  double energy = 0;
  for (size_t n = 0; n < f->analysis; n++) {
    analysis[n] = (float)analysis_at(f, n);
    energy += (double)analysis[n] * analysis[n];
  }
  for (size_t n = 0; n < f->analysis; n++)
    analysis[n] = (float)(analysis[n] / sqrt(energy));
  const double scale = sqrt(energy) / (double)f->size * 2 * (double)f->hop / (double)f->frame;
  for (size_t n = 0; n < f->span; n++)
    windows[f->size + n] = (float)(synthesis_at(f, n) * scale);
  *table = windows;
  return ENH_OK;
}

const float *enh_windows_acquire(const EnhFraming *framing, EnhStatus *status, EnhError *error) {
  static const EnhTableKind kind = {build, enh_free};
  return enh_shared_acquire(&kind, framing, sizeof *framing, status, error);
}

void enh_resample_bins(float *to, size_t to_bins, double to_hz, const float *from, size_t from_bins,
                       double from_hz) {
  /* Above the old range, continue the level from just below its anti-aliasing slope. */
  const size_t first = from_bins * 3 / 4, end = enh_max(from_bins * 9 / 10, first + 1);
  double beyond = 0;
  for (size_t i = first; i < end; i++)
    beyond += from[i] / (double)(end - first);

  const double ratio = to_hz / from_hz;
  for (size_t k = 0; k < to_bins; k++) {
    /* In these units, old bin i covers i to i + 1. */
    const double low = fmax(((double)k - 0.5) * ratio + 0.5, 0);
    const double high = fmin(((double)k + 0.5) * ratio + 0.5, (double)from_bins);
    double sum = 0;
    for (size_t i = (size_t)low; (double)i < high; i++)
      sum += from[i] * (fmin(high, (double)i + 1) - fmax(low, (double)i));
    to[k] = (float)(high > low ? sum / (high - low) : beyond);
  }
}

void enh_regrid(const EnhRegrid *change, float *values) {
  enh_copy(change->scratch, values, change->from->bins);
  enh_clear(values, change->room);
  enh_resample_bins(values, change->to->bins, enh_bin_hz(change->to), change->scratch,
                    change->from->bins, enh_bin_hz(change->from));
}
