/* Which rule serves each estimator, and the rules that follow from xi and gamma bin by bin. */
#include "gain/rules.h"

#include "gain/adaptive_beta.h"
#include "gain/curve.h"
#include "support/shared.h"

static void apply_wiener(const EnhRulePlan *, void *, const EnhFrame *frame) {
  frame->kernels->gain->wiener(frame->bins, frame->framing->padded);
}

const EnhRule enh_wiener_rule = {.apply = apply_wiener, .takes_prior = true};

static EnhStatus prepare_amplitude(EnhRulePlan *plan, const EnhFraming *f, EnhError *error) {
  const EnhExponentPlan exponents = enh_exponent_plan(plan->params);
  EnhStatus status = ENH_OK;
  plan->table = enh_curve_acquire(&exponents, f, &status, error);
  return status == ENH_OK && exponents.adaptive_beta ? enh_prepare_adaptive_beta(plan, f, error)
                                                     : status;
}

static void apply_amplitude(const EnhRulePlan *plan, void *, const EnhFrame *frame) {
  const EnhCurve *curve = plan->table;
  const EnhGainKernels *kernels = frame->kernels->gain;
  if (curve->fits)
    (frame->gamma_from_xi ? kernels->fitted_to_prior : kernels->fitted)(
        frame->bins, (const EnhFitBlock *)curve->fits, curve->blocks, frame->framing->padded);
  else
    kernels->tabulated(frame->bins, curve->table, curve->step_bits,
                       plan->work ? enh_adapt_beta(plan, frame, curve->start) : curve->start,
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
  return nullptr;
}

EnhStatus enh_plan_rule(EnhRulePlan *plan, const EnhParams *params, const EnhFraming *framing,
                        float smoothing, EnhError *error) {
  *plan =
      (EnhRulePlan){.rule = enh_rule(params->estimator), .params = params, .smoothing = smoothing};
  return plan->rule->prepare ? plan->rule->prepare(plan, framing, error) : ENH_OK;
}

void enh_release_rule(EnhRulePlan *plan) {
  enh_shared_release(plan->table);
  enh_free(plan->work);
}
