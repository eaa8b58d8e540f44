/* How audio leaves: packet sizes, drains, refusals, senders that stop, and planes. */
#include <unistd.h>

#include "harness.h"

static gsize length(GstBuffer *buffer) { return gst_buffer_get_size(buffer) / sizeof(float); }

static void set_rate(GstHarness *h, int rate) {
  g_autoptr(GstCaps) caps = gst_caps_from_string(CAPS);
  gst_caps_set_simple(caps, "rate", G_TYPE_INT, rate, nullptr);
  gst_harness_set_src_caps(h, g_steal_pointer(&caps));
}

static const struct {
  const char *properties;
  int rate;
  gsize size, latency_ms;
} packets[] = {
    {"", 16000, 320, 20},
    {"", 48000, 480, 20},
    {"", 22050, 441, 20},
    {"", 8000, 20, 20},
    {"", 8000, 240, 30},
    {"", 48000, 2880, 60},
    {"model=large", 8000, 160, 40},
    {"model=large", 8000, 240, 40},
    {"overlap=75", 8000, 160, 20},
};

GST_START_TEST(equal_packets_in_give_equal_packets_out) {
  GstHarness *h = start(packets[__i__].properties);
  const gsize size = packets[__i__].size, count = 50;
  set_rate(h, packets[__i__].rate);
  while (has_posted(h, GST_MESSAGE_LATENCY)) {
  }
  const GstClockTime before = gst_harness_query_latency(h);
  for (gsize i = 0; i < count; i++)
    gst_harness_push(h, gst_buffer_new_memdup(voice + i * size, size * sizeof(float)));
  const GstClockTime latency = gst_harness_query_latency(h);
  fail_unless_equals_uint64(latency, packets[__i__].latency_ms * GST_MSECOND);
  fail_unless_equals_int(has_posted(h, GST_MESSAGE_LATENCY), latency != before);
  gst_harness_push_event(h, gst_event_new_eos());
  fail_unless_equals_int(gst_harness_buffers_received(h), count);
  for (GstBuffer *buffer; (buffer = gst_harness_try_pull(h)); gst_buffer_unref(buffer))
    fail_unless_equals_uint64(length(buffer), size);
  finish(h);
}
GST_END_TEST

GST_START_TEST(other_sizes_add_no_latency_and_only_the_ends_are_shorter) {
  GstHarness *h = start(UNITY);
  for (gsize i = 0; i < 9; i++)
    push(h, voice, i * 1024, 1024);
  fail_unless_equals_uint64(gst_harness_query_latency(h), 20 * GST_MSECOND);
  gst_harness_push_event(h, gst_event_new_eos());
  for (gsize i = 0; i < 10; i++) {
    g_autoptr(GstBuffer) buffer = gst_harness_pull(h);
    fail_unless_equals_uint64(length(buffer), i == 0 ? 1024 - FRAME : i == 9 ? FRAME : 1024);
  }
  finish(h);
}
GST_END_TEST

GST_START_TEST(whatever_the_sizes_no_sample_waits_longer_than_the_latency) {
  const char *const settings[] = {UNITY, UNITY " model=large", UNITY " frame-length=32 overlap=75"};
  Random random = {__i__};
  GstHarness *h = start(settings[__i__ % 3]);
  gsize in = 0, out = 0, size = 0;
  while (in < RATE) {
    if (size == 0 || below(&random, 8) == 0)
      size = below(&random, 2) ? HOP * below(&random, 8) : below(&random, 400);
    push(h, voice, in, size);
    in += size;
    for (GstBuffer *buffer; (buffer = gst_harness_try_pull(h));
         out += length(buffer), gst_buffer_unref(buffer)) {
      g_autofree float *samples = g_new(float, length(buffer));
      gst_buffer_extract(buffer, 0, samples, gst_buffer_get_size(buffer));
      fail_unless(difference_db(samples, voice + out, length(buffer)) < -130);
    }
    fail_unless((in - out) * SAMPLE_TIME <= gst_harness_query_latency(h));
  }
  assert_is_input(collect_to_eos(h), voice + out, in - out);
  finish(h);
}
GST_END_TEST

static void push_gap(GstHarness *h) { gst_harness_push_event(h, gst_event_new_gap(GST_SECOND, 0)); }

