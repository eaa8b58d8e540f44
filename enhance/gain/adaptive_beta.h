/* Beta from the frame's SNR and masking threshold (You et al.; Plourde 2009, eq. 3.46). */
#pragma once

#include "gain/rules.h"

EnhStatus enh_prepare_adaptive_beta(EnhRulePlan *plan, const EnhFraming *framing, EnhError *error);
/* From the start of each bin's first row in the curve's table to that of its row for this hop. */
const int32_t *enh_adapt_beta(const EnhRulePlan *plan, const EnhFrame *frame,
                              const int32_t *first_rows);
