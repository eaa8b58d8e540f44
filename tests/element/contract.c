/* The contract in docs/element.md: one test for each row of its table, and for time. */
#include <math.h>

#include "harness.h"

GST_START_TEST(every_sample_leaves_once_with_its_time) {
  const gsize sizes[] = {1, HOP - 1, 0, HOP + 1, 100 * FRAME, 0, 7};
  GstHarness *h = start(__i__ ? UNITY " model=large" : UNITY);
  gsize in = 0, out = 0;
  for (gsize i = 0; i < 3 * G_N_ELEMENTS(sizes); in += sizes[i++ % G_N_ELEMENTS(sizes)])
    push(h, voice, in, sizes[i % G_N_ELEMENTS(sizes)]);
  gst_harness_push_event(h, gst_event_new_eos());
  for (GstBuffer *buffer; (buffer = gst_harness_try_pull(h)); gst_buffer_unref(buffer)) {
    const gsize count = gst_buffer_get_size(buffer) / sizeof(float);
    fail_unless_equals_uint64(GST_BUFFER_PTS(buffer), out * SAMPLE_TIME);
    fail_unless_equals_uint64(GST_BUFFER_DURATION(buffer), count * SAMPLE_TIME);
    fail_unless(GST_BUFFER_OFFSET(buffer) == out && GST_BUFFER_OFFSET_END(buffer) == out + count);
    gpointer data;
    gsize size;
    gst_buffer_extract_dup(buffer, 0, count * sizeof(float), &data, &size);
    assert_is_input(g_bytes_new_take(data, size), voice + out, count);
    out += count;
  }
  fail_unless_equals_uint64(out, in);
  finish(h);
}
GST_END_TEST

/* Cut anywhere, even within a sample, and with a fragment of one left over. */
GST_START_TEST(output_does_not_depend_on_the_cuts) {
  const char *const settings[] = {"", "estimator=multidim", "model=large",
                                  "window=raised-cosine zero-padding=true overlap=75"};
  GstHarness *h = start(settings[__i__]);
  push(h, voice, 0, RATE + 3);
  g_autoptr(GBytes) whole = collect_to_eos(h);
  finish(h);
  h = start(settings[__i__]);
  Random random = {__i__};
  for (gsize at = 0, end = (RATE + 3) * sizeof(float) + 2, size; at < end; at += size) {
    size = (gsize)fmin((double)(end - at), pow(2, uniform(&random, 0, 12)));
    gst_harness_push(h, gst_buffer_new_memdup((const char *)voice + at, size));
  }
  g_autoptr(GBytes) pieces = collect_to_eos(h);
  fail_unless(g_bytes_equal(whole, pieces));
  finish(h);
}
GST_END_TEST

static GstEvent *caps_event(const char *text) {
  g_autoptr(GstCaps) caps = gst_caps_from_string(text);
  return gst_event_new_caps(caps);
}

/* Learns quiet noise with `initial`, which then holds; so louder noise passes unless that was
 * reset. */
static void check_trigger(GstEvent *event, const char *expected, gboolean keeps_noise) {
  static float loud[RATE];
  add_white_noise(memset(loud, 0, sizeof loud), RATE, -10, 2);
  GstHarness *h = start("noise-estimator=initial");
  push(h, noise, 0, RATE + 7);
  GstBuffer *next = slice(loud, 0, RATE);
  const GstEventType type = event ? GST_EVENT_TYPE(event) : GST_EVENT_UNKNOWN;
  if (event)
    gst_harness_push_event(h, event);
  else
    GST_BUFFER_FLAG_SET(next, GST_BUFFER_FLAG_DISCONT);
  if (type == GST_EVENT_FLUSH_START)
    flush(h);
  if (event)
    fail_unless_equals_string(departures(h), expected);
  fail_unless_equals_int(gst_harness_push(h, next), GST_FLOW_OK);
  g_autoptr(GBytes) out = collect_to_eos(h);
  const gsize count = g_bytes_get_size(out) / sizeof(float);
  fail_unless_equals_uint64(count,
                            type == GST_EVENT_FLUSH_START ? 2 * RATE + 7 - FRAME : 2 * RATE + 7);
  fail_unless_equals_int(level_db(floats(out) + count - RATE / 2, RATE / 2) > -12, keeps_noise);
  finish(h);
}

