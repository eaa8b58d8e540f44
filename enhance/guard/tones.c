#include "guard/tones.h"

#include <math.h>

#include "guard/floor.h"

/* ITU-T E.180 and its supplement of national plans, T.30 and V.25, with their tolerances. */
static const struct {
  float low_hz, high_hz;             /* its lines lie between these */
  float least_mean_hz, most_mean_hz; /* and so does their mean, by power */
  float partner_hz, longest_seconds;
} kinds[ENH_TONE_KINDS] = {
    {350, 480, 385, 470, 0, 4.5f},     /* 400 to 450 alone, in pairs or modulated; 440 + 480 */
    {470, 490, 465, 500, 620, 1.2f},   /* North American busy */
    {910, 990, 905, 990, 0, 0.6f},     /* special information, first of three */
    {1060, 1140, 1060, 1140, 0, 1},    /* fax calling */
    {1285, 1315, 1285, 1315, 0, 1},    /* modem calling */
    {1365, 1435, 1360, 1440, 0, 0.6f}, /* special information */
    {1750, 1850, 1750, 1850, 0, 0.6f}, /* special information */
    {2080, 2120, 2075, 2125, 0, 4.5f}, /* fax answering */
};

constexpr double TELEPHONE_BAND_HZ = 3500;
constexpr double FLOOR_RISE_DB_PER_SECOND = 6;
constexpr float NEW_RATIO = 5;           /* of a tone's power to the floor */
constexpr float BACKGROUND_RATIO = 2;    /* of the background's usual power to its floor */
constexpr float OPENING_SECONDS = 0.08f; /* in which there is no floor to compare with */
/* Of a tone over all else: enough to follow it, to keep it soon, and to keep it at once. */
constexpr float DOMINANCE = 2;
constexpr float CLEAR_DOMINANCE = 20;
constexpr float SURE_DOMINANCE = 100;
constexpr float SPILLED_SHARE = 0.06f; /* of a tone, outside its band */
constexpr float PARTNER_SHARE = 0.2f;
/* A voice seldom holds its pitch this closely for this long. */
constexpr float STEADY_HZ = 7;
constexpr float CONFIRMED_SECONDS = 0.09f;
constexpr float CLEAR_SECONDS = 0.045f;
constexpr float ONSET_SECONDS = 0.025f; /* until the frame is filled with the tone */
constexpr float GAP_SECONDS = 0.035f;   /* beats and phase reversals make shorter ones */
constexpr float CADENCE_SECONDS = 6;    /* the longest wait for the next burst */
constexpr float COVERED_SECONDS = 0.05f;
constexpr float LONGEST_RING_SECONDS = 2.2f;

void enh_plan_tones(EnhTonePlan *plan, const EnhFraming *f) {
  constexpr double REACH_HZ = 50;
  *plan = (EnhTonePlan){
      .bins = enh_bins_up_to(f, TELEPHONE_BAND_HZ),
      .hop_seconds = (float)enh_hop_seconds(f),
      .floor_rise = enh_hop_rise(f, FLOOR_RISE_DB_PER_SECOND),
  };
  for (size_t i = 0; i < ENH_TONE_KINDS; i++) {
    EnhBinRange *bands = plan->bands[i];
    bands[0] = enh_bins_around(f, kinds[i].low_hz, kinds[i].high_hz, REACH_HZ);
    if (kinds[i].partner_hz > 0) {
      bands[1] = enh_bins_around(f, kinds[i].partner_hz, kinds[i].partner_hz, REACH_HZ);
      bands[0].end = bands[1].first =
          (uint32_t)((kinds[i].high_hz + kinds[i].partner_hz) / 2 / enh_bin_hz(f) + 0.5);
    }
  }
  plan->below.end = plan->bands[0][0].first;
  enh_plan_keys(&plan->keys, f);
}

typedef struct {
  float power, rest; /* in the kind's bands, and outside them */
  float mean_hz;     /* in the first band; zero unless this kind, and nothing else, stands out */
} Reading;

static Reading read_kind(const EnhTonePlan *plan, const EnhFrame *frame, size_t kind, float total,
                         float background) {
  const EnhBinRange band = plan->bands[kind][0];
  const float first = enh_power_in(frame, band), second = enh_power_in(frame, plan->bands[kind][1]);
  Reading reading = {first + second, total - first - second, 0};
  if (reading.power <= DOMINANCE * reading.rest ||
      reading.rest > background + SPILLED_SHARE * reading.power ||
      (kinds[kind].partner_hz > 0 && fminf(first, second) < PARTNER_SHARE * reading.power))
    return reading;
  float moment = 0;
  for (size_t k = band.first; k < band.end; k++)
    moment += (float)k * frame->bins->power[k];
  const float hz = moment / first * (float)enh_bin_hz(frame->framing);
  reading.mean_hz = hz >= kinds[kind].least_mean_hz && hz <= kinds[kind].most_mean_hz ? hz : 0;
  return reading;
}

