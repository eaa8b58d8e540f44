/* Messages of levels, and of the start and stop of speech. */
#include <math.h>

#include "harness.h"

/* For the rules of the gate, which must not depend on a model's weights. */
#define GATE STATISTICAL "post-speech-messages=true"

static const char *const methods[] = {"", STATISTICAL, "model=large"};

static double field(const GstStructure *fields, const char *name) {
  return g_value_get_double(gst_structure_get_value(fields, name));
}

GST_START_TEST(messages_give_the_levels) {
  static float in[3 * RATE];
  memcpy(in, noise, sizeof in);
  add_vowel(in + 2 * RATE, RATE / 2, RATE, 140, -20, RATE / 50);
  g_autofree char *properties =
      g_strconcat("post-messages=true max-attenuation=12 ", methods[__i__], nullptr);
  GstHarness *h = start(properties);
  push(h, in, 0, 3 * RATE);
  g_bytes_unref(collect_to_eos(h));
  for (guint64 tenth = 0; tenth < 30; tenth++) {
    g_autoptr(GstMessage) message = pop_message(h, GST_MESSAGE_ELEMENT);
    const GstStructure *fields = gst_message_get_structure(message);
    fail_unless_equals_uint64(g_value_get_uint64(gst_structure_get_value(fields, "running-time")),
                              tenth * 100 * GST_MSECOND);
    if (tenth == 15) {
      fail_unless(field(fields, "speech-probability") < 0.3 &&
                  fabs(field(fields, "noise-level") + 40) < 1.5);
      fail_unless(fabs(field(fields, "attenuation") - 12) < 1 && field(fields, "snr") < 0);
    } else if (tenth == 22) {
      fail_unless(field(fields, "speech-probability") > 0.7 && field(fields, "attenuation") < 1 &&
                  fabs(field(fields, "snr") - 20) < 2);
    }
  }
  fail_if(pop_message(h, GST_MESSAGE_ELEMENT));
  finish(h);
}
GST_END_TEST

/* Three seconds of noise, with vowels from 1 to 1.5 s and from 1.7 to 2 s. */
static const float *two_words(void) {
  static float in[3 * RATE];
  memcpy(in, noise, sizeof in);
  add_vowel(in + RATE, RATE / 2, RATE, 140, -20, RATE / 50);
  add_vowel(in + 17 * RATE / 10, 3 * RATE / 10, RATE, 160, -20, RATE / 50);
  return in;
}

static double milliseconds(const GstStructure *fields, const char *name) {
  return (double)g_value_get_uint64(gst_structure_get_value(fields, name)) / GST_MSECOND;
}

/* Returns the running time of the next message, which must be this one. */
static double pop_speech(GstHarness *h, gboolean speaking) {
  g_autoptr(GstMessage) message = pop_message(h, GST_MESSAGE_ELEMENT);
  fail_unless(message && gst_message_has_name(message, "speechenhance-speech"));
  const GstStructure *fields = gst_message_get_structure(message);
  fail_unless_equals_int(g_value_get_boolean(gst_structure_get_value(fields, "speaking")),
                         speaking);
  return milliseconds(fields, "running-time");
}

