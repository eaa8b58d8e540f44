/* The models have learned to keep held notes, and so may keep a whine. This finds a single line
 * that stays while other sound comes and goes, or for longer than a note, and lowers its bins. */
#pragma once

#include "stft/frame.h"

typedef struct {
  size_t bins, highest_pitch_bin;
  unsigned step_hops;
  float rise, fall; /* of the line's levels, in each hop */
} EnhWhinePlan;

typedef struct EnhWhineState EnhWhineState;

size_t enh_whine_state_size(const EnhFraming *largest);
EnhWhinePlan enh_plan_whine(const EnhFraming *framing);
/* Lowers the applied gains. */
void enh_remove_whine(const EnhWhinePlan *plan, EnhWhineState *state, const EnhFrame *frame);
