/* Enzner and Thüne's two rules on the mean of the last Q periodograms: robust MMSE, and the
 * spectral subtraction that it improves on. */
#include <math.h>

#include "gain/robust_table.h"
#include "gain/rules.h"
#include "support/error.h"

constexpr double PRIOR_AVERAGE_SECONDS = 3.0;
/* The prior moves slowly, so it is not worth finding at every hop. */
constexpr double PRIOR_UPDATE_SECONDS = 0.1;

typedef struct {
  size_t frames_seen;
  _Alignas(ENH_ALIGNMENT) float arrays[]; /* see State */
} Header;

typedef struct {
  int32_t *rows;
  float *average; /* between margins */
  float *history; /* robust_frames periodograms */
} State;

typedef struct {
  float average_share, level_db;
  unsigned update_frames;
  _Alignas(ENH_ALIGNMENT) float scratch[]; /* a value for each bin, between margins */
} Work;

static State state_of(Header *header, const EnhFrame *frame) {
  float *arrays = header->arrays;
  const size_t padded = frame->framing->padded;
  return (State){(int32_t *)arrays, arrays + padded + ENH_ROBUST_MARGIN,
                 arrays + 2 * (padded + ENH_ROBUST_MARGIN)};
}

static EnhStatus prepare_history(EnhRulePlan *plan, const EnhFraming *f, EnhError *error) {
  const size_t with_margins = f->padded + 2 * ENH_ROBUST_MARGIN;
  plan->state_size = sizeof(Header) +
                     (with_margins + (1 + plan->params->robust_frames) * f->padded) * sizeof(float);
  plan->work = enh_allocate(sizeof(Work) + with_margins * sizeof(float));
  return plan->work ? ENH_OK : enh_out_of_memory(error);
}

/* Eq. 5 and 6, over the noise. */
static const float *mean_snr(const EnhRulePlan *plan, Header *header, const EnhFrame *frame) {
  const size_t frames = plan->params->robust_frames, padded = frame->framing->padded;
  size_t *seen = &header->frames_seen;
  float *history = state_of(header, frame).history, *snr = ((Work *)plan->work)->scratch;
  enh_copy(history + *seen % frames * padded, frame->bins->power, padded);
  ++*seen;
  frame->kernels->gain->mean_snr(snr, history, enh_min(*seen, frames), frame->bins->noise, padded);
  return snr;
}

static void apply_subtraction(const EnhRulePlan *plan, void *header, const EnhFrame *frame) {
  frame->kernels->gain->subtraction(frame->bins, mean_snr(plan, header, frame),
                                    frame->framing->padded);
}

const EnhRule enh_subtraction_rule = {.prepare = prepare_history, .apply = apply_subtraction};

static EnhStatus prepare_robust(EnhRulePlan *plan, const EnhFraming *f, EnhError *error) {
  const EnhParams *p = plan->params;
  const bool fixed = p->robust_prior == ENH_PRIOR_FIXED;
  const EnhRobustKey key = {p->robust_frames, p->robust_deviation_db,
                            fixed ? p->robust_mean_db : ENH_ROBUST_LOWEST_DB,
                            fixed ? 1 : ENH_ROBUST_ROWS};
  EnhStatus status = prepare_history(plan, f, error);
  plan->table = enh_robust_table_acquire(&key, &status, error);
  if (status == ENH_OK) {
    Work *work = plan->work;
    work->average_share = enh_hop_share(f, PRIOR_AVERAGE_SECONDS);
    work->update_frames = enh_hops_in(f, PRIOR_UPDATE_SECONDS);
    work->level_db =
        (float)(p->robust_level_db + 10 * log10((double)f->rate / ENH_FITTED_PRIOR_RATE));
  }
  return status;
}

static void apply_robust(const EnhRulePlan *plan, void *header, const EnhFrame *frame) {
  const EnhGainKernels *kernels = frame->kernels->gain;
  const EnhFraming *f = frame->framing;
  const size_t seen = ((Header *)header)->frames_seen;
  const State state = state_of(header, frame);
  Work *work = plan->work;
  const float start_share = 1 / (float)(seen + 1);
  frame->kernels->spectrum->approach(
      state.average, frame->bins->power,
      start_share > work->average_share ? start_share : work->average_share, f->padded);

  if (plan->params->robust_prior == ENH_PRIOR_FIXED)
    memset(state.rows, 0, f->padded * sizeof *state.rows);
  else if (plan->params->robust_prior == ENH_PRIOR_FITTED)
    kernels->fitted_rows(state.rows, frame->bins->noise, work->level_db, f->padded);
  else if (seen % work->update_frames == 0)
    kernels->tracked_rows(state.rows, state.average, frame->bins->noise,
                          work->scratch + ENH_ROBUST_MARGIN, f->bins);
  kernels->robust(frame->bins, mean_snr(plan, header, frame), plan->table, state.rows, f->padded);
}

const EnhRule enh_robust_rule = {.prepare = prepare_robust, .apply = apply_robust};