GST_START_TEST(new_caps_drain_and_keep_the_noise_if_rate_and_channels_hold) {
  check_trigger(caps_event(CAPS ", channel-mask=(bitmask)1"), "16007 caps", TRUE);
  check_trigger(caps_event(CAPS_FOR(GST_AUDIO_NE(F32), 22050)), "16007 caps", FALSE);
}
GST_END_TEST

GST_START_TEST(the_end_of_a_segment_or_a_group_drains) {
  check_trigger(gst_event_new_segment_done(GST_FORMAT_TIME, 0), "16007 segment-done", TRUE);
  check_trigger(gst_event_new_stream_group_done(1), "16007 stream-group-done", TRUE);
}
GST_END_TEST

GST_START_TEST(a_segment_drains) { check_trigger(segment_event(0, 1), "16007 segment", TRUE); }
GST_END_TEST

GST_START_TEST(a_new_stream_drains_and_resets) {
  check_trigger(gst_event_new_stream_start("next"), "16007 stream-start", FALSE);
}
GST_END_TEST

GST_START_TEST(a_flush_discards_and_resets) {
  check_trigger(gst_event_new_flush_start(), "15687 segment", FALSE);
}
GST_END_TEST

GST_START_TEST(a_discont_drains) { check_trigger(nullptr, nullptr, TRUE); }
GST_END_TEST

GST_START_TEST(a_gap_event_drains) {
  check_trigger(gst_event_new_gap(2 * GST_SECOND, GST_CLOCK_TIME_NONE), "16007 gap", TRUE);
}
GST_END_TEST

GST_START_TEST(runs_shorter_than_a_frame_keep_their_discont) {
  GstHarness *h = start(UNITY);
  for (gsize run = 0; run < 4; run++) {
    GstBuffer *buffer = slice(voice, run * 1000, 50);
    GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DISCONT);
    gst_harness_push(h, buffer);
  }
  gst_harness_push_event(h, gst_event_new_eos());
  fail_unless_equals_string(departures(h), "200 eos");
  for (gsize run = 0; run < 4; run++) {
    g_autoptr(GstBuffer) buffer = gst_harness_pull(h);
    fail_unless(GST_BUFFER_IS_DISCONT(buffer) &&
                GST_BUFFER_PTS(buffer) == run * 1000 * SAMPLE_TIME);
  }
  finish(h);
}
GST_END_TEST

GST_START_TEST(a_gap_buffer_carries_out_the_tail_and_stays_a_gap_if_silent) {
  /* A short gap has the sound around it smeared into it, and so is a gap no more. */
  const gsize size = __i__ ? 30 : 2000;
  GstHarness *h = start(__i__ ? "" : UNITY);
  push(h, voice, 0, 1000);
  GstBuffer *gap = slice(voice, 1000, size); /* its bytes must be ignored */
  GST_BUFFER_FLAG_SET(gap, GST_BUFFER_FLAG_GAP);
  gst_harness_push(h, gap);
  push(h, voice, 1000 + size, 3000 - size);
  gst_harness_push_event(h, gst_event_new_eos());
  static const float zeros[3000];
  gsize in_gaps = 0;
  for (GstBuffer *buffer; (buffer = gst_harness_try_pull(h)); gst_buffer_unref(buffer)) {
    const gboolean is_gap = GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP);
    fail_unless_equals_int(gst_buffer_memcmp(buffer, 0, zeros, gst_buffer_get_size(buffer)) == 0,
                           is_gap);
    in_gaps += is_gap ? gst_buffer_get_size(buffer) / sizeof(float) : 0;
  }
  fail_unless_equals_uint64(in_gaps, __i__ ? 0 : size);
  fail_unless_equals_string(departures(h), "4000 eos");
  finish(h);
}
GST_END_TEST

static GstEvent *tag_event(void) {
  return gst_event_new_tag(gst_tag_list_new(GST_TAG_TITLE, "title", nullptr));
}

