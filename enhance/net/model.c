#include "net/model.h"

#include <math.h>

#include "support/container.h"
#include "support/error.h"
#include "support/memory.h"
#include "support/shared.h"

static const uint8_t enh_built_in_model[] = {
#embed "small.enhmodel"
};

static const EnhFileKind file_kind = {"ENHMODEL", "model", 1};

#define LARGEST_FACTOR 1e4f

typedef struct {
  EnhLayer *layer;
  size_t outputs, inputs;
  float steps, zero; /* of the input bytes */
} Shape;

enum { LAYERS = 4 + 2 * ENH_RECURRENT_LAYERS, ROW_HEADER = 8 };

/* In the order of the file. The last layer, refine, follows them. */
static void list_shapes(EnhModel *m, Shape shapes[LAYERS]) {
  const size_t gates = ENH_GATES * ENH_WIDTH, context = ENH_CONTEXT * ENH_BANDS;
  const Shape list[LAYERS] = {
      {&m->encode, ENH_CHANNELS, ENH_TAPS * ENH_FEATURES, ENH_FEATURE_STEPS, ENH_SIGNED_ZERO},
      {&m->gather, ENH_WIDTH, context, ENH_RECTIFIED_STEPS, ENH_RECTIFIED_STEPS},
      {&m->input[0], gates, ENH_WIDTH, ENH_HIDDEN_STEPS, ENH_SIGNED_ZERO},
      {&m->recurrent[0], gates, ENH_WIDTH, ENH_HIDDEN_STEPS, ENH_SIGNED_ZERO},
      {&m->input[1], gates, ENH_WIDTH, ENH_HIDDEN_STEPS, ENH_SIGNED_ZERO},
      {&m->recurrent[1], gates, ENH_WIDTH, ENH_HIDDEN_STEPS, ENH_SIGNED_ZERO},
      {&m->scatter, context, ENH_WIDTH, ENH_SUMMARY_STEPS, ENH_SIGNED_ZERO},
      {&m->decode, ENH_CHANNELS, ENH_TAPS * ENH_CHANNELS, ENH_RECTIFIED_STEPS, 0},
  };
  memcpy(shapes, list, sizeof list);
}

/* Returns the size of the file. */
static size_t lay_out(EnhModel *model, EnhArena *arena, Shape shapes[LAYERS]) {
  size_t file_size = ENH_ENVELOPE_SIZE + ROW_HEADER + ENH_CHANNELS;
  enh_take(arena, sizeof *model);
  list_shapes(model, shapes);
  for (const Shape *s = shapes; s < shapes + LAYERS; s++) {
    s->layer->weights = enh_take(arena, s->outputs * s->inputs);
    s->layer->scale = enh_take_floats(arena, s->outputs);
    s->layer->bias = enh_take_floats(arena, s->outputs);
    file_size += s->outputs * (ROW_HEADER + s->inputs);
  }
  return file_size;
}

/* One output: its scale, its bias and its weights. */
typedef struct {
  float scale, bias;
  const int8_t *weights;
  int sum;
} Row;

static Row read_row(const uint8_t **cursor, size_t inputs, bool *sound) {
  Row row = {enh_read_float(*cursor), enh_read_float(*cursor + 4),
             (const int8_t *)*cursor + ROW_HEADER, 0};
  *cursor += ROW_HEADER + inputs;
  int heaviest = 0;
  for (size_t run = 0; run < inputs; run += ENH_RUN) {
    for (size_t half = 0; half < 4; half += 2) {
      int sum = 0, size = 0;
      for (size_t i = run + half; i < enh_min(run + ENH_RUN, inputs); i += 4) {
        sum += row.weights[i] + row.weights[i + 1];
        size += abs(row.weights[i]) + abs(row.weights[i + 1]);
      }
      const int of_one_sign = (size + abs(sum)) / 2;
      heaviest = of_one_sign > heaviest ? of_one_sign : heaviest;
      row.sum += sum;
    }
  }
  *sound = *sound && heaviest <= ENH_SUM_LIMIT && fabsf(row.scale) <= LARGEST_FACTOR &&
           fabsf(row.bias) <= LARGEST_FACTOR;
  return row;
}

static bool read_layers(EnhModel *model, const Shape shapes[LAYERS], const uint8_t *cursor) {
  bool sound = true;
  for (const Shape *s = shapes; s < shapes + LAYERS; s++) {
    const size_t tile = enh_min(s->outputs, ENH_TILE);
    for (size_t out = 0; out < s->outputs; out++) {
      const Row row = read_row(&cursor, s->inputs, &sound);
      s->layer->scale[out] = row.scale / s->steps;
      s->layer->bias[out] = row.bias - row.scale / s->steps * s->zero * (float)row.sum;
      int8_t *first = s->layer->weights + out / tile * tile * s->inputs + out % tile * 4;
      for (size_t in = 0; in < s->inputs; in += 4)
        memcpy(first + in * tile, row.weights + in, 4);
    }
  }
  /* The kernel reads one bias for the two halves of an LSTM. */
  for (size_t layer = 0; layer < ENH_RECURRENT_LAYERS; layer++)
    for (size_t out = 0; out < ENH_GATES * ENH_WIDTH; out++)
      model->recurrent[layer].bias[out] += model->input[layer].bias[out];
  const Row refine = read_row(&cursor, ENH_CHANNELS, &sound);
  for (size_t i = 0; i < ENH_CHANNELS; i++)
    model->refine[i] = refine.scale * (float)refine.weights[i];
  return sound;
}

/* A NULL size stands for the built-in model, which is trusted. */
static EnhStatus build(const uint8_t *file, const size_t *size, void **table, EnhError *error) {
  Shape shapes[LAYERS];
  EnhArena arena = {0};
  const size_t expected = lay_out(&(EnhModel){0}, &arena, shapes);
  if (size && *size != expected)
    return enh_fail(error, ENH_ERR_FILE, "the model has %zu bytes, but this network needs %zu",
                    *size, expected);
  EnhModel *model = enh_allocate(arena.used);
  if (!model)
    return enh_out_of_memory(error);
  lay_out(model, &(EnhArena){.base = (char *)model}, shapes);
  if (!read_layers(model, shapes, file + ENH_HEADER_SIZE)) {
    free(model);
    return enh_fail(error, ENH_ERR_FILE, "the model is damaged: it holds impossible values");
  }
  *table = model;
  return ENH_OK;
}

static EnhStatus build_from_file(const void *file, size_t size, void **table, EnhError *error) {
  const EnhStatus status = enh_container_check(&file_kind, file, size, error);
  return status == ENH_OK ? build(file, &size, table, error) : status;
}

static EnhStatus build_built_in(const void *key, size_t key_size, void **table, EnhError *error) {
  (void)key, (void)key_size;
  return build(enh_built_in_model, NULL, table, error);
}

const EnhModel *enh_model_acquire(const EnhConfig *config, EnhStatus *status, EnhError *error) {
  static const EnhTableKind from_file = {build_from_file, free}, built_in = {build_built_in, free};
  if (config->model)
    return enh_shared_acquire(&from_file, config->model, config->model_size, status, error);
  return enh_shared_acquire(&built_in, "", 0, status, error);
}

size_t enh_model_lookahead(const EnhConfig *config) {
  return !config->model && config->built_in_model == ENH_MODEL_LARGE ? ENH_MAX_LOOKAHEAD : 0;
}
