/* The inside of the element. */
#pragma once

#include <gst/base/gstadapter.h>

#include "engine.h"
#include "gstspeechenhance.h"
#include "meter.h"
#include "timeline.h"

GST_DEBUG_CATEGORY_EXTERN(speech_enhance_debug);
#define GST_CAT_DEFAULT speech_enhance_debug

/* A run is a stretch of contiguous audio. Only the streaming thread touches this. */
typedef struct {
  GstAudioInfo info;
  GstAdapter *adapter;
  guint8 *hop; /* for input that is split between buffers or misaligned */
  Timeline timeline;
  Meter meter;
  guint64 processed; /* samples that the library has given back, on the timeline's count */
  gsize unprimed;    /* samples of the library's delay still to discard in this run */
  GstBuffer *ready;  /* processed but not yet sent */
  gsize fragment;    /* bytes of a sample frame whose rest has yet to come */
  gboolean discont;
  gboolean warned_of_profile;
  GstFlowReturn drain_result;
} Stream;

struct _GstSpeechEnhance {
  GstAudioFilter parent;
  Engine engine;
  Stream stream;

  /* Under the object lock. */
  Settings settings;
  GstClockTime latency;
  gboolean reverse;
  char *last_warning;
  EnhSnrEstimator notified_snr;

  GThread *syncing_thread; /* atomic: the streaming thread, while it runs the controllers */
};

/* stream.c: from input buffers through the engine to output buffers. */

/* Drops held audio and estimates. Held events are added to the queue, if there is one. */
void stream_discard(GstSpeechEnhance *self, GQueue *events);
/* Sends all held audio, and ends the run. */
void stream_drain(GstSpeechEnhance *self);
GstFlowReturn stream_submit(GstSpeechEnhance *self, GstBuffer *buffer);
/* The next buffer to send, after sending the events that precede it; NULL if there is none. */
GstBuffer *stream_next_output(GstSpeechEnhance *self);
void stream_set_format(GstSpeechEnhance *self, const GstAudioInfo *info);
/* Lets go of upstream's buffers without ending the run. */
void stream_release_input(GstSpeechEnhance *self);

/* transform.c: the base classes' virtual functions. */
void transform_class_init(GstAudioFilterClass *filter_class);
/* Posts and frees the error. */
void element_post_error(GstSpeechEnhance *self, GstMessageType type, GError *error);
/* Notifies active-snr-estimator if it has changed. */
void element_check_active_snr(GstSpeechEnhance *self);
