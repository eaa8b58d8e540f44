/* The element as the command line sets it up. */
#pragma once

#include "job.h"

/* A floating reference, or NULL. */
GstElement *enhancer_new(const Options *options, GError **error);
/* Whether it has noise-estimator=profile and no file to load one from. */
gboolean enhancer_needs_profile(const Options *options);
/* Has it process the lead-in, and output none of it, before its first real buffer. With `learn`,
 * the lead-in becomes its noise profile. The lead-in must outlive the element's streaming. */
void enhancer_settle(GstElement *enhancer, GByteArray *lead_in, const GstAudioInfo *info,
                     gboolean learn);
