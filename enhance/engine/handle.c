/* A handle's life: creation, reset, new settings. */
#include "engine/handle.h"

#include <math.h>

#include "engine/plan.h"
#include "net/model.h"
#include "settings/settings.h"
#include "support/error.h"
#include "support/shared.h"

/* With no base the handle is a stand-in, and only the size is of use. */
static void lay_out(Enh *enh, EnhArena *arena) {
  const EnhFraming *f = &enh->largest;
  const size_t channels = enh->config.channels;
  enh_take(arena, sizeof *enh);
  enh->channels = enh_take(arena, channels * sizeof *enh->channels);
  enh->spectra = enh_take(arena, channels * sizeof *enh->spectra);
  enh->tracks = enh_take(arena, channels * sizeof *enh->tracks);
  enh->earlier_bins = enh_take_floats(arena, channels * ENH_EARLIER_BINS);
  enh->profile = enh_take_floats(arena, f->padded);
  enh->scratch.frame = enh_take_floats(arena, f->size + ENH_BLOCK);
  enh->scratch.packed = enh_take_floats(arena, f->size + ENH_BLOCK);
  enh->block_in = enh_take(arena, f->hop * channels * sizeof(float));
  enh->block_out = enh_take(arena, f->hop * channels * sizeof(float));
  for (size_t c = 0; c < channels; c++) {
    float *history = enh_take_floats(arena, f->size + f->tail + ENH_BLOCK);
    float *sum = enh_take_floats(arena, f->span + f->hop + ENH_BLOCK);
    float *spectrum = enh_take_floats(arena, 2 * f->padded);
    float *arrays = enh_take_floats(arena, ENH_BIN_ARRAYS * f->padded);
    if (!arena->base)
      continue;
    enh->channels[c] = (EnhChannel){.history_end = history + f->size, .sum = sum};
    enh->spectra[c] = (EnhSpectrum){spectrum, spectrum + f->padded};
    float *starts[ENH_BIN_ARRAYS];
    for (size_t i = 0; i < ENH_BIN_ARRAYS; i++)
      starts[i] = arrays + i * f->padded;
    memcpy(&enh->tracks[c].bins, starts, sizeof starts);
  }
}

EnhStatus enh_create(const EnhConfig *config, const EnhParams *params, Enh **out, EnhError *error) {
  *out = NULL;
  EnhParams defaults;
  enh_params_init(&defaults);
  Enh start = {.config = *config, .kernels = enh_select_kernels(config->max_isa)};
  EnhStatus status = enh_plan_create(config, params ? params : &defaults, &start.plan, error);
  if (status != ENH_OK)
    return status;
  start.largest = enh_framing(config, enh_longest_window(config));
  start.model = enh_model_acquire(config, &status, error);
  start.config.model = NULL; /* the caller's */

  EnhArena arena = {0};
  lay_out(&start, &arena);
  Enh *enh = status == ENH_OK ? enh_allocate(arena.used) : NULL;
  if (!enh) {
    enh_shared_release(start.model);
    enh_plan_destroy(start.plan);
    return status == ENH_OK ? enh_out_of_memory(error) : status;
  }
  memcpy(enh, &start, sizeof start);
  lay_out(enh, &(EnhArena){.base = (char *)enh});
  enh_adopt_profile(enh);
  EnhControls controls;
  enh_controls_init(&controls);
  enh_set_controls(enh, &controls);
  *out = enh;
  return ENH_OK;
}

void enh_destroy(Enh *enh) {
  if (!enh)
    return;
  enh_plan_destroy(enh->plan);
  enh_plan_destroy(atomic_load(&enh->pending));
  enh_plan_destroy(atomic_load(&enh->retired));
  enh_shared_release(enh->model);
  free(enh);
}

void enh_reset(Enh *enh, EnhReset what) {
  const EnhFraming *f = &enh->largest;
  for (size_t c = 0; c < enh->config.channels; c++) {
    EnhChannel *channel = &enh->channels[c];
    enh_clear(channel->history_end - f->size, f->size);
    enh_clear(channel->sum, f->span);
    channel->audible = 0;
    if (what == ENH_RESET_ALL) {
      enh_clear(enh->tracks[c].bins.power, ENH_BIN_ARRAYS * f->padded);
      enh->tracks[c].memory = (EnhMemory){0};
    }
  }
  enh_clear(enh->earlier_bins, enh->config.channels * ENH_EARLIER_BINS);
  if (what == ENH_RESET_ALL)
    memset(enh->plan->rule_states, 0, enh->config.channels * enh->plan->rule_state_size);
  memset(enh->block_out, 0, f->hop * enh->config.channels * enh_sample_size(enh));
  enh->block_fill = 0;
  enh->started = false;
}

EnhStatus enh_set_params(Enh *enh, const EnhParams *params, EnhError *error) {
  EnhPlan *plan = NULL;
  const EnhStatus status = enh_plan_create(&enh->config, params, &plan, error);
  if (status == ENH_OK) {
    enh_plan_destroy(atomic_exchange(&enh->pending, plan));
    enh_plan_destroy(atomic_exchange(&enh->retired, NULL));
  }
  return status;
}

EnhStatus enh_set_controls(Enh *enh, const EnhControls *controls) {
  if (!(controls->max_attenuation_db >= 0))
    return ENH_ERR_ARGUMENT;
  if (!controls->learn_noise)
    enh->profile_frames = 0;
  if (controls->max_attenuation_db != enh->controls.max_attenuation_db)
    enh->least_gain = isinf(controls->max_attenuation_db)
                          ? 0
                          : (float)fmax(pow(10, -controls->max_attenuation_db / 20), 1e-20);
  enh->controls = *controls;
  return ENH_OK;
}

EnhStatus enh_set_format(Enh *enh, EnhFormat format) {
  if (format != ENH_FORMAT_F32 && format != ENH_FORMAT_S16)
    return ENH_ERR_ARGUMENT;
  enh->config.format = format;
  enh_reset(enh, ENH_RESET_SIGNAL);
  return ENH_OK;
}

size_t enh_hop(const Enh *enh) { return enh->largest.hop; }
size_t enh_latency(const Enh *enh) { return enh->largest.latency; }
const char *enh_isa_name(const Enh *enh) { return enh->kernels->name; }
