#include "net/model_file.h"

#include <math.h>
#include <stdckdint.h>

#include "support/container.h"
#include "support/error.h"
#include "support/memory.h"

static const EnhFileKind file_kind = {"ENHMODEL", "model", 2};

enum { VERSION_AT = 8, NAME_SIZE = 8, LAYER_HEADER = NAME_SIZE + 8, ROW_HEADER = 8 };
constexpr float LARGEST_FACTOR = 1e4f;

/* A file is read twice: with no memory in the arena, to check it and learn how much it needs, and
 * then to fill that. After a failure every layer reads as empty. */
typedef struct {
  const uint8_t *next, *end;
  bool described; /* version 1 does not state its layers' names and shapes */
  EnhArena arena;
  EnhStatus status;
  EnhError *error;
} Reader;

typedef struct {
  const uint8_t *first;
  size_t outputs, inputs;
} Rows;

/* One output of a layer. */
typedef struct {
  float scale, bias;
  const int8_t *weights;
} Row;

static Row row_of(Rows rows, size_t output) {
  const uint8_t *bytes = rows.first + output * (ROW_HEADER + rows.inputs);
  return (Row){enh_read_float(bytes), enh_read_float(bytes + 4),
               (const int8_t *)bytes + ROW_HEADER};
}

static int sum_of(const int8_t *weights, size_t count) {
  int sum = 0;
  for (size_t i = 0; i < count; i++)
    sum += weights[i];
  return sum;
}

static Rows refuse(Reader *r, const char *name, const char *fault) {
  if (r->status == ENH_OK)
    r->status =
        enh_fail(r->error, ENH_ERR_FILE, "the model is damaged: its layer '%s' %s", name, fault);
  return (Rows){};
}

static bool next_is(const Reader *r, const char *name) {
  return r->status == ENH_OK && r->end - r->next >= LAYER_HEADER &&
         strncmp((const char *)r->next, name, NAME_SIZE) == 0;
}

/* The outputs that the next layer states, or 0 if it has another name. */
static size_t stated_outputs(const Reader *r, const char *name) {
  return next_is(r, name) ? enh_read_u32(r->next + NAME_SIZE) : 0;
}

static Rows take_rows(Reader *r, const char *name, size_t outputs, size_t inputs) {
  if (r->status != ENH_OK || (r->described && !next_is(r, name)))
    return refuse(r, name, "is missing");
  if (r->described) {
    if (stated_outputs(r, name) != outputs || enh_read_u32(r->next + NAME_SIZE + 4) != inputs)
      return refuse(r, name, "has a shape that does not fit the others");
    r->next += LAYER_HEADER;
  }
  size_t size;
  if (ckd_mul(&size, outputs, ROW_HEADER + inputs) || size > (size_t)(r->end - r->next))
    return refuse(r, name, "is cut short");
  const Rows rows = {r->next, outputs, inputs};
  r->next += size;
  for (size_t out = 0; out < outputs; out++)
    if (!(fabsf(row_of(rows, out).scale) <= LARGEST_FACTOR &&
          fabsf(row_of(rows, out).bias) <= LARGEST_FACTOR))
      return refuse(r, name, "holds impossible values");
  return rows;
}

/* For layers whose sums have 16 bits: see ENH_SUM_LIMIT. */
static Rows take_light_rows(Reader *r, const char *name, size_t outputs, size_t inputs) {
  const Rows rows = take_rows(r, name, outputs, inputs);
  for (size_t out = 0; out < rows.outputs && !r->arena.base; out++) {
    const int8_t *weights = row_of(rows, out).weights;
    for (size_t run = 0; run < inputs; run += ENH_RUN) {
      int sizes[2][2] = {}; /* by pair and by sign */
      for (size_t i = run; i < enh_min(run + ENH_RUN, inputs); i++)
        if ((sizes[i / 2 % 2][weights[i] < 0] += abs(weights[i])) > ENH_SUM_LIMIT)
          return refuse(r, name, "holds impossible values");
    }
  }
  return rows;
}

