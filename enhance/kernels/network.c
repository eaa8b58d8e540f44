/* One frame of the network, from spectrum to a priori SNR. */
#include "kernels/kernels.h"
#include "kernels/vmath.h"

enum { PER_BLOCK = ENH_BLOCK / LANES, SUMS = 4 };

/* Four channels of each band in one word, between margins for the convolutions. */
typedef struct {
  _Alignas(64) int32_t below[ENH_BLOCK];
  int32_t bands[ENH_BANDS];
  int32_t above[1];
} Plane;

/* Adds up one block's columns or diagonals, for several vectors that lie stride apart. */
INLINE void add_run(vf sums[SUMS][PER_BLOCK], const float *weights, const float *input,
                    size_t count, bool diagonal, int vectors, size_t stride) {
  /* Alternating between sums hides the latency of each addition. */
  const int ways = SUMS / vectors;
  for (size_t i = 0; i < count; i += ways, weights += ways * ENH_BLOCK) {
    UNROLL
    for (int sum = 0; sum < SUMS; sum++) {
      const float *first = input + sum / ways * stride + i + sum % ways;
      UNROLL
      for (int part = 0; part < PER_BLOCK; part++)
        sums[sum][part] += (diagonal ? load(first + part * LANES) : splat(*first)) *
                           load(weights + sum % ways * ENH_BLOCK + part * LANES);
    }
  }
}

/* Multiplies those vectors by one matrix. */
INLINE void banded(float *to, const EnhBanded *matrix, const float *from, size_t outputs,
                   int vectors, size_t stride) {
  const float *weights = matrix->weights;
  const int ways = SUMS / vectors;
  for (size_t block = 0; block < outputs / ENH_BLOCK; block++) {
    const struct EnhRun run = matrix->runs[block];
    vf sums[SUMS][PER_BLOCK] = {0};
    if (run.diagonal)
      add_run(sums, weights, from + run.first, run.count, true, vectors, stride);
    else
      add_run(sums, weights, from + run.first, run.count, false, vectors, stride);
    weights += run.count * ENH_BLOCK;
    UNROLL
    for (int part = 0; part < PER_BLOCK; part++) {
      UNROLL
      for (int vector = 0; vector < vectors; vector++) {
        vf total = sums[vector * ways][part];
        UNROLL
        for (int way = 1; way < ways; way++)
          total += sums[vector * ways + way][part];
        store(to + vector * outputs + block * ENH_BLOCK + part * LANES, total);
      }
    }
  }
}

static void add_phase(EnhPhaseProducts products, const EnhBands *bands, const float *re,
                      const float *im, float *earlier, float share, bool first) {
  for (size_t k = 0; k < ENH_PHASE_BINS; k += LANES) {
    const vcomplex now = {load(re + k), load(im + k)};
    const vcomplex others[2] = {{load(re + k + 1), -load(im + k + 1)},
                                {load(earlier + k), load(earlier + ENH_PHASE_BINS + k)}};
    const vcomplex sides[2] = {{now.re, -now.im}, now};
    const vcomplex turns[2] = {{splat(bands->centre_re), splat(bands->centre_im)},
                               {load(bands->advance_re + k), load(bands->advance_im + k)}};
    UNROLL
    for (int i = 0; i < 2; i++) {
      const vf z_re = share * (sides[i].re * others[i].re + sides[i].im * others[i].im);
      const vf z_im = share * (sides[i].im * others[i].re - sides[i].re * others[i].im);
      float *sum_re = products[2 * i] + k, *sum_im = products[2 * i + 1] + k;
      store(sum_re, (first ? splat(0) : load(sum_re)) + z_re * turns[i].re - z_im * turns[i].im);
      store(sum_im, (first ? splat(0) : load(sum_im)) + z_re * turns[i].im + z_im * turns[i].re);
    }
    store(earlier + k, now.re);
    store(earlier + ENH_PHASE_BINS + k, now.im);
  }
}

INLINE vi to_byte(vf value, float steps, float zero) {
  return to_int(clamp(value * steps + (zero + 0.5f), 0, ENH_LARGEST_BYTE));
}

INLINE vi pack(const vf channels[4], float steps, float zero) {
  vu word = {0};
  UNROLL
  for (int channel = 0; channel < 4; channel++)
    word |= (vu)to_byte(channels[channel], steps, zero) << 8 * channel;
  return (vi)word;
}

