/* P(v) for every bin, in a form that the kernels can run. */
#pragma once

#include "gain/exponents.h"
#include "kernels/kernels.h"
#include "stft/framing.h"

/* Either fits, or, where no fit is accurate or beta adapts, a table. */
typedef struct {
  EnhFitBlock *fits;
  size_t blocks;
  float *table;
  int step_bits;
  int32_t *start; /* of each bin's row; with adaptive beta, the first of its rows */
} EnhCurve;

/* Shared: see enh_shared_acquire(). */
const EnhCurve *enh_curve_acquire(const EnhExponentPlan *exponents, const EnhFraming *framing,
                                  EnhStatus *status, EnhError *error);