GST_START_TEST(other_events_wait_for_their_sample) {
  GstHarness *h = start(UNITY);
  gst_harness_push_event(h, tag_event());
  push(h, voice, 0, 500);
  gst_harness_push_event(h, tag_event());
  fail_unless_equals_string(departures(h), "tag 180");
  push(h, voice, 500, 500);
  gst_harness_push_event(h, tag_event());
  gst_harness_push_event(h, gst_event_new_eos());
  fail_unless_equals_string(departures(h), "320 tag 500 tag eos");
  finish(h);
}
GST_END_TEST

GST_START_TEST(held_tags_survive_a_flush) {
  GstHarness *h = start(UNITY);
  push(h, voice, 0, 100);
  gst_harness_push_event(h, tag_event());
  flush(h);
  push(h, voice, 0, FRAME + HOP + 1);
  fail_unless_equals_string(departures(h), "segment tag 161");
  finish(h);
}
GST_END_TEST

GST_START_TEST(a_drain_query_returns_the_buffers_and_ends_no_run) {
  GstHarness *h = start(UNITY);
  g_autoptr(GstBuffer) buffer = slice(voice, 0, 500);
  gst_harness_push(h, gst_buffer_ref(buffer));
  g_autoptr(GstQuery) query = gst_query_new_drain();
  gst_pad_peer_query(h->srcpad, query);
  fail_unless(gst_buffer_is_writable(buffer) && gst_buffer_is_all_memory_writable(buffer));
  fail_unless_equals_string(departures(h), "180");
  push(h, voice, 500, 500);
  assert_is_input(collect_to_eos(h), voice, 1000);
  finish(h);
}
GST_END_TEST

GST_START_TEST(stamps_follow_upstream_and_leave_the_audio_alone) {
  GstHarness *h = start(UNITY);
  const GstClockTime stamps[] = {GST_CLOCK_TIME_NONE, GST_SECOND,
                                 GST_CLOCK_TIME_NONE, 6 * GST_SECOND,
                                 5 * GST_SECOND,      5 * GST_SECOND + 102 * SAMPLE_TIME};
  const GstClockTime expected[] = {
      GST_CLOCK_TIME_NONE, GST_SECOND,     GST_SECOND + 100 * SAMPLE_TIME,
      6 * GST_SECOND,      5 * GST_SECOND, 5 * GST_SECOND + 102 * SAMPLE_TIME};
  for (gsize i = 0; i < G_N_ELEMENTS(stamps); i++) {
    GstBuffer *buffer = slice(voice, 100 * i, 100);
    GST_BUFFER_PTS(buffer) = stamps[i];
    GST_BUFFER_FLAG_SET(buffer, i == 2   ? GST_BUFFER_FLAG_RESYNC
                                : i == 3 ? GST_BUFFER_FLAG_MARKER
                                         : 0);
    gst_harness_push(h, buffer);
  }
  gst_harness_push_event(h, gst_event_new_eos());
  gsize starts = 0;
  for (GstBuffer *buffer; (buffer = gst_harness_try_pull(h)); gst_buffer_unref(buffer)) {
    const gsize i = GST_BUFFER_OFFSET(buffer) / 100, into = GST_BUFFER_OFFSET(buffer) % 100;
    fail_unless_equals_uint64(GST_BUFFER_PTS(buffer),
                              i == 0 ? expected[0] : expected[i] + into * SAMPLE_TIME);
    fail_unless_equals_int(GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_RESYNC),
                           i == 2 && into == 0);
    fail_unless_equals_int(GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_MARKER),
                           i == 3 && into == 0);
    starts += into == 0;
  }
  fail_unless_equals_uint64(starts, G_N_ELEMENTS(stamps));
  finish(h);
}
GST_END_TEST

GST_START_TEST(time_runs_on_through_a_change_of_rate) {
  GstHarness *h = start("");
  push(h, voice, 0, RATE);
  gst_harness_push_event(h, caps_event(CAPS_FOR(GST_AUDIO_NE(F32), 8000)));
  g_bytes_unref(collect(h));
  gst_harness_push(h, gst_buffer_new_memdup(voice, 1000 * sizeof(float)));
  g_autoptr(GstBuffer) buffer = gst_harness_pull(h);
  fail_unless_equals_uint64(GST_BUFFER_PTS(buffer), GST_SECOND);
  finish(h);
}
GST_END_TEST

