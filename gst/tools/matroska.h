/* Where GStreamer's Matroska elements would not give back what went in. */
#pragma once

#include "pipeline.h"

/* If the input is Matroska, has this stream of it keep the times that the file gives. */
void matroska_keep_times(const Pipeline *pipeline, GstPad *pad);
/* The muxer writes a tag with a space or an accent quoted and escaped; this undoes that. */
gboolean matroska_unquote_tags(Job *job, const char *path);