GST_START_TEST(not_linked_does_not_go_stale) {
  GstHarness *h = start(UNITY);
  GstPad *source = GST_BASE_TRANSFORM_SRC_PAD(h->element);
  push(h, voice, 0, 10);
  gst_pad_unlink(source, h->sinkpad);
  push_gap(h);
  gst_pad_link(source, h->sinkpad);
  push(h, voice, RATE, 1000);
  assert_is_input(collect_to_eos(h), voice + RATE, 1000);
  finish(h);
}
GST_END_TEST

GST_START_TEST(nothing_piles_up_while_the_pad_is_unlinked) {
  GstHarness *h = start(UNITY);
  GstPad *source = GST_BASE_TRANSFORM_SRC_PAD(h->element);
  gst_pad_unlink(source, h->sinkpad);
  for (gsize i = 0; i < 10; i++) {
    /* Each flag cuts the output, so that there are two buffers to send for each that comes. */
    GstBuffer *buffer = slice(voice, i * 1000, 1000);
    GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_MARKER);
    fail_unless_equals_int(gst_harness_push(h, buffer), GST_FLOW_NOT_LINKED);
  }
  gst_pad_link(source, h->sinkpad);
  push(h, voice, 10000, 1000);
  assert_is_input(collect_to_eos(h), voice + 10000 - FRAME, 1000 + FRAME);
  finish(h);
}
GST_END_TEST

GST_START_TEST(a_drain_moves_the_position) {
  GstHarness *h = start("");
  push(h, voice, 0, 1000);
  gst_harness_push_event(h, gst_event_new_eos());
  gint64 position;
  fail_unless(gst_pad_peer_query_position(h->sinkpad, GST_FORMAT_TIME, &position));
  fail_unless_equals_int64(position, 1000 * SAMPLE_TIME);
  finish(h);
}
GST_END_TEST

static void push_discont(GstHarness *h, gsize from, gsize count) {
  GstBuffer *buffer = slice(voice, from, count);
  GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DISCONT);
  fail_unless_equals_int(gst_harness_push(h, buffer), GST_FLOW_OK);
}

/* Such as "D0-50 50-70": where each buffer lies, with a D if it is flagged DISCONT. */
static void assert_spans(GstHarness *h, const char *expected) {
  g_autoptr(GString) spans = g_string_new("");
  for (GstBuffer *buffer; (buffer = gst_harness_try_pull(h)); gst_buffer_unref(buffer))
    g_string_append_printf(spans, "%s%s%d-%d", spans->len ? " " : "",
                           GST_BUFFER_IS_DISCONT(buffer) ? "D" : "", (int)GST_BUFFER_OFFSET(buffer),
                           (int)GST_BUFFER_OFFSET_END(buffer));
  fail_unless_equals_string(spans->str, expected);
}

GST_START_TEST(each_discont_leaves_once_on_its_own_sample) {
  GstHarness *h = start("");
  push_discont(h, 0, 50);
  push_gap(h);
  push(h, voice, 50, 1000);
  push_discont(h, 2000, 1000);
  assert_spans(h, "D0-50 50-730 730-1050 D2000-2680");
  finish(h);
}
GST_END_TEST

GST_START_TEST(qos_drops_the_late_tail_and_splices_nothing) {
  GstHarness *h = start("qos=true");
  push(h, voice, 0, 1000);
  gst_harness_push_upstream_event(
      h, gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 1, 0, 1500 * SAMPLE_TIME));
  if (__i__)
    push_gap(h);
  else
    push(h, voice, 1000, 1000);
  fail_unless(has_posted(h, GST_MESSAGE_QOS));
  push(h, voice, 2000, 1000);
  assert_spans(h, "0-680 D2000-2680");
  finish(h);
}
GST_END_TEST

static GstFlowReturn answer;

static GstFlowReturn give_answer(GstPad *, GstObject *, GstBuffer *buffer) {
  gst_buffer_unref(buffer);
  return answer;
}

static GstHarness *start_holding_audio(GstFlowReturn downstream) {
  GstHarness *h = start("");
  push(h, voice, 0, 10);
  answer = downstream;
  gst_pad_set_chain_function(h->sinkpad, give_answer);
  return h;
}

GST_START_TEST(a_failed_drain_fails_the_next_buffer_once) {
  GstHarness *h = start_holding_audio(GST_FLOW_ERROR);
  push_gap(h);
  fail_unless_equals_int(gst_harness_push(h, slice(voice, RATE, 10)), GST_FLOW_ERROR);
  push(h, voice, RATE, 10);
  finish(h);
}
GST_END_TEST

