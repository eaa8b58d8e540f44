/* The second stage on the statistical path: sets bins->gamma and bins->xi. Its only memory is
 * bins->clean, which the rule leaves. net/learned.h is the learned form of this stage. */
#pragma once

#include "stft/frame.h"

typedef struct {
  float smoothing; /* per hop */
  float floor;     /* of xi */
} EnhSnrPlan;

EnhSnrPlan enh_plan_snr(const EnhParams *params, const EnhFraming *framing);
/* Decision-directed (Plourde 2009, eq. 3.55). */
void enh_estimate_snr(const EnhSnrPlan *plan, const EnhFrame *frame);
/* Plapous et al.: a first pass of the rule gives an SNR without the recursion's frame of lag. */
void enh_refine_snr(const EnhSnrPlan *plan, const EnhFrame *frame);
