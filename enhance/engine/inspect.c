/* What a caller may read from a handle, and its noise profile. Real-time. */
#include "engine/handle.h"
#include "noise/profile.h"

#define SPEECH_BAND_HZ 4000
/* The share of that band's power that the rule keeps when speech is as likely as not. */
#define EVEN_ODDS_SHARE 0.12

size_t enh_bins(const Enh *enh) { return enh->plan->stft.framing.bins; }

const float *enh_gains(const Enh *enh, unsigned channel) {
  if (channel >= enh->config.channels)
    return NULL;
  return enh->tracks[enh->plan->params.link_channels ? 0 : channel].bins.applied;
}

void enh_get_levels(const Enh *enh, EnhLevels *levels) {
  const EnhFraming *f = &enh->plan->stft.framing;
  const EnhSpectrumKernels *kernels = enh->kernels->spectrum;
  const size_t tracks = enh_track_count(enh), low = enh_bins_up_to(f, SPEECH_BAND_HZ);
  const double share = 2 / (double)(f->size * tracks);
  *levels = (EnhLevels){0};
  for (size_t t = 0; t < tracks; t++) {
    const EnhBins *b = &enh->tracks[t].bins;
    double input = kernels->total(b->power, f->padded), noise = kernels->total(b->noise, f->padded);
    double output = kernels->filtered_power(b->applied, b->power, f->padded);
    /* The end bins stand for half as much of the spectrum as the others. */
    for (size_t k = 0; k < f->bins; k += f->bins - 1) {
      input -= 0.5 * b->power[k];
      output -= 0.5 * b->power[k] * b->applied[k] * b->applied[k];
      noise -= 0.5 * b->noise[k];
    }
    const double kept = kernels->filtered_power(b->gain, b->power, low) /
                        (kernels->total(b->power, low) + ENH_TINY_POWER);
    const double ratio = kept / EVEN_ODDS_SHARE, odds = ratio * ratio * ratio;
    const double heard = enh->plan->learned ? enh_learned_speech_probability(&enh->plan->network,
                                                                             enh->tracks[t].network)
                                            : -1;
    levels->input_power += share * input;
    levels->output_power += share * (enh->controls.bypass ? input : output);
    levels->noise_power += share * noise;
    levels->speech_probability += (heard >= 0 ? heard : odds / (1 + odds)) / (double)tracks;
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
