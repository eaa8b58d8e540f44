/* Properties and profiles. */
#include <glib/gstdio.h>
#include <gst/controller/controller.h>
#include <math.h>

#include "enhance.h"
#include "harness.h"

#define LARGE "model=large "

/* Each property, the settings under which it applies, and two of its values. */
static const char *const sweeps[][4] = {
    {"max-attenuation", "", "0", "60"},
    {"bypass", "", "true", "false"},
    {"output", "", "residual", "speech"},
    {"max-attenuation", LARGE, "0", "60"},
    {"bypass", LARGE, "true", "false"},
    {"output", LARGE, "residual", "speech"},
    {"estimator", LARGE, "wiener", "multidim"},
    {"noise-estimator", LARGE, "vad", "tracking"},
    {"snr-estimator", LARGE, "two-step", "learned"},
    {"estimator", "", "wiener", "multidim"},
    {"estimator", "", "robust-mmse", "cosh"},
    {"estimator", "", "spectral-subtraction", "beta-sa"},
    {"noise-estimator", "", "vad", "tracking"},
    {"snr-estimator", "", "two-step", "learned"},
    {"smoothing", STATISTICAL, "0.5", "0.99"},
    {"snr-floor", "", "-5", "-40"},
    {"alpha", "", "0", "0.99"},
    {"beta", "", "0", "2"},
    {"eta", "estimator=gwsa", "0", "1"},
    {"exponent", "estimator=we", "-1.5", "1"},
    {"exponent", "estimator=wcosh", "-0.9", "1"},
    {"raw-gains", "", "true", "false"},
    {"auditory-alpha-low", "", "0", "0.9"},
    {"auditory-alpha-high", "", "0", "0.9"},
    {"auditory-beta-low", "", "0", "2"},
    {"auditory-beta-high", "", "0", "2"},
    {"alpha-mode", "", "fixed", "auditory"},
    {"beta-mode", "", "adaptive", "fixed"},
    {"multidim-blend", "estimator=multidim", "0", "1"},
    {"multidim-complex", "estimator=multidim", "true", "false"},
    {"multidim-voicing", "estimator=multidim", "true", "false"},
    {"multidim-coupling", "estimator=multidim", "0", "1"},
    {"robust-frames", "estimator=robust-mmse", "1", "32"},
    {"robust-prior", "estimator=robust-mmse", "fixed", "tracked"},
    {"robust-mean", "estimator=robust-mmse robust-prior=fixed", "-40", "0"},
    {"robust-level", "estimator=robust-mmse robust-prior=fitted", "-80", "-40"},
    {"robust-deviation", "estimator=robust-mmse", "5", "30"},
};

GST_START_TEST(a_property_has_an_effect_and_changes_without_a_click) {
  const char *const *sweep = sweeps[__i__];
  g_autofree char *one = g_strdup_printf("%s %s=%s", sweep[1], sweep[0], sweep[2]);
  g_autofree char *other = g_strdup_printf("%s %s=%s", sweep[1], sweep[0], sweep[3]);
  fail_if(sound_alike(one, other), "%s has no effect", sweep[0]);

  /* A low tone has almost no curvature, so a click stands out in the second difference. */
  static float tone[2 * RATE];
  for (gsize i = 0; i < 2 * RATE; i++)
    tone[i] = (float)(0.5 * sin(2 * G_PI * 173 * (double)i / RATE) * fmin((double)i / 4000, 1));
  GstHarness *h = start(sweep[1]);
  const GstClockTime latency = (strstr(sweep[1], LARGE) ? 40 : 20) * GST_MSECOND;
  for (gsize step = 0; step < 25; step++) {
    set(h, sweep[0], sweep[2 + step % 2]);
    push(h, tone, step * 8 * HOP, 8 * HOP);
  }
  fail_unless_equals_uint64(gst_harness_query_latency(h), latency);
  fail_if(pop_message(h, GST_MESSAGE_WARNING | GST_MESSAGE_ERROR));
  g_autoptr(GBytes) bytes = collect_to_eos(h);
  fail_unless_equals_uint64(g_bytes_get_size(bytes), sizeof tone);
  const float *out = floats(bytes);
  for (gsize i = 2; i < 2 * RATE - FRAME; i++)
    fail_unless(fabsf(out[i] - 2 * out[i - 1] + out[i - 2]) < 0.012, "%s clicks at %zu", sweep[0],
                i);
  finish(h);
}
GST_END_TEST

