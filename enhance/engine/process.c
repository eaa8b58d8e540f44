/* The audio path: analysis, the stages, synthesis. Real-time. */
#include <math.h>

#include "engine/handle.h"
#include "support/fpenv.h"

constexpr float FADE_SECONDS = 0.02f;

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
    enh->last_least_gain = enh->least_gain;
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

static void subtract_offset_and_hum(Enh *enh, size_t c) {
  const EnhHop hop = {enh->kernels, &enh->plan->stft.framing, &enh->channels[c], enh->scratch};
  enh_remove_offset(&enh->plan->offset, &enh->guards[c].offset, &hop);
  enh_remove_hum(enh->guards[c].hum, &hop);
}

static EnhLearnedMemory network_memory(const Enh *enh, size_t track) {
  return (EnhLearnedMemory){enh->tracks[track].network,
                            enh->network_channels + track * enh->network_channel_size};
}

/* Adds the newest frame to the ring, and returns the delayed one's spectrum. */
static EnhSpectrum analyse(Enh *enh, size_t c) {
  const EnhStft *stft = &enh->plan->stft;
  const EnhFraming *f = &stft->framing;
  enh_channel_analyse(&enh->channels[c], enh->kernels, stft, enh->scratch, 0);
  const EnhSpectrum delayed = enh_channel_spectrum(&enh->channels[c], f, f->lookahead);
  if (!f->lookahead)
    return delayed;
  float *copy = enh->copies + c * 2 * f->padded;
  enh_copy(copy, delayed.re, 2 * f->padded);
  return (EnhSpectrum){copy, copy + f->padded};
}

static EnhFrame gather_frame(Enh *enh, size_t track, size_t channel_count) {
  const uint64_t muted = enh_guards_listen(enh) ? enh_follow_mutes(enh, track, channel_count) : 0;
  const EnhFraming *f = &enh->plan->stft.framing;
  const EnhBins *bins = &enh->tracks[track].bins;
  uint64_t audible = 0;
  for (size_t c = track; c < track + channel_count; c++) {
    enh->kernels->spectrum->add_power(bins->power, enh->spectra[c], c == track ? 0 : 1,
                                      1 / (float)channel_count, f->padded);
    audible |= enh->channels[c].audible & ~muted;
  }
  return (EnhFrame){
      .kernels = enh->kernels,
      .stft = &enh->plan->stft,
      .framing = f,
      .bins = bins,
      .room = enh->largest.padded,
      .channel_count = channel_count,
      .channels = enh->channels + track,
      .spectra = enh->spectra + track,
      .scratch = enh->scratch,
      .least_gain = enh->least_gain,
      .audible = audible,
      .has_sound = enh_has_sound(f, audible, f->lookahead),
      .complete = enh_is_complete(f, audible),
      .gamma_from_xi = enh->plan->network_alone,
  };
}

/* The method: the noise, then the a priori SNR, then the rule's gain, then its limits. */
static void estimate_gains(Enh *enh, size_t t, const EnhFrame *frame, bool noise_waits) {
  const EnhPlan *plan = enh->plan;
  const EnhTrack *track = &enh->tracks[t];
  if (!plan->noise_from_network && !noise_waits)
    enh_estimate_noise(&plan->noise, track->noise, enh->profile.power, frame);
  if (!plan->network_alone)
    enh_estimate_snr(&plan->snr, frame);
  if (plan->learned)
    enh_learned_estimate(&plan->network, network_memory(enh, t), frame);
  if (plan->noise_from_network && !noise_waits)
    enh_follow_network(&plan->noise, track->noise, frame);

  enh_apply_rule(&plan->rule, enh_rule_state(enh, t), frame);
  if (plan->two_step) {
    enh_refine_snr(&plan->snr, frame);
    enh_apply_rule(&plan->rule, enh_rule_state(enh, t), frame);
  }
  enh_limit_gain(&plan->limit, track->limit, frame);
}