GST_START_TEST(a_flush_forgets_a_failed_drain) {
  GstHarness *h = start_holding_audio(GST_FLOW_ERROR);
  push_gap(h);
  flush(h);
  push(h, voice, 0, 10);
  finish(h);
}
GST_END_TEST

GST_START_TEST(a_failed_drain_at_the_end_is_an_error) {
  const GstFlowReturn answers[] = {GST_FLOW_ERROR, GST_FLOW_NOT_NEGOTIATED, GST_FLOW_EOS,
                                   GST_FLOW_NOT_LINKED};
  GstHarness *h = start_holding_audio(answers[__i__]);
  gst_harness_push_event(h, gst_event_new_eos());
  fail_unless_equals_int(has_posted(h, GST_MESSAGE_ERROR), __i__ < 2);
  fail_unless_equals_string(departures(h), "10 eos");
  finish(h);
}
GST_END_TEST

GST_START_TEST(a_tail_refused_for_its_old_caps_does_not_stop_the_new_ones) {
  GstHarness *h = start_holding_audio(GST_FLOW_NOT_NEGOTIATED);
  set_rate(h, 8000);
  answer = GST_FLOW_OK;
  push(h, voice, 0, 1000);
  finish(h);
}
GST_END_TEST

static void pull_packet(GstHarness *h, gsize index) {
  g_autoptr(GstBuffer) buffer = gst_harness_pull(h);
  fail_unless(length(buffer) == FRAME && GST_BUFFER_PTS(buffer) == index * FRAME * SAMPLE_TIME);
}

static GstPadActivateModeFunction usual_activation;

/* Stands in for an upstream thread, whose query can come at any moment of a state change. */
static gboolean activate_and_query(GstPad *pad, GstObject *element, GstPadMode mode,
                                   gboolean active) {
  const gboolean result = usual_activation(pad, element, mode, active);
  g_autoptr(GstCaps) caps = gst_caps_from_string(CAPS);
  g_autoptr(GstQuery) query = gst_query_new_allocation(caps, FALSE);
  gst_pad_mark_reconfigure(GST_BASE_TRANSFORM_SRC_PAD(element));
  gst_pad_query(pad, query);
  return result;
}

GST_START_TEST(a_late_allocation_query_does_not_set_up_a_stopped_element) {
  GstHarness *h = start("");
  push(h, voice, 0, FRAME);
  fail_unless(has_posted(h, GST_MESSAGE_LATENCY));
  GstPad *pad = GST_BASE_TRANSFORM_SINK_PAD(h->element);
  usual_activation = GST_PAD_ACTIVATEMODEFUNC(pad);
  gst_pad_set_activatemode_function(pad, activate_and_query);
  fail_unless_equals_int(gst_element_set_state(h->element, GST_STATE_READY),
                         GST_STATE_CHANGE_SUCCESS);
  fail_if(has_posted(h, GST_MESSAGE_LATENCY));
  finish(h);
}
GST_END_TEST

GST_START_TEST(the_tail_of_a_talk_spurt_leaves_when_the_next_packet_is_overdue) {
  /* Packets come 20 ms after their time, from a source that may or may not say so. */
  const gsize reported_ms[] = {20, 0, 200}, allowed_ms = MAX(reported_ms[__i__], 20);
  GstHarness *h = start(UNITY);
  gst_harness_set_upstream_latency(h, reported_ms[__i__] * GST_MSECOND);
  gst_harness_query_latency(h);
  for (gsize first = 0; first <= 50; first += 50) {
    for (gsize i = first; i < first + 5; i++) {
      advance(h, 20 * (i + 1));
      push(h, voice, i * FRAME, FRAME);
    }
    for (gsize i = first; i < first + 4; i++)
      pull_packet(h, i);
    advance(h, 20 * (first + 5) + allowed_ms + 19);
    fail_unless(is_watching(h) && gst_harness_buffers_in_queue(h) == 0);
    advance(h, 20 * (first + 5) + allowed_ms + 20);
    pull_packet(h, first + 4);
  }
  finish(h);
}
GST_END_TEST

GST_START_TEST(packets_that_come_in_bursts_end_no_run) {
  GstHarness *h = start("");
  for (gsize i = 0; i < 50; i++) {
    const gsize arrival_ms = 100 * (i / 5 + 1);
    advance(h, arrival_ms);
    fail_unless(i == 0 || is_watching(h));
    push(h, voice, i * FRAME, FRAME);
  }
  g_autoptr(GBytes) out = collect_to_eos(h), expected = run("", voice, RATE);
  fail_unless(g_bytes_equal(out, expected));
  finish(h);
}
GST_END_TEST

