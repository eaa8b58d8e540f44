#include "noise/noise.h"

#include <math.h>

/* Gerkmann and Hendriks's weights come to 0.072 and 0.152 s. Slower ones take less of the speech
 * for noise, and the lift in track() makes up for their slower rise. */
constexpr double TRACKER_NOISE_SECONDS = 0.13;
constexpr double TRACKER_PRESENCE_SECONDS = 0.2;
constexpr double PAUSE_NOISE_SECONDS = 0.79;

constexpr double TRACKER_FIRST_SECONDS = 0.08;
constexpr double HELD_FIRST_SECONDS = 0.1;
constexpr double BUSY_BAND_HZ = 3500;
constexpr double LONGEST_SKIPPED_SECONDS = 0.012;
constexpr double STEADY_BAND_HZ = 3500;
constexpr float STEADY_SHARE = 0.6f;
constexpr double MINIMUM_SMOOTHING_SECONDS = 0.04;
constexpr double MINIMUM_SMOOTHING_HOPS = 3; /* fewer would not steady even steady noise */
constexpr double MINIMUM_WINDOW_SECONDS = 0.45;
constexpr double HANGOVER_SECONDS = 0.1;
constexpr float DETECTOR_THRESHOLD = 0.15f;
constexpr double DETECTOR_BAND_HZ = 8000;
constexpr double RULE_FOLLOWING_SECONDS = 0.02;
constexpr double METER_FOLLOWING_SECONDS = 0.13;
constexpr double METER_STEP_SECONDS = 0.04;

enum { TRACKER_ARRAYS = sizeof(EnhTracker) / sizeof(float *) };

struct EnhNoiseState {
  unsigned averaged_frames;              /* in the first estimate */
  unsigned minimum_frames;               /* in the tracker's present window */
  unsigned hangover_frames;              /* until the detector may call a pause */
  unsigned skipped_frames;               /* since the noise last followed the network */
  alignas(ENH_ALIGNMENT) float arrays[]; /* the tracker's */
};

size_t enh_noise_state_size(size_t room) {
  return sizeof(EnhNoiseState) + TRACKER_ARRAYS * room * sizeof(float);
}

static EnhTracker tracker_of(EnhNoiseState *state, size_t room) {
  float *a = state->arrays;
  return (EnhTracker){a, a + room, a + 2 * room, a + 3 * room, a + 4 * room};
}

void enh_regrid_noise(EnhNoiseState *state, const EnhRegrid *change) {
  for (size_t i = 0; i < TRACKER_ARRAYS; i++)
    enh_regrid(change, state->arrays + i * change->room);
}

/* Averages the first frames. Returns whether it is done, and the frame fit to update from. */
static bool past_first_frames(const EnhNoisePlan *plan, EnhNoiseState *state,
                              const EnhFrame *frame) {
  if (state->averaged_frames >= plan->first_frames)
    return frame->complete;
  if (frame->complete || state->averaged_frames == 0) {
    const EnhBins *bins = frame->bins;
    state->averaged_frames += frame->complete;
    frame->kernels->spectrum->approach(bins->noise, bins->power,
                                       1 / (float)enh_max(state->averaged_frames, 1),
                                       frame->framing->padded);
    enh_copy(tracker_of(state, frame->room).smoothed, bins->noise, frame->framing->padded);
  }
  return false;
}

/* Speech presence probability (Gerkmann and Hendriks 2012). It takes a sudden rise in the noise
 * for speech, so a second that was too steady to be speech lifts it. */
static void track(const EnhNoisePlan *plan, EnhNoiseState *state, const EnhFrame *frame) {
  if (!past_first_frames(plan, state, frame))
    return;
  const EnhEstimateKernels *kernels = frame->kernels->estimate;
  const EnhTracker tracker = tracker_of(state, frame->room);
  kernels->track_noise(frame->bins, &tracker, plan->every_hop, 0, plan->busy_bins);
  if (state->minimum_frames % 2 == 0)
    kernels->track_noise(frame->bins, &tracker, plan->every_other_hop, plan->busy_bins,
                         frame->framing->padded);
  if (++state->minimum_frames >= plan->minimum_frames) {
    const float steady =
        kernels->steady_share(&tracker, enh_bins_up_to(frame->framing, STEADY_BAND_HZ));
    kernels->end_window(frame->bins, &tracker, steady > STEADY_SHARE, frame->framing->padded);
    state->minimum_frames = 0;
  }
}

