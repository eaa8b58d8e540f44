#include "gain/limit.h"

/* A frame's mean log-likelihood ratio: noise alone stays under the first, and speech passes the
 * second. */
#define PAUSE_RATIO 0.4f
#define SPEECH_RATIO 0.7f
#define SPEECH_BAND_HZ 4000
#define CLOSING_SECONDS 0.1
#define NO_LIMIT 1e6f

void enh_prepare_limit(EnhPlan *plan) {
  plan->closing_rate = enh_hop_share(&plan->stft.framing, CLOSING_SECONDS);
}

/* The statistical rules let the peaks of the noise through, so in pauses they fall short of the
 * attenuation that was asked for. There the ceiling sinks to the floor; any sound lifts it at once.
 */
static float ceiling(const EnhFrame *frame) {
  const size_t low = enh_bins_up_to(frame->framing, SPEECH_BAND_HZ), all = frame->framing->padded;
  float ratio = frame->kernels->estimate->log_likelihood_ratio(frame->bins, 0, low);
  if (ratio < SPEECH_RATIO && low < all) {
    const float high =
        frame->kernels->estimate->log_likelihood_ratio(frame->bins, low, enh_min(3 * low, all));
    ratio = high > ratio ? high : ratio;
  }
  const float open = (ratio - PAUSE_RATIO) / (SPEECH_RATIO - PAUSE_RATIO);
  float *openness = &frame->memory->openness;
  *openness -= *openness * frame->plan->closing_rate;
  if (open > *openness)
    *openness = open < 1 ? open : 1;
  return frame->least_gain + (1 - frame->least_gain) * *openness;
}

void enh_limit_gain(const EnhFrame *frame) {
  const bool statistical = frame->plan->active_snr != ENH_SNR_LEARNED;
  const float most = frame->least_gain == 0 ? NO_LIMIT : statistical ? ceiling(frame) : 1;
  frame->kernels->spectrum->limit(frame->bins->applied, frame->bins->gain, frame->least_gain, most,
                                  frame->framing->padded);
}