GST_START_TEST(strength_bypass_and_residual_mean_the_same_with_each_model) {
  const char *const model = __i__ ? "@preset=studio " : "";
  const char *const settings[] = {"", "output=residual", "bypass=true", "max-attenuation=12"};
  GBytes *out[G_N_ELEMENTS(settings)];
  for (gsize i = 0; i < G_N_ELEMENTS(settings); i++) {
    g_autofree char *properties = g_strconcat(model, settings[i], nullptr);
    out[i] = run(properties, i < 3 ? voice : noise, 2 * RATE);
  }
  g_autoptr(GBytes) speech = out[0], residual = out[1], limited = out[3];
  static float sum[2 * RATE];
  for (gsize i = 0; i < 2 * RATE; i++)
    sum[i] = floats(speech)[i] + floats(residual)[i];
  fail_unless(difference_db(sum, voice, 2 * RATE) < -120);
  assert_is_input(out[2], voice, 2 * RATE);
  const double lowered = level_db(noise + RATE, RATE) - level_db(floats(limited) + RATE, RATE);
  fail_unless(lowered > 10.5 && lowered < 12.3, "noise is lowered by %g dB", lowered);
}
GST_END_TEST

GST_START_TEST(unset_values_are_the_estimators_own) {
  fail_unless(sound_alike("estimator=beta-sa", "estimator=beta-sa beta=-1"));
  fail_unless(sound_alike("estimator=gwsa", "eta=0.25 beta=1 alpha=0.5 estimator=gwsa"));
  fail_unless(sound_alike("", "alpha=0.1 beta=2 alpha-mode=auditory beta-mode=auditory"));
  fail_unless(sound_alike("alpha=0 beta=0", "estimator=lsa"));
}
GST_END_TEST

static void assert_start_fails(const char *name, const char *value, const char *cause) {
  GstHarness *h = start("");
  gst_element_set_state(h->element, GST_STATE_READY);
  set(h, name, value);
  fail_unless_equals_int(gst_element_set_state(h->element, GST_STATE_PAUSED),
                         GST_STATE_CHANGE_FAILURE);
  g_autofree char *complaint = pop_complaint(h, GST_MESSAGE_ERROR);
  fail_unless(strstr(complaint, cause), "%s", complaint);
  finish(h);
}

GST_START_TEST(bad_settings_are_an_error_at_start) {
  assert_start_fails("alpha", "1", "alpha < 1");
  assert_start_fails("alpha", "-50", "from -20 to 20");
  assert_start_fails("model-location", "/no/such/model", "No such file");
  assert_start_fails("model-location", TEST_DATA "/gains.csv", "not a speechenhance model");
  assert_start_fails("profile-location", TEST_DATA "/gains.csv",
                     "not a speechenhance noise profile");
  assert_start_fails("profile-location", "/dev/zero", "larger than");
}
GST_END_TEST

GST_START_TEST(bad_settings_while_playing_warn_once_and_change_nothing) {
  g_autoptr(GBytes) expected = run("", voice, RATE);
  GstHarness *h = start("");
  push(h, voice, 0, RATE / 2);
  g_object_set(h->element, "alpha", 0.9, "beta", -1.0, nullptr);
  set(h, "smoothing", "0.5");
  push(h, voice, RATE / 2, RATE / 2);
  g_autofree char *complaint = pop_complaint(h, GST_MESSAGE_WARNING);
  fail_unless(strstr(complaint, "beta > 2 (alpha - 1)"));
  g_autoptr(GBytes) out = collect_to_eos(h);
  fail_unless(g_bytes_equal(out, expected));
  /* On the way to this valid set, alpha alone is invalid. */
  g_object_set(h->element, "alpha", 0.8, "beta", 1.0, nullptr);
  fail_if(pop_message(h, GST_MESSAGE_WARNING));
  finish(h);
}
GST_END_TEST

