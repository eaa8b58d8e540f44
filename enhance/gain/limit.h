/* From the rule's gain to the one that is applied. */
#pragma once

#include "engine/stage.h"

void enh_prepare_limit(EnhPlan *plan);
void enh_limit_gain(const EnhFrame *frame);
