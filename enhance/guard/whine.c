#include "guard/whine.h"

#include <math.h>

constexpr double BAND_HZ = 8000;
constexpr double HIGHEST_PITCH_HZ = 1200;
constexpr double STEP_SECONDS = 0.05;
enum { WINDOW_STEPS = 8 };

/* A line covers this many bins on each side. Through a whole window it stands this far above the
 * two bins beyond them, which noise does by chance in one bin of 50000. */
enum { REACH = 3, LINE_BINS = 2 * REACH + 1, MARGIN = REACH + 2 };
constexpr float LINE_RATIO = 30;
/* Speech may hide it for a while. All these count windows. */
enum { MOST_MISSED = 1, MOST_MISSED_ONCE_SURE = 5 };
enum { LEAST_FOUND = 3, LEAST_COVERED = 2, LONGER_THAN_A_NOTE = 18 };
/* Sound that covers it is this much stronger, and changes this much within the window. */
constexpr float COVERING_RATIO = 2;
constexpr float CHANGING_RATIO = 8;

/* Speech mostly adds to the line's power, so its levels follow the lower values. */
constexpr double RISE_DB_PER_SECOND = 6;
constexpr double FALL_DB_PER_SECOND = 25;
constexpr float OVERSUBTRACTION = 2;

typedef struct {
  size_t bin; /* zero if there is no line */
  unsigned found, missed, covered;
  bool is_whine;
  float levels[LINE_BINS];
} Line;

struct EnhWhineState {
  unsigned hops, steps;
  Line line;
  /* Over this window: the power outside the line, whether it ever covered it, and each bin's. */
  float least_rest, most_rest;
  bool covered;
  alignas(ENH_ALIGNMENT) float least[];
};

size_t enh_whine_state_size(const EnhFraming *largest) {
  return sizeof(EnhWhineState) + enh_bins_up_to(largest, BAND_HZ) * sizeof(float);
}

EnhWhinePlan enh_plan_whine(const EnhFraming *f) {
  return (EnhWhinePlan){
      .bins = enh_bins_up_to(f, BAND_HZ),
      .highest_pitch_bin = (size_t)(HIGHEST_PITCH_HZ / enh_bin_hz(f)),
      .step_hops = enh_hops_in(f, STEP_SECONDS),
      .rise = enh_hop_rise(f, RISE_DB_PER_SECOND),
      .fall = enh_hop_rise(f, -FALL_DB_PER_SECOND),
  };
}

static float line_power(const float *power, size_t bin) {
  float sum = 0;
  for (size_t k = bin - REACH; k <= bin + REACH; k++)
    sum += power[k];
  return sum;
}

/* Zero if there is none, or if there are several, as in a voice. */
static size_t only_line(const float *least, size_t bins) {
  size_t found = 0;
  for (size_t k = MARGIN; k + MARGIN < bins; k++) {
    const float limit = least[k] * (1 / LINE_RATIO);
    if (!((least[k - MARGIN] < limit) & (least[k - MARGIN + 1] < limit) &
          (least[k + MARGIN - 1] < limit) & (least[k + MARGIN] < limit)))
      continue;
    if (found && k > found + REACH)
      return 0;
    if (!found || least[k] > least[found])
      found = k;
  }
  return found;
}

static void end_window(const EnhWhinePlan *plan, EnhWhineState *state, size_t bins) {
  Line *line = &state->line;
  const size_t bin = only_line(state->least, bins);
  if (line->bin && bin + 1 >= line->bin && bin <= line->bin + 1) {
    line->found++;
    line->missed = 0;
    line->covered += state->covered && state->most_rest > CHANGING_RATIO * state->least_rest;
    const bool dominates = line_power(state->least, bin) > state->least_rest;
    const bool is_no_note = bin > plan->highest_pitch_bin || line->found >= LONGER_THAN_A_NOTE;
    line->is_whine |=
        line->found >= LEAST_FOUND && (line->covered >= LEAST_COVERED || (dominates && is_no_note));
  } else if (!line->bin ||
             ++line->missed > (line->is_whine ? MOST_MISSED_ONCE_SURE : MOST_MISSED)) {
    *line = (Line){.bin = bin, .found = 1};
    if (bin)
      enh_copy(line->levels, state->least + bin - REACH, LINE_BINS);
  }
}

static void take_step(const EnhWhinePlan *plan, EnhWhineState *state, const EnhFrame *frame) {
  const float *restrict power = frame->bins->power;
  float *restrict least = state->least;
  if (state->steps == 0) {
    enh_copy(least, power, plan->bins);
    state->least_rest = INFINITY;
    state->most_rest = 0;
    state->covered = false;
  }
  for (size_t k = 0; k < plan->bins; k++)
    least[k] = power[k] < least[k] ? power[k] : least[k];
  if (state->line.bin) {
    const float line = line_power(power, state->line.bin);
    const float rest = frame->kernels->spectrum->total(power, plan->bins) - line;
    state->least_rest = fminf(state->least_rest, rest);
    state->most_rest = fmaxf(state->most_rest, rest);
    state->covered |= rest > COVERING_RATIO * line;
  }
  if (++state->steps < WINDOW_STEPS)
    return;
  state->steps = 0;
  end_window(plan, state, enh_min(plan->bins, frame->framing->bins));
}

void enh_remove_whine(const EnhWhinePlan *plan, EnhWhineState *state, const EnhFrame *frame) {
  if (frame->complete && ++state->hops >= plan->step_hops) {
    state->hops = 0;
    take_step(plan, state, frame);
  }
  Line *line = &state->line;
  for (size_t i = 0; line->bin && i < LINE_BINS; i++) {
    const size_t k = line->bin - REACH + i;
    const float power = frame->bins->power[k] + ENH_TINY_POWER;
    line->levels[i] *= power > line->levels[i] ? plan->rise : plan->fall;
    if (line->is_whine)
      frame->bins->applied[k] =
          fmaxf(fminf(frame->bins->applied[k], 1 - OVERSUBTRACTION * line->levels[i] / power),
                frame->least_gain);
  }
}
