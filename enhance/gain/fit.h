/* P(v) = (v + 4) (N(t) / D(t))^4 with t = 1 - 8 / (v + 4): a form that needs no table look-ups. */
#pragma once

#include "gain/gwsa.h"
#include "kernels/kernels.h"

enum { ENH_FIT_NODES = 32 };

typedef struct {
  double t[ENH_FIT_NODES];
  double terms[ENH_FIT_TERMS]; /* as in an EnhFitBlock; each fit starts from the last */
} EnhFit;

void enh_fit_init(EnhFit *fit);
/* Returns whether the gains of the fit, in single precision, match the exact ones. */
bool enh_fit(EnhFit *fit, const EnhGwsa *gwsa);
