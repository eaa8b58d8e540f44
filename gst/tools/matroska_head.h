/* From one Matroska file to another, the muxer's description of the file is replaced by the
 * input's: tags, chapters, attachments, and each track's name, language and flags. */
#pragma once

#include "job.h"

/* Has the muxer leave room for that before the first cluster. */
void matroska_reserve_head(GstElement *muxer, Span input);
/* Rewrites the finished output in place. Returns FALSE, with nothing changed, if there is no room.
 */
gboolean matroska_carry_head(Span input, Span output, gboolean with_attachments);
