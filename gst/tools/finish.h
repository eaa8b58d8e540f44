/* Adds to a finished file what its muxer left out. */
#pragma once

#include "branch.h"

/* The branches are in the file's order. */
gboolean finish_file(Job *job, const Container *container, const GList *branches, const char *path);