static EnhLayer reserve(Reader *r, size_t outputs, size_t inputs, size_t biases) {
  EnhLayer layer = {.weights = enh_take(&r->arena, outputs * inputs)};
  layer.scale = enh_take_floats(&r->arena, outputs);
  layer.bias = enh_take_floats(&r->arena, biases);
  return layer;
}

static void place_weights(const EnhLayer *layer, size_t tile, size_t stride, size_t out,
                          const int8_t *weights, size_t inputs) {
  int8_t *first = layer->weights + out / tile * tile * stride + out % tile * 4;
  for (size_t in = 0; in < inputs; in += 4)
    memcpy(first + in * tile, weights + in, 4);
}

/* How a layer's input is held: value = (byte - zero) / steps. */
typedef struct {
  float steps, zero;
} Bytes;

static void place_row(const EnhLayer *layer, Rows rows, size_t out, Row row, Bytes bytes) {
  place_weights(layer, enh_min(rows.outputs, ENH_TILE), rows.inputs, out, row.weights, rows.inputs);
  layer->scale[out] = row.scale / bytes.steps;
  layer->bias[out] =
      row.bias - layer->scale[out] * bytes.zero * (float)sum_of(row.weights, rows.inputs);
}

static EnhLayer read_layer(Reader *r, const char *name, size_t outputs, size_t inputs,
                           Bytes bytes) {
  const Rows rows = take_light_rows(r, name, outputs, inputs);
  const EnhLayer layer = reserve(r, outputs, inputs, outputs);
  for (size_t out = 0; out < rows.outputs && layer.weights; out++)
    place_row(&layer, rows, out, row_of(rows, out), bytes);
  return layer;
}

/* It may stop after any block of bands, and the bytes' zero must then be taken off for those alone.
 */
static EnhLayer read_gather(Reader *r, size_t bands) {
  const size_t inputs = bands * ENH_CONTEXT, block = (size_t)ENH_BAND_BLOCK * ENH_CONTEXT;
  const Rows rows = take_light_rows(r, "gather", ENH_WIDTH, inputs);
  const EnhLayer layer = reserve(r, ENH_WIDTH, inputs, inputs / block * ENH_WIDTH);
  for (size_t out = 0; out < rows.outputs && layer.weights; out++) {
    const Row row = row_of(rows, out);
    place_row(&layer, rows, out, row, (Bytes){ENH_RECTIFIED_STEPS, 0});
    for (size_t i = 0; i < inputs / block; i++)
      layer.bias[i * ENH_WIDTH + out] =
          row.bias - row.scale * (float)sum_of(row.weights, (i + 1) * block);
  }
  return layer;
}

/* The file has all bands of one channel together; a tile has all channels of one block of bands. */
static EnhLayer read_scatter(Reader *r, size_t bands) {
  const Rows rows = take_light_rows(r, "scatter", bands * ENH_CONTEXT, ENH_WIDTH);
  const EnhLayer layer = reserve(r, rows.outputs, ENH_WIDTH, rows.outputs);
  for (size_t i = 0; i < rows.outputs && layer.weights; i++) {
    const size_t band = i % bands, channel = i / bands;
    place_row(&layer, rows,
              band / ENH_BAND_BLOCK * ENH_TILE + channel * ENH_BAND_BLOCK + band % ENH_BAND_BLOCK,
              row_of(rows, i), (Bytes){ENH_SUMMARY_STEPS, ENH_SIGNED_ZERO});
  }
  return layer;
}

/* Returns the first row's bias. */
static float expand(float *to, Rows rows) {
  for (size_t out = 0; out < rows.outputs && to; out++) {
    const Row row = row_of(rows, out);
    for (size_t in = 0; in < rows.inputs; in++)
      *to++ = row.scale * (float)row.weights[in];
  }
  return rows.outputs ? row_of(rows, 0).bias : 0;
}

