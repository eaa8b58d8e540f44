/* What GStreamer's Matroska elements get wrong. */
#pragma once

#include "rewrite.h"

/* If the file is Matroska, gives the parser's streams the times that it states. */
void matroska_keep_times(GstElement *parser, Span file);
gboolean matroska_has_attachments(Span file);
/* The muxer writes a tag with a space or an accent quoted and escaped; this undoes that. */
void matroska_unquote_tags(Span file);
