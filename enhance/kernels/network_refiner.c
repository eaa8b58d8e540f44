/* One frame of the large model's refiner. Values lie as [group][channel], or [band][channel]. */
#include "kernels/layers.h"

constexpr float TAP_SCALE = 0.25f;
constexpr float LARGEST_TAP = 4;
constexpr float LEAST_INPUT = -4;
constexpr float LARGEST_INPUT = 63.0f / ENH_FEATURE_STEPS;
constexpr float LEAST_MEAN_SQUARE = 1e-4f;

/* As many rows as leave room in the registers for a tile of sums each. */
enum { ROWS = LANES / 2, MOST_INPUTS = ENH_MAX_REFINER_WIDTH };
typedef enum { AS_IT_IS, NORMALISED } Input;

/* Oldest frame first. */
typedef struct {
  float features[ENH_MAX_LOOKAHEAD + 1][ENH_FEATURES];
  struct {
    float snr, cleaned;
  } answers[ENH_MAX_LOOKAHEAD + 1];
  float zeros[2];
} BandInputs;
static_assert(sizeof(BandInputs) == ENH_BAND_INPUTS * sizeof(float));

/* Spreads the row over all seven bits. Returns what one step of a byte then stands for. */
INLINE float quantise(uint8_t *to, const float *from, size_t count, Input input) {
  vf peaks = splat(1e-6f), squares = {};
  for (size_t i = 0; i < count; i += LANES) {
    const vf value = load(from + i);
    peaks = vmax(vmax(value, -value), peaks);
    squares += value * value;
  }
  const float peak = max_lanes(peaks), step = peak / (float)ENH_HIDDEN_STEPS;
  for (size_t i = 0; i < count; i += LANES)
    store_bytes(to + i, load(from + i), (float)ENH_HIDDEN_STEPS / peak);
  return input == NORMALISED ? step / sqrtf(sum_lanes(squares) / (float)count + LEAST_MEAN_SQUARE)
                             : step;
}

INLINE void project_rows(float *to, const float *onto, const EnhProjection *p, const float *from,
                         Input input, int rows) {
  const float *scale = p->layer.scale, *bias = p->layer.bias;
  const size_t inputs = p->inputs, outputs = p->outputs;
  alignas(64) uint8_t bytes[ROWS][MOST_INPUTS];
  float steps[ROWS];
  for (int row = 0; row < rows; row++)
    steps[row] = quantise(bytes[row], from + row * inputs, inputs, input);
  const int8_t *weights = p->layer.weights;
  for (size_t first = 0; first < outputs; first += ENH_BLOCK) {
    vi totals[ROWS * PER_BLOCK];
    UNROLL
    for (int i = 0; i < rows * PER_BLOCK; i++)
      totals[i] = load_int(p->zeros + first + i % PER_BLOCK * LANES);
    for (size_t in = 0; in < inputs;) {
      vquads sums[ROWS * PER_BLOCK] = {};
      for (const size_t end = enh_min(in + ENH_RUN, inputs); in < end; in += ENH_BLOCK) {
        UNROLL
        for (int quad = 0; quad < ENH_BLOCK; quad += 4, weights += 4 * ENH_BLOCK) {
          UNROLL
          for (int i = 0; i < rows * PER_BLOCK; i++)
            sums[i] = add_quads(sums[i], splat_quad(bytes[i / PER_BLOCK] + in + quad),
                                load_int(weights + i % PER_BLOCK * 4 * LANES));
        }
      }
      UNROLL
      for (int i = 0; i < rows * PER_BLOCK; i++)
        totals[i] += quad_total(sums[i]);
    }
    UNROLL
    for (int i = 0; i < rows * PER_BLOCK; i++) {
      const size_t out = first + i % PER_BLOCK * LANES, at = i / PER_BLOCK * outputs + out;
      const vf value =
          to_float(totals[i]) * steps[i / PER_BLOCK] * load(scale + out) + load(bias + out);
      store(to + at, onto ? value + load(onto + at) : value);
    }
  }
}

/* Applies the layer to one row, or to a multiple of ROWS. The result is added onto other values, if
 * there are any. */
