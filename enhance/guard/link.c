#include "guard/link.h"

#include <math.h>

#include "guard/floor.h"

constexpr double VOICE_BAND_HZ = 3500;
constexpr double STEP_SECONDS = 0.03;
constexpr double AVERAGE_SECONDS = 0.1;
constexpr double LIKENESS_SECONDS = 0.8;
constexpr double FLOOR_RISE_DB_PER_SECOND = 6;
constexpr float LOUD_RATIO = 4;
enum { LEAST_LOUD_STEPS = 2 };

/* Likeness is the share of a change in the louder channel that the other one follows. A voice that
 * is more than about 15 dB weaker there is only leaking into another talker's microphone. */
constexpr float LINK_ABOVE = 0.17f;
constexpr float UNLINK_BELOW = 0.11f;
constexpr float MOST_LIKENESS = 0.4f;
/* Correlations of the changes: chance seldom reaches the first, and the second means a copy. */
constexpr float LEAST_CORRELATION = 0.55f;
constexpr float COPY_CORRELATION = 0.98f;

EnhLinkPlan enh_plan_link(const EnhFraming *f) {
  const unsigned hops = enh_hops_in(f, STEP_SECONDS);
  return (EnhLinkPlan){
      .bins = enh_bins_up_to(f, VOICE_BAND_HZ),
      .step_hops = hops,
      .average_share = enh_hop_share(f, AVERAGE_SECONDS / hops),
      .likeness_share = enh_hop_share(f, LIKENESS_SECONDS / hops),
      .floor_rise = enh_hop_rise(f, FLOOR_RISE_DB_PER_SECOND * hops),
  };
}

size_t enh_link_state_size(const EnhFraming *largest) {
  /* A shorter transform has fewer bins in the band. */
  return sizeof(EnhLinkState) + 2 * enh_bins_up_to(largest, VOICE_BAND_HZ) * sizeof(float);
}

/* It compares how each bin's amplitude moves, which a delay between microphones hardly alters. */
bool enh_carry_one_voice(const EnhLinkPlan *plan, EnhLinkState *state, const EnhKernels *kernels,
                         const EnhSpectrum spectra[2]) {
  if (++state->hops < plan->step_hops)
    return state->linked;
  state->hops = 0;
  const EnhChanges changes = kernels->guard->compare_changes(
      spectra, state->averages, state->steps > 0 ? plan->average_share : 1, plan->bins);
  if (++state->steps < 3)
    return state->linked;

  const int louder = changes.energy[1] > changes.energy[0];
  const bool loud =
      changes.energy[louder] > LOUD_RATIO * state->floors[louder] && state->floors[louder] > 0;
  for (int i = 0; i < 2; i++)
    state->floors[i] = enh_follow_floor(state->floors[i], changes.energy[i], plan->floor_rise);
  const float correlation =
      changes.product / (sqrtf(changes.energy[0]) * sqrtf(changes.energy[1]) + ENH_TINY_POWER);
  const float share = changes.product / (changes.energy[louder] + ENH_TINY_POWER);
  if (!loud) {
    state->linked |= state->loud_steps == 0 && correlation > COPY_CORRELATION && share > LINK_ABOVE;
    return state->linked;
  }
  const float likeness = correlation > LEAST_CORRELATION ? fminf(share, MOST_LIKENESS) : 0;
  state->likeness +=
      (likeness - state->likeness) * fmaxf(1 / ++state->loud_steps, plan->likeness_share);
  if (state->loud_steps >= LEAST_LOUD_STEPS)
    state->linked = state->likeness > (state->linked ? UNLINK_BELOW : LINK_ABOVE);
  return state->linked;
}
