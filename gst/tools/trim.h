/* Video that was trimmed without being encoded again still holds the pictures back to a key frame,
 * hidden. Muxers drop those, though the rest cannot be decoded without them. */
#pragma once

#include "job.h"

typedef struct {
  Job *job;
  GstClockTime hidden; /* before the first picture that is shown */
  GstClockTime shown;  /* NONE if not known */
  GstSegment segment;
  gboolean has_begun;
} Trim;

/* Sets `hidden` when the first picture passes. */
void trim_measure(Trim *trim, GstPad *pad);
/* Shows the muxer every picture, which makes the stream later by `hidden`. Sets `shown`. */
void trim_undo(Trim *trim, Job *job, GstPad *pad);
