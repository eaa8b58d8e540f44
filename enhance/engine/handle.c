/* A handle's life: creation, reset, new settings. */
#include "engine/handle.h"

#include <math.h>

#include "settings/settings.h"
#include "support/error.h"
#include "support/shared.h"

static EnhTrack lay_out_track(const Enh *enh, EnhArena *arena) {
  const size_t room = enh->largest.padded;
  EnhTrack track = {.memory = enh_take(arena, 0)};
  float **const arrays[] = {&track.bins.power,  &track.bins.noise, &track.bins.gamma,
                            &track.bins.xi,     &track.bins.clean, &track.bins.gain,
                            &track.bins.applied};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
    *arrays[i] = enh_take_floats(arena, room);
  track.noise = enh_take(arena, enh_noise_state_size(room));
  track.network = enh_take(arena, enh_learned_track_size(enh->model, &enh->largest));
  track.limit = enh_take(arena, sizeof *track.limit);
  track.mute = enh_take(arena, sizeof *track.mute);
  track.held = enh_take(arena, sizeof *track.held);
  track.tones = enh_take(arena, sizeof *track.tones);
  track.whine = enh_take(arena, enh_whine_state_size(&enh->largest));
  return track;
}

/* With no base the handle is a stand-in, and only the size is of use. */
static void lay_out(Enh *enh, EnhArena *arena) {
  const EnhFraming *f = &enh->largest;
  const size_t channels = enh->config.channels;
  enh_take(arena, sizeof *enh);
  enh->channels = enh_take(arena, channels * sizeof *enh->channels);
  enh->spectra = enh_take(arena, channels * sizeof *enh->spectra);
  enh->guards = enh_take(arena, channels * sizeof *enh->guards);
  enh->tracks = enh_take(arena, channels * sizeof *enh->tracks);
  enh->network_channel_size = enh_learned_channel_size(enh->model, f);
  enh->network_channels = enh_take(arena, channels * enh->network_channel_size);
  enh->profile.power = enh_take_floats(arena, f->padded);
  enh->scratch = enh_scratch_lay_out(arena, f);
  enh->copies = enh_take_floats(arena, f->lookahead ? channels * 2 * f->padded : 0);
  enh->ones = enh_take_floats(arena, f->lookahead ? f->padded : 0);
  enh->block_in = enh_take(arena, f->hop * channels * sizeof(float));
  enh->block_out = enh_take(arena, f->hop * channels * sizeof(float));
  for (size_t c = 0; c < channels; c++) {
    const EnhChannel channel = enh_channel_lay_out(arena, f);
    EnhChannelGuards guards = {.hum = enh_take(arena, enh_hum_state_size())};
    guards.link = c > 0 ? enh_take(arena, enh_link_state_size(f)) : nullptr;
    const size_t start = arena->used;
    const EnhTrack track = lay_out_track(enh, arena);
    enh->track_size = arena->used - start;
    if (arena->base) {
      enh->channels[c] = channel;
      enh->guards[c] = guards;
      enh->tracks[c] = track;
    }
  }
}

static EnhStatus create_plan(const Enh *enh, const EnhParams *params, EnhPlan **plan,
                             EnhError *error) {
  return enh_plan_create(&enh->config, enh->model, enh->lookahead_steps, params, plan, error);
}

EnhStatus enh_create(const EnhConfig *config, const EnhParams *params, Enh **out, EnhError *error) {
  *out = nullptr;
  EnhParams defaults;
  enh_params_init(&defaults);
  params = params ? params : &defaults;
  EnhStatus status = enh_check_values(config, params, error);
  Enh start = {.config = *config, .model = enh_model_acquire(config, &status, error)};
  if (status != ENH_OK)
    return status;
  start.config.model = nullptr; /* the caller's */
  start.kernels = enh_select_kernels(config->max_isa);
  start.lookahead_steps = enh_learned_lookahead(config);
  start.largest = enh_framing(config, enh_longest_window(config), start.lookahead_steps);
  status = create_plan(&start, params, &start.plan, error);

  EnhArena arena = {};
  lay_out(&start, &arena);
  Enh *enh = status == ENH_OK ? enh_allocate(arena.used) : nullptr;
  if (!enh) {
    enh_shared_release(start.model);
    enh_plan_destroy(start.plan);
    return status == ENH_OK ? enh_out_of_memory(error) : status;
  }
  memcpy(enh, &start, sizeof start);
  lay_out(enh, &(EnhArena){.base = (char *)enh});
  for (size_t k = 0; enh->largest.lookahead && k < enh->largest.padded; k++)
    enh->ones[k] = 1;
  enh_adopt_profile(&enh->profile, &enh->plan->profile, &enh->plan->stft.framing);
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
  enh_free(enh);
}

void enh_reset(Enh *enh, EnhReset what) {
  const EnhFraming *f = &enh->largest;
  for (size_t c = 0; c < enh->config.channels; c++) {
    enh_channel_reset(&enh->channels[c], f);
    enh->tracks[c].has_sound = false;
    memset(enh->guards[c].hum, 0, enh_hum_state_size()); /* its phase is lost with the signal */
    if (what != ENH_RESET_ALL)
      continue;
    memset(enh->tracks[c].memory, 0, enh->track_size);
    enh->guards[c].offset = (EnhOffsetState){};
    if (c > 0)
      memset(enh->guards[c].link, 0, enh_link_state_size(f));
  }
  memset(enh->network_channels, 0, enh->config.channels * enh->network_channel_size);
  if (what == ENH_RESET_ALL) {
    memset(enh->plan->rule_states, 0, enh->config.channels * enh->plan->rule.state_size);
    enh->linked = 0;
  }
  memset(enh->block_out, 0, f->hop * enh->config.channels * enh_sample_size(enh));
  enh->block_fill = 0;
  enh->started = false;
}

EnhStatus enh_set_params(Enh *enh, const EnhParams *params, EnhError *error) {
  EnhPlan *plan = NULL;
  EnhStatus status = enh_check_values(&enh->config, params, error);
  if (status == ENH_OK)
    status = create_plan(enh, params, &plan, error);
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
    enh->profile.learned_frames = 0;
  const double limit_db = controls->raw_gains ? INFINITY : controls->max_attenuation_db;
  if (limit_db != enh->controls.max_attenuation_db)
    enh->least_gain = isinf(limit_db) ? 0 : (float)fmax(pow(10, -limit_db / 20), 1e-20);
  enh->controls = *controls;
  enh->controls.max_attenuation_db = limit_db;
  return ENH_OK;
}

EnhStatus enh_set_format(Enh *enh, EnhFormat format) {
  if (format != ENH_FORMAT_F32 && format != ENH_FORMAT_S16)
    return ENH_ERR_ARGUMENT;
  enh->config.format = format;
  enh_reset(enh, ENH_RESET_SIGNAL);
  return ENH_OK;
}

double enh_nominal_latency_ms(const EnhConfig *config) {
  return enh_framing_latency_ms(config, enh_learned_lookahead(config));
}

size_t enh_hop(const Enh *enh) { return enh->largest.hop; }
size_t enh_latency(const Enh *enh) { return enh->largest.latency; }
const char *enh_isa_name(const Enh *enh) { return enh->kernels->name; }
