/* Keeps timestamps, flags, metas and events with the samples that they came with. */
#pragma once

#include <gst/audio/audio.h>

/* The time and offset of one sample; later ones are counted from it. */
typedef struct {
  guint64 sample;
  GstClockTime time;
  guint64 offset;
} Anchor;

typedef struct {
  GQueue marks;
  int rate;
  guint64 in, out; /* samples so far */
  Anchor in_anchor, out_anchor;
  gboolean in_gap, out_gap;
  gboolean restart; /* the next timestamp is taken as it is */
} Timeline;

/* Forgets everything. Events that were held are added to the queue, if there is one. */
void timeline_reset(Timeline *timeline, GQueue *events);
/* Only when nothing is held. */
void timeline_set_rate(Timeline *timeline, int rate);

/* Notes a buffer that brings the count of samples to `end`. */
void timeline_add_buffer(Timeline *timeline, GstBuffer *buffer, guint64 end);
void timeline_add_event(Timeline *timeline, GstEvent *event);

/* The next event that must leave before the next sample does, or NULL. */
GstEvent *timeline_take_event(Timeline *timeline);
/* How many of the available samples may leave as one buffer. */
guint64 timeline_next_length(const Timeline *timeline, guint64 available);
/* Stamps the next buffer. It is flagged as a gap if it came as one. */
void timeline_stamp(Timeline *timeline, GstBuffer *buffer, guint64 samples);
/* Of a sample that has not left yet. */
GstClockTime timeline_time_of(const Timeline *timeline, guint64 sample);

/* Copies the metas that hold for the processed audio. Makes *to if it is NULL and there is one. */
void timeline_copy_metas(GstBuffer **to, GstBuffer *from);
