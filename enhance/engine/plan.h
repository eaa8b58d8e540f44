/* One set of parameters, with all that each stage computed from it. The setter's thread makes it.
 */
#pragma once

#include "gain/limit.h"
#include "gain/rules.h"
#include "guard/held.h"
#include "guard/link.h"
#include "guard/mute.h"
#include "guard/offset.h"
#include "guard/tones.h"
#include "guard/whine.h"
#include "net/learned.h"
#include "noise/noise.h"
#include "noise/profile.h"
#include "snr/snr.h"

typedef struct EnhPlan {
  struct EnhPlan *next_retired;
  EnhParams params;
  bool two_step, learned;
  bool network_alone; /* it covers every bin, so the statistical SNR rests */
  bool noise_from_network;
  bool holds_notes; /* the noise estimate moves all the time, and must be told of them */

  EnhStft stft;
  EnhProfilePlan profile;
  EnhNoisePlan noise;
  EnhSnrPlan snr;
  EnhLearnedPlan network;
  EnhRulePlan rule;
  char *rule_states; /* their size depends on the parameters, so they live here */
  EnhLimitPlan limit;

  EnhOffsetPlan offset;
  EnhLinkPlan link;
  EnhMutePlan mute;
  EnhHeldPlan held;
  EnhTonePlan tones;
  EnhWhinePlan whine;
} EnhPlan;

/* The parameters must have passed enh_check_values(). */
[[nodiscard]] EnhStatus enh_plan_create(const EnhConfig *config, const EnhModel *model,
                                        size_t lookahead_steps, const EnhParams *params,
                                        EnhPlan **out, EnhError *error);
/* Also destroys the plans retired before it. Accepts nullptr. */
void enh_plan_destroy(EnhPlan *plan);
