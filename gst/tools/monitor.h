/* Watches the first audio track on both sides of the element, for progress, summary and picture. */
#pragma once

#include "spectrogram.h"
#include "survey.h"

typedef struct {
  Job *job;
  const Track *track;
  GstAudioInfo info; /* may change on the way */
  guint64 samples;
  double seconds;
  GArray *energies; /* a float for each tenth of a second */
  Spectrogram *spectrogram;
} Tap;

typedef struct {
  Tap before, after;
} Monitor;

void monitor_init(Monitor *monitor, Job *job, const Track *track);
void monitor_clear(Monitor *monitor);
void monitor_attach(Monitor *monitor, GstPad *before, GstPad *after);
/* Sets the job's summary, and draws the picture if one is wanted. */
gboolean monitor_finish(Monitor *monitor, guint tracks, double seconds_taken);