static void project(float *to, const float *onto, const EnhProjection *p, const float *from,
                    Input input, size_t rows) {
  if (rows == 1)
    project_rows(to, onto, p, from, input, 1);
  for (size_t row = 0; row + ROWS <= rows; row += ROWS)
    project_rows(to + row * p->outputs, onto ? onto + row * p->outputs : nullptr, p,
                 from + row * p->inputs, input, ROWS);
}

INLINE vf logistic(vf x) { return 0.5f + 0.5f * vtanh(0.5f * x); }
INLINE vf swish(vf x) { return x * logistic(x); }

/* Moves each running mean towards its candidate. gates holds shares, candidates and output gates.
 */
INLINE void recur(float *state, const float *gates, size_t width) {
  for (size_t i = 0; i < width; i += LANES)
    store(state + i, mix(load(state + i), load(gates + width + i), logistic(load(gates + i))));
}

static void group_block(float *values, const EnhBlock *block, float *state, float *scratch) {
  const size_t width = block->out.outputs;
  float *gates = scratch, *gated = gates + ENH_GROUPS * 3 * width;
  project(gates, nullptr, &block->gates, values, NORMALISED, ENH_GROUPS);
  for (size_t group = 0; group < ENH_GROUPS; group++)
    recur(state + group * width, gates + group * 3 * width, width);

  enum { TOGETHER = 8 };
  for (size_t channel = 0; channel < width; channel += LANES) {
    const float *matrix = block->mix + channel / ENH_HEAD_CHANNELS * ENH_GROUPS * ENH_GROUPS;
    for (size_t first = 0; first < ENH_GROUPS; first += TOGETHER) {
      vf sums[TOGETHER] = {};
      for (size_t source = 0; source < ENH_GROUPS; source++) {
        UNROLL
        for (size_t i = 0; i < TOGETHER; i++)
          sums[i] +=
              matrix[(first + i) * ENH_GROUPS + source] * load(state + source * width + channel);
      }
      UNROLL
      for (size_t i = 0; i < TOGETHER; i++)
        store(gated + (first + i) * width + channel,
              sums[i] * swish(load(gates + ((first + i) * 3 + 2) * width + channel)));
    }
  }
  project(values, values, &block->out, gated, AS_IT_IS, ENH_GROUPS);
}

static void wide_block(float *values, const EnhBlock *block, float *state) {
  enum { WIDE = ENH_GROUPS * ENH_SQUEEZED };
  alignas(64) float parts[ENH_GROUPS][ENH_BLOCK], joined[WIDE], gates[3 * WIDE];
  project((float *)parts, nullptr, &block->squeeze, values, NORMALISED, ENH_GROUPS);
  for (size_t group = 0; group < ENH_GROUPS; group++)
    enh_copy(joined + group * ENH_SQUEEZED, parts[group], ENH_SQUEEZED);
  project(gates, nullptr, &block->gates, joined, AS_IT_IS, 1);
  recur(state, gates, WIDE);
  for (size_t i = 0; i < WIDE; i += LANES)
    store(gates + i, load(state + i) * swish(load(gates + 2 * WIDE + i)));
  project(joined, nullptr, &block->out, gates, AS_IT_IS, 1);
  for (size_t group = 0; group < ENH_GROUPS; group++)
    enh_copy(parts[group], joined + group * ENH_SQUEEZED, ENH_SQUEEZED);
  project(values, values, &block->expand, (float *)parts, AS_IT_IS, ENH_GROUPS);
}

/* Drops each band's oldest frame, and adds the newest: its features, its SNR and its cleaned level.
 */
static void take_in(BandInputs *inputs, const EnhAnswer *answer, int bands) {
  for (int first = 0; first < bands; first += LANES) {
    vf features[ENH_FEATURES];
    UNROLL
    for (int i = 0; i < ENH_FEATURES; i++) {
      const vi byte = load_int(answer->features[i / 4].bands + first) >> byte_shift(i % 4) & 0xFF;
      features[i] = to_float(byte - ENH_SIGNED_ZERO) * (1.0f / ENH_FEATURE_STEPS);
    }
    const vf log_xi = clamp(load(answer->log_xi + first), -30, 30);
    const vf snr = clamp(log_xi / OUTPUT_SCALE, LEAST_INPUT, LARGEST_INPUT);
    const vf cleaned = clamp(features[0] + LN_2 / OUTPUT_SCALE * vlog2(sigmoid(log_xi)),
                             LEAST_INPUT, LARGEST_INPUT);
    for (int lane = 0; lane < LANES; lane++) {
      BandInputs *band = inputs + first + lane;
      for (int frame = 0; frame < ENH_MAX_LOOKAHEAD; frame++) {
        enh_copy(band->features[frame], band->features[frame + 1], ENH_FEATURES);
        band->answers[frame] = band->answers[frame + 1];
      }
      UNROLL
      for (int i = 0; i < ENH_FEATURES; i++)
        band->features[ENH_MAX_LOOKAHEAD][i] = features[i][lane];
      band->answers[ENH_MAX_LOOKAHEAD].snr = snr[lane];
      band->answers[ENH_MAX_LOOKAHEAD].cleaned = cleaned[lane];
    }
  }
}

