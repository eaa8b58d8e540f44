#include "gain/adaptive_beta.h"

#include <math.h>

#include "gain/exponents.h"
#include "support/error.h"

/* beta = PER_DB S + PER_MASKING T + PER_BOTH S T. The thesis gives no values. */
constexpr float PER_DB = 0.02f;
constexpr float PER_MASKING = 0.1f;
constexpr float PER_BOTH = 0.06f;
/* T is 1 at the frame's highest threshold, and 0 this far below it. */
constexpr float MASKING_RANGE_DB = 30.0f;
/* Masking falls by 10 dB per Bark upwards and by 25 dB downwards. */
constexpr float UPWARD_SPREAD = 0.1f;
constexpr float DOWNWARD_SPREAD = 0.00316f;

enum { BARKS = 25 };

typedef struct {
  size_t edge[BARKS + 1];
  float tonal_offset[BARKS];
  _Alignas(ENH_ALIGNMENT) float speech[]; /* for each bin; the rows follow it */
} Work;

EnhStatus enh_prepare_adaptive_beta(EnhRulePlan *plan, const EnhFraming *f, EnhError *error) {
  Work *work = plan->work =
      enh_allocate(sizeof(Work) + f->padded * (sizeof(float) + sizeof(int32_t)));
  if (!work)
    return enh_out_of_memory(error);
  for (int bark = 0; bark < BARKS; bark++) {
    work->edge[bark] = enh_min((size_t)ceil(600 * sinh(bark / 6.0) / enh_bin_hz(f)), f->padded);
    /* Johnston 1988: a tone masks less the higher its band. Speech is taken as half tonal. */
    work->tonal_offset[bark] = (float)pow(10, -0.5 * bark / 10);
  }
  work->edge[BARKS] = f->padded;
  return ENH_OK;
}

static void masking_thresholds(float threshold[BARKS], const Work *work) {
  float energy[BARKS] = {0}, from_below = 0, from_above = 0;
  for (int bark = 0; bark < BARKS; bark++) {
    for (size_t k = work->edge[bark]; k < work->edge[bark + 1]; k++)
      energy[bark] += work->speech[k];
    threshold[bark] = from_below = energy[bark] + UPWARD_SPREAD * from_below;
  }
  for (int bark = BARKS - 1; bark >= 0; bark--) {
    threshold[bark] = (threshold[bark] + from_above) * work->tonal_offset[bark] + ENH_TINY_POWER;
    from_above = (from_above + energy[bark]) * DOWNWARD_SPREAD;
  }
}

static float within(float value, float low, float high) {
  return value < low ? low : value > high ? high : value;
}

const int32_t *enh_adapt_beta(const EnhRulePlan *plan, const EnhFrame *frame,
                              const int32_t *first_rows) {
  Work *work = plan->work;
  const size_t padded = frame->framing->padded;
  int32_t *rows = (int32_t *)(work->speech + padded);
  const float snr = frame->kernels->estimate->subtract_amplitude(work->speech, frame->bins, padded);
  const float snr_db = 10 * log10f(within(snr, 1, ENH_MAX_SNR));

  float threshold[BARKS], highest = 0;
  masking_thresholds(threshold, work);
  for (int bark = 0; bark < BARKS; bark++)
    highest = threshold[bark] > highest ? threshold[bark] : highest;
  for (int bark = 0; bark < BARKS; bark++) {
    const float masking =
        within(1 + 10 / (float)M_LN10 / MASKING_RANGE_DB * logf(threshold[bark] / highest), 0, 1);
    const float beta = PER_DB * snr_db + (PER_MASKING + PER_BOTH * snr_db) * masking;
    const int32_t offset =
        enh_adaptive_beta_step(beta) * (int32_t)enh_curve_points(ENH_CURVE_LEAST_BITS);
    for (size_t k = work->edge[bark]; k < work->edge[bark + 1]; k++)
      rows[k] = first_rows[k] + offset;
  }
  return rows;
}
