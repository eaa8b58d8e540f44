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

/* A template of the muxer's that takes these caps, or NULL. */
GstPadTemplate *muxer_template_for(GstElement *muxer, GstCaps *caps);

typedef struct {
  const char *name, *caps, *encoder;
  guint channels; /* the most that GStreamer's encoder puts in the right order */
  guint priming;
  gboolean withholds_end; /* the encoder never gives back as many of the last samples */
  guint most_per_channel; /* bit/s; 0 if the codec has no bitrate to set */
  const guint *steps;     /* the only bitrates in kbit/s, if it has such a list */
} Codec;

/* NULL if we do not write it. */
const Codec *codec_of(const GstCaps *stream);
const Codec *codec_named(const char *name);
/* The input's own, or the container's usual one, or else one that takes many channels. NULL if the
 * job failed. */
const Codec *choose_codec(Job *job, const Track *track, const Container *container,
                          GstElement *muxer);
void refuse_channels(Job *job, const Codec *codec, const Track *track);
