#include "gain/limit.h"

#include <math.h>

/* A frame's mean log-likelihood ratio: noise alone stays under the first, and speech passes the
 * second. */
constexpr float PAUSE_RATIO = 0.4f;
constexpr float SPEECH_RATIO = 0.7f;
constexpr double SPEECH_BAND_HZ = 4000;
constexpr double CLOSING_SECONDS = 0.1;
constexpr float DOUBT_SECONDS = 0.08f;
constexpr float DOUBT_FADE_SECONDS = 0.15f;
constexpr float NO_LIMIT = 1e6f;

EnhLimitPlan enh_plan_limit(const EnhParams *params, const EnhFraming *framing, bool learned) {
  return (EnhLimitPlan){
      .closes_in_pauses = !learned,
      .doubts = !learned && params->noise_estimator == ENH_NOISE_TRACKING,
      .speech_bins = enh_bins_up_to(framing, SPEECH_BAND_HZ),
      .closing_rate = enh_hop_share(framing, CLOSING_SECONDS),
  };
}

/* The statistical rules let the peaks of the noise through, so in pauses they fall short of the
 * attenuation that was asked for. There the ceiling sinks to the floor; any sound lifts it at once.
 */
static float ceiling(const EnhLimitPlan *plan, EnhLimitState *state, const EnhFrame *frame) {
  const size_t low = plan->speech_bins, all = frame->framing->padded;
  float ratio = frame->kernels->estimate->log_likelihood_ratio(frame->bins, 0, low);
  if (ratio < SPEECH_RATIO && low < all) {
    const float high =
        frame->kernels->estimate->log_likelihood_ratio(frame->bins, low, enh_min(3 * low, all));
    ratio = high > ratio ? high : ratio;
  }
  const float open = (ratio - PAUSE_RATIO) / (SPEECH_RATIO - PAUSE_RATIO);
  float *openness = &state->openness;
  *openness -= *openness * plan->closing_rate;
  if (open > *openness)
    *openness = open < 1 ? open : 1;
  return frame->least_gain + (1 - frame->least_gain) * *openness;
}

/* The tracker must take its first frames for noise, though they may be a first word. So the
 * attenuation sets in only once it has heard more. */
static float doubting_floor(const EnhLimitPlan *plan, EnhLimitState *state, const EnhFrame *frame) {
  float *age = &state->seconds_heard;
  if (*age >= DOUBT_SECONDS + DOUBT_FADE_SECONDS)
    return frame->least_gain;
  *age += (float)enh_hop_seconds(frame->framing);
  const float trust = fminf(fmaxf((*age - DOUBT_SECONDS) / DOUBT_FADE_SECONDS, 0), 1);
  return plan->doubts ? powf(frame->least_gain, trust) : frame->least_gain;
}

void enh_limit_gain(const EnhLimitPlan *plan, EnhLimitState *state, const EnhFrame *frame) {
  float least = 0, most = NO_LIMIT;
  if (frame->least_gain > 0) {
    least = doubting_floor(plan, state, frame);
    most = plan->closes_in_pauses ? fmaxf(ceiling(plan, state, frame), least) : 1;
  }
  frame->kernels->spectrum->limit(frame->bins->applied, frame->bins->gain, least, most,
                                  frame->framing->padded);
}

void enh_close_gain(const EnhFrame *frame) {
  frame->kernels->spectrum->limit(frame->bins->applied, frame->bins->gain, frame->least_gain,
                                  frame->least_gain, frame->framing->padded);
}
