#include "snr/snr.h"

#include <math.h>

constexpr double SMOOTHING_STEP_SECONDS = 0.01;

EnhSnrPlan enh_plan_snr(const EnhParams *params, const EnhFraming *framing) {
  return (EnhSnrPlan){
      .smoothing = (float)pow(params->smoothing, enh_hop_seconds(framing) / SMOOTHING_STEP_SECONDS),
      .floor = (float)pow(10, params->snr_floor_db / 10),
  };
}

void enh_estimate_snr(const EnhSnrPlan *plan, const EnhFrame *frame) {
  frame->kernels->estimate->decision_directed(frame->bins, plan->smoothing, plan->floor,
                                              frame->framing->padded);
}

void enh_refine_snr(const EnhSnrPlan *plan, const EnhFrame *frame) {
  frame->kernels->spectrum->limit(frame->bins->xi, frame->bins->clean, plan->floor, ENH_MAX_SNR,
                                  frame->framing->padded);
}
