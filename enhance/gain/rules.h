/* The third stage: each rule sets bins->gain and bins->clean. */
#pragma once

#include "engine/stage.h"

extern const EnhRule enh_wiener_rule, enh_amplitude_rule, enh_multidim_rule;
extern const EnhRule enh_robust_rule, enh_subtraction_rule;

/* NULL if there is no such estimator. */
const EnhRule *enh_rule(EnhEstimator estimator);
