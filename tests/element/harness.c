#include "harness.h"

const float *voice, *noise;

static GString *log_text;
static gsize unlogged_bytes;

static void log_samples(void) {
  if (unlogged_bytes)
    g_string_append_printf(log_text, " %zu", unlogged_bytes / sizeof(float));
  unlogged_bytes = 0;
}

static GstPadProbeReturn log_departure(GstPad *, GstPadProbeInfo *probe, gpointer) {
  if (GST_IS_BUFFER(probe->data)) {
    unlogged_bytes += gst_buffer_get_size(probe->data);
  } else {
    log_samples();
    g_string_append_printf(log_text, " %s", GST_EVENT_TYPE_NAME(probe->data));
  }
  return GST_PAD_PROBE_OK;
}

const char *departures(GstHarness *) {
  static char text[1000];
  log_samples();
  g_strlcpy(text, log_text->str + (log_text->len > 0), sizeof text);
  g_string_truncate(log_text, 0);
  return text;
}

GstHarness *start(const char *properties) {
  g_autofree char *description = g_strconcat("speechenhance ", properties, nullptr);
  g_autoptr(GstElement) element = gst_object_ref_sink(gst_parse_launch(description, nullptr));
  g_autoptr(GstBus) bus = gst_bus_new();
  gst_element_set_bus(element, bus);
  GstHarness *h = gst_harness_new_with_element(element, "sink", "src");
  gst_harness_set_src_caps_str(h, CAPS);
  gst_pad_add_probe(GST_BASE_TRANSFORM_SRC_PAD(element), GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM,
                    log_departure, nullptr, nullptr);
  departures(h);
  return h;
}

void finish(GstHarness *h) {
  gst_bus_set_flushing(h->element->bus, TRUE);
  gst_harness_teardown(h);
}

GstBuffer *slice(const float *signal, gsize from, gsize count) {
  GstBuffer *buffer =
      count ? gst_buffer_new_memdup(signal + from, count * sizeof(float)) : gst_buffer_new();
  GST_BUFFER_PTS(buffer) = from * SAMPLE_TIME;
  GST_BUFFER_DURATION(buffer) = count * SAMPLE_TIME;
  GST_BUFFER_OFFSET(buffer) = from;
  GST_BUFFER_OFFSET_END(buffer) = from + count;
  return buffer;
}

void push(GstHarness *h, const float *signal, gsize from, gsize count) {
  fail_unless_equals_int(gst_harness_push(h, slice(signal, from, count)), GST_FLOW_OK);
}

GBytes *collect(GstHarness *h) { return gst_harness_take_all_data_as_bytes(h); }

GBytes *collect_to_eos(GstHarness *h) {
  fail_unless(gst_harness_push_event(h, gst_event_new_eos()));
  return collect(h);
}

const float *floats(GBytes *bytes) { return g_bytes_get_data(bytes, nullptr); }

void assert_is_input(GBytes *out, const float *signal, gsize count) {
  fail_unless_equals_uint64(g_bytes_get_size(out), count * sizeof(float));
  fail_unless(difference_db(floats(out), signal, count) < -130);
  g_bytes_unref(out);
}

GBytes *run(const char *properties, const float *signal, gsize count) {
  GstHarness *h = start(properties);
  push(h, signal, 0, count);
  GBytes *out = collect_to_eos(h);
  finish(h);
  return out;
}

gboolean sound_alike(const char *a, const char *b) {
  g_autoptr(GBytes) first = run(a, voice, RATE);
  g_autoptr(GBytes) second = run(b, voice, RATE);
  return g_bytes_equal(first, second);
}

GstMessage *pop_message(GstHarness *h, GstMessageType type) {
  return gst_bus_pop_filtered(h->element->bus, type);
}

gboolean has_posted(GstHarness *h, GstMessageType type) {
  g_autoptr(GstMessage) message = pop_message(h, type);
  return message != nullptr;
}

char *pop_complaint(GstHarness *h, GstMessageType type) {
  g_autoptr(GstMessage) message = pop_message(h, type);
  g_autoptr(GError) error = nullptr;
  fail_unless(message);
  (type == GST_MESSAGE_ERROR ? gst_message_parse_error : gst_message_parse_warning)(message, &error,
                                                                                    nullptr);
  return g_strdup(error->message);
}

void set(GstHarness *h, const char *name, const char *value) {
  gst_util_set_object_arg(G_OBJECT(h->element), name, value);
}

GstEvent *segment_event(GstClockTime start, double rate) {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  segment.start = segment.time = start;
  segment.stop = 100 * GST_SECOND;
  segment.rate = rate;
  return gst_event_new_segment(&segment);
}

void flush(GstHarness *h) {
  gst_harness_push_event(h, gst_event_new_flush_start());
  gst_harness_push_event(h, gst_event_new_flush_stop(TRUE));
  gst_harness_push_event(h, segment_event(0, 1));
}

void advance(GstHarness *h, gsize ms) {
  g_autoptr(GstTestClock) clock = gst_harness_get_testclock(h);
  gst_test_clock_set_time(clock, ms * GST_MSECOND);
  for (GstClockID alarm; (alarm = gst_test_clock_process_next_clock_id(clock));)
    gst_clock_id_unref(alarm);
}

gboolean is_watching(GstHarness *h) {
  g_autoptr(GstTestClock) clock = gst_harness_get_testclock(h);
  return gst_test_clock_peek_id_count(clock) > 0;
}

Suite *element_suite(const char *name, TCase **tests) {
  static float white[10 * RATE];
  add_white_noise(white, G_N_ELEMENTS(white), -40, 1);
  noise = white;
  voice = noisy_syllables(10 * RATE, RATE, 1);
  log_text = g_string_new("");
  GST_ELEMENT_REGISTER(speechenhance, nullptr);
  Suite *suite = suite_create(name);
  suite_add_tcase(suite, *tests = tcase_create(name));
  tcase_set_timeout(*tests, 200);
  return suite;
}
