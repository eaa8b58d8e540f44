/* Keeps a telephone's signals, which every estimate takes for noise: keypad digits (DTMF), and
 * the dial, ringing, busy and fax tones. A whine differs in its frequency, in having been there all
 * along, or in going on too long. */
#pragma once

#include "guard/keys.h"

enum { ENH_TONE_KINDS = 8 };

typedef struct {
  size_t bins; /* of the telephone band */
  float hop_seconds, floor_rise;
  EnhBinRange below;                    /* every signal */
  EnhBinRange bands[ENH_TONE_KINDS][2]; /* the second is empty for a single tone */
  EnhKeyPlan keys;
} EnhTonePlan;

/* Times are in seconds, and powers are sums over bins. */
typedef struct {
  size_t kind;
  bool from_the_start; /* so it may be a whine */
  bool trusted;
  float age, steady, missing, covered;
  float hz, power, background;
} EnhTone;

typedef struct {
  float floor;
  float heard; /* since the start, or since digital silence */
  EnhKeyState keys;

  bool following;
  EnhTone tone;
  size_t cadence_kind; /* of the last burst: another like it is kept from its start */
  float cadence_left;
} EnhToneState;

void enh_plan_tones(EnhTonePlan *plan, const EnhFraming *framing);
EnhKeptBins enh_find_tones(const EnhTonePlan *plan, EnhToneState *state, const EnhFrame *frame);
