/* Turns the library's levels into bus messages. */
#pragma once

#include "outbox.h"
#include "properties.h"

typedef struct {
  EnhLevels sum;
  guint hops;
  GstClockTime start, duration;
} Interval;

typedef struct {
  Outbox outbox;
  Interval interval;
  gboolean speaking;
  GstClockTime heard; /* sound since the reset */
  GstClockTime pause; /* since the last hop of speech */
  GstClockTime end;   /* the timestamp up to which there has been audio or a gap */
} Meter;

/* Takes the levels of one hop, and posts what is due. */
void meter_add(Meter *meter, const MessageSettings *settings, const EnhLevels *levels,
               GstClockTime time, GstClockTime duration);
/* A stretch without audio counts as a pause. */
void meter_add_pause(Meter *meter, GstClockTime hangover, GstClockTime time, GstClockTime duration);
/* The timestamp at which speech stops if nothing more comes. */
GstClockTime meter_stop_time(const Meter *meter, GstClockTime hangover);
/* Posts that speech has stopped then, if it had started. */
void meter_end_hangover(Meter *meter, GstClockTime hangover);
/* Posts all the levels that have been added, and starts a new interval. */
void meter_post_levels(Meter *meter);
/* Posts that speech has stopped, if it had started. */
void meter_end_speech(Meter *meter);
/* The same for a new stream. Drops the interval that has begun. */
void meter_reset(Meter *meter);
static inline gboolean meter_is_idle(const Meter *meter, const MessageSettings *settings) {
  return !settings->post_levels && !settings->post_speech && !meter->speaking &&
         !meter->interval.hops && !meter->outbox.waiting.length;
}
