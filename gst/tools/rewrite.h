/* Corrections to a finished file that move none of its contents. */
#pragma once

#include "job.h"

/* Maps the file for writing. start is NULL if the job failed. */
Span rewrite_begin(Job *job, const char *path);
void rewrite_end(Span file);
/* Replaces all but the first `kept` bytes. */
gboolean rewrite_tail(Job *job, const char *path, gsize kept, Span tail);
