/* Tells the user what the output's container could not hold, by reading the output back. */
#pragma once

#include "demuxer.h"

/* Removes the tags that describe an old encoding or container, and not the recording. */
void drop_stale_tags(AVDictionary **tags);
/* `origins` has the input's stream for each of the output's, and then null. */
void note_losses(const Demuxer *input, const AVStream *const *origins, const Source *output,
                 const char *extension);
