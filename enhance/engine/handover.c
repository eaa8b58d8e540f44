/* Changes plan between two hops without losing what has been estimated. Real-time. */
#include "engine/handle.h"

static void regrid(const Enh *enh, float *values, const EnhFraming *from, const EnhFraming *to) {
  enh_copy(enh->scratch.frame, values, from->bins);
  enh_clear(values, enh->largest.padded);
  enh_resample_bins(values, to->bins, enh_bin_hz(to), enh->scratch.frame, from->bins,
                    enh_bin_hz(from));
}

static void change_transform(Enh *enh, const EnhFraming *from, const EnhFraming *to) {
  for (size_t t = 0; t < enh_track_count(enh); t++) {
    const EnhBins *b = &enh->tracks[t].bins;
    float *const remembered[] = {b->noise,   b->presence,     b->smoothed, b->peak,
                                 b->minimum, b->last_minimum, b->clean};
    for (size_t i = 0; i < sizeof remembered / sizeof *remembered; i++)
      regrid(enh, remembered[i], from, to);
  }
  regrid(enh, enh->profile, from, to);
  for (size_t c = 0; c < enh->config.channels; c++)
    enh_clear(enh->spectra[c].re, 2 * enh->largest.padded);
}

static void unlink_tracks(Enh *enh) {
  for (size_t t = 1; t < enh->config.channels; t++) {
    enh_copy(enh->tracks[t].bins.power, enh->tracks[0].bins.power,
             ENH_BIN_ARRAYS * enh->largest.padded);
    enh->tracks[t].memory = enh->tracks[0].memory;
  }
}

void enh_adopt_profile(Enh *enh) {
  const EnhPlan *plan = enh->plan;
  /* The same file again must not undo what has been learned since. */
  if (plan->profile && (!enh->has_profile || plan->profile_checksum != enh->profile_checksum)) {
    enh_copy(enh->profile, plan->profile, plan->stft.framing.padded);
    enh->has_profile = true;
  }
  enh->profile_checksum = plan->profile_checksum;
}

void enh_adopt_pending_plan(Enh *enh) {
  if (!atomic_load_explicit(&enh->pending, memory_order_relaxed))
    return;
  EnhPlan *old = enh->plan, *plan = atomic_exchange(&enh->pending, NULL);
  if (plan->stft.framing.size != old->stft.framing.size)
    change_transform(enh, &old->stft.framing, &plan->stft.framing);
  if (old->params.link_channels && !plan->params.link_channels)
    unlink_tracks(enh);
  if (plan->rule == old->rule && plan->rule_state_size == old->rule_state_size &&
      plan->params.link_channels == old->params.link_channels)
    memcpy(plan->rule_states, old->rule_states, enh->config.channels * plan->rule_state_size);
  enh->plan = plan;
  enh_adopt_profile(enh);

  old->next_retired = atomic_load(&enh->retired);
  while (!atomic_compare_exchange_weak(&enh->retired, &old->next_retired, old)) {
  }
}
