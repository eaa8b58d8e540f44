/* From an estimator's name and the user's values to alpha, beta and eta at each frequency. */
#pragma once

#include <stdint.h>

#include "enhance.h"
#include "gain/gwsa.h"

#define ENH_AUDITORY_TOP_HZ 8000.0
enum { ENH_ADAPTIVE_BETA_STEPS = 16 }; /* from 0 to 1 */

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
