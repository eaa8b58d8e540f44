#include "noise/noise.h"

#include <math.h>

/* Gerkmann and Hendriks's weights come to 0.072 and 0.152 s. Slower ones take less of the speech
 * for noise, and the lift in track() makes up for their slower rise. */
#define TRACKER_NOISE_SECONDS 0.13
#define TRACKER_PRESENCE_SECONDS 0.2
#define PAUSE_NOISE_SECONDS 0.79

#define TRACKER_FIRST_SECONDS 0.08
#define HELD_FIRST_SECONDS 0.1
#define STEADY_BAND_HZ 3500
#define STEADY_SHARE 0.6f
#define MINIMUM_SMOOTHING_SECONDS 0.04
#define MINIMUM_SMOOTHING_HOPS 3 /* fewer would not steady even steady noise */
#define MINIMUM_WINDOW_SECONDS 0.45
#define HANGOVER_SECONDS 0.1
#define DETECTOR_THRESHOLD 0.15f
#define DETECTOR_BAND_HZ 8000

/* Averages the first frames. Returns whether it is done, and the frame fit to update from. */
static bool past_first_frames(const EnhFrame *frame) {
  unsigned *averaged = &frame->memory->averaged_frames;
  if (*averaged >= frame->plan->first_frames)
    return frame->complete;
  if (frame->complete || *averaged == 0) {
    const EnhBins *bins = frame->bins;
    *averaged += frame->complete;
    frame->kernels->spectrum->approach(bins->noise, bins->power, 1 / (float)enh_max(*averaged, 1),
                                       frame->framing->padded);
    enh_copy(bins->smoothed, bins->noise, frame->framing->padded);
  }
  return false;
}

/* Speech presence probability (Gerkmann and Hendriks 2012). It takes a sudden rise in the noise
 * for speech, so a second that was too steady to be speech lifts it. */
static void track(const EnhFrame *frame) {
  if (!past_first_frames(frame))
    return;
  if (frame->memory->minimum_frames % frame->plan->tracker_hops == 0)
    frame->kernels->estimate->track_noise(frame->bins, frame->plan->tracker_rates,
                                          frame->framing->padded);
  if (++frame->memory->minimum_frames >= frame->plan->minimum_frames) {
    const float steady = frame->kernels->estimate->steady_share(
        frame->bins, enh_bins_up_to(frame->framing, STEADY_BAND_HZ));
    frame->kernels->estimate->end_window(frame->bins, steady > STEADY_SHARE,
                                         frame->framing->padded);
    frame->memory->minimum_frames = 0;
  }
}

/* Updates in the pauses found by a likelihood-ratio detector (Sohn et al. 1999). */
static void update_in_pauses(const EnhFrame *frame) {
  if (!past_first_frames(frame))
    return;
  unsigned *hangover = &frame->memory->hangover_frames;
  if (frame->kernels->estimate->log_likelihood_ratio(
          frame->bins, 0, enh_bins_up_to(frame->framing, DETECTOR_BAND_HZ)) > DETECTOR_THRESHOLD)
    *hangover = frame->plan->hangover_frames;
  else if (*hangover > 0)
    --*hangover;
  else
    frame->kernels->spectrum->approach(frame->bins->noise, frame->bins->power,
                                       frame->plan->pause_rate, frame->framing->padded);
}

/* Plourde 2009, sec. 8.5. */
static void hold_first_frames(const EnhFrame *frame) { past_first_frames(frame); }

static void use_profile(const EnhFrame *frame) {
  enh_copy(frame->bins->noise, frame->profile, frame->framing->padded);
}

void enh_prepare_noise(EnhPlan *plan) {
  static EnhStage *const estimators[] = {
      [ENH_NOISE_TRACKING] = track,
      [ENH_NOISE_VAD] = update_in_pauses,
      [ENH_NOISE_INITIAL] = hold_first_frames,
      [ENH_NOISE_PROFILE] = use_profile,
  };
  const EnhFraming *f = &plan->stft.framing;
  const EnhNoiseEstimator choice = plan->params.noise_estimator;
  plan->estimate_noise = estimators[choice];
  plan->first_frames =
      enh_hops_in(f, choice == ENH_NOISE_TRACKING ? TRACKER_FIRST_SECONDS : HELD_FIRST_SECONDS);
  /* Beside the network it serves only the top of the spectrum and the meters, and the long window
   * makes one frame much like the last. */
  const unsigned hops = plan->tracker_hops = plan->active_snr == ENH_SNR_LEARNED ? 2 : 1;
  const double smoothing =
      fmax(MINIMUM_SMOOTHING_SECONDS, MINIMUM_SMOOTHING_HOPS * enh_hop_seconds(f));
  plan->tracker_rates = (EnhTrackerRates){
      .noise = enh_hop_share(f, TRACKER_NOISE_SECONDS / hops),
      .presence = enh_hop_share(f, TRACKER_PRESENCE_SECONDS / hops),
      .smoothed = enh_hop_share(f, smoothing / hops),
  };
  plan->minimum_frames = enh_hops_in(f, MINIMUM_WINDOW_SECONDS);
  plan->pause_rate = enh_hop_share(f, PAUSE_NOISE_SECONDS);
  plan->hangover_frames = enh_hops_in(f, HANGOVER_SECONDS);
}
