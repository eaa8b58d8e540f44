/* Beta from the frame's SNR and masking threshold (You et al.; Plourde 2009, eq. 3.46). */
#pragma once

#include "engine/stage.h"

EnhStatus enh_prepare_adaptive_beta(EnhPlan *plan, EnhError *error);
/* From the start of each bin's first row in the curve's table to that of its row for this hop. */
const int32_t *enh_adapt_beta(const EnhFrame *frame, const int32_t *first_rows);
