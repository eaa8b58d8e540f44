/* Many threads at once. The sanitisers judge these more than the assertions do. */
#include "harness.h"

static gint stopping;

static gpointer run_pipeline(gpointer number) {
  const int index = GPOINTER_TO_INT(number);
  g_autofree char *description =
      g_strdup_printf("audiotestsrc num-buffers=5 ! audio/x-raw, rate=%d ! speechenhance "
                      "frame-length=%d ! fakesink",
                      8000 + 11000 * index, 20 + index % 4 * 9);
  g_autoptr(GstElement) pipeline = gst_object_ref_sink(gst_parse_launch(description, nullptr));
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  g_autoptr(GstMessage) end = gst_bus_timed_pop_filtered(pipeline->bus, GST_CLOCK_TIME_NONE,
                                                         GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  gst_element_set_state(pipeline, GST_STATE_NULL);
  return GINT_TO_POINTER(GST_MESSAGE_TYPE(end));
}

GST_START_TEST(sixteen_pipelines_start_at_once) {
  GThread *threads[16];
  for (int i = 0; i < 16; i++)
    threads[i] = g_thread_new(nullptr, run_pipeline, GINT_TO_POINTER(i));
  for (int i = 0; i < 16; i++)
    fail_unless_equals_int(GPOINTER_TO_INT(g_thread_join(threads[i])), GST_MESSAGE_EOS);
}
GST_END_TEST

static void write_random_value(GObject *element, GParamSpec *spec, Random *random) {
  if (G_IS_PARAM_SPEC_DOUBLE(spec)) {
    const GParamSpecDouble *range = G_PARAM_SPEC_DOUBLE(spec);
    const gboolean is_exponent = range->minimum == -100;
    g_object_set(element, spec->name,
                 is_exponent ? uniform(random, -0.2, 1.02)
                             : uniform(random, range->minimum, range->maximum),
                 nullptr);
  } else if (G_IS_PARAM_SPEC_ENUM(spec)) {
    const GEnumClass *choices = G_PARAM_SPEC_ENUM(spec)->enum_class;
    g_object_set(element, spec->name, choices->values[below(random, choices->n_values)].value,
                 nullptr);
  } else if (G_IS_PARAM_SPEC_BOOLEAN(spec)) {
    g_object_set(element, spec->name, (gboolean)below(random, 2), nullptr);
  } else if (G_IS_PARAM_SPEC_UINT(spec)) {
    g_object_set(element, spec->name, (guint)(1 + below(random, G_PARAM_SPEC_UINT(spec)->maximum)),
                 nullptr);
  } else if (strcmp(spec->name, "profile-location") == 0) {
    g_object_set(element, spec->name, below(random, 2) ? TEST_DATA "/version-1.enhnoise" : nullptr,
                 nullptr);
  }
}

static gpointer write_properties(gpointer element) {
  static gint writers;
  Random random = {g_atomic_int_add(&writers, 1)};
  guint count;
  g_autofree GParamSpec **specs =
      g_object_class_list_properties(G_OBJECT_GET_CLASS(element), &count);
  while (!g_atomic_int_get(&stopping)) {
    GParamSpec *spec = specs[below(&random, count)];
    g_auto(GValue) value = G_VALUE_INIT;
    gboolean saved;
    if (spec->owner_type != GST_TYPE_SPEECH_ENHANCE)
      g_signal_emit_by_name(element, "save-profile", "/no/such/folder/profile", &saved);
    else if (spec->flags & G_PARAM_WRITABLE)
      write_random_value(element, spec, &random);
    else
      g_object_get_property(element, spec->name, &value);
    g_usleep(100);
  }
  return nullptr;
}

static void disturb(GstElement *pipeline, GstElement *filter, Random *random) {
  static const char *const formats[] = {"S16LE", "F32LE", "S24BE", "U8"};
  static const int rates[] = {8000, 16000, 44100, 48000};
  static const GstState states[] = {GST_STATE_NULL, GST_STATE_READY, GST_STATE_PAUSED,
                                    GST_STATE_PLAYING};
  const size_t action = below(random, 4);
  if (action == 0) {
    gst_element_set_state(pipeline, states[below(random, 4)]);
  } else if (action == 1) {
    if (gst_element_get_state(pipeline, nullptr, nullptr, 0) == GST_STATE_CHANGE_SUCCESS)
      gst_element_seek_simple(pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                              (gint64)below(random, 100 * GST_SECOND));
  } else if (action == 2) {
    g_autoptr(GstCaps) caps = gst_caps_new_simple(
        "audio/x-raw", "format", G_TYPE_STRING, formats[below(random, 4)], "rate", G_TYPE_INT,
        rates[below(random, 4)], "channels", G_TYPE_INT, (int)(1 + below(random, 2)), nullptr);
    g_object_set(filter, "caps", caps, nullptr);
  } else {
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
  }
  g_usleep(below(random, 3000));
}

/* STRESS_STEPS and STRESS_SEED make a longer or another run. */
static guint64 setting(const char *name, guint64 usual) {
  return g_getenv(name) ? g_ascii_strtoull(g_getenv(name), nullptr, 10) : usual;
}

GST_START_TEST(it_survives_state_changes_seeks_caps_and_property_writes) {
  g_autoptr(GstElement) pipeline = gst_object_ref_sink(
      gst_parse_launch("audiotestsrc name=source wave=pink-noise ! audio/x-raw, rate=16000, "
                       "channels=1 ! audioresample ! audioconvert ! capsfilter name=filter "
                       "caps-change-mode=delayed ! speechenhance name=element ! fakesink",
                       nullptr));
  g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), "element");
  g_autoptr(GstElement) filter = gst_bin_get_by_name(GST_BIN(pipeline), "filter");
  g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline), "source");
  g_atomic_int_set(&stopping, 0);
  GThread *writers[] = {g_thread_new(nullptr, write_properties, element),
                        g_thread_new(nullptr, write_properties, element)};
  Random random = {setting("STRESS_SEED", 1)};
  for (guint64 step = setting("STRESS_STEPS", 600); step > 0; step--)
    disturb(pipeline, filter, &random);
  g_atomic_int_set(&stopping, 1);
  g_thread_join(writers[0]);
  g_thread_join(writers[1]);

  gst_element_set_state(pipeline, GST_STATE_NULL);
  fail_unless(gst_preset_load_preset(GST_PRESET(element), "voip"));
  g_object_set(source, "num-buffers", 20, nullptr);
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  g_autoptr(GstMessage) end = gst_bus_timed_pop_filtered(pipeline->bus, GST_CLOCK_TIME_NONE,
                                                         GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  fail_unless_equals_int(GST_MESSAGE_TYPE(end), GST_MESSAGE_EOS);
  gst_element_set_state(pipeline, GST_STATE_NULL);
}
GST_END_TEST

