#include "prior/bands.h"

#include <math.h>

#include "support/error.h"
#include "support/memory.h"
#include "support/shared.h"

#define MODEL_TOP_HZ 8000.0
/* How long before its end the analysis window has its centre of energy. */
#define WINDOW_CENTRE_SECONDS 0.0136
enum { MOST_BINS = 384 };

/* Where a frequency lies on the scale of band numbers, linear between the bands' centres. */
static double band_position(double hz) {
  const double knee = ENH_LINEAR_BANDS * ENH_LINEAR_BAND_HZ;
  const double step = log(MODEL_TOP_HZ / knee) / (ENH_BANDS - ENH_LINEAR_BANDS - 1);
  if (hz <= knee)
    return hz / ENH_LINEAR_BAND_HZ;
  const double whole = floor(log(hz / knee) / step), centre = knee * exp(whole * step);
  return ENH_LINEAR_BANDS + whole + (hz / centre - 1) / expm1(step);
}

typedef struct {
  double position[MOST_BINS];
  size_t bins; /* that exist and lie in the model's range */
  double width[ENH_BANDS];
} Triangles;

static double triangle(const Triangles *t, size_t bin, size_t band) {
  const double distance = fabs(t->position[bin] - (double)band);
  return distance < 1 ? 1 - distance : 0;
}

static double band_from_bin(const Triangles *t, size_t band, size_t bin) {
  return bin < t->bins && t->width[band] > 0 ? triangle(t, bin, band) / t->width[band] : 0;
}

static double bin_from_band(const Triangles *t, size_t bin, size_t band) {
  return band < ENH_BANDS ? triangle(t, bin, band) : 0;
}

/* Lays the matrix out in the arena, and fills it if there is memory. */
static EnhBanded pack(EnhArena *arena, const Triangles *t,
                      double (*weight)(const Triangles *, size_t, size_t), size_t outputs,
                      size_t inputs) {
  EnhBanded matrix = {.runs = enh_take(arena, outputs / ENH_BLOCK * sizeof *matrix.runs)};
  matrix.weights = enh_take(arena, 0);
  for (size_t block = 0; block < outputs; block += ENH_BLOCK) {
    size_t first = 0, end = 0;
    for (size_t i = 0; i < inputs * ENH_BLOCK; i++) {
      if (weight(t, block + i % ENH_BLOCK, i / ENH_BLOCK) > 0) {
        first = end ? first : i / ENH_BLOCK;
        end = i / ENH_BLOCK + 1;
      }
    }
    const size_t count = enh_round_up(end - first, ENH_BAND_RUN_MULTIPLE);
    float *weights = enh_take_floats(arena, count * ENH_BLOCK);
    if (!weights)
      continue;
    matrix.runs[block / ENH_BLOCK] = (struct EnhRun){(uint16_t)first, (uint16_t)count};
    for (size_t i = 0; i < count * ENH_BLOCK; i++)
      weights[i] = (float)weight(t, block + i % ENH_BLOCK, first + i / ENH_BLOCK);
  }
  return matrix;
}

static void lay_out(EnhBands *bands, EnhArena *arena, const Triangles *t, size_t covered) {
  enh_take(arena, sizeof *bands);
  bands->bins = covered;
  bands->to_bands = pack(arena, t, band_from_bin, ENH_BANDS, t->bins);
  bands->to_bins = pack(arena, t, bin_from_band, covered, ENH_BANDS);
}

static EnhStatus build(const void *key, size_t key_size, void **table, EnhError *error) {
  (void)key_size;
  const EnhFraming *framing = key;
  const double bin_hz = enh_bin_hz(framing);
  const size_t covered = enh_bins_up_to(framing, MODEL_TOP_HZ);
  Triangles t = {.bins = enh_min((size_t)(MODEL_TOP_HZ / bin_hz) + 1, framing->bins)};
  for (size_t k = 0; k < MOST_BINS; k++)
    t.position[k] = fmin(band_position((double)k * bin_hz), ENH_BANDS - 1);
  /* Bins past half the rate count as silent, as they did in training. */
  for (size_t k = 0; (double)k * bin_hz <= MODEL_TOP_HZ; k++)
    for (size_t band = (size_t)t.position[k]; band < ENH_BANDS && (double)band < t.position[k] + 1;
         band++)
      t.width[band] += triangle(&t, k, band);

  EnhArena arena = {0};
  lay_out(&(EnhBands){0}, &arena, &t, covered);
  EnhBands *bands = enh_allocate(arena.used);
  if (!bands)
    return enh_out_of_memory(error);
  lay_out(bands, &(EnhArena){.base = (char *)bands}, &t, covered);

  const double step_seconds = (double)framing->frame / 2 / (double)framing->rate;
  for (size_t k = 0; k < ENH_PHASE_BINS; k++) {
    bands->advance_re[k] = (float)cos(2 * M_PI * (double)k * bin_hz * step_seconds);
    bands->advance_im[k] = (float)-sin(2 * M_PI * (double)k * bin_hz * step_seconds);
  }
  const double turn = 2 * M_PI * WINDOW_CENTRE_SECONDS * (ENH_LINEAR_BAND_HZ - bin_hz);
  bands->centre_re = (float)cos(turn);
  bands->centre_im = (float)sin(turn);
  *table = bands;
  return ENH_OK;
}

const EnhBands *enh_bands_acquire(const EnhFraming *framing, EnhStatus *status, EnhError *error) {
  static const EnhTableKind kind = {build, free};
  return enh_shared_acquire(&kind, framing, sizeof *framing, status, error);
}
