/* Notices when a live sender stops without saying so, as it does between talk spurts. */
#pragma once

#include <gst/gst.h>

/* Called on a thread of its own, with the sink pad's stream lock held. */
typedef void (*WatchdogAction)(GstElement *element);

typedef struct {
  GstElement *element;
  GstPad *sink_pad;
  WatchdogAction action;
  gint live; /* atomic */

  /* Under the object lock. */
  GstClockTime upstream_latency;
  GstClockTime deadline; /* on the element's clock; none while a buffer is being handled */
  GstClockID alarm;

  /* The streaming thread's. How long after its running time a buffer has lately come, at worst. */
  GstClockTime lateness;
} Watchdog;

void watchdog_init(Watchdog *dog, GstElement *element, GstPad *sink_pad, WatchdogAction action);
/* From any thread, with upstream's answer to a latency query. */
void watchdog_set_upstream(Watchdog *dog, gboolean live, GstClockTime latency);
static inline gboolean watchdog_is_on(Watchdog *dog) { return g_atomic_int_get(&dog->live); }
/* Stops the watch. */
void watchdog_stand_down(Watchdog *dog);
/* A buffer has come. Stops the watch. */
void watchdog_note_arrival(Watchdog *dog, GstClockTime running_time, GstClockTime duration);
/* Acts unless the buffer that starts at this running time comes about when it should. */
void watchdog_expect(Watchdog *dog, GstClockTime running_time);
/* Stops the watch, and forgets how late buffers have been. */
void watchdog_reset(Watchdog *dog);
