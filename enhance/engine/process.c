/* The audio path: analysis, the three stages, synthesis. Real-time. */
#include <math.h>

#include "gain/limit.h"
#include "engine/handle.h"
#include "snr/snr.h"
#include "support/fpenv.h"

#define FADE_SECONDS 0.02f

static float toward(float from, float to, float most) {
  return to > from + most ? from + most : to < from - most ? from - most : to;
}

static EnhFade next_fade(Enh *enh) {
  const EnhControls *controls = &enh->controls;
  float wet = controls->max_attenuation_db > 0 ? 1 : 0, dry = 1 - wet;
  if (controls->bypass) {
    wet = 0;
    dry = 1;
  } else if (controls->residual) {
    dry = wet;
    wet = -wet;
  }
  if (!enh->started) {
    enh->wet = wet;
    enh->dry = dry;
    enh->started = true;
  }
  EnhFade fade = {.wet = enh->wet, .dry = enh->dry};
  if (wet != enh->wet || dry != enh->dry) {
    const float hop = (float)enh->largest.hop,
                most = hop / (FADE_SECONDS * (float)enh->config.rate);
    /* The wet share has twice as far to go between speech and residual. */
    enh->wet =
        toward(enh->wet, wet, fabsf(wet - enh->wet) > fabsf(dry - enh->dry) ? 2 * most : most);
    enh->dry = toward(enh->dry, dry, most);
    fade.wet_step = (enh->wet - fade.wet) / hop;
    fade.dry_step = (enh->dry - fade.dry) / hop;
  }
  return fade;
}

static void learn_noise(Enh *enh, const EnhFrame *frame) {
  enh->profile_frames += 1;
  enh->kernels->spectrum->approach(enh->profile, frame->bins->power, 1 / enh->profile_frames,
                                   frame->framing->padded);
  enh->has_profile = true;
}

static void estimate_gains(Enh *enh, size_t track, size_t channel_count) {
  const EnhPlan *plan = enh->plan;
  const EnhKernels *kernels = enh->kernels;
  const EnhFraming *framing = &plan->stft.framing;
  const EnhBins *bins = &enh->tracks[track].bins;
  uint64_t audible = 0;
  for (size_t c = track; c < track + channel_count; c++) {
    enh_channel_analyse(&enh->channels[c], kernels, &plan->stft, enh->scratch, enh->spectra[c]);
    kernels->spectrum->add_power(bins->power, enh->spectra[c], c == track ? 0 : 1,
                                 1 / (float)channel_count, framing->padded);
    audible |= enh->channels[c].audible;
  }
  if (!enh_frame_has_sound(framing, audible))
    return;

  const EnhFrame frame = {
      .kernels = kernels,
      .plan = plan,
      .framing = framing,
      .bins = bins,
      .memory = &enh->tracks[track].memory,
      .channel_count = channel_count,
      .channels = enh->channels + track,
      .spectra = enh->spectra + track,
      .model = enh->model,
      .earlier_bins = enh->earlier_bins + track * ENH_EARLIER_BINS,
      .profile = enh->profile,
      .rule_state = plan->rule_states + track * plan->rule_state_size,
      .least_gain = enh->least_gain,
      .complete = enh_frame_is_complete(framing, audible),
  };
  if (enh->controls.learn_noise && frame.complete)
    learn_noise(enh, &frame);
  plan->estimate_noise(&frame);
  enh_estimate_prior(&frame);
  plan->rule->apply(&frame);
  enh_limit_gain(&frame);
}

static void process_hop(Enh *enh, const char *in, char *out) {
  enh_adopt_pending_plan(enh);
  const EnhStft *stft = &enh->plan->stft;
  const size_t channels = enh->config.channels, sample = enh_sample_size(enh);
  const size_t kept = enh_max(enh->largest.analysis, enh->largest.latency);
  const size_t group = enh->plan->params.link_channels ? channels : 1;
  for (size_t c = 0; c < channels; c++)
    enh_channel_read(&enh->channels[c], enh->kernels, &enh->config, stft->framing.hop, kept,
                     in ? in + c * sample : NULL);

  const EnhFade fade = next_fade(enh);
  for (size_t track = 0; track < channels; track += group) {
    estimate_gains(enh, track, group);
    for (size_t c = track; c < track + group; c++) {
      enh_channel_synthesise(&enh->channels[c], enh->kernels, stft, enh->scratch, enh->spectra[c],
                             enh->tracks[track].bins.applied);
      enh_channel_write(&enh->channels[c], enh->kernels, &enh->config, &stft->framing, fade,
                        enh->scratch.frame, out + c * sample);
    }
  }
}

void enh_process_hops(Enh *enh, const void *in, void *out, size_t hops) {
  const size_t hop_bytes = enh->largest.hop * enh->config.channels * enh_sample_size(enh);
  const uint64_t mode = enh_get_fp_mode();
  enh_set_fp_mode(mode | ENH_FLUSH_BITS);
  for (size_t i = 0; i < hops; i++)
    process_hop(enh, in ? (const char *)in + i * hop_bytes : NULL, (char *)out + i * hop_bytes);
  enh_set_fp_mode(mode);
}

void enh_process(Enh *enh, const void *in, void *out, size_t samples) {
  const size_t stride = enh->config.channels * enh_sample_size(enh);
  const size_t hop_bytes = enh->largest.hop * stride, total = samples * stride;
  for (size_t done = 0; done < total;) {
    const size_t bytes = enh_min(total - done, hop_bytes - enh->block_fill);
    if (in)
      memcpy(enh->block_in + enh->block_fill, (const char *)in + done, bytes);
    else
      memset(enh->block_in + enh->block_fill, 0, bytes);
    memcpy((char *)out + done, enh->block_out + enh->block_fill, bytes);
    done += bytes;
    enh->block_fill += bytes;
    if (enh->block_fill == hop_bytes) {
      enh_process_hops(enh, enh->block_in, enh->block_out, 1);
      enh->block_fill = 0;
    }
  }
}