static void read_network(Reader *r, EnhNetwork *n, size_t bands) {
  enum { GATE_ROWS = ENH_GATES * ENH_WIDTH };
  const Bytes hidden = {ENH_HIDDEN_STEPS, ENH_SIGNED_ZERO};
  n->encode = read_layer(r, "encode", ENH_CHANNELS, (size_t)ENH_TAPS * ENH_FEATURES,
                         (Bytes){ENH_FEATURE_STEPS, ENH_SIGNED_ZERO});
  for (size_t out = 0; out < ENH_CHANNELS && n->encode.bias; out++) {
    n->encode.scale[out] *= (float)ENH_RECTIFIED_STEPS;
    n->encode.bias[out] = n->encode.bias[out] * (float)ENH_RECTIFIED_STEPS + 0.5f;
  }
  n->gather = read_gather(r, bands);
  for (size_t i = 0; i < ENH_RECURRENT_LAYERS; i++) {
    n->input[i] = read_layer(r, "input", GATE_ROWS, ENH_WIDTH, hidden);
    n->recurrent[i] = read_layer(r, "memory", GATE_ROWS, ENH_WIDTH, hidden);
    /* The kernel reads one bias for the two halves of an LSTM. */
    for (size_t out = 0; out < GATE_ROWS && n->input[i].bias && n->recurrent[i].bias; out++)
      n->recurrent[i].bias[out] += n->input[i].bias[out];
  }
  n->scatter = read_scatter(r, bands);
  n->decode = read_layer(r, "decode", ENH_CHANNELS, (size_t)ENH_TAPS * ENH_CHANNELS,
                         (Bytes){ENH_RECTIFIED_STEPS, 0});
  expand(n->refine, take_rows(r, "refine", 1, ENH_CHANNELS));
  if (!r->described)
    return;
  n->voice_bias = expand(n->voice, take_rows(r, "voice", 1, ENH_WIDTH));
  /* This stands in for the bands that 8 kHz audio lacks. */
  float narrow[ENH_WIDTH] = {};
  expand(narrow, take_rows(r, "narrow", ENH_WIDTH, 1));
  for (size_t out = 0; out < ENH_WIDTH && n->gather.bias; out++)
    n->gather.bias[(size_t)(ENH_NARROW_BANDS / ENH_BAND_BLOCK - 1) * ENH_WIDTH + out] +=
        narrow[out];
}

static EnhProjection read_projection(Reader *r, const char *name, size_t outputs, size_t inputs) {
  const Rows rows = take_light_rows(r, name, outputs, inputs);
  EnhProjection p = {.inputs = enh_padded(inputs), .outputs = enh_padded(outputs)};
  p.layer = reserve(r, p.outputs, p.inputs, p.outputs);
  p.zeros = enh_take(&r->arena, p.outputs * sizeof *p.zeros);
  for (size_t out = 0; out < rows.outputs && p.zeros; out++) {
    const Row row = row_of(rows, out);
    place_weights(&p.layer, ENH_BLOCK, p.inputs, out, row.weights, inputs);
    p.layer.scale[out] = row.scale;
    p.layer.bias[out] = row.bias;
    p.zeros[out] = -ENH_SIGNED_ZERO * sum_of(row.weights, inputs);
  }
  return p;
}

static float *read_floats(Reader *r, const char *name, size_t outputs, size_t inputs) {
  float *values = enh_take_floats(&r->arena, outputs * inputs);
  expand(values, take_rows(r, name, outputs, inputs));
  return values;
}

