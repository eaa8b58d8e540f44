#include "guard/hum.h"

#include <math.h>

#include "guard/floor.h"
#include "guard/hum_lines.h"

enum { MAINS_KINDS = 2 };
static const double mains_hz[MAINS_KINDS] = {50, 60};
constexpr double MOST_DEVIATION = 0.014; /* of the frequency; two such periods fit the history */
enum { STEPS_PER_SECOND = 52 };          /* at most: a step is a whole number of hops */

/* Shares of the sound's usual power. Speech masks hum that is fainter than the first, and the gain
 * takes it out of the pauses, so it is not worth the work. Work that has begun ends at the second.
 */
constexpr float FAINT_SHARE = 6e-4f;
constexpr float FAINTEST_SHARE = 2e-4f;
constexpr float USUAL_SECONDS = 10;

/* Listening. A pause is within this ratio of the floor. */
constexpr float PAUSE_RATIO = 3;
constexpr float FLOOR_RISE = 1.05f;
/* Evidence adds up from each step's contrast between the two periods, less the slack. */
constexpr float EVIDENCE_SLACK = 0.08f;
constexpr float ENOUGH_EVIDENCE = 0.8f;
constexpr float FIRST_REST_SECONDS = 0.1f;
constexpr float LONGEST_REST_SECONDS = 8;

/* The trial, in which lines are measured and nothing is subtracted. */
enum { SPARE_LINES = 16, MANY_LINES = 6, LARGEST_DIVISOR = 23 };
constexpr float SHORTEST_TRIAL_SECONDS = 0.19f;
constexpr float TRIAL_SECONDS = 2;
constexpr float NOISY_TRIAL_SECONDS = 0.8f;
constexpr float LONGER_THAN_A_VOWEL_SECONDS = 12;
constexpr float COVERED_SECONDS = 0.1f;
constexpr float COVERING_RATIO = 2.5f;
constexpr float CLEAR_BENEFIT = 0.3f;
constexpr float EXPLAINED_SHARE = 0.1f;
constexpr float LEAST_SHARE = 0.1f; /* of a pause's power; less is only a tone's leakage */
constexpr float OFF_SERIES_SHARE = 0.05f;

/* Once the lines are this old, every other measurement is enough. */
constexpr float SETTLED_SECONDS = 3;

/* Giving up. */
constexpr float HARMFUL_BENEFIT = -0.2f;
constexpr float LONGEST_GAP_SECONDS = 0.5f;

typedef enum { LISTENING, ON_TRIAL, SUBTRACTING } Mode;

struct EnhHumState {
  Mode mode;
  size_t samples, unbroken; /* since the last step, and since the last digital silence */
  float energy, floor;
  float usual, heard; /* the mean power, and the seconds that it covers */
  float evidence[MAINS_KINDS];
  float rest, next_rest; /* seconds: each failed trial makes the next wait longer */

  double nominal_hz;
  float age, gap;  /* seconds since the trial began, and since the last measurement */
  float covered;   /* seconds for which louder sound lay over the lines */
  float explained; /* the most power that the lines have been nearly all of */
  float strength;  /* of the subtraction at the end of the last hop, for fading */
  size_t terms;
  float re[ENH_HUM_LINES], im[ENH_HUM_LINES]; /* what is subtracted */
  EnhHumLines lines;
};

size_t enh_hum_state_size(void) { return sizeof(EnhHumState); }

static size_t most_lines(const EnhHumState *state, const EnhFraming *f) {
  return enh_min((size_t)(0.49 * (double)f->rate / state->nominal_hz), ENH_HUM_LINES);
}

/* Two periods, whose middle is the moment that the lines describe. */
static size_t window_length(const EnhHumState *state, const EnhFraming *f) {
  return (size_t)(2 * (1 + MOST_DEVIATION) * (double)f->rate / state->nominal_hz);
}

static bool is_faint(const EnhHumState *state) { return state->floor < FAINT_SHARE * state->usual; }

