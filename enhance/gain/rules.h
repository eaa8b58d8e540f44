/* The third stage: each rule sets bins->gain and bins->clean. */
#pragma once

#include "stft/frame.h"

typedef struct EnhRulePlan EnhRulePlan;

typedef struct {
  /* Sets the plan's table, work and state_size, as far as it needs them. May be nullptr. */
  EnhStatus (*prepare)(EnhRulePlan *plan, const EnhFraming *framing, EnhError *error);
  /* state has state_size bytes for each of the frame's channels, and starts as zeros. */
  void (*apply)(const EnhRulePlan *plan, void *state, const EnhFrame *frame);
  bool takes_prior; /* its gain follows from xi */
} EnhRule;

struct EnhRulePlan {
  const EnhRule *rule;
  const EnhParams *params;
  float smoothing;   /* the decision-directed weight, per hop */
  const void *table; /* shared */
  void *work;        /* the rule's own, freed with the plan */
  size_t state_size;
};

extern const EnhRule enh_wiener_rule, enh_amplitude_rule, enh_multidim_rule;
extern const EnhRule enh_robust_rule, enh_subtraction_rule;

/* nullptr if there is no such estimator. */
const EnhRule *enh_rule(EnhEstimator estimator);

/* params must outlive the plan. Release it even after a failure. */
[[nodiscard]] EnhStatus enh_plan_rule(EnhRulePlan *plan, const EnhParams *params,
                                      const EnhFraming *framing, float smoothing, EnhError *error);
void enh_release_rule(EnhRulePlan *plan);

static inline void enh_apply_rule(const EnhRulePlan *plan, void *state, const EnhFrame *frame) {
  plan->rule->apply(plan, state, frame);
}
