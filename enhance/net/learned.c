#include "net/learned.h"

#include <math.h>

#include "net/bands.h"
#include "support/shared.h"

enum { MODEL_FRAME_MS = 20 };

/* In a model that stops at 8 kHz, the bands from 5.8 to 7.6 kHz speak for everything above. */
enum { FIRST_STEERING_BAND = 73, STEERING_BANDS = 6 };
constexpr float STEERING_HEADROOM = 2;

constexpr float DOUBT_BOOST = 5;
constexpr float DOUBT_FADE_FRAMES = 6;
constexpr float DOUBT_END_FRAMES = 17;

/* At 75 % overlap two copies of the network take turns, so that each still steps by 10 ms. */
typedef struct {
  EnhNetworkState network;
  EnhAnswer answer;
  EnhFeatureState features;
  float log_odds[ENH_MAX_LOOKAHEAD + 1]; /* of speech, newest first */
} Turn;

/* The rest follows it: see lay_out(). */
struct EnhLearnedState {
  size_t turn;
  float log_odds;
  bool answered;
};

typedef struct {
  Turn *turn;
  EnhFilter *filter;
  float *scratch, *memory;
} Parts;

/* A channel's lowest bins of 10 ms ago, re and then im. It has one set for each turn. */
typedef float EarlierBins[2 * ENH_PHASE_BINS];

bool enh_learned_serves(const EnhConfig *config) {
  return config->frame_ms == MODEL_FRAME_MS && !config->zero_padding &&
         (config->window == ENH_WINDOW_AUTO || config->window == ENH_WINDOW_ASYMMETRIC);
}

size_t enh_learned_lookahead(const EnhConfig *config) {
  return enh_learned_serves(config) ? enh_model_lookahead(config) : 0;
}

bool enh_learned_is_full_band(const EnhModel *model) { return model->bands == ENH_BANDS; }

EnhStatus enh_plan_learned(EnhLearnedPlan *plan, const EnhModel *model, const EnhFraming *framing,
                           float snr_floor, EnhError *error) {
  EnhStatus status = ENH_OK;
  *plan =
      (EnhLearnedPlan){model, enh_bands_acquire(framing, model->bands, &status, error), snr_floor};
  return status;
}

void enh_release_learned(EnhLearnedPlan *plan) { enh_shared_release(plan->bands); }

/* The parts of a track's state that one turn uses. */
static Parts lay_out(EnhArena *arena, const EnhModel *model, size_t turn) {
  Parts parts = {};
  enh_take(arena, sizeof(EnhLearnedState));
  if (model->lookahead) {
    parts.filter = enh_take(arena, sizeof *parts.filter);
    parts.scratch = enh_take_floats(arena, enh_refiner_scratch(&model->refiner));
  }
  for (size_t i = 0; i <= turn; i++) {
    parts.turn = enh_take(arena, sizeof *parts.turn);
    parts.memory =
        enh_take_floats(arena, model->lookahead ? enh_refiner_memory(&model->refiner) : 0);
  }
  return parts;
}

static Parts parts_of(EnhLearnedState *state, const EnhModel *model) {
  return lay_out(&(EnhArena){.base = (char *)state}, model, state->turn);
}

size_t enh_learned_track_size(const EnhModel *model, const EnhFraming *framing) {
  EnhArena arena = {};
  lay_out(&arena, model, enh_step_hops(framing) - 1);
  return arena.used;
}

size_t enh_learned_channel_size(const EnhModel *, const EnhFraming *framing) {
  return enh_step_hops(framing) * sizeof(EarlierBins);
}

/* Runs the small network on the newest frame. */
static float hear(const EnhLearnedPlan *plan, Turn *turn, EarlierBins *earlier,
                  const EnhFrame *frame) {
  const EnhNetworkKernels *kernels = frame->kernels->network;
  const int ahead = (int)plan->model->lookahead;
  const float share = 1 / (float)frame->channel_count;
  float *power = ahead ? frame->scratch.frame : frame->bins->power;
  if (ahead)
    enh_clear(power, frame->framing->padded + ENH_BLOCK);
  alignas(ENH_ALIGNMENT) EnhPhaseProducts products;
  for (size_t c = 0; c < frame->channel_count; c++) {
    const EnhSpectrum newest = enh_frame_spectrum(frame, c, ahead);
    kernels->bands->add_phase(products, plan->bands, newest.re, newest.im,
                              earlier[c * enh_step_hops(frame->framing)], share, c == 0);
    if (ahead)
      frame->kernels->spectrum->add_power(power, newest, 1, share, frame->framing->padded);
  }
  kernels->bands->features(turn->answer.features, plan->bands, &turn->features, power, products);
  return kernels->infer(&turn->answer, &plan->model->network, plan->bands, &turn->network);
}

