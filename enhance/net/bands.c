#include "net/bands.h"

#include <limits.h>
#include <math.h>

#include "support/error.h"
#include "support/memory.h"
#include "support/shared.h"

/* The bands are evenly spaced, then geometric up to the wide top, and then even again. */
constexpr double LINEAR_BAND_HZ = 31.25;
constexpr double WIDE_TOP_HZ = 8000;
constexpr double FULL_TOP_HZ = 20000;
/* How long before its end the analysis window has its centre of energy. */
constexpr double WINDOW_CENTRE_SECONDS = 0.0136;
enum { MOST_BINS = 1024, NARROW_RATE = 8000, WIDE_RATE = 16000 };

typedef struct {
  EnhFraming framing;
  size_t model_bands;
} Key;

/* Where a frequency lies on the scale of band numbers, linear between the bands' centres. */
static double band_position(double hz) {
  const double knee = ENH_LINEAR_BANDS * LINEAR_BAND_HZ;
  const double step = log(WIDE_TOP_HZ / knee) / (ENH_WIDE_BANDS - ENH_LINEAR_BANDS - 1);
  if (hz <= knee)
    return hz / LINEAR_BAND_HZ;
  if (hz > WIDE_TOP_HZ)
    return ENH_WIDE_BANDS - 1 +
           (hz - WIDE_TOP_HZ) / (FULL_TOP_HZ - WIDE_TOP_HZ) * (ENH_BANDS - ENH_WIDE_BANDS);
  const double whole = floor(log(hz / knee) / step), centre = knee * exp(whole * step);
  return ENH_LINEAR_BANDS + whole + (hz / centre - 1) / expm1(step);
}

typedef struct {
  double position[MOST_BINS];
  size_t bins; /* that exist and lie in the model's range */
  double width[ENH_BANDS];
  size_t heard, refined;
} Triangles;

static double triangle(const Triangles *t, size_t bin, size_t band) {
  const double distance = fabs(t->position[bin] - (double)band);
  return distance < 1 ? 1 - distance : 0;
}

static double band_from_bin(const Triangles *t, size_t band, size_t bin) {
  return bin < t->bins && t->width[band] > 0 ? triangle(t, bin, band) / t->width[band] : 0;
}

static double bin_from_band(const Triangles *t, size_t bin, size_t band) {
  if (t->position[bin] >= (double)t->refined - 1)
    return band == t->refined - 1;
  return triangle(t, bin, band);
}

typedef double Weight(const Triangles *t, size_t output, size_t input);

typedef struct {
  int first, end;
} Reach;

/* The inputs that some outputs weigh. With a slope of 1, each output counts from one input later.
 */
static Reach reach_of(const Triangles *t, Weight *weight, size_t output, int lanes, size_t inputs,
                      int slope) {
  Reach reach = {INT_MAX, 0};
  for (int lane = 0; lane < lanes; lane++) {
    for (int input = 0; input < (int)inputs; input++) {
      const int step = input - slope * lane;
      if (weight(t, output + lane, input) != 0)
        reach = (Reach){step < reach.first ? step : reach.first,
                        step < reach.end ? reach.end : step + 1};
    }
  }
  return reach.first == INT_MAX ? (Reach){} : reach;
}

/* The shorter of the two runs, straight or diagonal, that hold all of a block's weights. */
static struct EnhRun shortest_run(const Triangles *t, Weight *weight, size_t block, size_t inputs) {
  int first[2], count[2];
  for (int slope = 0; slope < 2; slope++) {
    const Reach reach = reach_of(t, weight, block, ENH_BLOCK, inputs, slope);
    first[slope] = reach.first;
    count[slope] = (int)enh_round_up(reach.end - reach.first, ENH_BAND_RUN_MULTIPLE);
  }
  const bool inside = first[1] >= 0 && first[1] + count[1] + ENH_BLOCK <= (int)enh_padded(inputs);
  const bool diagonal = inside && count[1] < count[0];
  return (struct EnhRun){(uint16_t)first[diagonal], (uint16_t)count[diagonal], diagonal};
}

/* Lays the matrix out in the arena, and fills it if there is memory. */
static EnhBanded pack(EnhArena *arena, const Triangles *t, Weight *weight, size_t outputs,
                      size_t inputs) {
  EnhBanded matrix = {.runs = enh_take(arena, outputs / ENH_BLOCK * sizeof *matrix.runs)};
  matrix.weights = enh_take(arena, 0);
  for (size_t block = 0; block < outputs; block += ENH_BLOCK) {
    const struct EnhRun run = shortest_run(t, weight, block, inputs);
    float *weights = enh_take_floats(arena, run.count * ENH_BLOCK);
    if (!weights)
      continue;
    matrix.runs[block / ENH_BLOCK] = run;
    for (size_t step = 0; step < run.count; step++)
      for (size_t lane = 0; lane < ENH_BLOCK; lane++)
        *weights++ = (float)weight(t, block + lane, run.first + step + run.diagonal * lane);
  }
  return matrix;
}

