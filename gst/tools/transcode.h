#pragma once

#include "formats.h"

/* Writes the job's input to path, with the surveyed tracks cleaned and the rest copied. */
gboolean transcode(Job *job, const Container *container, GPtrArray *tracks, const char *path);
