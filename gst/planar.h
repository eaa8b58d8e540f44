/* The library takes interleaved audio, so planar audio is converted as it enters and leaves. */
#pragma once

#include <gst/audio/audio.h>

typedef struct {
  GstAudioInfo planar, interleaved;
  GstAudioConverter *to_interleaved, *to_planar; /* NULL for an interleaved stream */
} Planar;

void planar_set_format(Planar *planar, const GstAudioInfo *info);
void planar_clear(Planar *planar);
/* These take the buffer, and return one with the same stamps, flags and metas; NULL if the buffer
 * cannot be read. An interleaved stream's buffers come back as they are. */
GstBuffer *planar_interleave(Planar *planar, GstBuffer *buffer);
GstBuffer *planar_restore(Planar *planar, GstBuffer *buffer);
