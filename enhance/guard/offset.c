#include "guard/offset.h"

#include <math.h>

#include "guard/floor.h"

constexpr double AVERAGE_SECONDS = 0.06;
constexpr double FLOOR_RISE_DB_PER_SECOND = 6;
/* An offset with less than this share of the background's power does no harm, and stays. */
constexpr float HARMLESS_SHARE = 0.01f;
/* The mean of one hop is a poor estimate, so at first it takes this much more, over the hops. */
constexpr float FIRST_SHARE = 0.25f;
constexpr double OPENING_SECONDS = 0.25;
/* Later on, it must be this much stronger than its own unrest, or it is only rumble. */
constexpr float STEADY_RATIO = 30;

EnhOffsetPlan enh_plan_offset(const EnhFraming *framing) {
  return (EnhOffsetPlan){enh_hop_share(framing, AVERAGE_SECONDS),
                         enh_hop_rise(framing, FLOOR_RISE_DB_PER_SECOND),
                         enh_hops_in(framing, OPENING_SECONDS)};
}

static void estimate(const EnhOffsetPlan *plan, EnhOffsetState *state, const EnhHop *hop) {
  EnhChannel *channel = hop->channel;
  const EnhSpan sound = channel->sound;
  const float *samples = channel->history_end - hop->framing->hop + sound.first;
  /* Sums around a value near the offset keep their precision. */
  const float centre = state->hops > 0 ? state->offset : samples[0];
  const EnhMoments sums = hop->kernels->guard->moments(samples, centre, sound.count);
  const float drift = sums.sum / (float)sound.count, squares = sums.squares / (float)sound.count;
  channel->hop_power = squares > drift * drift ? squares - drift * drift : 0;
  state->floor = enh_follow_floor(state->floor, channel->hop_power, plan->floor_rise);

  const bool settled = ++state->hops * plan->share > 1;
  state->rough += (centre + drift - state->rough) * (settled ? plan->share : 1 / state->hops);
  const float change = state->rough - state->offset;
  state->offset += change * (settled ? plan->share : 1);
  state->unrest += (change * change - state->unrest) * plan->share;
}

static void decide(const EnhOffsetPlan *plan, EnhOffsetState *state) {
  const bool opening = state->unbroken_hops < plan->opening_hops;
  state->unbroken_hops += opening;
  const float power = state->offset * state->offset;
  const float least = (HARMLESS_SHARE + FIRST_SHARE / state->hops) * state->floor;
  if (state->subtracting) {
    state->subtracting = power > least / 4 && (opening || power > state->unrest / 2);
  } else if (power > least && (opening || power > STEADY_RATIO * state->unrest)) {
    state->subtracting = true;
    state->passes = !opening;
  }
  /* A sudden change would thump. */
  const float change = opening && state->hops < 3 ? 1 : plan->share;
  state->strength += state->subtracting ? change : -change;
  state->strength = state->strength < 0 ? 0 : state->strength > 1 ? 1 : state->strength;
}

void enh_remove_offset(const EnhOffsetPlan *plan, EnhOffsetState *state, const EnhHop *hop) {
  EnhChannel *channel = hop->channel;
  const EnhSpan sound = channel->sound;
  if (sound.count == 0) {
    channel->hop_power = 0;
    state->unbroken_hops = 0;
    return;
  }
  estimate(plan, state, hop);
  decide(plan, state);
  const float to = state->strength * state->offset,
              from = state->hops == 1 ? to : state->subtracted;
  state->subtracted = to;
  if (to == 0 && from == 0)
    return;
  hop->kernels->samples->add_ramp(enh_channel_removal(channel, hop->framing) + sound.first, from,
                                  to, sound.count);
  channel->passing[0] = state->passes ? to : 0;
}
