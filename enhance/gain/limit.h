/* From the rule's gain to the one that is applied. */
#pragma once

#include "stft/frame.h"

typedef struct {
  bool closes_in_pauses, doubts;
  size_t speech_bins;
  float closing_rate;
} EnhLimitPlan;

typedef struct {
  float seconds_heard; /* counted only at the start */
  float openness;      /* 0 in a pause, 1 in speech */
} EnhLimitState;

EnhLimitPlan enh_plan_limit(const EnhParams *params, const EnhFraming *framing, bool learned);
void enh_limit_gain(const EnhLimitPlan *plan, EnhLimitState *state, const EnhFrame *frame);
/* For a frame with no sound in it, or only the dither of a mute. */
void enh_close_gain(const EnhFrame *frame);
