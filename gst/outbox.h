/* Posts element messages in order. Waking the thread that reads the bus costs far more than making
 * a message, so messages that nobody can be waiting for leave in batches. */
#pragma once

#include <gst/base/gstbasetransform.h>

/* A message waits only while it is this far ahead of the clock, and for at most this much audio. */
constexpr GstClockTime OUTBOX_LEAD = 10'000'000'000;

typedef struct {
  GstBaseTransform *element;
  GQueue waiting;      /* of GstMessage */
  GstClockTime oldest; /* the running time of the first of them */
} Outbox;

/* These take the fields. The first may let them wait; the second posts at once. */
void outbox_add(Outbox *outbox, GstStructure *fields, GstClockTime running_time);
void outbox_post(Outbox *outbox, GstStructure *fields);
/* Posts all that wait. */
void outbox_flush(Outbox *outbox);