GST_START_TEST(audio_is_clipped_to_the_segment_and_any_format_of_segment_will_do) {
  GstHarness *h = start(UNITY);
  gst_harness_push_event(h, segment_event(700 * SAMPLE_TIME, 2));
  push(h, voice, 0, 500);
  push(h, voice, 500, 500);
  GstSegment bytes;
  gst_segment_init(&bytes, GST_FORMAT_BYTES);
  gst_harness_push_event(h, gst_event_new_segment(&bytes));
  push(h, voice, 1000, 500);
  assert_is_input(collect_to_eos(h), voice + 700, 800);
  finish(h);
}
GST_END_TEST

GST_START_TEST(reverse_playback_passes_untouched) {
  GstHarness *h = start("");
  fail_unless(has_posted(h, GST_MESSAGE_LATENCY));
  gst_harness_push_event(h, segment_event(0, -1));
  fail_unless(has_posted(h, GST_MESSAGE_LATENCY));
  push(h, voice, 1000, 1000);
  assert_is_input(collect(h), voice + 1000, 1000);
  fail_unless_equals_uint64(gst_harness_query_latency(h), 0);
  finish(h);
}
GST_END_TEST

/* Also after a stall: nothing builds up. */
GST_START_TEST(the_reported_latency_is_the_longest_wait) {
  const char *const settings[] = {
      "", "@preset=low-latency", "model=large",
      "window=raised-cosine zero-padding=true frame-length=32 overlap=75"};
  const GstClockTime expected[] = {20 * GST_MSECOND, 8 * GST_MSECOND, 40 * GST_MSECOND,
                                   48 * GST_MSECOND};
  GstHarness *h = start(settings[__i__]);
  fail_unless_equals_uint64(gst_harness_query_latency(h), expected[__i__]);
  for (gsize stall = 0; stall < 2; stall++) {
    gsize longest = 0, out = 0;
    for (gsize in = 1; in <= 2000; in++) {
      GstBuffer *buffer = slice(voice, stall * 5 * RATE + in - 1, 1);
      GST_BUFFER_FLAG_SET(buffer, in == 1 ? GST_BUFFER_FLAG_DISCONT : 0);
      gst_harness_push(h, buffer);
      longest = MAX(longest, in - out);
      g_autoptr(GBytes) bytes = collect(h);
      out += in > 1 ? g_bytes_get_size(bytes) / sizeof(float) : 0;
    }
    fail_unless_equals_uint64(longest * SAMPLE_TIME, expected[__i__]);
  }
  finish(h);
}
GST_END_TEST

static GstPadProbeReturn answer_latency(GstPad *, GstPadProbeInfo *probe, gpointer) {
  gst_query_set_latency(probe->data, TRUE, 5 * GST_MSECOND, 100 * GST_MSECOND);
  return GST_PAD_PROBE_HANDLED;
}

GST_START_TEST(the_latency_adds_to_both_of_upstreams_bounds) {
  GstHarness *h = start("");
  gst_pad_add_probe(h->srcpad, GST_PAD_PROBE_TYPE_QUERY_UPSTREAM, answer_latency, nullptr, nullptr);
  g_autoptr(GstQuery) query = gst_query_new_latency();
  fail_unless(gst_pad_peer_query(h->sinkpad, query));
  GstClockTime least, most;
  gst_query_parse_latency(query, nullptr, &least, &most);
  fail_unless(least == 25 * GST_MSECOND && most == 120 * GST_MSECOND);
  finish(h);
}
GST_END_TEST

static GstPadProbeReturn offer_pool(GstPad *, GstPadProbeInfo *probe, gpointer pool) {
  if (GST_QUERY_TYPE(probe->data) != GST_QUERY_ALLOCATION)
    return GST_PAD_PROBE_OK;
  gst_query_add_allocation_pool(probe->data, pool, 16, 2, 2);
  return GST_PAD_PROBE_HANDLED;
}