static GstPadProbeReturn take_half_a_second(GstPad *, GstPadProbeInfo *, gpointer h) {
  gst_harness_set_time(h, 500 * GST_MSECOND);
  return GST_PAD_PROBE_REMOVE;
}

GST_START_TEST(a_packet_that_downstream_held_up_is_not_overdue) {
  GstHarness *h = start("");
  gst_pad_add_probe(h->sinkpad, GST_PAD_PROBE_TYPE_BUFFER, take_half_a_second, h, nullptr);
  push(h, voice, 0, 1000);
  advance(h, 519);
  fail_unless(is_watching(h));
  finish(h);
}
GST_END_TEST

GST_START_TEST(one_late_packet_is_forgotten) {
  GstHarness *h = start(STATISTICAL);
  const gsize count = 3000;
  for (gsize i = 0; i < count; i++) {
    advance(h, MAX(1000, 20 * i));
    GstBuffer *buffer = slice(voice, 0, FRAME);
    GST_BUFFER_PTS(buffer) = i * 20 * GST_MSECOND;
    gst_harness_push(h, buffer);
  }
  g_bytes_unref(collect(h));
  advance(h, 20 * count + 30);
  fail_if(is_watching(h));
  pull_packet(h, count - 1);
  finish(h);
}
GST_END_TEST

GST_START_TEST(a_source_that_is_not_live_may_take_its_time) {
  GstHarness *h = start("");
  gst_harness_set_live(h, FALSE);
  gst_harness_query_latency(h);
  push(h, voice, 0, FRAME);
  fail_if(is_watching(h));
  finish(h);
}
GST_END_TEST

static void set_layout(GstHarness *h, GstAudioInfo *info, GstAudioFormat format, int channels,
                       GstAudioLayout layout) {
  gst_audio_info_set_format(info, format, RATE, channels, nullptr);
  info->layout = layout;
  gst_harness_set_src_caps(h, gst_audio_info_to_caps(info));
}

GST_START_TEST(planes_sound_as_interleaved_audio_does) {
  const GstAudioFormat formats[] = {GST_AUDIO_FORMAT_F32, GST_AUDIO_FORMAT_F32,
                                    GST_AUDIO_FORMAT_F32, GST_AUDIO_FORMAT_S16,
                                    GST_AUDIO_FORMAT_S24BE};
  const int channel_counts[] = {1, 2, 11, 2, 3};
  const gsize channels = channel_counts[__i__], size = 500, count = 4, padding = 64;
  GstAudioInfo info;
  GstHarness *h = start("link-channels=false");
  set_layout(h, &info, formats[__i__], (int)channels, GST_AUDIO_LAYOUT_INTERLEAVED);
  const gsize width = GST_AUDIO_INFO_BPS(&info), stride = size * width + padding;
  const guint8 *in = (const guint8 *)voice; /* as integers, its bytes are noise */
  gst_harness_push(h, gst_buffer_new_memdup(in, count * size * info.bpf));
  g_autoptr(GBytes) interleaved = collect_to_eos(h);
  finish(h);

  h = start("link-channels=false");
  set_layout(h, &info, formats[__i__], (int)channels, GST_AUDIO_LAYOUT_NON_INTERLEAVED);
  g_autoptr(GstCaps) clock = gst_caps_new_empty_simple("timestamp/x-ntp");
  for (gsize b = 0; b < count; b++) {
    /* Last plane first, with room between them. */
    gsize offsets[16];
    GstBuffer *buffer = gst_buffer_new_allocate(nullptr, channels * stride, nullptr);
    for (gsize c = 0; c < channels; c++) {
      offsets[c] = (channels - 1 - c) * stride;
      for (gsize i = 0; i < size; i++)
        gst_buffer_fill(buffer, offsets[c] + i * width,
                        in + ((b * size + i) * channels + c) * width, width);
    }
    gst_buffer_add_audio_meta(buffer, &info, size, offsets);
    GST_BUFFER_PTS(buffer) = b * size * SAMPLE_TIME;
    gst_buffer_add_reference_timestamp_meta(buffer, clock, b, GST_CLOCK_TIME_NONE);
    fail_unless_equals_int(gst_harness_push(h, buffer), GST_FLOW_OK);
  }
  gst_harness_push_event(h, gst_event_new_eos());
  const guint8 *expected = g_bytes_get_data(interleaved, nullptr);
  gsize out = 0, differences = 0;
  for (GstBuffer *buffer; (buffer = gst_harness_try_pull(h)); gst_buffer_unref(buffer)) {
    GstAudioBuffer planes;
    fail_unless(gst_audio_buffer_map(&planes, &info, buffer, GST_MAP_READ));
    fail_unless_equals_uint64(GST_BUFFER_PTS(buffer), out * SAMPLE_TIME);
    fail_unless_equals_int(gst_buffer_get_reference_timestamp_meta(buffer, clock) != nullptr,
                           out % size == 0);
    for (gsize i = 0; i < planes.n_samples; i++, out++)
      for (gsize c = 0; c < channels; c++)
        differences += memcmp((guint8 *)planes.planes[c] + i * width,
                              expected + (out * channels + c) * width, width) != 0;
    gst_audio_buffer_unmap(&planes);
  }
  fail_unless(out == count * size && differences == 0, "%zu samples, %zu differ", out, differences);
  finish(h);
}
GST_END_TEST

