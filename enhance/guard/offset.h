/* Takes a DC offset out before the analysis, where it would leak into every low bin. An offset
 * that is there when the sound starts is the device's, and is lowered like noise. A shift in the
 * middle of the sound belongs to the recording, as at a splice, and passes to the output. */
#pragma once

#include "guard/hop.h"

typedef struct {
  float share, floor_rise;
  unsigned opening_hops;
} EnhOffsetPlan;

typedef struct {
  float rough, offset; /* two averages in series, which keep speech out better than one */
  float subtracted;    /* at the end of the last hop */
  float floor, unrest; /* powers: the background's, and that of the difference of the averages */
  float strength;      /* of the subtraction, from 0 to 1 */
  bool subtracting, passes;
  unsigned unbroken_hops; /* counted only just after digital silence */
  float hops;             /* heard so far; it stops growing long after that matters */
} EnhOffsetState;

EnhOffsetPlan enh_plan_offset(const EnhFraming *framing);
/* Also sets the channel's hop_power. */
void enh_remove_offset(const EnhOffsetPlan *plan, EnhOffsetState *state, const EnhHop *hop);