GST_START_TEST(a_pool_of_one_size_is_left_alone) {
  GstHarness *h = start(UNITY);
  g_autoptr(GstBufferPool) pool = gst_buffer_pool_new();
  gst_pad_add_probe(h->sinkpad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, offer_pool, pool, nullptr);
  gst_base_transform_reconfigure_src(GST_BASE_TRANSFORM(h->element));
  push(h, voice, 0, 1000);
  g_autoptr(GstStructure) config = gst_buffer_pool_get_config(pool);
  guint size;
  fail_unless(gst_buffer_pool_config_get_params(config, nullptr, &size, nullptr, nullptr) &&
              size == 0);
  assert_is_input(collect_to_eos(h), voice, 1000);
  finish(h);
}
GST_END_TEST

GST_START_TEST(a_change_of_latency_is_announced) {
  GstHarness *h = start("");
  /* Also at first, for a pipeline that was already playing. */
  fail_unless(has_posted(h, GST_MESSAGE_LATENCY));
  gst_harness_set_src_caps_str(h, CAPS_FOR(GST_AUDIO_NE(S16), 48000));
  fail_if(has_posted(h, GST_MESSAGE_LATENCY));
  gst_harness_set_src_caps_str(h, CAPS_FOR(GST_AUDIO_NE(F32), 11025));
  fail_unless(has_posted(h, GST_MESSAGE_LATENCY));
  fail_unless_equals_uint64(gst_harness_query_latency(h),
                            gst_util_uint64_scale_ceil(220, GST_SECOND, 11025));
  finish(h);
}
GST_END_TEST

GST_START_TEST(metas_stay_on_their_sample_unless_stale) {
  GstHarness *h = start(UNITY);
  g_autoptr(GstCaps) clock = gst_caps_new_empty_simple("timestamp/x-ntp");
  push(h, voice, 0, 100);
  GstBuffer *marked = slice(voice, 100, 900);
  gst_buffer_add_reference_timestamp_meta(marked, clock, 42, GST_CLOCK_TIME_NONE);
  gst_buffer_add_audio_level_meta(marked, 10, TRUE);
  gst_harness_push(h, marked);
  for (GstBuffer *buffer; (buffer = gst_harness_try_pull(h)); gst_buffer_unref(buffer)) {
    fail_unless_equals_int(gst_buffer_get_reference_timestamp_meta(buffer, clock) != nullptr,
                           GST_BUFFER_OFFSET(buffer) == 100);
    fail_if(gst_buffer_get_audio_level_meta(buffer));
  }
  fail_unless_equals_int(gst_harness_buffers_received(h), 2);
  finish(h);
}
GST_END_TEST

GST_START_TEST(every_format_comes_back_as_it_went_in) {
  guint count;
  const GstAudioFormat *formats = gst_audio_formats_raw(&count);
  for (guint i = 0; i < count; i++) {
    GstAudioInfo mono, from, info;
    const int channels = i % 2 ? 3 : 64;
    gst_audio_info_set_format(&from, GST_AUDIO_FORMAT_F32, 44100, 1, nullptr);
    gst_audio_info_set_format(&mono, formats[i], 44100, 1, nullptr);
    gst_audio_info_set_format(&info, formats[i], 44100, channels, nullptr);
    if (info.finfo->depth == 20 && info.finfo->width == 32) /* not offered */
      continue;
    const gsize samples = (gsize)1000 * channels, size = samples * mono.bpf;
    gpointer in = g_malloc(size);
    GstAudioConverter *converter = gst_audio_converter_new(0, &from, &mono, nullptr);
    gst_audio_converter_samples(converter, 0, (gpointer *)&voice, samples, &in, samples);
    gst_audio_converter_free(converter);
    GstHarness *h = start("max-attenuation=0");
    gst_harness_set_src_caps(h, gst_audio_info_to_caps(&info));
    fail_unless_equals_int(gst_harness_push(h, gst_buffer_new_memdup(in, size)), GST_FLOW_OK);
    g_autoptr(GBytes) expected = g_bytes_new_take(in, size);
    g_autoptr(GBytes) out = collect_to_eos(h);
    fail_unless(g_bytes_equal(out, expected), "%s differs", mono.finfo->name);
    finish(h);
  }
}
GST_END_TEST