INLINE void store_bytes(uint8_t *to, vf value, float steps) {
  const vbytes bytes = narrow_to_bytes(to_byte(value, steps, ENH_SIGNED_ZERO));
  memcpy(to, &bytes, sizeof bytes);
}

INLINE void set_margins(Plane *planes, int count, uint8_t zero) {
  for (int i = 0; i < count; i++)
    planes[i].below[ENH_BLOCK - 1] = planes[i].above[0] = (int32_t)(zero * 0x01010101U);
}

/* Log power against four references that all move with the input level. Floors power in place. */
INLINE void level_features(Plane *plane, EnhNetworkState *state, float *power) {
  vf total = {0}, low_total = {0};
  for (int b = 0; b < ENH_BANDS; b += LANES)
    total += load(power + b);
  const float least = 1e-7f / (float)ENH_BANDS * sum_lanes(total) + 1e-30f;
  float log_power[ENH_BANDS];
  for (int b = 0; b < ENH_BANDS; b += LANES) {
    store(power + b, load(power + b) + least);
    store(log_power + b, LN_2 * vlog2(load(power + b)));
    if (b < ENH_LEVEL_BANDS)
      low_total += load(log_power + b);
  }
  if (state->frames == 0) {
    enh_copy(state->last, log_power, ENH_BANDS);
    enh_copy(state->recent, log_power, ENH_BANDS);
  }
  const float frames = state->frames += 1; /* stops at 2^24, long after it matters */
  const vf early = vmin(splat(3 / frames), splat(1)), settling = early * early;
  const float level_share = frames < 199 ? 2 / (frames + 1) : 0.01f;
  state->level += (sum_lanes(low_total) / (float)ENH_LEVEL_BANDS - state->level) * level_share;

  for (int b = 0; b < ENH_BANDS; b += LANES) {
    const vf now = load(log_power + b), before = load(state->recent + b);
    const vf recent = mix(before, now, vmax(settling, splat(0.2f)));
    vf floor = load(state->floor + b);
    floor = mix(floor, recent, vmax(settling, choose(recent < floor, splat(0.1f), splat(0.006f))));
    const vf features[4] = {(now - state->level) * (1.0f / 3), (now - floor) * (1.0f / 3),
                            (now - load(state->last + b)) / 2, (now - before) / 2};
    store_int(plane->bands + b, pack(features, ENH_FEATURE_STEPS, ENH_SIGNED_ZERO));
    store(state->last + b, now);
    store(state->recent + b, recent);
    store(state->floor + b, floor);
  }
}

INLINE void phase_features(Plane *plane, const EnhBands *bands, const float *power,
                           EnhPhaseProducts products) {
  float means[4][ENH_PHASE_BANDS];
  banded(means[0], &bands->to_bands, products[0], ENH_PHASE_BANDS, 4, ENH_PHASE_BINS);
  for (int b = 0; b < ENH_BANDS; b += LANES) {
    vf features[4] = {0};
    for (int i = 0; i < 4 && b < ENH_PHASE_BANDS; i += 2) {
      const vf inverse = 1 / load(power + b), re = load(means[i] + b) * inverse,
               im = load(means[i + 1] + b) * inverse;
      const vf scale = 2 / vsqrt(1 + norm(re, im));
      features[i] = re * scale;
      features[i + 1] = im * scale;
    }
    store_int(plane->bands + b, pack(features, ENH_FEATURE_STEPS, ENH_SIGNED_ZERO));
  }
}

/* As many vectors of bands as leave room in the registers for four sums each. */
enum { SPAN = LANES == 16 ? 5 : 2 };

/* Four output channels, from the first given, of SPAN vectors of bands. */
INLINE void convolve(vf to[SPAN][4], const EnhLayer *layer, const Plane *planes, int plane_count,
                     int band, int first) {
  vi sums[SPAN][4] = {0};
  const int8_t *weights = layer->weights + 4 * first;
  UNROLL
  for (int step = 0; step < ENH_TAPS * plane_count; step++, weights += 4 * ENH_CHANNELS) {
    const int tap = step / plane_count;
    const int32_t *words =
        (const int32_t *)&planes[step % plane_count] + ENH_BLOCK + band + tap - 1;
    UNROLL
    for (int i = 0; i < 4 * SPAN; i++)
      sums[i % SPAN][i / SPAN] =
          add_quads(sums[i % SPAN][i / SPAN], load_int(words + i % SPAN * LANES),
                    splat_quad(weights + i / SPAN * 4));
  }
  UNROLL
  for (int i = 0; i < 4 * SPAN; i++)
    to[i / 4][i % 4] = to_float(quad_total(sums[i / 4][i % 4])) * layer->scale[first + i % 4] +
                       layer->bias[first + i % 4];
}

