/* The second stage: sets bins->gamma and bins->xi. */
#pragma once

#include "engine/stage.h"

EnhStatus enh_prepare_prior(EnhPlan *plan, EnhError *error);
void enh_estimate_prior(const EnhFrame *frame);
