/* Which container and codec the output gets. */
#pragma once

#include "pipeline.h"
#include "survey.h"

/* How a container deals with what comes before the first real sample or picture. */
typedef enum {
  PRIMING_UNSIGNALLED,
  PRIMING_UNTIMED, /* nor can one stream start later than another */
  PRIMING_EDIT_LIST,
  PRIMING_INFO_FRAME,
} PrimingSignal;

typedef struct {
  const char *extensions; /* each between dots */
  const char *muxer;
  const char *codec; /* where the input's will not do */
  enum { ANY_STREAMS, AUDIO_TRACKS, ONE_TRACK, ONE_CODEC } holds;
  PrimingSignal priming;
} Container;

const Container *container_for(Job *job, const char *path);
gboolean container_is_wav(const Container *container);
gboolean container_is_matroska(const Container *container);

typedef struct {
  GstCaps *caps;   /* a kind that the muxer takes */
  GstPad *raw_end; /* the last pad before the encoder; not a reference */
  int rate;
  guint priming; /* in samples, unless the codec signals it by itself */
} Encoding;

/* From floats to the track's own codec and bitrate, where the muxer allows. */
GstPad *branch_add_encoder(Pipeline *pipeline, GstPad *end, const Track *track,
                           const Container *container, GstElement *muxer, Encoding *encoding);
/* A template of the muxer's that takes these caps, or NULL. */
GstPadTemplate *muxer_template_for(GstElement *muxer, GstCaps *caps);
