#include "gain/exponents.h"

#include <math.h>

#include "support/error.h"

constexpr double MASKING_FROM_HZ = 2000.0;
constexpr double COCHLEA_HZ = 165.4;

static double value_or(double value, double own) { return value == ENH_UNSET ? own : value; }

static bool is_auditory(EnhMode mode, double value, bool by_default) {
  return mode == ENH_MODE_AUDITORY || (mode == ENH_MODE_AUTO && value == ENH_UNSET && by_default);
}

static void take_alpha(EnhExponentPlan *plan, const EnhParams *p, bool auditory_by_default) {
  const bool auditory = is_auditory(p->alpha_mode, p->alpha, auditory_by_default);
  plan->alpha_low = auditory ? p->auditory_alpha_low : value_or(p->alpha, 0.5);
  plan->alpha_high = auditory ? p->auditory_alpha_high : plan->alpha_low;
}

static void take_beta(EnhExponentPlan *plan, const EnhParams *p, bool auditory_by_default,
                      double own) {
  plan->adaptive_beta = p->beta_mode == ENH_MODE_ADAPTIVE;
  if (plan->adaptive_beta)
    return;
  const bool auditory = is_auditory(p->beta_mode, p->beta, auditory_by_default);
  plan->beta_low = auditory ? p->auditory_beta_low : value_or(p->beta, own);
  plan->beta_high = auditory ? p->auditory_beta_high : plan->beta_low;
}

/* Plourde 2009, Table 6.1. */
EnhExponentPlan enh_exponent_plan(const EnhParams *p) {
  EnhExponentPlan plan = {.beta_low = 1, .beta_high = 1, .estimator = (int32_t)p->estimator};
  switch (p->estimator) {
  case ENH_ESTIMATOR_LSA:
    plan.beta_low = plan.beta_high = 0;
    break;
  case ENH_ESTIMATOR_BETA_SA:
    take_beta(&plan, p, false, -1);
    break;
  case ENH_ESTIMATOR_WE:
    plan.alpha_low = plan.alpha_high = -value_or(p->exponent, -1) / 2;
    break;
  case ENH_ESTIMATOR_COSH:
    plan.alpha_low = plan.alpha_high = plan.eta = 0.5;
    break;
  case ENH_ESTIMATOR_WCOSH:
    plan.alpha_low = plan.alpha_high = (1 - value_or(p->exponent, -0.5)) / 2;
    plan.eta = 0.5;
    break;
  case ENH_ESTIMATOR_WBETA_SA:
    take_alpha(&plan, p, true);
    take_beta(&plan, p, true, 1.0 / 3);
    break;
  case ENH_ESTIMATOR_GWSA:
    take_alpha(&plan, p, false);
    take_beta(&plan, p, false, 1);
    plan.eta = value_or(p->eta, 0.25);
    break;
  default:
    break;
  }
  return plan;
}

/* Plourde 2009, eq. 5.10 to 5.12, at the thesis's bandwidth whatever the rate. */
EnhExponents enh_exponents_at(const EnhExponentPlan *plan, double hz) {
  hz = fmin(hz, ENH_AUDITORY_TOP_HZ);
  const double masking = fmax(hz - MASKING_FROM_HZ, 0) / (ENH_AUDITORY_TOP_HZ - MASKING_FROM_HZ);
  const double place = log1p(hz / COCHLEA_HZ) / log1p(ENH_AUDITORY_TOP_HZ / COCHLEA_HZ);
  return (EnhExponents){plan->alpha_low + (plan->alpha_high - plan->alpha_low) * masking,
                        plan->beta_low + (plan->beta_high - plan->beta_low) * place, plan->eta};
}

EnhStatus enh_check_one_set(const EnhExponentPlan *plan, EnhExponents e, EnhError *error) {
  const char *condition = enh_gwsa_broken_condition(e);
  if (!condition)
    return ENH_OK;
  if (plan->estimator == ENH_ESTIMATOR_WE)
    return enh_fail(error, ENH_ERR_DOMAIN, "exponent is %g, but the estimator needs exponent > -2",
                    -2 * e.alpha);
  if (plan->estimator == ENH_ESTIMATOR_WCOSH)
    return enh_fail(error, ENH_ERR_DOMAIN, "exponent is %g, but the estimator needs exponent > -1",
                    1 - 2 * e.alpha);
  if (plan->estimator == ENH_ESTIMATOR_BETA_SA)
    return enh_fail(error, ENH_ERR_DOMAIN, "beta is %g, but the estimator needs beta > -2", e.beta);
  return enh_fail(error, ENH_ERR_DOMAIN,
                  "alpha is %g, beta %g and eta %g, but the estimator needs %s", e.alpha, e.beta,
                  e.eta, condition);
}

EnhStatus enh_check_exponents(const EnhExponentPlan *plan, EnhError *error) {
  /* From the top, where the auditory values are the most extreme. */
  enum { FREQUENCIES = 32 };
  EnhStatus status = ENH_OK;
  for (int i = FREQUENCIES; i >= 0 && status == ENH_OK; i--) {
    EnhExponents exponents = enh_exponents_at(plan, i * ENH_AUDITORY_TOP_HZ / FREQUENCIES);
    for (int end = 0; end <= plan->adaptive_beta && status == ENH_OK; end++) {
      if (plan->adaptive_beta)
        exponents.beta = end ? ENH_MOST_ADAPTIVE_BETA : ENH_LEAST_ADAPTIVE_BETA;
      status = enh_check_one_set(plan, exponents, error);
    }
  }
  return status;
}
