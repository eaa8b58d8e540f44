/* Which rule serves each estimator, and the rules that follow from xi and gamma bin by bin. */
#include "gain/rules.h"

#include "gain/adaptive_beta.h"
#include "gain/curve.h"

static void apply_wiener(const EnhFrame *frame) {
  frame->kernels->gain->wiener(frame->bins, frame->framing->padded);
}

const EnhRule enh_wiener_rule = {.apply = apply_wiener, .takes_prior = true};

static EnhStatus prepare_amplitude(EnhPlan *plan, EnhError *error) {
  const EnhExponentPlan exponents = enh_exponent_plan(&plan->params);
  EnhStatus status = ENH_OK;
  plan->rule_table = enh_curve_acquire(&exponents, &plan->stft.framing, &status, error);
  return status == ENH_OK && exponents.adaptive_beta ? enh_prepare_adaptive_beta(plan, error)
                                                     : status;
}

static void apply_amplitude(const EnhFrame *frame) {
  const EnhCurve *curve = frame->plan->rule_table;
  const EnhGainKernels *kernels = frame->kernels->gain;
  if (curve->fits)
    kernels->fitted(frame->bins, (const EnhFitBlock *)curve->fits, curve->blocks,
                    frame->framing->padded);
  else
    kernels->tabulated(frame->bins, curve->table, curve->step_bits,
                       frame->plan->rule_work ? enh_adapt_beta(frame, curve->start) : curve->start,
                       frame->framing->padded);
}

const EnhRule enh_amplitude_rule = {
    .prepare = prepare_amplitude, .apply = apply_amplitude, .takes_prior = true};

const EnhRule *enh_rule(EnhEstimator estimator) {
  switch (estimator) {
  case ENH_ESTIMATOR_WIENER:
    return &enh_wiener_rule;
  case ENH_ESTIMATOR_MMSE_STSA:
  case ENH_ESTIMATOR_LSA:
  case ENH_ESTIMATOR_WBETA_SA:
  case ENH_ESTIMATOR_BETA_SA:
  case ENH_ESTIMATOR_WE:
  case ENH_ESTIMATOR_COSH:
  case ENH_ESTIMATOR_WCOSH:
  case ENH_ESTIMATOR_GWSA:
    return &enh_amplitude_rule;
  case ENH_ESTIMATOR_MULTIDIM:
    return &enh_multidim_rule;
  case ENH_ESTIMATOR_ROBUST_MMSE:
    return &enh_robust_rule;
  case ENH_ESTIMATOR_SPECTRAL_SUBTRACTION:
    return &enh_subtraction_rule;
  }
  return NULL;
}
