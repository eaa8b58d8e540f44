/* What the element's tests share. Audio is mono F32 at 16 kHz unless a test says otherwise. */
#pragma once

#include <gst/audio/audio.h>
#include <gst/check/gstcheck.h>
#include <gst/check/gstharness.h>

#include "gstspeechenhance.h"
#include "signals.h"

#define RATE ((gsize)16000)
#define HOP ((gsize)160)
#define FRAME ((gsize)320)
#define SAMPLE_TIME (GST_SECOND / RATE)
#define CAPS_FOR(format, rate)                                                                     \
  "audio/x-raw, layout=interleaved, channels=1, format=" format ", rate=" #rate
#define CAPS CAPS_FOR(GST_AUDIO_NE(F32), 16000)
/* Runs the transforms, where 0 would give the input exactly. */
#define UNITY "max-attenuation=1e-9"
#define STATISTICAL "snr-estimator=decision-directed "

/* Ten seconds of noisy syllables, and of white noise at -40 dBFS. */
extern const float *voice, *noise;

/* The harness has a bus, and logs what leaves: see departures(). */
GstHarness *start(const char *properties);
void finish(GstHarness *h);
/* Samples from..from+count of the signal, stamped with their place in it. */
GstBuffer *slice(const float *signal, gsize from, gsize count);
void push(GstHarness *h, const float *signal, gsize from, gsize count);
/* Takes all the bytes that have left. */
GBytes *collect(GstHarness *h);
GBytes *collect_to_eos(GstHarness *h);
const float *floats(GBytes *bytes);
/* Takes the bytes. */
void assert_is_input(GBytes *out, const float *signal, gsize count);
/* All that a new element makes of the signal. */
GBytes *run(const char *properties, const float *signal, gsize count);
gboolean sound_alike(const char *a, const char *b);
/* Since the last call, such as "480 tag 20 eos": the samples between the events. */
const char *departures(GstHarness *h);
GstMessage *pop_message(GstHarness *h, GstMessageType type);
gboolean has_posted(GstHarness *h, GstMessageType type);
/* The text of the next error or warning, which must exist. */
char *pop_complaint(GstHarness *h, GstMessageType type);
void set(GstHarness *h, const char *name, const char *value);
void flush(GstHarness *h);
GstEvent *segment_event(GstClockTime start, double rate);
/* Sets the clock, and rings every alarm up to then. */
void advance(GstHarness *h, gsize ms);
/* If an alarm is still set, then nothing has been set off. */
gboolean is_watching(GstHarness *h);
Suite *element_suite(const char *name, TCase **tests);