static void look_for_tone(const EnhTonePlan *plan, EnhToneState *state, const EnhFrame *frame,
                          float total, float below, bool opening) {
  const float background = opening ? total : 2 * BACKGROUND_RATIO * state->floor;
  if (!opening && total < NEW_RATIO * state->floor)
    return;
  uint32_t passed = plan->below.end;
  for (size_t kind = 0; kind < ENH_TONE_KINDS && !state->following; kind++) {
    /* The kinds rise in frequency, and none can dominate once this much lies below it. */
    below += enh_power_in(frame, (EnhBinRange){passed, plan->bands[kind][0].first});
    passed = plan->bands[kind][0].first;
    if (below * (1 + DOMINANCE) > total)
      return;
    const Reading reading = read_kind(plan, frame, kind, total, background);
    if (reading.mean_hz == 0 || (!opening && reading.power < NEW_RATIO * state->floor))
      continue;
    state->following = true;
    state->tone = (EnhTone){
        .kind = kind,
        .from_the_start = opening,
        .trusted = state->cadence_left > 0 && state->cadence_kind == kind,
        .background = opening ? 2 * BACKGROUND_RATIO * reading.rest : background,
    };
  }
}

static void follow_tone(const EnhTonePlan *plan, EnhToneState *state, const EnhFrame *frame,
                        float total) {
  EnhTone *tone = &state->tone;
  const Reading now = read_kind(plan, frame, tone->kind, total, tone->background);
  const bool onset = tone->age < ONSET_SECONDS, confirmed = tone->steady >= CONFIRMED_SECONDS;
  const bool steady = now.mean_hz > 0 && (onset || fabsf(now.mean_hz - tone->hz) < STEADY_HZ);
  const bool loud = now.power > tone->power / 5;
  const bool covered =
      loud && confirmed && now.rest > tone->background + SPILLED_SHARE * tone->power;
  const bool present = loud && (steady || covered);
  tone->age += plan->hop_seconds;
  tone->missing = present ? 0 : tone->missing + plan->hop_seconds;
  tone->covered = covered ? tone->covered + plan->hop_seconds : 0;
  if (present && steady) {
    tone->steady += plan->hop_seconds;
    const float share = onset ? 1 : plan->hop_seconds / tone->steady;
    tone->power += (now.power - tone->power) * share;
    tone->hz += (now.mean_hz - tone->hz) * share;
    tone->trusted |= confirmed || now.power > SURE_DOMINANCE * now.rest ||
                     (now.power > CLEAR_DOMINANCE * now.rest && tone->steady >= CLEAR_SECONDS);
  }

  const bool is_whine = tone->age > kinds[tone->kind].longest_seconds ||
                        (tone->covered >= COVERED_SECONDS &&
                         (tone->from_the_start || tone->age > LONGEST_RING_SECONDS));
  state->following = !is_whine && tone->missing < GAP_SECONDS;
  if (is_whine) {
    state->floor = total;
    state->cadence_left = 0;
  } else if (!state->following && tone->steady >= 2 * CONFIRMED_SECONDS) {
    state->cadence_kind = tone->kind;
    state->cadence_left = CADENCE_SECONDS;
  }
}

EnhKeptBins enh_find_tones(const EnhTonePlan *plan, EnhToneState *state, const EnhFrame *frame) {
  const float total = frame->kernels->spectrum->total(frame->bins->power, plan->bins);
  const bool opening = state->heard < OPENING_SECONDS;
  state->heard = frame->complete ? state->heard + plan->hop_seconds : 0;
  state->cadence_left -= state->cadence_left > 0 ? plan->hop_seconds : 0;

  /* Most frames end here: nothing is new in them, or it lies lower than any signal. */
  const float background = opening ? 0 : BACKGROUND_RATIO * state->floor, rise = total - background;
  const float below = rise > 0 ? enh_power_in(frame, plan->below) : INFINITY;
  const bool is_news = below < background + rise / 4;
  if (is_news && !state->following)
    look_for_tone(plan, state, frame, total, below, opening);
  if (state->following)
    follow_tone(plan, state, frame, total);

  EnhKeptBins kept = {};
  for (size_t i = 0; i < 2 && state->following && state->tone.trusted; i++)
    kept.ranges[kept.count++] = plan->bands[state->tone.kind][i];
  const bool keyed = enh_find_key(&plan->keys, &state->keys, frame, background,
                                  is_news && rise > state->floor / 2 ? rise : 0, &kept);
  if (!state->following && !keyed && frame->complete)
    state->floor = enh_follow_floor(state->floor, total, plan->floor_rise);
  return kept;
}
