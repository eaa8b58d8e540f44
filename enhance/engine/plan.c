#include "engine/plan.h"

#include "settings/settings.h"
#include "support/error.h"

static EnhStatus plan_stages(EnhPlan *plan, const EnhModel *model, size_t channels,
                             EnhError *error) {
  const EnhParams *params = &plan->params;
  const EnhFraming *framing = &plan->stft.framing;
  const bool rule_needs_noise = !enh_rule(params->estimator)->takes_prior;
  plan->noise_from_network = plan->network_alone || (plan->learned && rule_needs_noise);
  plan->holds_notes = params->noise_estimator == ENH_NOISE_TRACKING;
  plan->noise = enh_plan_noise(params, framing,
                               !plan->learned     ? ENH_NOISE_FOR_SNR
                               : rule_needs_noise ? ENH_NOISE_FOR_RULE
                                                  : ENH_NOISE_BESIDE_NETWORK);
  plan->snr = enh_plan_snr(params, framing);
  plan->limit = enh_plan_limit(params, framing, plan->learned);
  plan->offset = enh_plan_offset(framing);
  plan->link = enh_plan_link(framing);
  plan->mute = enh_plan_mute(framing);
  plan->held = enh_plan_held(framing);
  plan->whine = enh_plan_whine(framing);
  enh_plan_tones(&plan->tones, framing);
  EnhStatus status = enh_plan_profile(&plan->profile, params, framing, error);
  if (status == ENH_OK && plan->learned)
    status = enh_plan_learned(&plan->network, model, framing, plan->snr.floor, error);
  if (status == ENH_OK)
    status = enh_plan_rule(&plan->rule, params, framing, plan->snr.smoothing, error);
  if (status != ENH_OK)
    return status;
  plan->rule_states = enh_allocate(plan->rule.state_size * channels);
  return plan->rule_states ? ENH_OK : enh_out_of_memory(error);
}

EnhStatus enh_plan_create(const EnhConfig *config, const EnhModel *model, size_t lookahead_steps,
                          const EnhParams *params, EnhPlan **out, EnhError *error) {
  EnhPlan *plan = enh_allocate(sizeof *plan);
  if (!plan)
    return enh_out_of_memory(error);
  const EnhSnrEstimator active = enh_active_snr_estimator(config, params);
  plan->params = *params;
  plan->two_step = active == ENH_SNR_TWO_STEP;
  plan->learned = active == ENH_SNR_LEARNED;
  plan->network_alone = plan->learned && enh_learned_is_full_band(model);

  EnhStatus status = ENH_OK;
  const EnhWindow window = enh_active_window(config, params);
  enh_stft_init(&plan->stft, enh_framing(config, window, lookahead_steps), &status, error);
  if (status == ENH_OK)
    status = plan_stages(plan, model, config->channels, error);
  if (status != ENH_OK) {
    enh_plan_destroy(plan);
    return status;
  }
  plan->params.profile = nullptr; /* the caller's */
  *out = plan;
  return ENH_OK;
}

void enh_plan_destroy(EnhPlan *plan) {
  while (plan) {
    EnhPlan *next = plan->next_retired;
    enh_stft_release(&plan->stft);
    enh_release_learned(&plan->network);
    enh_release_rule(&plan->rule);
    enh_free(plan->rule_states);
    enh_free(plan->profile.power);
    enh_free(plan);
    plan = next;
  }
}