/* The core waits on memory and this does not, so it fetches the core's first weights meanwhile. */
INLINE void encode(Plane *local, const EnhModel *model, const Plane *features) {
  enum { CACHE_LINE = 64, FETCHED = ENH_CONTEXT * ENH_WIDTH * SPAN * LANES * 4 / ENH_CHANNELS };
  const int8_t *ahead = model->gather.weights;
  for (int first = 0; first < ENH_CHANNELS; first += 4) {
    for (int b = 0; b < ENH_BANDS; b += SPAN * LANES) {
      vf channels[SPAN][4];
      UNROLL
      for (int i = 0; i < FETCHED; i += CACHE_LINE, ahead += CACHE_LINE)
        __builtin_prefetch(ahead);
      convolve(channels, &model->encode, features, ENH_FEATURES / 4, b, first);
      UNROLL
      for (int i = 0; i < SPAN; i++)
        store_int(local[first / 4].bands + b + i * LANES,
                  pack(channels[i], ENH_RECTIFIED_STEPS, 0));
    }
  }
}

/* Adds each band's detail to what the core made of it. */
INLINE void decode(float *to, const EnhModel *model, const Plane *local, int bands) {
  for (int first = 0; first < ENH_CHANNELS; first += 4) {
    for (int b = 0; b < bands; b += SPAN * LANES) {
      vf channels[SPAN][4];
      convolve(channels, &model->decode, local, ENH_CHANNELS / 4, b, first);
      UNROLL
      for (int i = 0; i < SPAN; i++) {
        vf sum = load(to + b + i * LANES);
        UNROLL
        for (int channel = 0; channel < 4; channel++)
          sum += vmax(channels[i][channel], splat(0)) * model->refine[first + channel];
        store(to + b + i * LANES, sum);
      }
    }
  }
}

enum { DENSE_VECTORS = LANES == 16 ? 4 : 8 };

/* Adds the layer's products to from: its biases, or the outputs of another layer. */
INLINE void dense(float *to, const float *from, const EnhLayer *layer, const void *bytes,
                  int inputs, int outputs) {
  for (int first = 0; first < outputs; first += DENSE_VECTORS * LANES) {
    const int8_t *weights =
        layer->weights + (first - first % ENH_TILE) * inputs + first % ENH_TILE * 4;
    vi totals[DENSE_VECTORS] = {0};
    for (int run = 0; run < inputs; run += ENH_RUN) {
      vi sums[DENSE_VECTORS] = {0};
      for (int input = run; input < run + ENH_RUN; input += 4, weights += 4 * ENH_TILE) {
        const vi quad = splat_quad((const uint8_t *)bytes + input);
        UNROLL
        for (int i = 0; i < DENSE_VECTORS; i++)
          sums[i] = add_quads(sums[i], quad, load_int(weights + 4 * LANES * i));
      }
      UNROLL
      for (int i = 0; i < DENSE_VECTORS; i++)
        totals[i] += quad_total(sums[i]);
    }
    UNROLL
    for (int i = 0; i < DENSE_VECTORS; i++) {
      const int out = first + i * LANES;
      store(to + out, load(from + out) + to_float(totals[i]) * load(layer->scale + out));
    }
  }
}

INLINE vf gate(const float *sum) { return 0.5f + 0.5f * vtanh(0.5f * load(sum)); }

