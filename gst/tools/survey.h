/* A first look at the input: what each audio track is, and a stretch of it to settle on. */
#pragma once

#include "job.h"

typedef struct {
  GstCaps *caps;     /* as stored */
  GstAudioInfo info; /* as decoded */
  guint bitrate;
  GstClockTime duration; /* may be NONE */
  GByteArray *lead_in;   /* interleaved floats */
  gboolean lead_in_is_noise, is_empty;
} Track;

/* The audio tracks in order, or NULL if the job failed. With `long_lead_in`, that is the first
 * few minutes, whatever the options say. */
GPtrArray *survey(Job *job, gboolean long_lead_in);