GST_START_TEST(clipped_integers_do_not_wrap_and_loud_floats_are_not_clipped) {
  static float loud[RATE];
  static gint16 clipped[RATE];
  for (gsize i = 0; i < RATE; i++) {
    loud[i] = 30 * voice[i];
    clipped[i] = (gint16)CLAMP(loud[i] * 32768, G_MININT16, G_MAXINT16);
  }
  GstHarness *h = start(UNITY);
  push(h, loud, 0, RATE);
  g_autoptr(GBytes) out = collect_to_eos(h);
  fail_unless(difference_db(floats(out), loud, RATE) < -100);
  finish(h);
  h = start("");
  gst_harness_set_src_caps_str(h, CAPS_FOR(GST_AUDIO_NE(S16), 16000));
  gst_harness_push(h, gst_buffer_new_memdup(clipped, sizeof clipped));
  g_autoptr(GBytes) bytes = collect_to_eos(h);
  const gint16 *samples = g_bytes_get_data(bytes, nullptr);
  for (gsize i = 0; i < RATE; i++)
    fail_unless(ABS(samples[i] - clipped[i]) < 50000);
  finish(h);
}
GST_END_TEST

GST_START_TEST(unsupported_caps_and_pull_mode_are_refused) {
  GstHarness *h = start("");
  const char *const refused[] = {CAPS_FOR("S16LE", 7999), CAPS_FOR("S16LE", 384000),
                                 CAPS ", channels=65"};
  for (gsize i = 0; i < G_N_ELEMENTS(refused); i++) {
    g_autoptr(GstCaps) caps = gst_caps_from_string(refused[i]);
    fail_if(gst_pad_peer_query_accept_caps(h->srcpad, caps));
  }
  g_autoptr(GstQuery) query = gst_query_new_scheduling();
  fail_unless(gst_pad_peer_query(h->sinkpad, query));
  fail_if(gst_query_has_scheduling_mode(query, GST_PAD_MODE_PULL));
  fail_if(gst_pad_activate_mode(GST_BASE_TRANSFORM_SRC_PAD(h->element), GST_PAD_MODE_PULL, TRUE));
  finish(h);
}
GST_END_TEST

static Suite *contract_suite(void) {
  TCase *tests;
  Suite *suite = element_suite("contract", &tests);
  tcase_add_loop_test(tests, every_sample_leaves_once_with_its_time, 0, 2);
  tcase_add_loop_test(tests, output_does_not_depend_on_the_cuts, 0, 4);
  tcase_add_test(tests, new_caps_drain_and_keep_the_noise_if_rate_and_channels_hold);
  tcase_add_test(tests, the_end_of_a_segment_or_a_group_drains);
  tcase_add_test(tests, a_segment_drains);
  tcase_add_test(tests, a_new_stream_drains_and_resets);
  tcase_add_test(tests, a_flush_discards_and_resets);
  tcase_add_test(tests, a_discont_drains);
  tcase_add_test(tests, a_gap_event_drains);
  tcase_add_test(tests, runs_shorter_than_a_frame_keep_their_discont);
  tcase_add_loop_test(tests, a_gap_buffer_carries_out_the_tail_and_stays_a_gap_if_silent, 0, 2);
  tcase_add_test(tests, other_events_wait_for_their_sample);
  tcase_add_test(tests, held_tags_survive_a_flush);
  tcase_add_test(tests, a_drain_query_returns_the_buffers_and_ends_no_run);
  tcase_add_test(tests, stamps_follow_upstream_and_leave_the_audio_alone);
  tcase_add_test(tests, time_runs_on_through_a_change_of_rate);
  tcase_add_test(tests, audio_is_clipped_to_the_segment_and_any_format_of_segment_will_do);
  tcase_add_test(tests, reverse_playback_passes_untouched);
  tcase_add_loop_test(tests, the_reported_latency_is_the_longest_wait, 0, 4);
  tcase_add_test(tests, the_latency_adds_to_both_of_upstreams_bounds);
  tcase_add_test(tests, a_pool_of_one_size_is_left_alone);
  tcase_add_test(tests, a_change_of_latency_is_announced);
  tcase_add_test(tests, metas_stay_on_their_sample_unless_stale);
  tcase_add_test(tests, every_format_comes_back_as_it_went_in);
  tcase_add_test(tests, clipped_integers_do_not_wrap_and_loud_floats_are_not_clipped);
  tcase_add_test(tests, unsupported_caps_and_pull_mode_are_refused);
  return suite;
}

GST_CHECK_MAIN(contract)