static const char *active_snr(GstHarness *h) {
  int value;
  g_object_get(h->element, "active-snr-estimator", &value, nullptr);
  return g_enum_get_value(g_type_class_peek(g_type_from_name("GstSpeechEnhanceSnrEstimator")),
                          value)
      ->value_nick;
}

GST_START_TEST(the_statistical_stage_runs_where_the_model_cannot_and_says_so) {
  const char *const choices[] = {"noise-estimator=vad", "frame-length=32", "window=sqrt-hann",
                                 "zero-padding=true"};
  for (gsize i = 0; i < G_N_ELEMENTS(choices); i++) {
    GstHarness *h = start(choices[i]);
    fail_unless_equals_string(active_snr(h), "decision-directed");
    finish(h);
    g_autofree char *explicit = g_strconcat(STATISTICAL, choices[i], nullptr);
    fail_unless(sound_alike(choices[i], explicit));
  }
  fail_unless(sound_alike("", "model-location=\"" TEST_DATA "/../../enhance/net/small.enhmodel\""));
}
GST_END_TEST

static void count_call(guint *calls) { ++*calls; }

GST_START_TEST(a_model_file_sets_the_sound_and_the_latency) {
  const char *const large = "model-location=\"" TEST_DATA "/../../enhance/net/large.enhmodel\"";
  const char *const version_1 = LARGE "model-location=\"" TEST_DATA "/version-1.enhmodel\"";
  fail_unless(sound_alike(large, LARGE));
  GstHarness *h = start(__i__ ? large : version_1);
  fail_unless_equals_uint64(gst_harness_query_latency(h), (__i__ ? 40 : 20) * GST_MSECOND);
  push(h, noise, 0, 2 * RATE);
  g_autoptr(GBytes) out = collect_to_eos(h);
  fail_unless(level_db(floats(out) + RATE, RATE) < -55);
  finish(h);
}
GST_END_TEST

GST_START_TEST(a_change_of_stage_is_notified) {
  GstHarness *h = start("");
  guint calls = 0;
  g_signal_connect_swapped(h->element, "notify::active-snr-estimator", G_CALLBACK(count_call),
                           &calls);
  set(h, "estimator", "lsa");
  fail_unless_equals_int(calls, 0);
  set(h, "noise-estimator", "vad");
  fail_unless_equals_int(calls, 1);
  finish(h);
}
GST_END_TEST

GST_START_TEST(every_estimator_runs_on_the_network) {
  GstHarness *h = start("");
  for (const EnhChoice *choice = enh_setting_find("estimator")->choices; choice->name; choice++) {
    set(h, "estimator", choice->name);
    fail_unless_equals_string(active_snr(h), "learned");
  }
  set(h, "snr-estimator", "two-step");
  fail_unless_equals_string(active_snr(h), "decision-directed");
  set(h, "estimator", "lsa");
  fail_unless_equals_string(active_snr(h), "two-step");
  finish(h);
}
GST_END_TEST

GST_START_TEST(the_framing_and_the_model_wait_for_the_next_start) {
  GstHarness *h = start("");
  set(h, __i__ ? "model" : "frame-length", __i__ ? "large" : "32");
  gst_harness_set_src_caps_str(h, CAPS_FOR(GST_AUDIO_NE(F32), 8000));
  fail_unless_equals_uint64(gst_harness_query_latency(h), 20 * GST_MSECOND);
  fail_unless_equals_string(active_snr(h), "learned");
  gst_element_set_state(h->element, GST_STATE_READY);
  gst_element_set_state(h->element, GST_STATE_PLAYING);
  fail_unless_equals_uint64(gst_harness_query_latency(h), (__i__ ? 40 : 32) * GST_MSECOND);
  finish(h);
}
GST_END_TEST

