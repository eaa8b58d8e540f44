/* GStreamer's tags leave out chapters, a recorder's time stamp and much else. So where the output
 * is the same kind of file as the input, it gets the input's own metadata, byte for byte. */
#pragma once

#include "formats.h"
#include "rewrite.h"

/* The ID3v2 tag that the output is to begin with in place of the muxer's. It may be empty. */
Span metadata_prefix(const Container *container, Span input);
/* Has the muxer keep all tags, and leave any room that the next needs. */
void metadata_prepare(const Container *container, Span input, GstElement *muxer);
/* Adds the rest to the finished file, and notes what has no place in it. */
gboolean metadata_carry(Job *job, const Container *container, Span input, const char *path);
