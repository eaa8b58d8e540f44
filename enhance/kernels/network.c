/* One frame of the small network, from features to ln xi. */
#include "kernels/layers.h"

typedef float Context[ENH_CONTEXT][ENH_BAND_BLOCK];

/* As many vectors of bands as fit in a block, and leave room in the registers for four sums each.
 */
enum { SPAN = LANES == 16 ? 1 : 2 };

/* Four output channels, from the first given, of SPAN vectors of bands. */
INLINE void convolve(vf to[SPAN][4], const EnhLayer *layer, const EnhPlane *planes, int plane_count,
                     int band, int first) {
  vquads sums[SPAN][4] = {0};
  const int8_t *weights = layer->weights + 4 * first;
  UNROLL
  for (int step = 0; step < ENH_TAPS * plane_count; step++, weights += 4 * ENH_CHANNELS) {
    const int tap = step / plane_count;
    const int32_t *words =
        (const int32_t *)&planes[step % plane_count] + ENH_BAND_BLOCK + band + tap - 1;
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
INLINE void encode(EnhPlane *local, const EnhNetwork *model, const EnhPlane *features, int bands) {
  enum { CACHE_LINE = 64, FETCHED = ENH_CONTEXT * ENH_WIDTH * SPAN * LANES * 4 / ENH_CHANNELS };
  const int8_t *ahead = model->gather.weights;
  for (int first = 0; first < ENH_CHANNELS; first += 4) {
    for (int b = 0; b < bands; b += SPAN * LANES) {
      vf channels[SPAN][4];
      UNROLL
      for (int i = 0; i < FETCHED; i += CACHE_LINE, ahead += CACHE_LINE)
        __builtin_prefetch(ahead);
      convolve(channels, &model->encode, features, ENH_FEATURES / 4, b, first);
      UNROLL
      for (int i = 0; i < SPAN; i++)
        store_int(local[first / 4].bands + b + i * LANES, to_quads(channels[i]));
    }
  }
}

/* Adds each band's detail to what the core made of it. */
INLINE void decode(float *to, const EnhNetwork *model, const EnhPlane *local, int bands) {
  for (int first = 0; first < ENH_CHANNELS; first += 4) {
    for (int b = 0; b < bands; b += SPAN * LANES) {
      vf channels[SPAN][4];
      convolve(channels, &model->decode, local, ENH_CHANNELS / 4, b, first);
      UNROLL
      for (int i = 0; i < SPAN; i++) {
        vf sum = load(to + b + i * LANES);
        UNROLL
        for (int channel = 0; channel < 4; channel++)
          sum += vmax(channels[i][channel], splat(0)) *
                 (OUTPUT_SCALE * model->refine[first + channel]);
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
      vquads sums[DENSE_VECTORS] = {0};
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
INLINE void recur(uint8_t *bytes, const EnhNetwork *model, EnhNetworkState *state, int layer) {
  float *hidden = state->hidden[layer], *cell = state->cell[layer];
  alignas(64) uint8_t hidden_bytes[ENH_WIDTH];
  alignas(64) float gates[ENH_GATES][ENH_WIDTH];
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

/* From the first channels of every band to a summary, and from that to a context for every band. */
INLINE void core(Context *context, float *summary, const EnhNetwork *model, const EnhBands *bands,
                 EnhNetworkState *state, const EnhPlane *overview) {
  alignas(64) uint8_t bytes[ENH_WIDTH];
  alignas(64) float mixed[ENH_WIDTH];
  const float *bias = model->gather.bias + (bands->heard / ENH_BAND_BLOCK - 1) * ENH_WIDTH;
  dense(mixed, bias, &model->gather, overview->bands, bands->heard * ENH_CONTEXT, ENH_WIDTH);
  for (int i = 0; i < ENH_WIDTH; i += LANES)
    store_bytes(bytes + i, vtanh(load(mixed + i)), ENH_HIDDEN_STEPS);
  for (int layer = 0; layer < ENH_RECURRENT_LAYERS; layer++)
    recur(bytes, model, state, layer);
  for (int i = 0; i < ENH_WIDTH; i += LANES) {
    store(summary + i, load(state->hidden[0] + i) + load(state->hidden[1] + i));
    store_bytes(bytes + i, load(summary + i), ENH_SUMMARY_STEPS);
  }
  dense((float *)context, model->scatter.bias, &model->scatter, bytes, ENH_WIDTH,
        bands->heard * ENH_CONTEXT);
}

static float infer(EnhAnswer *answer, const EnhNetwork *model, const EnhBands *bands,
                   EnhNetworkState *state) {
  alignas(64) EnhPlane local[ENH_CHANNELS / 4];
  alignas(64) Context context[ENH_BANDS / ENH_BAND_BLOCK];
  set_margins(local, ENH_CHANNELS / 4, bands->heard, 0);
  encode(local, model, answer->features, bands->heard);
  core(context, answer->summary, model, bands, state, &local[0]);
  for (int b = 0; b < bands->heard; b += LANES) {
    vf channels[ENH_CONTEXT];
    UNROLL
    for (int i = 0; i < ENH_CONTEXT; i++)
      channels[i] = load(&context[b / ENH_BAND_BLOCK][i][b % ENH_BAND_BLOCK]) + 2;
    store_int(local[0].bands + b, pack(channels, ENH_RECTIFIED_STEPS, 0));
    store(answer->log_xi + b, OUTPUT_SCALE * (channels[0] - 2));
  }
  decode(answer->log_xi, model, local, bands->refined);

  vf voice = {};
  for (int i = 0; i < ENH_WIDTH; i += LANES)
    voice += load(answer->summary + i) * load(model->voice + i);
  return OUTPUT_SCALE * (sum_lanes(voice) + model->voice_bias);
}

const EnhNetworkKernels FOR_ISA(enh_network_kernels) = {
    .bands = &FOR_ISA(enh_band_kernels),
    .infer = infer,
    .refine = FOR_ISA(enh_refine),
};
