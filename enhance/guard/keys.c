#include "guard/keys.h"

#include <math.h>

/* ITU-T Q.23. Each is tried at four offsets, which span its tolerance. */
enum { GROUP = 4, OFFSETS = 4 };
static const float key_hz[2 * GROUP] = {697, 770, 852, 941, 1209, 1336, 1477, 1633};
static_assert(2 * GROUP * OFFSETS == ENH_KEY_POINTS);
constexpr double OFFSET_STEP = 0.01;
/* Q.23 allows a sender 1.8 %. Much more would admit a note and its octave. */
constexpr double TOLERANCE = 0.019;

enum { GLIMPSE_MS = 10, CONFIRMING_MS = 30 };
static_assert(CONFIRMING_MS < (int)ENH_LEAST_HISTORY_MS);
constexpr float CONFIRMING_RUN_SECONDS = 0.025f;
constexpr float HOLD_SECONDS = 0.025f;
constexpr float DIALLING_SECONDS = 1.5f;
constexpr double REACH_HZ = 140; /* the edges of so short a tone are wide */

constexpr float TWIST = 10; /* the most that one tone's power may exceed the other's */
/* A digit has these shares of all the power, and of what is new. */
constexpr float SHARE = 0.4f;
constexpr float NEW_SHARE = 0.8f;
constexpr float BAND_SHARE = 0.75f; /* of what is new in the frame, for a closer look */
/* A vowel can pass for that, so with less than this share a digit must be confirmed, or follow one
 * that was. */
constexpr float CLEAR_SHARE = 0.88f;

/* Powers are mean squares. */
typedef struct {
  float hz[2], powers[2];
  float total;
} Pair;

void enh_plan_keys(EnhKeyPlan *plan, const EnhFraming *f) {
  plan->hop_seconds = (float)enh_hop_seconds(f);
  plan->rate = (double)f->rate / (double)enh_narrowband_factor(f);
  for (size_t group = 0; group < 2; group++)
    plan->groups[group] =
        enh_bins_around(f, key_hz[group * GROUP], key_hz[(group + 1) * GROUP - 1], 100);
  for (size_t i = 0; i < ENH_KEY_POINTS; i++) {
    const double offset = OFFSET_STEP * ((double)(i % OFFSETS) - (OFFSETS - 1) / 2.0);
    const size_t key = i / OFFSETS;
    const double angle = 2 * M_PI * key_hz[key] * (1 + offset) / plan->rate;
    plan->re[i] = (float)cos(angle);
    plan->im[i] = (float)sin(angle);
  }
}

static bool may_hold_key(const EnhKeyPlan *plan, const EnhFrame *frame, float rise) {
  const float low = enh_power_in(frame, plan->groups[0]),
              high = enh_power_in(frame, plan->groups[1]);
  return low + high > BAND_SHARE * rise && low < 1.5f * TWIST * high && high < 1.5f * TWIST * low;
}

/* Puts them in the frame's scratch, and returns how many. */
static size_t fetch_last_samples(const EnhKeyPlan *plan, const EnhFrame *frame, unsigned ms) {
  const size_t count = (size_t)(ms * plan->rate / 1000);
  enh_channel_narrowband(enh_loudest_channel(frame), frame->framing, frame->framing->lookahead,
                         count, frame->scratch.frame);
  return count;
}

static size_t strongest(const float *re, const float *im, size_t count, float *norm) {
  size_t best = 0;
  *norm = 0;
  for (size_t i = 0; i < count; i++) {
    if (re[i] * re[i] + im[i] * im[i] > *norm) {
      *norm = re[i] * re[i] + im[i] * im[i];
      best = i;
    }
  }
  return best;
}

/* The frame is too long to show a digit in time, so this fits a tone of each group to its end. */
static Pair glimpse(const EnhKeyPlan *plan, const EnhFrame *frame) {
  enum { POINTS = GROUP * OFFSETS };
  const size_t count = fetch_last_samples(plan, frame, GLIMPSE_MS);
  const float *samples = frame->scratch.frame;
  float re[ENH_KEY_POINTS], im[ENH_KEY_POINTS];
  enh_copy(re, plan->re, ENH_KEY_POINTS);
  enh_copy(im, plan->im, ENH_KEY_POINTS);
  frame->kernels->guard->transform((EnhSpectrum){re, im}, ENH_KEY_POINTS, samples, count);
  Pair pair = {.total = frame->kernels->guard->moments(samples, 0, count).squares / (float)count};
  for (size_t group = 0; group < 2; group++) {
    float norm;
    const size_t best = strongest(re + group * POINTS, im + group * POINTS, POINTS, &norm);
    pair.hz[group] = key_hz[group * GROUP + best / OFFSETS];
    pair.powers[group] = 2 * norm / (float)(count * count);
  }
  return pair;
}

