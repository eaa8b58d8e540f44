/* From an estimator's name and the user's values to alpha, beta and eta at each frequency. */
#pragma once

#include <math.h>
#include <stdint.h>

#include "enhance.h"
#include "gain/gwsa.h"

constexpr double ENH_AUDITORY_TOP_HZ = 8000;

/* Adaptive beta moves in steps, which are closest near 0, where the gain changes fastest. */
constexpr double ENH_LEAST_ADAPTIVE_BETA = 0.001;
constexpr double ENH_MOST_ADAPTIVE_BETA = 4;
enum { ENH_ADAPTIVE_BETA_STEPS = 32 };

static inline double enh_adaptive_beta_at(size_t step) {
  const double share = (double)step / ENH_ADAPTIVE_BETA_STEPS;
  return fmax(ENH_MOST_ADAPTIVE_BETA * share * share, ENH_LEAST_ADAPTIVE_BETA);
}

static inline int32_t enh_adaptive_beta_step(float beta) {
  const float share = beta / (float)ENH_MOST_ADAPTIVE_BETA;
  return share < 1 ? (int32_t)(sqrtf(share) * ENH_ADAPTIVE_BETA_STEPS + 0.5f)
                   : ENH_ADAPTIVE_BETA_STEPS;
}

/* A fixed value has equal ends. It is a table's key, so it has no padding. */
typedef struct {
  double alpha_low, alpha_high, beta_low, beta_high, eta;
  int32_t adaptive_beta;
  int32_t estimator; /* for messages */
} EnhExponentPlan;

EnhExponentPlan enh_exponent_plan(const EnhParams *params);
EnhExponents enh_exponents_at(const EnhExponentPlan *plan, double hz);
EnhStatus enh_check_exponents(const EnhExponentPlan *plan, EnhError *error);
/* For the same plan, a message that names the condition that these exponents break. */
EnhStatus enh_check_one_set(const EnhExponentPlan *plan, EnhExponents exponents, EnhError *error);
