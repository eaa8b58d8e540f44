/* What a caller may read from a handle, and its noise profile. Real-time. */
#include <math.h>

#include "engine/handle.h"
#include "noise/profile.h"

constexpr double SPEECH_BAND_HZ = 4000;
/* The share of that band's power that the rule keeps when speech is as likely as not. */
constexpr double EVEN_ODDS_SHARE = 0.12;

size_t enh_bins(const Enh *enh) { return enh->plan->stft.framing.bins; }

const float *enh_gains(const Enh *enh, unsigned channel) {
  if (channel >= enh->config.channels)
    return nullptr;
  while (enh->linked >> channel & 1)
    channel--;
  return enh->tracks[channel].bins.applied;
}

static double speech_probability(const Enh *enh, const EnhTrack *track) {
  const EnhFraming *f = &enh->plan->stft.framing;
  const double learned =
      enh->plan->learned ? enh_learned_speech_probability(&enh->plan->network, track->network) : -1;
  if (learned >= 0)
    return learned;
  const EnhPowerSums low = enh->kernels->spectrum->sum_powers(&track->bins, track->bins.gain,
                                                              enh_bins_up_to(f, SPEECH_BAND_HZ));
  const double ratio = low.output / (low.input + ENH_TINY_POWER) / EVEN_ODDS_SHARE;
  const double odds = ratio * ratio * ratio;
  return odds / (1 + odds);
}

void enh_get_levels(const Enh *enh, EnhLevels *levels) {
  const EnhFraming *f = &enh->plan->stft.framing;
  *levels = (EnhLevels){};
  for (size_t t = 0, width; t < enh->config.channels; t += width) {
    width = enh_track_width(enh, t);
    const EnhTrack *track = &enh->tracks[t];
    const EnhBins *b = &track->bins;
    EnhPowerSums sums = enh->kernels->spectrum->sum_powers(b, b->applied, f->padded);
    /* The end bins stand for half as much of the spectrum as the others. */
    for (size_t k = 0; k < f->bins; k += f->bins - 1) {
      sums.input -= 0.5f * b->power[k];
      sums.output -= 0.5f * b->power[k] * b->applied[k] * b->applied[k];
      sums.noise -= 0.5f * b->noise[k];
    }
    const double share = (double)width / enh->config.channels, scale = 2 * share / (double)f->size;
    levels->input_power += scale * sums.input;
    levels->output_power += scale * (enh->controls.bypass ? sums.input : sums.output);
    levels->noise_power += scale * sums.noise;
    if (track->has_sound)
      levels->speech_probability = fmax(levels->speech_probability, speech_probability(enh, track));
  }
  /* What the guards subtract was in the input, and is noise. */
  for (size_t c = 0; c < enh->config.channels; c++) {
    const double removed =
        enh_channel_removed_power(&enh->channels[c], enh->kernels, f) / enh->config.channels;
    const double gain = enh->controls.bypass ? 1 : enh->least_gain;
    levels->input_power += removed;
    levels->output_power += gain * gain * removed;
    levels->noise_power += removed;
  }
}

bool enh_has_profile(const Enh *enh) { return enh->profile.present; }

size_t enh_save_profile(const Enh *enh, void *bytes, size_t capacity) {
  return enh->profile.present
             ? enh_profile_write(&enh->plan->stft.framing, enh->profile.power, bytes, capacity)
             : 0;
}

EnhStatus enh_set_noise(Enh *enh, const float *power) {
  for (size_t k = 0; k < enh_bins(enh); k++)
    if (!(power[k] >= 0 && power[k] <= ENH_MAX_PROFILE_POWER))
      return ENH_ERR_ARGUMENT;
  enh_copy(enh->profile.power, power, enh_bins(enh));
  enh->profile.present = true;
  return ENH_OK;
}