/* Nearly any two lines of a voice or an instrument fit some key in a glimpse. This finds where each
 * peaks, through a window that keeps the other out, and gives it no power if it is out of tune. */
static Pair look_closely(const EnhKeyPlan *plan, const EnhFrame *frame, const float hz[2],
                         unsigned ms) {
  enum { POINTS = ENH_BLOCK, IN_TUNE = POINTS / 2, MARGIN = (POINTS - IN_TUNE) / 2 };
  constexpr double STEP = 2 * TOLERANCE / (int)IN_TUNE;
  const EnhGuardKernels *kernels = frame->kernels->guard;
  const size_t count = fetch_last_samples(plan, frame, ms);
  const float length = (float)count;
  float *samples = frame->scratch.frame;
  for (int i = 0; i < (int)count; i++) {
    const float place = (float)(2 * i + 1) / length - 1, arch = 1 - place * place;
    samples[i] *= arch * arch;
  }
  const float window_sum = length * 8 / 15, window_squares = length * 128 / 315;
  Pair pair = {.total = kernels->moments(samples, 0, count).squares / window_squares};
  for (size_t group = 0; group < 2; group++) {
    const double angle = 2 * M_PI * hz[group] / plan->rate;
    float re[POINTS], im[POINTS], norm;
    kernels->circle((EnhSpectrum){re, im}, angle * (1 - STEP * (POINTS - 1) / 2), angle * STEP,
                    POINTS);
    kernels->transform((EnhSpectrum){re, im}, POINTS, samples, count);
    const size_t best = strongest(re, im, POINTS, &norm);
    if (best >= MARGIN && best < MARGIN + IN_TUNE)
      pair.powers[group] = 2 * norm / (window_sum * window_sum);
  }
  return pair;
}

static bool is_digit(Pair pair, float background) {
  const float both = pair.powers[0] + pair.powers[1];
  return both >= SHARE * pair.total && both >= NEW_SHARE * (pair.total - background) &&
         both > background / 2 && both <= (1 + TWIST) * fminf(pair.powers[0], pair.powers[1]);
}

static bool hears_key(const EnhKeyPlan *plan, EnhKeyState *state, const EnhFrame *frame,
                      float background, float last_run) {
  const Pair pair = glimpse(plan, frame);
  if (!is_digit(pair, background))
    return false;
  const bool same = pair.hz[0] == state->hz[0] && pair.hz[1] == state->hz[1];
  state->run = (same ? last_run : 0) + plan->hop_seconds;
  memcpy(state->hz, pair.hz, sizeof pair.hz);
  if (state->run >= CONFIRMING_RUN_SECONDS &&
      is_digit(look_closely(plan, frame, pair.hz, CONFIRMING_MS), background))
    state->dialling_left = DIALLING_SECONDS;
  return state->dialling_left > 0 ||
         (pair.powers[0] + pair.powers[1] > CLEAR_SHARE * pair.total &&
          is_digit(look_closely(plan, frame, pair.hz, GLIMPSE_MS), background));
}

bool enh_find_key(const EnhKeyPlan *plan, EnhKeyState *state, const EnhFrame *frame,
                  float background, float rise, EnhKeptBins *kept) {
  const EnhFraming *f = frame->framing;
  state->kept_left -= state->kept_left > 0 ? plan->hop_seconds : 0;
  state->dialling_left -= state->dialling_left > 0 ? plan->hop_seconds : 0;
  const float last_run = state->run;
  state->run = 0;
  if (rise > 0 && may_hold_key(plan, frame, rise) &&
      hears_key(plan, state, frame, background * 2 / (float)f->size, last_run))
    state->kept_left = HOLD_SECONDS;
  for (size_t i = 0; i < 2 && state->kept_left > 0; i++)
    kept->ranges[kept->count++] = enh_bins_around(f, state->hz[i], state->hz[i], REACH_HZ);
  return state->kept_left > 0;
}