/* Updates in the pauses found by a likelihood-ratio detector (Sohn et al. 1999). */
static void update_in_pauses(const EnhNoisePlan *plan, EnhNoiseState *state,
                             const EnhFrame *frame) {
  if (!past_first_frames(plan, state, frame))
    return;
  if (frame->kernels->estimate->log_likelihood_ratio(
          frame->bins, 0, enh_bins_up_to(frame->framing, DETECTOR_BAND_HZ)) > DETECTOR_THRESHOLD)
    state->hangover_frames = plan->hangover_frames;
  else if (state->hangover_frames > 0)
    state->hangover_frames--;
  else
    frame->kernels->spectrum->approach(frame->bins->noise, frame->bins->power, plan->pause_rate,
                                       frame->framing->padded);
}

void enh_estimate_noise(const EnhNoisePlan *plan, EnhNoiseState *state, const float *profile,
                        const EnhFrame *frame) {
  switch (plan->estimator) {
  case ENH_NOISE_TRACKING:
    track(plan, state, frame);
    break;
  case ENH_NOISE_VAD:
    update_in_pauses(plan, state, frame);
    break;
  case ENH_NOISE_INITIAL: /* Plourde 2009, sec. 8.5 */
    past_first_frames(plan, state, frame);
    break;
  case ENH_NOISE_PROFILE:
    enh_copy(frame->bins->noise, profile, frame->framing->padded);
    break;
  }
}

void enh_follow_network(const EnhNoisePlan *plan, EnhNoiseState *state, const EnhFrame *frame) {
  /* These count as the tracker's first frames too, so that it can take over at any time. */
  if (!past_first_frames(plan, state, frame) || ++state->skipped_frames < plan->following_hops)
    return;
  state->skipped_frames = 0;
  frame->kernels->estimate->follow_prior(frame->bins, plan->following_rate, frame->framing->padded);
}

static EnhTrackerRates tracker_rates(const EnhFraming *f, unsigned hops) {
  const double smoothing =
      fmax(MINIMUM_SMOOTHING_SECONDS, MINIMUM_SMOOTHING_HOPS * enh_hop_seconds(f));
  return (EnhTrackerRates){.noise = enh_hop_share(f, TRACKER_NOISE_SECONDS / hops),
                           .presence = enh_hop_share(f, TRACKER_PRESENCE_SECONDS / hops),
                           .smoothed = enh_hop_share(f, smoothing / hops)};
}

/* Beside the network the tracker serves only the top of the spectrum and the meters, and the long
 * window makes one frame much like the last. Long hops are too few to leave any out. */
static size_t busy_bins(const EnhFraming *f, EnhNoiseUse use) {
  if (use != ENH_NOISE_FOR_SNR)
    return 0;
  return enh_hop_seconds(f) > LONGEST_SKIPPED_SECONDS ? f->padded : enh_bins_up_to(f, BUSY_BAND_HZ);
}

EnhNoisePlan enh_plan_noise(const EnhParams *params, const EnhFraming *f, EnhNoiseUse use) {
  const bool tracking = params->noise_estimator == ENH_NOISE_TRACKING;
  const bool for_rule = use == ENH_NOISE_FOR_RULE;
  const unsigned following_hops = for_rule ? 1 : enh_hops_in(f, METER_STEP_SECONDS);
  const double following_seconds = for_rule ? RULE_FOLLOWING_SECONDS : METER_FOLLOWING_SECONDS;
  return (EnhNoisePlan){
      .estimator = params->noise_estimator,
      .first_frames = enh_hops_in(f, tracking ? TRACKER_FIRST_SECONDS : HELD_FIRST_SECONDS),
      .busy_bins = busy_bins(f, use),
      .every_hop = tracker_rates(f, 1),
      .every_other_hop = tracker_rates(f, 2),
      .minimum_frames = enh_hops_in(f, MINIMUM_WINDOW_SECONDS),
      .pause_rate = enh_hop_share(f, PAUSE_NOISE_SECONDS),
      .hangover_frames = enh_hops_in(f, HANGOVER_SECONDS),
      .following_hops = following_hops,
      .following_rate = enh_hop_share(f, following_seconds / following_hops),
  };
}
