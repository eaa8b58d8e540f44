#include "engine/plan.h"

#include <math.h>

#include "gain/limit.h"
#include "gain/rules.h"
#include "noise/noise.h"
#include "noise/profile.h"
#include "snr/snr.h"
#include "settings/settings.h"
#include "support/error.h"
#include "support/shared.h"

float enh_hop_share(const EnhFraming *framing, double seconds) {
  return (float)-expm1(-enh_hop_seconds(framing) / seconds);
}

unsigned enh_hops_in(const EnhFraming *framing, double seconds) {
  return (unsigned)fmax(round(seconds / enh_hop_seconds(framing)), 1);
}

static EnhStatus prepare(EnhPlan *plan, const EnhConfig *config, EnhError *error) {
  EnhStatus status = ENH_OK;
  enh_stft_init(&plan->stft, enh_framing(config, enh_active_window(config, &plan->params)), &status,
                error);
  enh_prepare_noise(plan);
  enh_prepare_limit(plan);
  if (status == ENH_OK && plan->params.profile)
    status = enh_prepare_profile(plan, error);
  if (status == ENH_OK)
    status = enh_prepare_prior(plan, error);
  if (status == ENH_OK && plan->rule->prepare)
    status = plan->rule->prepare(plan, error);
  if (status != ENH_OK)
    return status;
  plan->rule_states = enh_allocate(plan->rule_state_size * config->channels);
  return plan->rule_states ? ENH_OK : enh_out_of_memory(error);
}

EnhStatus enh_plan_create(const EnhConfig *config, const EnhParams *params, EnhPlan **out,
                          EnhError *error) {
  EnhStatus status = enh_check_values(config, params, error);
  if (status != ENH_OK)
    return status;
  EnhPlan *plan = calloc(1, sizeof *plan);
  if (!plan)
    return enh_out_of_memory(error);
  plan->params = *params;
  plan->active_snr = enh_active_snr_estimator(config, params);
  plan->rule = enh_rule(params->estimator);
  status = prepare(plan, config, error);
  if (status != ENH_OK) {
    enh_plan_destroy(plan);
    return status;
  }
  plan->params.profile = NULL; /* the caller's */
  *out = plan;
  return ENH_OK;
}

void enh_plan_destroy(EnhPlan *plan) {
  while (plan) {
    EnhPlan *next = plan->next_retired;
    enh_stft_release(&plan->stft);
    enh_shared_release(plan->bands);
    enh_shared_release(plan->rule_table);
    free(plan->rule_work);
    free(plan->rule_states);
    free(plan->profile);
    free(plan);
    plan = next;
  }
}