static void read_block(Reader *r, EnhBlock *block, size_t width) {
  const bool wide = next_is(r, "squeeze");
  const size_t inner = wide ? ENH_GROUPS * ENH_SQUEEZED : width;
  if (wide)
    block->squeeze = read_projection(r, "squeeze", ENH_SQUEEZED, width);
  block->gates = read_projection(r, "gates", 3 * inner, inner);
  if (!wide)
    block->mix = read_floats(r, "mix", width / ENH_HEAD_CHANNELS * ENH_GROUPS, ENH_GROUPS);
  block->out = read_projection(r, "out", inner, inner);
  if (wide)
    block->expand = read_projection(r, "expand", width, ENH_SQUEEZED);
}

static void read_refiner(Reader *r, EnhRefiner *refiner) {
  const size_t width = refiner->width = stated_outputs(r, "fold");
  if (width == 0 || width % ENH_HEAD_CHANNELS || width > ENH_MAX_REFINER_WIDTH) {
    refuse(r, "fold", "must have a multiple of 16 outputs, and at most 256");
    return;
  }
  refiner->fold = read_projection(r, "fold", width, (size_t)ENH_FOLD * ENH_BAND_INPUTS);
  refiner->summary = read_projection(r, "summary", width, ENH_WIDTH);
  refiner->place = read_floats(r, "place", ENH_GROUPS, width);
  while (next_is(r, "gates") || next_is(r, "squeeze")) {
    if (refiner->block_count == ENH_MAX_BLOCKS)
      refuse(r, "gates", "comes more than 32 times");
    else
      read_block(r, &refiner->blocks[refiner->block_count++], width);
  }
  refiner->unfold = read_projection(r, "unfold", (size_t)ENH_FOLD * 2 * ENH_DETAIL, width);
  refiner->skip = read_projection(r, "skip", (size_t)2 * ENH_DETAIL, ENH_BAND_INPUTS);
  refiner->answer = read_projection(r, "answer", 1 + 2 * ENH_FILTER_TAPS, ENH_DETAIL);
}

static bool is_described(const uint8_t *file, size_t size) {
  return size >= ENH_ENVELOPE_SIZE + 4 && enh_read_u32(file + VERSION_AT) >= 2;
}

size_t enh_model_file_lookahead(const uint8_t *file, size_t size) {
  return is_described(file, size) && enh_read_u32(file + ENH_HEADER_SIZE) ? ENH_MAX_LOOKAHEAD : 0;
}

static void read_model(Reader *r, EnhModel *model, const uint8_t *file, size_t size) {
  r->described = is_described(file, size);
  r->next = file + ENH_HEADER_SIZE + (r->described ? 4 : 0);
  r->end = file + size - 4;
  enh_take(&r->arena, sizeof *model);
  model->bands = r->described ? ENH_BANDS : ENH_WIDE_BANDS;
  model->lookahead = enh_model_file_lookahead(file, size);
  if (r->described && enh_read_u32(file + ENH_HEADER_SIZE) != model->lookahead)
    r->status =
        enh_fail(r->error, ENH_ERR_FILE, "the model is damaged: its look-ahead must be 0 or 2");
  read_network(r, &model->network, model->bands);
  if (model->lookahead)
    read_refiner(r, &model->refiner);
  if (r->status == ENH_OK && r->next != r->end)
    r->status =
        enh_fail(r->error, ENH_ERR_FILE, "the model is damaged: %zu bytes follow its last layer",
                 (size_t)(r->end - r->next));
}

EnhStatus enh_model_file_check(const uint8_t *file, size_t size, EnhError *error) {
  return enh_container_check(&file_kind, file, size, error);
}

EnhStatus enh_model_file_read(const uint8_t *file, size_t size, void **model, EnhError *error) {
  Reader trial = {.error = error};
  read_model(&trial, &(EnhModel){}, file, size);
  if (trial.status != ENH_OK)
    return trial.status;
  *model = enh_allocate(trial.arena.used);
  if (!*model)
    return enh_out_of_memory(error);
  read_model(&(Reader){.arena.base = *model}, *model, file, size);
  return ENH_OK;
}
