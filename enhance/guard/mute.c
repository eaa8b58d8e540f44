#include "guard/mute.h"

/* Dither has at most about one 16-bit step of amplitude; this is 1.6 steps, or -86 dB. */
constexpr float FAINT_POWER = 2.5f / 32768 / 32768;
constexpr float STEP_RATIO = 100;
/* A fall by that ratio is a step if it is faster than this, and a rise if it takes less time. */
constexpr double STEP_DOWN_DB_PER_SECOND = 300;
constexpr float STEP_UP_SECONDS = 0.015f;
/* Speech with faint pauses is seldom this long without one, and its pauses are seldom as long. */
constexpr float LONG_SECONDS = 3;

EnhMutePlan enh_plan_mute(const EnhFraming *framing) {
  return (EnhMutePlan){(float)enh_hop_seconds(framing),
                       enh_hop_rise(framing, -STEP_DOWN_DB_PER_SECOND)};
}

static void hear_faint(const EnhMutePlan *plan, EnhMuteState *state, float power) {
  if (state->in_sound) {
    state->in_sound = false;
    state->faint_time = 0;
    state->muted |= state->peak > STEP_RATIO * FAINT_POWER;
  } else {
    state->muted |= state->muted >> 1 & 1;
  }
  state->faint_time += plan->hop_seconds;
  state->faint += (power - state->faint) * plan->hop_seconds / state->faint_time;
}

static bool hear_sound(const EnhMutePlan *plan, EnhMuteState *state, float power) {
  if (!state->in_sound) {
    /* After a long mute the noise may be another, and a fresh start does as well if it is not. */
    const bool long_mute = state->faint_time >= LONG_SECONDS &&
                           (state->muted & 2 || state->sound_time >= LONG_SECONDS);
    if (state->heard_sound && !long_mute)
      state->faint_time = 0;
    state->in_sound = state->heard_sound = true;
    state->sound_time = 0;
  }
  /* The step may have come anywhere in the first hop, so the second always has its say. */
  const bool early = state->sound_time < STEP_UP_SECONDS + plan->hop_seconds / 10 ||
                     state->sound_time == plan->hop_seconds;
  state->sound_time += plan->hop_seconds;
  if (!early || state->faint_time == 0 || power < STEP_RATIO * state->faint)
    return false;
  state->faint_time = 0;
  state->muted = UINT64_MAX << 1;
  return true;
}

bool enh_watch_for_mute(const EnhMutePlan *plan, EnhMuteState *state, float power) {
  state->muted <<= 1;
  if (power == 0) { /* digital silence changes nothing */
    state->muted |= state->muted >> 1 & 1;
    return false;
  }
  const float fallen = state->peak * plan->peak_fall;
  state->peak = power > fallen ? power : fallen;
  if (power >= FAINT_POWER)
    return hear_sound(plan, state, power);
  hear_faint(plan, state, power);
  return false;
}
