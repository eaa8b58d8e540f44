#pragma once

#include "job.h"

/* Reads "START-END" into the options' noise range. Times are seconds, or [hours:]minutes:seconds.
 */
gboolean parse_noise_range(const char *text, Options *options, GError **error);