static GstPadProbeReturn pass_only_the_first(GstPad *, GstPadProbeInfo *probe, gpointer) {
  return GST_BUFFER_OFFSET(probe->data) == 0 ? GST_PAD_PROBE_OK : GST_PAD_PROBE_DROP;
}

/* The sender stops after one packet, whose tail is overdue at about 30 ms. */
GST_START_TEST(a_pipeline_may_stop_or_go_while_its_tail_is_overdue) {
  Random random = {setting("STRESS_SEED", 1)};
  for (guint64 step = setting("STRESS_STEPS", 600) / 20; step > 0; step--) {
    g_autoptr(GstElement) pipeline = gst_object_ref_sink(
        gst_parse_launch("audiotestsrc is-live=true samplesperbuffer=220 ! speechenhance "
                         "name=element post-speech-messages=true ! fakesink async=false",
                         nullptr));
    g_autoptr(GstElement) element = gst_bin_get_by_name(GST_BIN(pipeline), "element");
    gst_pad_add_probe(GST_BASE_TRANSFORM_SINK_PAD(element), GST_PAD_PROBE_TYPE_BUFFER,
                      pass_only_the_first, nullptr, nullptr);
    for (int round = 0; round < 2; round++) {
      gst_element_set_state(pipeline, GST_STATE_PLAYING);
      g_usleep(20000 + below(&random, 20000));
      gst_element_set_state(pipeline, below(&random, 2) ? GST_STATE_PAUSED : GST_STATE_READY);
    }
    g_autoptr(GstMessage) error = gst_bus_pop_filtered(pipeline->bus, GST_MESSAGE_ERROR);
    fail_if(error);
    fail_unless_equals_int(gst_element_set_state(pipeline, GST_STATE_NULL),
                           GST_STATE_CHANGE_SUCCESS);
  }
}
GST_END_TEST

static Suite *stress_suite(void) {
  TCase *tests;
  Suite *suite = element_suite("stress", &tests);
  tcase_add_test(tests, sixteen_pipelines_start_at_once);
  tcase_add_test(tests, it_survives_state_changes_seeks_caps_and_property_writes);
  tcase_add_test(tests, a_pipeline_may_stop_or_go_while_its_tail_is_overdue);
  return suite;
}

GST_CHECK_MAIN(stress)
