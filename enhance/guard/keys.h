/* Hears keypad digits (DTMF), for the guard that keeps a telephone's signals. */
#pragma once

#include "guard/kept.h"

enum { ENH_KEY_POINTS = 2 * ENH_BLOCK };

typedef struct {
  float hop_seconds;
  double rate;           /* of enh_channel_narrowband() */
  EnhBinRange groups[2]; /* the low tones, and the high ones */
  float re[ENH_KEY_POINTS], im[ENH_KEY_POINTS];
} EnhKeyPlan;

/* Times are in seconds. */
typedef struct {
  float hz[2];
  float run;       /* for which they have been the same */
  float kept_left; /* for which the digit is still kept */
  float dialling_left;
} EnhKeyState;

void enh_plan_keys(EnhKeyPlan *plan, const EnhFraming *framing);
/* The background and the rise over it are sums over bins. A rise of zero says not to look.
 * Returns whether a digit is kept, and adds its bins. */
bool enh_find_key(const EnhKeyPlan *plan, EnhKeyState *state, const EnhFrame *frame,
                  float background, float rise, EnhKeptBins *kept);
