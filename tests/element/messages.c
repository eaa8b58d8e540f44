/* Messages of levels, and of the start and stop of speech. */
#include <math.h>

#include "harness.h"

static double field(const GstStructure *fields, const char *name) {
  return g_value_get_double(gst_structure_get_value(fields, name));
}

GST_START_TEST(messages_give_the_levels) {
  static float in[3 * RATE];
  memcpy(in, noise, sizeof in);
  add_vowel(in + 2 * RATE, RATE / 2, RATE, 140, -20, RATE / 50);
  GstHarness *h = start(__i__ ? STATISTICAL "post-messages=true max-attenuation=12"
                              : "post-messages=true max-attenuation=12");
  push(h, in, 0, 3 * RATE);
  g_bytes_unref(collect_to_eos(h));
  for (guint64 tenth = 0; tenth < 30; tenth++) {
    g_autoptr(GstMessage) message = pop_message(h, GST_MESSAGE_ELEMENT);
    const GstStructure *fields = gst_message_get_structure(message);
    fail_unless_equals_uint64(g_value_get_uint64(gst_structure_get_value(fields, "running-time")),
                              tenth * 100 * GST_MSECOND);
    if (tenth == 15) {
      fail_unless(field(fields, "speech-probability") < 0.1 &&
                  fabs(field(fields, "noise-level") + 40) < 1.5);
      fail_unless(fabs(field(fields, "attenuation") - 12) < 1 && field(fields, "snr") < 0);
    } else if (tenth == 22) {
      fail_unless(field(fields, "speech-probability") > 0.9 && field(fields, "attenuation") < 1 &&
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
  const char *const settings[] = {"", STATISTICAL, "model=large"};
  g_autofree char *properties = g_strconcat("post-speech-messages=true ", settings[__i__], nullptr);
  GstHarness *h = start(properties);
  gst_pad_set_offset(h->srcpad, 5 * GST_SECOND);
  push(h, two_words(), 0, 3 * RATE);
  assert_within(pop_speech(h, TRUE), 5970, 6040);
  assert_within(pop_speech(h, FALSE), 7270, 7400);
  fail_if(has_posted(h, GST_MESSAGE_ELEMENT));
  finish(h);
}
GST_END_TEST

GST_START_TEST(the_hangover_is_exact_and_a_longer_pause_parts_the_words) {
  double stops[2];
  for (guint64 i = 0; i < 2; i++) {
    GstHarness *h = start("post-speech-messages=true");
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
  GstHarness *h = start("post-speech-messages=true");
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
  GstHarness *h = start("post-speech-messages=true");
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

GST_START_TEST(messages_leave_the_audio_alone) {
  fail_unless(sound_alike("", "post-messages=true post-speech-messages=true"));
}
GST_END_TEST

static Suite *messages_suite(void) {
  TCase *tests;
  Suite *suite = element_suite("messages", &tests);
  tcase_add_loop_test(tests, messages_give_the_levels, 0, 2);
  tcase_add_loop_test(tests, speech_starts_and_stops_after_the_hangover, 0, 3);
  tcase_add_test(tests, the_hangover_is_exact_and_a_longer_pause_parts_the_words);
  tcase_add_test(tests, the_start_is_posted_before_its_audio_leaves);
  tcase_add_loop_test(tests, every_start_has_its_stop, 0, 4);
  tcase_add_test(tests, messages_leave_the_audio_alone);
  return suite;
}

GST_CHECK_MAIN(messages)