static void control_attenuation(GstHarness *h, GstControlSource *source) {
  gst_object_add_control_binding(
      GST_OBJECT(h->element),
      gst_direct_control_binding_new_absolute(GST_OBJECT(h->element), "max-attenuation", source));
}

static GBytes *run_controlled(gsize buffer_samples) {
  GstHarness *h = start("");
  /* Controllers follow the stream time, which this does not move. */
  gst_pad_set_offset(h->srcpad, 5 * GST_SECOND);
  g_autoptr(GstControlSource) source = gst_interpolation_control_source_new();
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source), 0, 6);
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(source), GST_SECOND, 18);
  control_attenuation(h, source);
  for (gsize at = 0; at < 2 * RATE; at += buffer_samples)
    push(h, noise, at, buffer_samples);
  GBytes *out = collect_to_eos(h);
  finish(h);
  return out;
}

GST_START_TEST(a_controller_acts_at_its_time_whatever_the_buffers) {
  g_autoptr(GBytes) whole = run_controlled(2 * RATE);
  g_autoptr(GBytes) pieces = run_controlled(125);
  fail_unless(g_bytes_equal(whole, pieces));
  const gsize span = RATE / 20, before = RATE - span, after = RATE + HOP;
  fail_unless(fabs(level_db(noise + before, span) - level_db(floats(whole) + before, span) - 6) <
              0.5);
  fail_unless(fabs(level_db(noise + after, span) - level_db(floats(whole) + after, span) - 18) <
              0.5);
}
GST_END_TEST

static gboolean write_while_controlling(GstControlSource *source, GstClockTime time,
                                        double *value) {
  if (time == 0)
    set(g_object_get_data(G_OBJECT(source), "harness"), "noise-estimator", "vad");
  *value = 6;
  return TRUE;
}

/* As another thread's write may be. Its notification is then held back for the streaming thread. */
GST_START_TEST(a_write_made_while_controllers_run_takes_effect) {
  GstHarness *h = start("");
  g_autoptr(GstControlSource) source = gst_interpolation_control_source_new();
  g_object_set_data(G_OBJECT(source), "harness", h);
  source->get_value = write_while_controlling;
  control_attenuation(h, source);
  push(h, noise, 0, RATE / 10);
  for (int tries = 0; tries < 20000 && strcmp(active_snr(h), "learned") == 0; tries++)
    g_usleep(1000);
  fail_unless_equals_string(active_snr(h), "decision-directed");
  finish(h);
}
GST_END_TEST

static double noise_level_out(GstHarness *h) {
  flush(h);
  g_bytes_unref(collect(h));
  push(h, noise, 2 * RATE, RATE);
  g_autoptr(GBytes) out = collect(h);
  return level_db(floats(out), RATE / 2);
}