/* Hum differs much less from itself one period ago than from itself at the other kind's period. */
static void listen(EnhHumState *state, const EnhHop *hop, float seconds, bool in_pause) {
  state->rest -= state->rest > 0 ? seconds : 0;
  if (state->rest > 0 || !in_pause)
    return;
  const size_t rate = hop->framing->rate, count = rate / 50;
  const float *newest = hop->channel->history_end - count;
  float distances[MAINS_KINDS];
  for (int i = 0; i < MAINS_KINDS; i++)
    distances[i] = hop->kernels->guard->distance(
        newest, newest - (size_t)((double)rate / mains_hz[i] + 0.5), count);
  const float contrast =
      (distances[1] - distances[0]) / (distances[0] + distances[1] + ENH_TINY_POWER);
  for (int i = 0; i < MAINS_KINDS; i++) {
    const float evidence = state->evidence[i] + (i ? -contrast : contrast) - EVIDENCE_SLACK;
    state->evidence[i] = evidence > 0 ? evidence : 0;
    if (evidence < ENOUGH_EVIDENCE)
      continue;
    state->mode = ON_TRIAL;
    state->nominal_hz = mains_hz[i];
    state->age = state->gap = state->covered = state->evidence[0] = state->evidence[1] = 0;
    state->explained = 0;
    enh_start_lines(&state->lines, mains_hz[i], 2 * SPARE_LINES);
    return;
  }
  if (state->evidence[0] == 0 && state->evidence[1] == 0)
    state->rest = FIRST_REST_SECONDS;
}

/* Under a Hann window of two periods, no line leaks into another. */
static EnhHumPowers measure(EnhHumState *state, const EnhHop *hop) {
  const EnhGuardKernels *kernels = hop->kernels->guard;
  EnhHumLines *lines = &state->lines;
  const size_t length = window_length(state, hop->framing);
  const double step = lines->speed / (double)hop->framing->rate, half = (double)(length - 1) / 2;
  const float *samples = hop->channel->history_end - length, scale = (float)(step / 2 / M_PI);
  float *windowed = hop->scratch.frame;
  kernels->circle((EnhSpectrum){windowed, hop->scratch.packed}, -step / 2 * half, step / 2, length);
  for (size_t n = 0; n < length; n++)
    windowed[n] = scale * (1 + windowed[n]) * samples[n];

  float re[ENH_HUM_LINES] = {}, im[ENH_HUM_LINES] = {};
  kernels->circle((EnhSpectrum){re, im}, 0, -step, lines->count);
  kernels->transform((EnhSpectrum){re, im}, lines->count, windowed, length);
  float complex measured[ENH_HUM_LINES];
  const double complex back = cexp(-I * (lines->phase - step * half));
  double complex turned = 1;
  for (size_t h = 0; h < lines->count; h++, turned *= back)
    measured[h] = (re[h] + I * im[h]) * (float complex)turned;
  return enh_update_lines(lines, measured);
}

typedef struct {
  size_t count, highest;
  size_t divisor; /* the largest that nearly all their power shares: a voice at 150 Hz has 3 */
  float power;
} SureLines;

static SureLines find_sure_lines(const EnhHumLines *lines) {
  SureLines sure = {.divisor = 1};
  float powers[ENH_HUM_LINES] = {};
  for (size_t h = 1; h < lines->count; h++) {
    if (!enh_line_is_sure(lines, h))
      continue;
    sure.power += powers[h] = enh_power_of(lines->amplitude[h]);
    sure.count++;
    sure.highest = h;
  }
  for (size_t divisor = 2; divisor <= LARGEST_DIVISOR && sure.count > 0; divisor++) {
    float on_series = 0;
    for (size_t h = divisor; h < lines->count; h += divisor)
      on_series += powers[h];
    if (on_series > (1 - OFF_SERIES_SHARE) * sure.power)
      sure.divisor = divisor;
  }
  return sure;
}

static void give_up(EnhHumState *state) {
  state->next_rest = state->mode == SUBTRACTING
                         ? 0
                         : fminf(3 * state->next_rest + FIRST_REST_SECONDS, LONGEST_REST_SECONDS);
  state->rest = state->next_rest;
  state->mode = LISTENING;
}

/* A held vowel or a ringing tone can fall on the lines too, but only on some of them. A rectifier's
 * buzz has only even lines, like a voice at 100 or 120 Hz: it must outlast other sound. */
static void judge_trial(EnhHumState *state, SureLines sure, EnhHumPowers powers, float seconds) {
  const EnhHumLines *lines = &state->lines;
  const bool explained = sure.count > 0 && powers.unexplained < EXPLAINED_SHARE * powers.measured;
  if (explained)
    state->explained = fmaxf(state->explained, powers.measured);
  if (state->explained > 0 && powers.measured > COVERING_RATIO * state->explained)
    state->covered += seconds;
  const bool steady = explained || (state->age >= NOISY_TRIAL_SECONDS && lines->benefit > 0);
  const bool whole_series =
      sure.divisor == 1 &&
      (sure.count >= MANY_LINES || enh_line_is_sure(lines, 1) || enh_line_is_sure(lines, 3));
  const bool even_series = sure.divisor == 2;
  const bool still_there = explained || lines->benefit > CLEAR_BENEFIT;
  const bool outlasted = (still_there && state->covered >= COVERED_SECONDS) ||
                         state->age >= LONGER_THAN_A_VOWEL_SECONDS;
  const bool matters = sure.power / 2 > LEAST_SHARE * state->floor && !is_faint(state);
  if (steady && matters && (whole_series || (even_series && outlasted)))
    state->mode = SUBTRACTING;
  else if (state->age >= (!matters      ? SHORTEST_TRIAL_SECONDS
                          : even_series ? LONGER_THAN_A_VOWEL_SECONDS + TRIAL_SECONDS
                                        : TRIAL_SECONDS))
    give_up(state);
}

