#include "guard/held.h"

#include <math.h>

constexpr double VOICE_BAND_HZ = 3500;
constexpr double STEP_SECONDS = 0.03;
constexpr double LEVEL_SECONDS = 0.04;
constexpr double REFERENCE_SECONDS = 0.15;
constexpr float LOUD_RATIO = 2.5f; /* to the noise */
constexpr float STEADY_RATIO = 2;  /* between the two averages */
constexpr float STEADY_SECONDS = 0.4f;
constexpr float CHECK_SECONDS = 0.11f;
constexpr float OPENING_SECONDS = 0.085f;
/* Nobody holds a note for longer. A stream more often opens with a machine than with a singer. */
constexpr float LONGEST_SECONDS = 15;
constexpr float LONGEST_OPENING_SECONDS = 6;
constexpr float LONGEST_LONE_SECONDS = 4;
constexpr float HIGHEST_PITCH_HZ = 1200;
enum { TRUST = 2 };

/* The pitch is sought in a window, and as many lags before it as the lowest needs. */
enum { LOWEST_PITCH_HZ = 66, WINDOW_MS = 25 };
static_assert(WINDOW_MS + 1000 / LOWEST_PITCH_HZ < ENH_LEAST_HISTORY_MS);
constexpr float PERIODIC = 0.7f;
constexpr float OPENING_PERIODIC = 0.85f;
constexpr float LONE_SHARE = 0.85f;
constexpr float OVERTONE_RATIO = 4;
enum { LAST_OVERTONE = 4 };

constexpr float KEPT_SHARE = 0.002f; /* of the power: a bin with less is left as it is */
/* Running speech can pass for a note briefly, and is best left to the model. */
constexpr float LEAST_KEPT_SECONDS = 0.5f;
constexpr float FADED_SHARE = 0.7f;

EnhHeldPlan enh_plan_held(const EnhFraming *framing) {
  const unsigned hops = enh_hops_in(framing, STEP_SECONDS);
  return (EnhHeldPlan){
      .bins = enh_bins_up_to(framing, VOICE_BAND_HZ),
      .step_hops = hops,
      .step_seconds = (float)(hops * enh_hop_seconds(framing)),
      .level_share = enh_hop_share(framing, LEVEL_SECONDS / hops),
      .reference_share = enh_hop_share(framing, REFERENCE_SECONDS / hops),
  };
}

/* Up to 1 for a sound that repeats exactly. As in YIN (de Cheveigné and Kawahara 2002), each lag's
 * difference is set against the mean of those before it, so that a mere rumble does not count. */
static float periodicity(const EnhFrame *frame) {
  const size_t rate = frame->framing->rate / enh_narrowband_factor(frame->framing);
  const size_t window = rate * WINDOW_MS / 1000, lags = rate / LOWEST_PITCH_HZ;
  float *samples = frame->scratch.frame;
  enh_channel_narrowband(enh_loudest_channel(frame), frame->framing, 0, window + lags, samples);
  float sum = ENH_TINY_POWER, least = 1;
  for (size_t lag = 1; lag <= lags; lag++) {
    const float distance =
        frame->kernels->guard->distance(samples + lags, samples + lags - lag, window);
    sum += distance;
    least = fminf(least, distance * (float)lag / sum);
  }
  return 1 - least;
}

static float power_at(const float *power, float place) { return power[(size_t)(place + 0.5f)]; }

static bool has_line_at(const EnhFrame *frame, const float *power, float place, float spacing) {
  return place + spacing / 2 + 1 < (float)frame->framing->bins &&
         2 * power_at(power, place) > OVERTONE_RATIO * (power_at(power, place - spacing / 2) +
                                                        power_at(power, place + spacing / 2));
}

/* The frequency of a line with no other harmonic beside it, which is more likely a whine; or zero.
 * A formant may make any of a voice's first harmonics the strongest by far. */