GST_START_TEST(a_profile_is_learned_held_saved_and_loaded) {
  g_autofree char *folder = g_dir_make_tmp(nullptr, nullptr);
  g_autofree char *path = g_build_filename(folder, "it's a ! \"profile\"", nullptr);
  gboolean saved;
  GstHarness *h = start("noise-estimator=profile max-attenuation=12");
  fail_unless(noise_level_out(h) > -40.3);
  g_autofree char *complaint = pop_complaint(h, GST_MESSAGE_WARNING);
  fail_unless(strstr(complaint, "no noise profile"));
  push(h, noise, 3 * RATE, RATE);
  fail_if(has_posted(h, GST_MESSAGE_WARNING));
  g_signal_emit_by_name(h->element, "save-profile", path, &saved);
  fail_if(saved);
  set(h, "learn-noise", "true");
  push(h, noise, 0, RATE);
  set(h, "learn-noise", "false");
  fail_unless(noise_level_out(h) < -51);
  gst_harness_set_src_caps_str(h, CAPS_FOR(GST_AUDIO_NE(F32), 48000));
  fail_unless(noise_level_out(h) < -51);
  gst_element_set_state(h->element, GST_STATE_READY);
  g_signal_emit_by_name(h->element, "save-profile", path, &saved);
  fail_unless(saved);
  finish(h);

  h = start(LARGE "noise-estimator=profile max-attenuation=12");
  g_object_set(h->element, "profile-location", path, nullptr);
  fail_unless(noise_level_out(h) < -51);
  fail_if(pop_message(h, GST_MESSAGE_WARNING));
  /* The file is read again when it is named again, and only then. */
  fail_unless(g_file_set_contents(path, "damaged", -1, nullptr));
  set(h, "estimator", "lsa");
  fail_if(has_posted(h, GST_MESSAGE_WARNING));
  g_object_set(h->element, "profile-location", path, nullptr);
  fail_unless(has_posted(h, GST_MESSAGE_WARNING) && noise_level_out(h) < -51);
  set(h, "profile-location", ""); /* names no file */
  fail_if(has_posted(h, GST_MESSAGE_WARNING));
  finish(h);
  fail_unless(g_unlink(path) == 0 && g_rmdir(folder) == 0);
}
GST_END_TEST

GST_START_TEST(every_setting_is_a_property_that_reads_back) {
  g_autoptr(GstElement) element =
      gst_object_ref_sink(gst_element_factory_make("speechenhance", nullptr));
  const EnhSettingInfo *info;
  for (gsize i = 0; (info = enh_setting_at(i)); i++) {
    GParamSpec *spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), info->name);
    fail_unless(spec, "%s", info->name);
    fail_unless_equals_int(!(spec->flags & GST_PARAM_MUTABLE_PLAYING),
                           info->scope == ENH_SCOPE_CONFIG);
    fail_unless_equals_int(!(spec->flags & GST_PARAM_CONTROLLABLE),
                           info->scope != ENH_SCOPE_CONTROLS);
    g_auto(GValue) value = G_VALUE_INIT;
    g_object_get_property(G_OBJECT(element), info->name, &value);
    fail_unless(g_param_value_defaults(spec, &value), "%s", info->name);
    g_autofree char *other =
        g_strdup_printf("%g", info->default_value == info->maximum ? info->minimum : info->maximum);
    gst_util_set_object_arg(G_OBJECT(element), info->name, other);
    g_object_get_property(G_OBJECT(element), info->name, &value);
    fail_if(g_param_value_defaults(spec, &value), "%s", info->name);
  }
}
GST_END_TEST

static Suite *controls_suite(void) {
  TCase *tests;
  Suite *suite = element_suite("controls", &tests);
  tcase_add_loop_test(tests, a_property_has_an_effect_and_changes_without_a_click, 0,
                      G_N_ELEMENTS(sweeps));
  tcase_add_loop_test(tests, strength_bypass_and_residual_mean_the_same_with_each_model, 0, 2);
  tcase_add_test(tests, unset_values_are_the_estimators_own);
  tcase_add_test(tests, bad_settings_are_an_error_at_start);
  tcase_add_test(tests, bad_settings_while_playing_warn_once_and_change_nothing);
  tcase_add_test(tests, the_statistical_stage_runs_where_the_model_cannot_and_says_so);
  tcase_add_loop_test(tests, a_model_file_sets_the_sound_and_the_latency, 0, 2);
  tcase_add_test(tests, a_change_of_stage_is_notified);
  tcase_add_test(tests, every_estimator_runs_on_the_network);
  tcase_add_loop_test(tests, the_framing_and_the_model_wait_for_the_next_start, 0, 2);
  tcase_add_test(tests, a_controller_acts_at_its_time_whatever_the_buffers);
  tcase_add_test(tests, a_write_made_while_controllers_run_takes_effect);
  tcase_add_test(tests, a_profile_is_learned_held_saved_and_loaded);
  tcase_add_test(tests, every_setting_is_a_property_that_reads_back);
  return suite;
}

GST_CHECK_MAIN(controls)
