/* A muted microphone sends dither. Estimates that adapted to it would take the room's noise for
 * speech afterwards, so a mute is treated as digital silence. A quiet recording's pauses may be as
 * faint, but sound fades in and out of them, where a mute is a step. */
#pragma once

#include "stft/frame.h"

typedef struct {
  uint64_t muted;   /* bit n: the hop of age n counts as silence */
  float peak;       /* of the latest powers, falling quickly */
  float faint;      /* the mean power of the last faint stretch */
  float faint_time; /* its length so far, in seconds */
  float sound_time; /* the length of the last stretch that was never faint */
  bool in_sound, heard_sound;
} EnhMuteState;

typedef struct {
  float hop_seconds, peak_fall;
} EnhMutePlan;

EnhMutePlan enh_plan_mute(const EnhFraming *framing);
/* Takes the power of the newest hop. Returns true at the end of a mute that could not be told from
 * a pause when it began: the estimates have adapted to it, and should start afresh. */
[[nodiscard]] bool enh_watch_for_mute(const EnhMutePlan *plan, EnhMuteState *state, float power);
