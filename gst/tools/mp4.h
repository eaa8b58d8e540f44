/* What GStreamer's MP4 and MOV muxers leave out, written into the finished file (ISO 14496-12).
 * A track's number counts from 0, among those of its kind. Both return whether they found a place.
 */
#pragma once

#include "rewrite.h"

/* Makes the audio track skip its first samples, and then last for so many. */
gboolean mp4_set_edit(Span file, guint track, guint64 skipped, guint64 length, int rate);
/* Turns the video track as a GST_TAG_IMAGE_ORIENTATION says. */
gboolean mp4_set_orientation(Span file, guint track, const char *orientation);
