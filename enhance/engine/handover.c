/* Changes plan between two hops without losing what has been estimated. Real-time. */
#include "engine/handle.h"

static void change_transform(Enh *enh, const EnhStft *from, const EnhStft *to) {
  const EnhRegrid change = {&from->framing, &to->framing, enh->largest.padded, enh->scratch.frame};
  for (size_t t = 0; t < enh->config.channels; t += enh_track_width(enh, t)) {
    enh_regrid(&change, enh->tracks[t].bins.noise);
    enh_regrid(&change, enh->tracks[t].bins.clean);
    enh_regrid_noise(enh->tracks[t].noise, &change);
  }
  enh_regrid(&change, enh->profile.power);
  const size_t length = enh_ring_length(&to->framing);
  for (size_t c = 0; c < enh->config.channels; c++) {
    if (c > 0)
      enh_restart_link(enh->guards[c].link);
    enh_clear(enh->channels[c].ring, length * 2 * enh->largest.padded);
    for (size_t age = 0; age + 1 < length; age++)
      enh_channel_analyse(&enh->channels[c], enh->kernels, to, enh->scratch, age);
  }
}

void enh_adopt_pending_plan(Enh *enh) {
  if (!atomic_load_explicit(&enh->pending, memory_order_relaxed))
    return;
  EnhPlan *old = enh->plan, *plan = atomic_exchange(&enh->pending, NULL);
  if (plan->stft.framing.size != old->stft.framing.size)
    change_transform(enh, &old->stft, &plan->stft);
  if (plan->rule.rule == old->rule.rule && plan->rule.state_size == old->rule.state_size)
    memcpy(plan->rule_states, old->rule_states, enh->config.channels * plan->rule.state_size);
  enh->plan = plan;
  enh_adopt_profile(&enh->profile, &plan->profile, &plan->stft.framing);

  old->next_retired = atomic_load(&enh->retired);
  while (!atomic_compare_exchange_weak(&enh->retired, &old->next_retired, old)) {
  }
}
