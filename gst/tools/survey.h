/* A first look at the input: what each audio track is, and a stretch of it to settle on. */
#pragma once

#include "job.h"

enum { OPENING_SAMPLES = 2048 };

typedef struct {
  GstCaps *caps;     /* as stored */
  GstAudioInfo info; /* as decoded */
  guint bitrate;
  GstClockTime duration; /* may be NONE */
  GByteArray *lead_in;   /* interleaved floats */
  gboolean lead_in_is_noise, is_empty;
  float opening[OPENING_SAMPLES]; /* the power of each of the first samples */
  double first_second_energy;
} Track;

/* Whether the first samples are all but silent, as when they are an earlier encoder's priming. */
gboolean track_opens_silently(const Track *track, GstClockTime length);

/* The audio tracks in order, or NULL if the job failed. With `long_lead_in`, that is the first
 * few minutes, whatever the options say. */
GPtrArray *survey(Job *job, gboolean long_lead_in);