#ifndef GST_DISABLE_GST_DEBUG
GST_START_TEST(decisions_are_logged) {
  /* GStreamer logs to stderr, and leaks if it is given another log function. */
  g_autofree char *path = nullptr;
  const int file = g_file_open_tmp(nullptr, &path, nullptr), errors = dup(STDERR_FILENO);
  fail_unless(file >= 0 && errors >= 0 && dup2(file, STDERR_FILENO) >= 0);
  gst_debug_set_threshold_for_name("speechenhance", GST_LEVEL_DEBUG);
  GstHarness *h = start("");
  push(h, voice, 0, 10);
  push_gap(h);
  set(h, "estimator", "lsa");
  flush(h);
  finish(h);
  gst_debug_unset_threshold_for_name("speechenhance");
  g_autofree char *log = nullptr;
  fail_unless(dup2(errors, STDERR_FILENO) >= 0 && close(errors) == 0 && close(file) == 0);
  fail_unless(g_file_get_contents(path, &log, nullptr, nullptr) && unlink(path) == 0);
  const char *const decisions[] = {"16000 Hz", "draining 10 samples: a gap", "rebuilt the plan",
                                   "resetting"};
  for (gsize i = 0; i < G_N_ELEMENTS(decisions); i++)
    fail_unless(strstr(log, decisions[i]), "%s", decisions[i]);
}
GST_END_TEST
#endif

static Suite *flow_suite(void) {
  TCase *tests;
  Suite *suite = element_suite("flow", &tests);
  tcase_add_loop_test(tests, equal_packets_in_give_equal_packets_out, 0, G_N_ELEMENTS(packets));
  tcase_add_test(tests, other_sizes_add_no_latency_and_only_the_ends_are_shorter);
  tcase_add_loop_test(tests, whatever_the_sizes_no_sample_waits_longer_than_the_latency, 0, 30);
  tcase_add_test(tests, not_linked_does_not_go_stale);
  tcase_add_test(tests, nothing_piles_up_while_the_pad_is_unlinked);
  tcase_add_test(tests, a_drain_moves_the_position);
  tcase_add_test(tests, each_discont_leaves_once_on_its_own_sample);
  tcase_add_loop_test(tests, qos_drops_the_late_tail_and_splices_nothing, 0, 2);
  tcase_add_test(tests, a_failed_drain_fails_the_next_buffer_once);
  tcase_add_test(tests, a_flush_forgets_a_failed_drain);
  tcase_add_loop_test(tests, a_failed_drain_at_the_end_is_an_error, 0, 4);
  tcase_add_test(tests, a_tail_refused_for_its_old_caps_does_not_stop_the_new_ones);
  tcase_add_test(tests, a_late_allocation_query_does_not_set_up_a_stopped_element);
  tcase_add_loop_test(tests, the_tail_of_a_talk_spurt_leaves_when_the_next_packet_is_overdue, 0, 3);
  tcase_add_test(tests, packets_that_come_in_bursts_end_no_run);
  tcase_add_test(tests, a_packet_that_downstream_held_up_is_not_overdue);
  tcase_add_test(tests, one_late_packet_is_forgotten);
  tcase_add_test(tests, a_source_that_is_not_live_may_take_its_time);
  tcase_add_loop_test(tests, planes_sound_as_interleaved_audio_does, 0, 5);
#ifndef GST_DISABLE_GST_DEBUG
  tcase_add_test(tests, decisions_are_logged);
#endif
  return suite;
}

GST_CHECK_MAIN(flow)
