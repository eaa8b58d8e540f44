#include "snr/snr.h"

#include <math.h>

#include "net/bands.h"

#define SMOOTHING_STEP_SECONDS 0.01

/* These bands, from 5.8 to 7.6 kHz, speak for everything above the model's range. */
enum { FIRST_STEERING_BAND = 73, STEERING_BANDS = 6 };
#define STEERING_HEADROOM 2.0f

#define DOUBT_BOOST 5.0f
#define DOUBT_FADE_FRAMES 6.0f
#define DOUBT_END_FRAMES 17.0f

EnhStatus enh_prepare_prior(EnhPlan *plan, EnhError *error) {
  const EnhFraming *framing = &plan->stft.framing;
  plan->smoothing =
      (float)pow(plan->params.smoothing, enh_hop_seconds(framing) / SMOOTHING_STEP_SECONDS);
  plan->snr_floor = (float)pow(10, plan->params.snr_floor_db / 10);
  EnhStatus status = ENH_OK;
  if (plan->active_snr == ENH_SNR_LEARNED)
    plan->bands = enh_bands_acquire(framing, &status, error);
  return status;
}

/* Plapous et al.: a first pass of the rule gives an SNR without the recursion's frame of lag. */
static void take_second_step(const EnhFrame *frame) {
  frame->plan->rule->apply(frame);
  frame->kernels->spectrum->limit(frame->bins->xi, frame->bins->clean, frame->plan->snr_floor,
                                  ENH_MAX_SNR, frame->framing->padded);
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

static void ask_network(const EnhFrame *frame) {
  const EnhNetworkKernels *network = frame->kernels->network;
  const EnhPlan *plan = frame->plan;
  EnhMemory *memory = frame->memory;
  const size_t turn = memory->turn;
  memory->turn = frame->framing->frame > 2 * frame->framing->hop && turn == 0;

  _Alignas(ENH_ALIGNMENT) EnhPhaseProducts products;
  for (size_t c = 0; c < frame->channel_count; c++)
    network->add_phase(products, plan->bands, frame->spectra[c].re, frame->spectra[c].im,
                       frame->earlier_bins + c * ENH_EARLIER_BINS + turn * 2 * ENH_PHASE_BINS,
                       1 / (float)frame->channel_count, c == 0);
  _Alignas(ENH_ALIGNMENT) float wiener[ENH_BANDS + ENH_BAND_RUN_MULTIPLE] = {0};
  network->infer(wiener, frame->model, plan->bands, &memory->network[turn], frame->bins->power,
                 products);

  favour_speech_at_first(wiener, memory->network[turn].frames);

  float top = 0;
  for (int b = FIRST_STEERING_BAND; b < FIRST_STEERING_BAND + STEERING_BANDS; b++)
    top += wiener[b] / (float)STEERING_BANDS;
  const float ceiling = plan->snr_floor + STEERING_HEADROOM * top / (1 - top);
  network->spread(frame->bins->xi, frame->bins->gamma, plan->bands, wiener, plan->snr_floor,
                  ceiling, frame->framing->padded);
}

void enh_estimate_prior(const EnhFrame *frame) {
  const EnhPlan *plan = frame->plan;
  /* Plourde 2009, eq. 3.55. The other two start from its result. */
  frame->kernels->estimate->decision_directed(frame->bins, plan->smoothing, plan->snr_floor,
                                              frame->framing->padded);
  if (plan->active_snr == ENH_SNR_TWO_STEP)
    take_second_step(frame);
  else if (plan->active_snr == ENH_SNR_LEARNED)
    ask_network(frame);
}