/* outputs has a block for each band: the revision, the taps' real parts, and their imaginary ones.
 */
static void make_filter(EnhFilter *filter, const EnhBands *bands, const float *outputs) {
  for (int tap = 0; tap < ENH_FILTER_TAPS; tap++) {
    EnhBandValues re = {}, im = {};
    for (int b = 0; b < ENH_LINEAR_BANDS; b++) {
      re[b] = outputs[b * ENH_BLOCK + 1 + tap];
      im[b] = outputs[b * ENH_BLOCK + 1 + ENH_FILTER_TAPS + tap];
    }
    for (int b = 0; b < ENH_PHASE_BANDS; b += LANES) {
      const vf x = clamp(TAP_SCALE * load(re + b), -LARGEST_TAP, LARGEST_TAP),
               y = clamp(TAP_SCALE * load(im + b), -LARGEST_TAP, LARGEST_TAP);
      const vf turn_re = load(bands->turn_re[tap] + b), turn_im = load(bands->turn_im[tap] + b);
      store(re + b, x * turn_re - y * turn_im);
      store(im + b, x * turn_im + y * turn_re);
    }
    banded(filter->re[tap], &bands->to_bins, re, ENH_FILTER_BINS, 1, 0);
    banded(filter->im[tap], &bands->to_bins, im, ENH_FILTER_BINS, 1, 0);
  }
}

void FOR_ISA(enh_refine)(float *log_xi, EnhFilter *filter, const EnhRefiner *refiner,
                         const EnhBands *bands, const EnhAnswer *answer, float *memory,
                         float *scratch) {
  const size_t width = refiner->width;
  float *inputs = memory, *state = inputs + ENH_BANDS * ENH_BAND_INPUTS;
  float *values = scratch, *work = values + ENH_GROUPS * width;
  take_in((BandInputs *)inputs, answer, bands->heard);
  project(values, refiner->place, &refiner->fold, inputs, AS_IT_IS, ENH_GROUPS);
  project(work, nullptr, &refiner->summary, answer->summary, AS_IT_IS, 1);
  for (size_t group = 0; group < ENH_GROUPS; group++)
    for (size_t i = 0; i < width; i += LANES)
      store(values + group * width + i, load(values + group * width + i) + load(work + i));

  for (size_t i = 0; i < refiner->block_count; i++, state += ENH_GROUPS * width) {
    if (refiner->blocks[i].mix)
      group_block(values, &refiner->blocks[i], state, work);
    else
      wide_block(values, &refiner->blocks[i], state);
  }

  const size_t answered = bands->refined;
  float *detail = work, *gated = detail + ENH_BANDS * 2 * ENH_DETAIL, *outputs = detail;
  project(detail, nullptr, &refiner->unfold, values, NORMALISED, ENH_GROUPS);
  project(detail, detail, &refiner->skip, inputs, AS_IT_IS, answered);
  for (size_t b = 0; b < answered; b++)
    for (size_t i = 0; i < ENH_DETAIL; i += LANES)
      store(gated + b * ENH_DETAIL + i, load(detail + 2 * b * ENH_DETAIL + i) *
                                            swish(load(detail + (2 * b + 1) * ENH_DETAIL + i)));
  project(outputs, nullptr, &refiner->answer, gated, AS_IT_IS, answered);
  for (size_t b = 0; b < answered; b++)
    log_xi[b] = OUTPUT_SCALE * (((BandInputs *)inputs)[b].answers[0].snr + outputs[b * ENH_BLOCK]);
  make_filter(filter, bands, outputs);
}
