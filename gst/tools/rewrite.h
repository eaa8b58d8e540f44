/* Corrections to a finished file that change no size or offset. */
#pragma once

#include "job.h"

typedef struct {
  guint8 *start, *end;
} Span;

/* Maps the file for writing. start is NULL if the job failed. */
Span rewrite_begin(Job *job, const char *path);
void rewrite_end(Span file);