static EnhBroadBand pack_broad(EnhArena *arena, const Triangles *t, size_t band) {
  const Reach reach = reach_of(t, band_from_bin, band, 1, t->bins, 0);
  EnhBroadBand broad = {.count = enh_padded(reach.end - reach.first)};
  broad.first = enh_min(reach.first, enh_padded(t->bins) - broad.count);
  broad.weights = enh_take_floats(arena, broad.count);
  for (size_t i = 0; i < broad.count && broad.weights; i++)
    broad.weights[i] = (float)band_from_bin(t, band, broad.first + i);
  return broad;
}

static void lay_out(EnhBands *bands, EnhArena *arena, const Triangles *t, size_t covered) {
  enh_take(arena, sizeof *bands);
  bands->bins = covered;
  bands->heard = (int)t->heard;
  bands->refined = (int)t->refined;
  bands->to_bands = pack(arena, t, band_from_bin, ENH_NARROW_BANDS, t->bins);
  for (size_t band = ENH_NARROW_BANDS; band < t->heard; band++)
    bands->broad[band - ENH_NARROW_BANDS] = pack_broad(arena, t, band);
  bands->to_bins = pack(arena, t, bin_from_band, covered, ENH_BANDS);
}

static void fill_turns(EnhBands *bands, const EnhFraming *framing) {
  const double bin_hz = enh_bin_hz(framing);
  const double step_seconds = (double)framing->frame / 2 / (double)framing->rate;
  for (size_t k = 0; k < ENH_PHASE_BINS; k++) {
    bands->advance_re[k] = (float)cos(2 * M_PI * (double)k * bin_hz * step_seconds);
    bands->advance_im[k] = (float)-sin(2 * M_PI * (double)k * bin_hz * step_seconds);
  }
  const double turn = 2 * M_PI * WINDOW_CENTRE_SECONDS * (LINEAR_BAND_HZ - bin_hz);
  bands->centre_re = (float)cos(turn);
  bands->centre_im = (float)sin(turn);
  for (int tap = 0; tap < ENH_FILTER_TAPS; tap++) {
    for (int band = 0; band < ENH_LINEAR_BANDS; band++) {
      const double angle =
          2 * M_PI * band * LINEAR_BAND_HZ * (tap - ENH_MAX_LOOKAHEAD) * step_seconds;
      bands->turn_re[tap][band] = (float)cos(angle);
      bands->turn_im[tap][band] = (float)-sin(angle);
    }
  }
}

static EnhStatus build(const void *bytes, size_t, void **table, EnhError *error) {
  const Key *key = bytes;
  const EnhFraming *framing = &key->framing;
  const bool full_band = key->model_bands == ENH_BANDS;
  const double bin_hz = enh_bin_hz(framing), top_hz = full_band ? FULL_TOP_HZ : WIDE_TOP_HZ;
  const size_t covered = enh_bins_up_to(framing, top_hz);
  Triangles t = {.bins = enh_min((size_t)(top_hz / bin_hz) + 1, framing->bins)};
  t.refined = framing->rate <= NARROW_RATE ? ENH_NARROW_BANDS
              : framing->rate <= WIDE_RATE ? ENH_WIDE_BANDS
                                           : key->model_bands;
  /* Models without the top bands were trained to hear all of theirs at any rate. */
  t.heard = full_band ? t.refined : key->model_bands;
  for (size_t k = 0; k < MOST_BINS; k++)
    t.position[k] = fmin(band_position((double)k * bin_hz), (double)key->model_bands - 1);
  /* Bins past half the rate count as silent, as they did in training. */
  for (size_t k = 0; (double)k * bin_hz <= top_hz; k++)
    for (size_t band = (size_t)t.position[k]; band < ENH_BANDS && (double)band < t.position[k] + 1;
         band++)
      t.width[band] += triangle(&t, k, band);

  EnhArena arena = {0};
  lay_out(&(EnhBands){0}, &arena, &t, covered);
  EnhBands *bands = enh_allocate(arena.used);
  if (!bands)
    return enh_out_of_memory(error);
  lay_out(bands, &(EnhArena){.base = (char *)bands}, &t, covered);
  fill_turns(bands, framing);
  *table = bands;
  return ENH_OK;
}

const EnhBands *enh_bands_acquire(const EnhFraming *framing, size_t model_bands, EnhStatus *status,
                                  EnhError *error) {
  static const EnhTableKind kind = {build, enh_free};
  const Key key = {*framing, model_bands};
  return enh_shared_acquire(&kind, &key, sizeof key, status, error);
}