static void track(EnhHumState *state, const EnhHop *hop, float seconds) {
  EnhHumLines *lines = &state->lines;
  const EnhHumPowers powers = measure(state, hop);
  const SureLines sure = find_sure_lines(lines);
  state->age += seconds;
  state->gap = 0;
  if (fabs(lines->speed / (2 * M_PI * state->nominal_hz) - 1) > MOST_DEVIATION ||
      lines->benefit < HARMFUL_BENEFIT ||
      (state->mode == SUBTRACTING && sure.power / 2 <= FAINTEST_SHARE * state->usual))
    give_up(state);
  else if (state->mode == ON_TRIAL)
    judge_trial(state, sure, powers, seconds);
  if (state->mode != SUBTRACTING)
    return;
  state->terms = 0;
  for (size_t h = 1; h < lines->count; h++) {
    const float complex line = enh_trusted_line(lines, h);
    state->re[h] = crealf(line);
    state->im[h] = cimagf(line);
    state->terms = line != 0 ? h + 1 : state->terms;
  }
  if (sure.highest + SPARE_LINES > lines->count)
    lines->count = enh_min(lines->count + 2 * SPARE_LINES, most_lines(state, hop->framing));
}

static void take_step(EnhHumState *state, const EnhHop *hop) {
  const EnhFraming *f = hop->framing;
  const double seconds = (double)state->samples / (double)f->rate;
  const float power = state->energy / (float)state->samples;
  const bool whole = state->unbroken >= 2 * f->rate / 50;
  state->samples = 0;
  state->energy = 0;
  if (whole) {
    state->floor = enh_follow_floor(state->floor, power, FLOOR_RISE);
    state->heard += state->heard < USUAL_SECONDS ? (float)seconds : 0;
    state->usual += (power - state->usual) * (float)seconds / state->heard;
  }
  if (state->mode != LISTENING || state->strength > 0)
    enh_advance_lines(&state->lines, seconds);
  else if (whole)
    listen(state, hop, (float)seconds, power < PAUSE_RATIO * state->floor && !is_faint(state));

  if (state->mode == LISTENING)
    return;
  const bool may_skip =
      state->mode == SUBTRACTING && state->age > SETTLED_SECONDS && state->gap == 0;
  if (whole && !may_skip)
    track(state, hop, (float)seconds);
  else if ((state->gap += (float)seconds) > LONGEST_GAP_SECONDS)
    give_up(state);
}

static void subtract(EnhHumState *state, const EnhHop *hop) {
  const EnhFraming *f = hop->framing;
  const EnhSpan sound = hop->channel->sound;
  const float from = state->strength, to = state->strength = state->mode == SUBTRACTING;
  if (sound.count == 0)
    return;
  const double step = state->lines.speed / (double)f->rate;
  const double since_middle = (double)(window_length(state, f) + 1) / 2 +
                              (double)(state->samples + sound.first) - (double)f->hop;
  const EnhSpectrum wave = {hop->scratch.frame, hop->scratch.packed};
  hop->kernels->guard->circle(wave, state->lines.phase + step * since_middle, step,
                              enh_round_up(sound.count, ENH_SERIES_BLOCK));
  hop->kernels->guard->series(wave.re, wave, sound.count, (EnhSpectrum){state->re, state->im},
                              state->terms);
  float *removed = enh_channel_removal(hop->channel, f) + sound.first;
  const float fade = (to - from) / (float)sound.count;
  for (int i = 0; i < (int)sound.count; i++)
    removed[i] += (from + fade * (float)(i + 1)) * wave.re[i];
}

void enh_remove_hum(EnhHumState *state, const EnhHop *hop) {
  const EnhFraming *f = hop->framing;
  const EnhSpan sound = hop->channel->sound;
  state->samples += f->hop;
  state->energy += hop->channel->hop_power * (float)f->hop;
  state->unbroken = sound.count == f->hop ? enh_min(state->unbroken + f->hop, f->rate) : 0;
  if (state->samples * STEPS_PER_SECOND >= f->rate)
    take_step(state, hop);
  if (state->mode == SUBTRACTING || state->strength > 0)
    subtract(state, hop);
}

void enh_lose_hum(EnhHumState *state) {
  state->mode = LISTENING;
  state->strength = 0;
}
