/* Whether two neighbouring channels carry the same voice. If so they share a gain, which holds the
 * stereo image still. If each has its own talker, a shared gain would serve neither. */
#pragma once

#include "stft/channel.h"

typedef struct {
  size_t bins;
  unsigned step_hops;
  float average_share, likeness_share, floor_rise;
} EnhLinkPlan;

typedef struct {
  bool linked;
  unsigned hops;    /* since the last step */
  float steps;      /* with sound in them */
  float loud_steps; /* of those, the ones in which something stood out */
  float likeness;
  float floors[2];
  alignas(ENH_ALIGNMENT) float averages[]; /* of each channel's amplitudes */
} EnhLinkState;

EnhLinkPlan enh_plan_link(const EnhFraming *framing);
size_t enh_link_state_size(const EnhFraming *largest);
/* Call this when the bins have changed their meaning. */
static inline void enh_restart_link(EnhLinkState *state) { state->steps = 0; }
/* Takes the two spectra, of which one at least has sound, and returns whether to link them. */
bool enh_carry_one_voice(const EnhLinkPlan *plan, EnhLinkState *state, const EnhKernels *kernels,
                         const EnhSpectrum spectra[2]);