/* Until it has heard some noise the network can only guess, and a lost first word is the worse
 * mistake. Sure noise stays suppressed. */
static void favour_speech_at_first(float *wiener, float frames) {
  if (frames >= DOUBT_END_FRAMES)
    return;
  const float boost = powf(DOUBT_BOOST, fminf((DOUBT_END_FRAMES - frames) / DOUBT_FADE_FRAMES, 1));
  for (int b = 0; b < ENH_BANDS; b++)
    wiener[b] = fminf(boost * wiener[b] / (1 + (boost - 1) * wiener[b]), fmaxf(wiener[b], 0.999f));
}

/* Above 20 kHz the top band holds. Above a model that stops at 8 kHz, the decision-directed SNR is
 * kept under a ceiling: noise there goes, and fricatives stay. */
static void answer_above_bands(const EnhLearnedPlan *plan, const float *wiener,
                               const EnhFrame *frame) {
  const size_t covered = plan->bands->bins, left = frame->framing->padded - covered;
  float *xi = frame->bins->xi + covered, *gamma = frame->bins->gamma + covered;
  const EnhSpectrumKernels *kernels = frame->kernels->spectrum;
  if (enh_learned_is_full_band(plan->model)) {
    kernels->limit(xi, xi, xi[-1], xi[-1], left);
    kernels->limit(gamma, gamma, gamma[-1], gamma[-1], left);
    return;
  }
  float top = 0;
  for (int b = FIRST_STEERING_BAND; b < FIRST_STEERING_BAND + STEERING_BANDS; b++)
    top += wiener[b] / (float)STEERING_BANDS;
  kernels->limit(xi, xi, 0, plan->snr_floor + STEERING_HEADROOM * top / (1 - top), left);
}

void enh_learned_estimate(const EnhLearnedPlan *plan, EnhLearnedMemory memory,
                          const EnhFrame *frame) {
  const EnhNetworkKernels *kernels = frame->kernels->network;
  const EnhModel *model = plan->model;
  EnhLearnedState *state = memory.track;
  const Parts parts = parts_of(state, model);
  Turn *turn = parts.turn;

  /* Digital silence would upset the features' levels, so there the last answer stands. */
  memmove(turn->log_odds + 1, turn->log_odds, ENH_MAX_LOOKAHEAD * sizeof(float));
  if (enh_has_sound(frame->framing, frame->audible, 0))
    turn->log_odds[0] = hear(plan, turn, (EarlierBins *)memory.channels + state->turn, frame);
  state->turn = (state->turn + 1) % enh_step_hops(frame->framing);
  state->answered = true;
  state->log_odds = 0;
  for (size_t i = 0; i <= model->lookahead; i++)
    state->log_odds += turn->log_odds[i] / (float)(model->lookahead + 1);

  alignas(ENH_ALIGNMENT) EnhBandValues wiener = {};
  if (model->lookahead)
    kernels->refine(wiener, parts.filter, &model->refiner, plan->bands, &turn->answer, parts.memory,
                    parts.scratch);
  kernels->bands->wiener(wiener, model->lookahead ? wiener : turn->answer.log_xi, plan->bands);
  favour_speech_at_first(wiener, turn->features.frames);
  kernels->bands->spread(frame->bins->xi, frame->bins->gamma, plan->bands, wiener, plan->snr_floor);
  answer_above_bands(plan, wiener, frame);
}

void enh_learned_correct(const EnhLearnedPlan *plan, EnhLearnedMemory memory, const EnhFrame *frame,
                         size_t channel, EnhSpectrum gained) {
  if (!frame->has_sound)
    return;
  const EnhFilter *filter = parts_of(memory.track, plan->model).filter;
  for (int tap = 0; tap < ENH_FILTER_TAPS; tap++) {
    const EnhSpectrum source = enh_frame_spectrum(frame, channel, tap - ENH_MAX_LOOKAHEAD);
    frame->kernels->network->bands->add_tap(gained.re, gained.im, filter, tap, source.re, source.im,
                                            frame->bins->applied, frame->least_gain);
  }
}

float enh_learned_speech_probability(const EnhLearnedPlan *plan, const EnhLearnedState *state) {
  if (!enh_learned_is_full_band(plan->model))
    return -1;
  return state->answered ? 1 / (1 + expf(fminf(-state->log_odds, 60))) : 0;
}