#define assert_within(value, low, high)                                                            \
  G_STMT_START {                                                                                   \
    const double actual = (value);                                                                 \
    fail_unless(actual >= (low) && actual <= (high), "%s is %g", #value, actual);                  \
  }                                                                                                \
  G_STMT_END

GST_START_TEST(speech_starts_and_stops_after_the_hangover) {
  g_autofree char *properties = g_strconcat("post-speech-messages=true ", methods[__i__], nullptr);
  GstHarness *h = start(properties);
  gst_pad_set_offset(h->srcpad, 5 * GST_SECOND);
  push(h, two_words(), 0, 3 * RATE);
  assert_within(pop_speech(h, TRUE), 5950, 6080);
  assert_within(pop_speech(h, FALSE), 7250, 7500);
  fail_if(has_posted(h, GST_MESSAGE_ELEMENT));
  finish(h);
}
GST_END_TEST

GST_START_TEST(a_message_has_its_three_times) {
  GstHarness *h = start("post-messages=true");
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  segment.start = GST_SECOND;
  segment.time = 20 * GST_SECOND;
  segment.base = 300 * GST_SECOND;
  gst_harness_push_event(h, gst_event_new_segment(&segment));
  push(h, noise, 2 * RATE, RATE);
  g_autoptr(GstMessage) message = pop_message(h, GST_MESSAGE_ELEMENT);
  const GstStructure *fields = gst_message_get_structure(message);
  fail_unless_equals_float(milliseconds(fields, "timestamp"), 2000);
  fail_unless_equals_float(milliseconds(fields, "stream-time"), 21000);
  fail_unless_equals_float(milliseconds(fields, "running-time"), 301000);
  fail_unless_equals_float(milliseconds(fields, "duration"), 100);
  finish(h);
}
GST_END_TEST

GST_START_TEST(the_last_message_ends_with_the_last_sample) {
  GstHarness *h = start("post-messages=true");
  push(h, noise, 0, 43 * RATE / 1000);
  g_bytes_unref(collect_to_eos(h));
  g_autoptr(GstMessage) message = pop_message(h, GST_MESSAGE_ELEMENT);
  fail_unless_equals_float(milliseconds(gst_message_get_structure(message), "duration"), 43);
  finish(h);
}
GST_END_TEST

GST_START_TEST(a_stream_that_opens_with_a_word_opens_the_gate) {
  GstHarness *h = start("post-speech-messages=true");
  push(h, two_words() + RATE, 0, RATE / 2);
  assert_within(pop_speech(h, TRUE), 0, 150);
  finish(h);
}
GST_END_TEST

GST_START_TEST(speech_on_one_of_the_channels_counts) {
  static float stereo[3 * RATE][2];
  const float *in = two_words();
  for (gsize i = 0; i < 3 * RATE; i++) {
    stereo[i][__i__] = in[i];
    stereo[i][!__i__] = __i__ ? noise[3 * RATE + i] : 0;
  }
  GstHarness *h = start(GATE);
  gst_harness_set_src_caps_str(h, CAPS ", channels=2");
  push(h, stereo[0], 0, sizeof stereo / sizeof(float));
  assert_within(pop_speech(h, TRUE), 970, 1040);
  finish(h);
}
GST_END_TEST

GST_START_TEST(a_stop_past_the_segment_has_the_time_of_its_end) {
  GstHarness *h = start(GATE);
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  segment.stop = 1300 * GST_MSECOND;
  gst_harness_push_event(h, gst_event_new_segment(&segment));
  push(h, two_words(), 0, 13 * RATE / 10);
  gst_harness_push_event(h, gst_event_new_gap(segment.stop, GST_SECOND));
  pop_speech(h, TRUE);
  fail_unless_equals_float(pop_speech(h, FALSE), 1300);
  finish(h);
}
GST_END_TEST

GST_START_TEST(the_hangover_is_exact_and_a_longer_pause_parts_the_words) {
  double stops[2];
  for (guint64 i = 0; i < 2; i++) {
    GstHarness *h = start(GATE);
    g_object_set(h->element, "speech-hangover", (40 + 25 * i) * GST_MSECOND, nullptr);
    push(h, two_words(), 0, 3 * RATE);
    pop_speech(h, TRUE);
    stops[i] = pop_speech(h, FALSE);
    assert_within(pop_speech(h, TRUE), 1670, 1740);
    finish(h);
  }
  fail_unless_equals_float(stops[1] - stops[0], 25);
}
GST_END_TEST

GST_START_TEST(the_start_is_posted_before_its_audio_leaves) {
  GstHarness *h =
      start(__i__ ? "post-speech-messages=true model=large" : "post-speech-messages=true");
  const float *in = two_words();
  g_autoptr(GstMessage) message = nullptr;
  gsize left = 0;
  for (gsize at = 0; !message; at += HOP) {
    fail_unless(at < 2 * RATE);
    left = gst_harness_buffers_received(h) * HOP;
    push(h, in, at, HOP);
    message = pop_message(h, GST_MESSAGE_ELEMENT);
  }
  fail_unless_equals_float(milliseconds(gst_message_get_structure(message), "timestamp"),
                           1000.0 * left / RATE);
  finish(h);
}
GST_END_TEST

GST_START_TEST(every_start_has_its_stop) {
  GstHarness *h = start(GATE);
  const float *in = two_words();
  push(h, in, 0, 13 * RATE / 10);
  pop_speech(h, TRUE);
  /* One lost packet is no pause. */
  gst_harness_push_event(h, gst_event_new_gap(1300 * GST_MSECOND, 20 * GST_MSECOND));
  push(h, in, 132 * RATE / 100, RATE / 10);
  fail_if(has_posted(h, GST_MESSAGE_ELEMENT));
  if (__i__ == 0) {
    gst_harness_push_event(h, gst_event_new_eos());
  } else if (__i__ == 1) {
    flush(h);
  } else if (__i__ == 2) {
    set(h, "post-speech-messages", "false");
    push(h, in, 142 * RATE / 100, FRAME);
  } else {
    gst_harness_push_event(h, gst_event_new_gap(1420 * GST_MSECOND, GST_SECOND));
  }
  assert_within(pop_speech(h, FALSE) - (__i__ == 3 ? 300 : 0), 1390, 1420);
  finish(h);
}
GST_END_TEST

/* Waits until the element's own thread has acted on an alarm, and set the next. */
static void wait_for_alarm(GstHarness *h) {
  g_autoptr(GstTestClock) clock = gst_harness_get_testclock(h);
  fail_unless(gst_test_clock_timed_wait_for_multiple_pending_ids(clock, 1, 20000, nullptr));
}

GST_START_TEST(a_live_sender_that_stops_gets_the_whole_hangover) {
  GstHarness *h = start(GATE);
  const float *in = two_words();
  for (gsize ms = 0; ms < 1300; ms += 20) {
    advance(h, ms);
    push(h, in, ms * RATE / 1000, FRAME);
  }
  pop_speech(h, TRUE);
  if (__i__)
    gst_harness_push_event(h, gst_event_new_gap(1300 * GST_MSECOND, 20 * GST_MSECOND));
  advance(h, 1400);
  wait_for_alarm(h);
  advance(h, 1590);
  fail_unless(is_watching(h) && !has_posted(h, GST_MESSAGE_ELEMENT));
  advance(h, 1620);
  for (int tries = 0; tries < 20000 && !gst_bus_have_pending(h->element->bus); tries++)
    g_usleep(1000);
  assert_within(pop_speech(h, FALSE), 1580, 1600);
  finish(h);
}
GST_END_TEST

static GstPadProbeReturn answer_duration(GstPad *, GstPadProbeInfo *probe, gpointer) {
  if (GST_QUERY_TYPE(probe->data) != GST_QUERY_DURATION)
    return GST_PAD_PROBE_OK;
  gst_query_set_duration(probe->data, GST_FORMAT_TIME, 3600 * GST_SECOND);
  return GST_PAD_PROBE_HANDLED;
}

/* Takes the messages, which must be those of the seconds from `next` on. Returns where they end. */
static guint64 pop_seconds(GstHarness *h, guint64 next) {
  for (GstMessage *message; (message = pop_message(h, GST_MESSAGE_ELEMENT)); next++) {
    fail_unless_equals_float(milliseconds(gst_message_get_structure(message), "timestamp"),
                             1000.0 * (double)next);
    gst_message_unref(message);
  }
  return next;
}

/* So that every message up to `end` is made. */
static void push_seconds(GstHarness *h, gsize from, gsize end, gsize seconds_per_buffer) {
  for (gsize at = from; at < end; at += seconds_per_buffer) {
    GstBuffer *buffer = slice(noise, 0, seconds_per_buffer * RATE);
    GST_BUFFER_PTS(buffer) = (at * RATE + FRAME) * SAMPLE_TIME;
    fail_unless_equals_int(gst_harness_push(h, buffer), GST_FLOW_OK);
  }
}

/* The clock stands at 0, and there is a message for each second. */
static GstHarness *start_far_ahead(gboolean is_recording) {
  GstHarness *h = start(STATISTICAL "post-messages=true interval=1000000000");
  if (is_recording)
    gst_pad_add_probe(h->srcpad, GST_PAD_PROBE_TYPE_QUERY_UPSTREAM, answer_duration, nullptr,
                      nullptr);
  push(h, noise, 0, FRAME);
  push_seconds(h, 0, 15, 1);
  return h;
}

GST_START_TEST(only_a_recording_far_ahead_of_the_clock_gets_batches) {
  GstHarness *h = start_far_ahead(FALSE);
  fail_unless_equals_uint64(pop_seconds(h, 0), 15);
  finish(h);

  h = start_far_ahead(TRUE);
  fail_unless_equals_uint64(pop_seconds(h, 0), 11);
  push_seconds(h, 15, 25, 1);
  fail_unless_equals_uint64(pop_seconds(h, 11), 22);
  gst_harness_set_time(h, 12 * GST_SECOND);
  push_seconds(h, 25, 26, 1);
  fail_unless_equals_uint64(pop_seconds(h, 22), 26);
  push_seconds(h, 26, 36, 10);
  fail_unless_equals_uint64(pop_seconds(h, 26), 36);
  finish(h);
}
GST_END_TEST

GST_START_TEST(no_batch_is_left_behind) {
  GstHarness *h = start_far_ahead(TRUE);
  if (__i__ == 0) {
    gst_harness_push_event(h, gst_event_new_eos());
  } else if (__i__ == 1) {
    flush(h);
  } else if (__i__ == 2) {
    gst_element_set_state(h->element, GST_STATE_READY);
  } else {
    set(h, "post-messages", "false");
    push_seconds(h, 15, 16, 1);
  }
  /* The end of the stream also posts the interval that has begun. */
  fail_unless_equals_uint64(pop_seconds(h, 0), __i__ == 0 ? 16 : 15);
  finish(h);
}
GST_END_TEST

GST_START_TEST(messages_leave_the_audio_alone) {
  fail_unless(sound_alike("", "post-messages=true post-speech-messages=true"));
}
GST_END_TEST

/* Converted formats, and 16 bits, take other ways through the element than floats do. */
GST_START_TEST(levels_leave_integer_audio_alone) {
  const char *const caps[] = {CAPS_FOR(GST_AUDIO_NE(S16), 16000), CAPS_FOR("U8", 16000)};
  GBytes *out[2];
  for (int posts = 0; posts < 2; posts++) {
    GstHarness *h = start(posts ? "post-messages=true" : "");
    gst_harness_set_src_caps_str(h, caps[__i__]);
    push(h, voice, 0, RATE / 4);
    out[posts] = collect_to_eos(h);
    finish(h);
  }
  fail_unless(g_bytes_get_size(out[0]) == RATE && g_bytes_equal(out[0], out[1]));
  g_bytes_unref(out[0]);
  g_bytes_unref(out[1]);
}
GST_END_TEST

static Suite *messages_suite(void) {
  TCase *tests;
  Suite *suite = element_suite("messages", &tests);
  tcase_add_loop_test(tests, messages_give_the_levels, 0, G_N_ELEMENTS(methods));
  tcase_add_loop_test(tests, speech_starts_and_stops_after_the_hangover, 0, G_N_ELEMENTS(methods));
  tcase_add_test(tests, a_message_has_its_three_times);
  tcase_add_test(tests, the_last_message_ends_with_the_last_sample);
  tcase_add_test(tests, a_stream_that_opens_with_a_word_opens_the_gate);
  tcase_add_loop_test(tests, speech_on_one_of_the_channels_counts, 0, 2);
  tcase_add_test(tests, a_stop_past_the_segment_has_the_time_of_its_end);
  tcase_add_test(tests, the_hangover_is_exact_and_a_longer_pause_parts_the_words);
  tcase_add_loop_test(tests, the_start_is_posted_before_its_audio_leaves, 0, 2);
  tcase_add_loop_test(tests, every_start_has_its_stop, 0, 4);
  tcase_add_loop_test(tests, a_live_sender_that_stops_gets_the_whole_hangover, 0, 2);
  tcase_add_test(tests, only_a_recording_far_ahead_of_the_clock_gets_batches);
  tcase_add_loop_test(tests, no_batch_is_left_behind, 0, 4);
  tcase_add_test(tests, messages_leave_the_audio_alone);
  tcase_add_loop_test(tests, levels_leave_integer_audio_alone, 0, 2);
  return suite;
}

GST_CHECK_MAIN(messages)
