/* The end of an audio branch: sample format, rate, layout and bitrate. */
#pragma once

#include "formats.h"

typedef struct {
  GstCaps *caps;   /* a kind that the muxer takes */
  GstPad *raw_end; /* the last pad before the encoder; not a reference */
  int rate;
  guint priming; /* in samples, unless the codec signals it by itself */
  gboolean withholds_end;
} Encoding;

/* From floats to the track's own codec and bitrate, where the muxer allows. */
GstPad *branch_add_encoder(Pipeline *pipeline, GstPad *end, const Track *track,
                           const Container *container, GstElement *muxer, Encoding *encoding);
