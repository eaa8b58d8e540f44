#include "net/learned.h"

#include <math.h>

#include "net/bands.h"
#include "support/shared.h"

enum { MODEL_FRAME_MS = 20 };

/* These bands, from 5.8 to 7.6 kHz, speak for everything above the model's range. */
enum { FIRST_STEERING_BAND = 73, STEERING_BANDS = 6 };
constexpr float STEERING_HEADROOM = 2;

constexpr float DOUBT_BOOST = 5;
constexpr float DOUBT_FADE_FRAMES = 6;
constexpr float DOUBT_END_FRAMES = 17;

/* At 75 % overlap two copies of the network take turns, so that each still steps by 10 ms. */
struct EnhLearnedState {
  size_t turn;
  EnhNetworkState turns[];
};

/* A channel's lowest bins of 10 ms ago, re and then im. It has one set for each turn. */
typedef float EarlierBins[2 * ENH_PHASE_BINS];

bool enh_learned_serves(const EnhConfig *config) {
  return config->frame_ms == MODEL_FRAME_MS && !config->zero_padding &&
         (config->window == ENH_WINDOW_AUTO || config->window == ENH_WINDOW_ASYMMETRIC);
}

size_t enh_learned_lookahead(const EnhConfig *config) {
  return enh_learned_serves(config) ? enh_model_lookahead(config) : 0;
}

bool enh_learned_is_full_band(const EnhModel *) { return false; }

EnhStatus enh_plan_learned(EnhLearnedPlan *plan, const EnhModel *model, const EnhFraming *framing,
                           float snr_floor, EnhError *error) {
  EnhStatus status = ENH_OK;
  *plan = (EnhLearnedPlan){model, enh_bands_acquire(framing, &status, error), snr_floor};
  return status;
}

void enh_release_learned(EnhLearnedPlan *plan) { enh_shared_release(plan->bands); }

size_t enh_learned_track_size(const EnhModel *, const EnhFraming *framing) {
  return sizeof(EnhLearnedState) + enh_step_hops(framing) * sizeof(EnhNetworkState);
}

size_t enh_learned_channel_size(const EnhModel *, const EnhFraming *framing) {
  return enh_step_hops(framing) * sizeof(EarlierBins);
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

void enh_learned_estimate(const EnhLearnedPlan *plan, EnhLearnedMemory memory,
                          const EnhFrame *frame) {
  if (!frame->has_sound) /* this network hears only the delayed frame */
    return;
  const EnhNetworkKernels *network = frame->kernels->network;
  const size_t turns = enh_step_hops(frame->framing), turn = memory.track->turn;
  memory.track->turn = turn + 1 < turns ? turn + 1 : 0;
  EnhNetworkState *state = &memory.track->turns[turn];
  EarlierBins *earlier = memory.channels;

  alignas(ENH_ALIGNMENT) EnhPhaseProducts products;
  for (size_t c = 0; c < frame->channel_count; c++)
    network->add_phase(products, plan->bands, frame->spectra[c].re, frame->spectra[c].im,
                       earlier[c * turns + turn], 1 / (float)frame->channel_count, c == 0);
  alignas(ENH_ALIGNMENT) float wiener[ENH_BANDS + ENH_BAND_RUN_MULTIPLE] = {};
  network->infer(wiener, plan->model, plan->bands, state, frame->bins->power, products);

  favour_speech_at_first(wiener, state->frames);

  float top = 0;
  for (int b = FIRST_STEERING_BAND; b < FIRST_STEERING_BAND + STEERING_BANDS; b++)
    top += wiener[b] / (float)STEERING_BANDS;
  const float ceiling = plan->snr_floor + STEERING_HEADROOM * top / (1 - top);
  network->spread(frame->bins->xi, frame->bins->gamma, plan->bands, wiener, plan->snr_floor,
                  ceiling, frame->framing->padded);
}

void enh_learned_correct(const EnhLearnedPlan *, EnhLearnedMemory, const EnhFrame *, size_t,
                         EnhSpectrum) {}

float enh_learned_speech_probability(const EnhLearnedPlan *, const EnhLearnedState *) { return -1; }