static float lone_line_hz(const EnhFrame *frame, const float *power, size_t bins) {
  size_t peak = 1;
  for (size_t k = 2; k + 1 < bins; k++)
    peak = power[k] > power[peak] ? k : peak;
  const float line = power[peak - 1] + power[peak] + power[peak + 1] + ENH_TINY_POWER;
  if (line < LONE_SHARE * frame->kernels->spectrum->total(power, bins))
    return 0;
  const float place = (float)peak + (power[peak + 1] - power[peak - 1]) / line;
  for (int order = 2; order <= LAST_OVERTONE; order++) {
    const float pitch = place / (float)order;
    if (has_line_at(frame, power, (float)order * place, place) ||
        has_line_at(frame, power, place - pitch, pitch))
      return 0;
  }
  return place * (float)enh_bin_hz(frame->framing);
}

static bool sounds_like_a_note(const EnhHeldState *state, const EnhFrame *frame, size_t bins) {
  /* At the opening, the noise estimate is a smooth picture of the sound. */
  if (state->opening)
    return lone_line_hz(frame, frame->bins->noise, bins) == 0 &&
           periodicity(frame) > OPENING_PERIODIC;
  const float highest_lone_hz = state->held < LONGEST_LONE_SECONDS ? HIGHEST_PITCH_HZ : 0;
  return lone_line_hz(frame, frame->bins->power, bins) <= highest_lone_hz &&
         periodicity(frame) > PERIODIC;
}

static EnhNote take_step(const EnhHeldPlan *plan, EnhHeldState *state, const EnhFrame *frame) {
  const size_t bins = plan->bins;
  const float power = frame->kernels->spectrum->total(frame->bins->power, bins);
  state->level += (power - state->level) * plan->level_share;
  state->reference += (power - state->reference) * plan->reference_share;
  if (state->heard < OPENING_SECONDS) {
    state->heard += plan->step_seconds;
    *state = (EnhHeldState){.heard = state->heard,
                            .level = power,
                            .reference = power,
                            .steady = STEADY_SECONDS,
                            .trust = 1,
                            .opening = true};
    return ENH_NO_NOTE;
  }

  const bool loud = state->opening || state->level > LOUD_RATIO * frame->kernels->spectrum->total(
                                                                      frame->bins->noise, bins);
  if (!loud)
    state->held = 0;
  if (!loud || state->level > STEADY_RATIO * state->reference ||
      state->reference > STEADY_RATIO * state->level)
    state->steady = 0;
  state->steady += plan->step_seconds;
  if (state->steady < STEADY_SECONDS ||
      state->held > (state->opening ? LONGEST_OPENING_SECONDS : LONGEST_SECONDS)) {
    state->trust = 0;
    state->until_check = 0;
  } else if ((state->until_check -= plan->step_seconds) <= 0) {
    state->until_check = CHECK_SECONDS;
    if (sounds_like_a_note(state, frame, bins))
      state->trust = TRUST;
    else
      state->trust -= state->trust > 0;
  }
  if (state->trust == 0) {
    state->opening = false;
    return ENH_NO_NOTE;
  }
  state->held += plan->step_seconds;
  return state->opening ? ENH_OPENING_NOTE : ENH_HELD_NOTE;
}

EnhNote enh_find_held_note(const EnhHeldPlan *plan, EnhHeldState *state, const EnhFrame *frame) {
  if (++state->hops >= plan->step_hops) {
    state->note = take_step(plan, state, frame);
    state->hops = 0;
  }
  return state->note;
}

bool enh_keep_note(const EnhHeldState *state, const EnhFrame *frame) {
  if (!state->opening && state->held < LEAST_KEPT_SECONDS)
    return false;
  const EnhBins b = *frame->bins;
  const size_t count = frame->framing->padded;
  const EnhSpectrumKernels *kernels = frame->kernels->spectrum;
  const float least = KEPT_SHARE * kernels->total(b.power, count) + ENH_TINY_POWER;
  float *raised = frame->scratch.frame;
  for (size_t k = 0; k < count; k++) {
    const float gain = 1 - least / (b.power[k] + ENH_TINY_POWER);
    raised[k] = gain > b.applied[k] ? gain : b.applied[k];
  }
  if (kernels->sum_powers(&b, b.applied, count).output >=
      FADED_SHARE * kernels->sum_powers(&b, raised, count).output)
    return false;
  enh_copy(b.applied, raised, count);
  return true;
}