/* Sets the track's applied gains, and returns the bins that the guards keep as they are. */
static EnhKeptBins decide_gains(Enh *enh, size_t t, const EnhFrame *frame) {
  const EnhPlan *plan = enh->plan;
  EnhTrack *track = &enh->tracks[t];
  track->has_sound = frame->has_sound;
  if (!frame->has_sound) {
    if (plan->learned && enh_has_sound(frame->framing, frame->audible, 0))
      enh_learned_estimate(&plan->network, network_memory(enh, t), frame);
    enh_close_gain(frame);
    return (EnhKeptBins){};
  }
  if (enh->controls.learn_noise && frame->complete)
    enh_learn_profile(&enh->profile, frame);

  const bool guarded = enh_guards_listen(enh);
  const EnhNote note = guarded && plan->holds_notes
                           ? enh_find_held_note(&plan->held, track->held, frame)
                           : ENH_NO_NOTE;
  estimate_gains(enh, t, frame, note == ENH_HELD_NOTE);
  const bool overruled = note != ENH_NO_NOTE && plan->learned && enh_keep_note(track->held, frame);
  if (guarded && plan->learned)
    enh_remove_whine(&plan->whine, track->whine, frame);
  EnhKeptBins kept = guarded ? enh_find_tones(&plan->tones, track->tones, frame) : (EnhKeptBins){};
  if (note == ENH_OPENING_NOTE && !plan->learned)
    kept = (EnhKeptBins){.count = 1, .ranges = {{0, frame->framing->bins}}};
  kept.overruled = overruled;
  enh_keep_gains(&kept, frame);
  return kept;
}

static void synthesise(Enh *enh, size_t track, const EnhFrame *frame, size_t c,
                       const EnhKeptBins *kept) {
  const EnhFraming *f = frame->framing;
  EnhChannel *channel = &enh->channels[track + c];
  const EnhSpectrum spectrum = frame->spectra[c];
  const float *gain =
      enh_has_sound(f, channel->audible, f->lookahead) ? frame->bins->applied : nullptr;
  if (enh->plan->learned && f->lookahead && !kept->overruled &&
      enh_ring_has_sound(f, channel->audible & frame->audible)) {
    enh->kernels->samples->multiply(spectrum.re, spectrum.re, frame->bins->applied, f->padded);
    enh->kernels->samples->multiply(spectrum.im, spectrum.im, frame->bins->applied, f->padded);
    enh_learned_correct(&enh->plan->network, network_memory(enh, track), frame, c, spectrum);
    enh_keep_spectrum(kept, spectrum, enh_frame_spectrum(frame, c, 0));
    gain = enh->ones;
  }
  enh_channel_synthesise(channel, enh->kernels, frame->stft, enh->scratch, spectrum, gain);
}

static void process_hop(Enh *enh, const char *in, char *out) {
  enh_adopt_pending_plan(enh);
  const EnhFraming *framing = &enh->plan->stft.framing;
  const size_t channels = enh->config.channels, sample = enh_sample_size(enh);
  for (size_t c = 0; c < channels; c++) {
    enh_channel_read(&enh->channels[c], enh->kernels, &enh->config, framing,
                     in ? in + c * sample : nullptr);
    if (enh_guards_listen(enh))
      subtract_offset_and_hum(enh, c);
    else
      enh_lose_hum(enh->guards[c].hum);
    enh->spectra[c] = analyse(enh, c);
  }
  enh_link_channels(enh);

  const EnhFade fade = next_fade(enh);
  const float least_gains[2] = {enh->last_least_gain, enh->least_gain};
  enh->last_least_gain = enh->least_gain;
  for (size_t track = 0, width; track < channels; track += width) {
    width = enh_track_width(enh, track);
    const EnhFrame frame = gather_frame(enh, track, width);
    const EnhKeptBins kept = decide_gains(enh, track, &frame);
    for (size_t c = 0; c < width; c++) {
      synthesise(enh, track, &frame, c, &kept);
      enh_channel_write(&enh->channels[track + c], enh->kernels, &enh->config, framing, least_gains,
                        fade, enh->scratch.frame, out + (track + c) * sample);
    }
  }
}

void enh_process_hops(Enh *enh, const void *in, void *out, size_t hops) {
  const size_t hop_bytes = enh->largest.hop * enh->config.channels * enh_sample_size(enh);
  const uint64_t mode = enh_get_fp_mode();
  enh_set_fp_mode(mode | ENH_FLUSH_BITS);
  for (size_t i = 0; i < hops; i++)
    process_hop(enh, in ? (const char *)in + i * hop_bytes : nullptr, (char *)out + i * hop_bytes);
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
