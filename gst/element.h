/* The inside of the element. */
#pragma once

#include <gst/base/gstadapter.h>

#include "engine.h"
#include "gstspeechenhance.h"
#include "meter.h"
#include "packets.h"
#include "planar.h"
#include "timeline.h"
#include "watchdog.h"

/* A run is a stretch of contiguous audio. All of this is under the sink pad's stream lock. */
typedef struct {
  GstAudioInfo info;
  GstAdapter *adapter;
  guint8 *hop_in;  /* for input that is split between buffers or misaligned */
  guint8 *hop_out; /* for output that is split between buffers */
  gsize spare;     /* samples at the end of hop_out that have yet to leave */
  Timeline timeline;
  Packets packets;
  Planar planar;
  Meter meter;
  guint64 processed; /* samples that the library has given back, on the timeline's count */
  gsize unprimed;    /* samples of the library's delay still to discard in this run */
  gsize fragment;    /* bytes of a sample frame whose rest has yet to come */
  gboolean draining;
  gboolean warned_of_profile;
  GstFlowReturn failure; /* of a drain, for the next buffer to return */
} Stream;

struct _GstSpeechEnhance {
  GstAudioFilter parent;
  Engine engine;
  Stream stream;
  Watchdog watchdog;

  /* Under the object lock. */
  Settings settings;
  GstClockTime latency;
  gboolean reverse;
  char *last_warning;
  EnhSnrEstimator notified_snr;

  GPtrArray *first_values; /* the GParamSpecs that g_object_new() was given */
  GThread *syncing_thread; /* atomic: the streaming thread, while it runs the controllers */
};

/* stream.c: from input buffers through the engine to output buffers. */

static inline guint64 stream_held(const Stream *s) { return s->timeline.in - s->timeline.out; }
static inline GstClockTime stream_duration(const Stream *s, guint64 samples) {
  return gst_util_uint64_scale_int_round(samples, GST_SECOND, s->info.rate);
}

void stream_init(GstSpeechEnhance *self);
void stream_clear(GstSpeechEnhance *self);
void stream_set_format(GstSpeechEnhance *self, const GstAudioInfo *info);
GstFlowReturn stream_submit(GstSpeechEnhance *self, GstBuffer *buffer);
/* Gives the next buffer to send, after sending the events that precede it; NULL if there is none.
 */
GstFlowReturn stream_next_output(GstSpeechEnhance *self, GstBuffer **output);
/* Sends all held audio, and ends the run. */
GstFlowReturn stream_drain(GstSpeechEnhance *self, const char *reason);
/* Drops held audio, but sends held events and keeps the estimates. */
void stream_end_run(GstSpeechEnhance *self);
/* Drops held audio and estimates. Held events are added to the queue, if there is one. */
void stream_discard(GstSpeechEnhance *self, GQueue *events);
/* Lets go of upstream's buffers without ending the run. */
void stream_release_input(GstSpeechEnhance *self);

/* transform.c: the base classes' virtual functions. */
void transform_class_init(GstAudioFilterClass *filter_class);
void transform_init(GstSpeechEnhance *self);

/* gstspeechenhance.c */

/* Posts and frees the error. */
void element_post_error(GstSpeechEnhance *self, GstMessageType type, GError *error);
/* Notifies active-snr-estimator if it has changed. */
void element_check_active_snr(GstSpeechEnhance *self);