/* One LSTM step. bytes is the input, and is replaced by the output. */
INLINE void recur(uint8_t *bytes, const EnhModel *model, EnhNetworkState *state, int layer) {
  float *hidden = state->hidden[layer], *cell = state->cell[layer];
  _Alignas(64) uint8_t hidden_bytes[ENH_WIDTH];
  _Alignas(64) float gates[ENH_GATES][ENH_WIDTH];
  for (int i = 0; i < ENH_WIDTH; i += LANES)
    store_bytes(hidden_bytes + i, load(hidden + i), ENH_HIDDEN_STEPS);
  dense(gates[0], model->recurrent[layer].bias, &model->recurrent[layer], hidden_bytes, ENH_WIDTH,
        ENH_GATES * ENH_WIDTH);
  dense(gates[0], gates[0], &model->input[layer], bytes, ENH_WIDTH, ENH_GATES * ENH_WIDTH);
  for (int i = 0; i < ENH_WIDTH; i += LANES) {
    const vf kept = gate(gates[1] + i) * load(cell + i);
    /* The limit keeps a cell that never forgets from drifting for hours. */
    store(cell + i, clamp(kept + gate(gates[0] + i) * vtanh(load(gates[2] + i)), -100, 100));
  }
  for (int i = 0; i < ENH_WIDTH; i += LANES) {
    store(hidden + i, gate(gates[3] + i) * vtanh(load(cell + i)));
    store_bytes(bytes + i, load(hidden + i), ENH_HIDDEN_STEPS);
  }
}

/* From the first channels of every band to a context for every band. */
INLINE void core(float context[ENH_CONTEXT][ENH_BANDS], const EnhModel *model,
                 EnhNetworkState *state, const Plane *overview) {
  _Alignas(64) uint8_t bytes[ENH_WIDTH];
  _Alignas(64) float mixed[ENH_WIDTH];
  dense(mixed, model->gather.bias, &model->gather, overview->bands, ENH_BANDS * ENH_CONTEXT,
        ENH_WIDTH);
  for (int i = 0; i < ENH_WIDTH; i += LANES)
    store_bytes(bytes + i, vtanh(load(mixed + i)), ENH_HIDDEN_STEPS);
  for (int layer = 0; layer < ENH_RECURRENT_LAYERS; layer++)
    recur(bytes, model, state, layer);
  for (int i = 0; i < ENH_WIDTH; i += LANES)
    store_bytes(bytes + i, load(state->hidden[0] + i) + load(state->hidden[1] + i),
                ENH_SUMMARY_STEPS);
  dense(context[0], model->scatter.bias, &model->scatter, bytes, ENH_WIDTH,
        ENH_CONTEXT * ENH_BANDS);
}

static void infer(float *wiener, const EnhModel *model, const EnhBands *bands,
                  EnhNetworkState *state, const float *power, EnhPhaseProducts products) {
  _Alignas(64) float band_power[ENH_BANDS];
  Plane features[ENH_FEATURES / 4], local[ENH_CHANNELS / 4];
  set_margins(features, ENH_FEATURES / 4, ENH_SIGNED_ZERO);
  set_margins(local, ENH_CHANNELS / 4, 0);
  banded(band_power, &bands->to_bands, power, ENH_BANDS, 1, 0);
  level_features(&features[0], state, band_power);
  phase_features(&features[1], bands, band_power, products);

  encode(local, model, features);

  _Alignas(64) float context[ENH_CONTEXT][ENH_BANDS];
  core(context, model, state, &local[0]);
  for (int b = 0; b < ENH_BANDS; b += LANES) {
    vf channels[ENH_CONTEXT];
    UNROLL
    for (int i = 0; i < ENH_CONTEXT; i++)
      channels[i] = load(context[i] + b) + 2;
    store_int(local[0].bands + b, pack(channels, ENH_RECTIFIED_STEPS, 0));
  }

  decode(context[0], model, local, bands->refined);
  for (int b = 0; b < bands->refined; b += LANES)
    store(wiener + b, sigmoid(clamp(3 * load(context[0] + b), -30, 11)));
}

static void spread(float *xi, float *gamma, const EnhBands *bands, const float *wiener, float floor,
                   float ceiling, size_t count) {
  const size_t covered = bands->bins;
  banded(xi, &bands->to_bins, wiener, covered, 1, 0);
  for (size_t k = 0; k < covered; k += LANES) {
    const vf snr = vmax(load(xi + k) / (1 - load(xi + k)), splat(floor));
    store(xi + k, snr);
    store(gamma + k, 1 + snr);
  }
  for (size_t k = covered; k < count; k += LANES)
    store(xi + k, vmin(load(xi + k), splat(ceiling)));
}

const EnhNetworkKernels FOR_ISA(enh_network_kernels) = {
    .add_phase = add_phase,
    .infer = infer,
    .spread = spread,
};
