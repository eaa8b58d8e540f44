/* Built-in presets, and those that users save. */
#include <glib/gstdio.h>

#include "enhance.h"
#include "harness.h"

static const char *const refused[][2] = {
    {"word", "estimator=winner"},  {"range", "max-attenuation=90"}, {"comma", "smoothing=0,5"},
    {"empty", "max-attenuation="}, {"nan", "smoothing=nan"},        {"name", "strength=3"},
};

/* GStreamer reads the file once, so it holds what every test needs. */
static void write_users_presets(void) {
  g_autofree char *saved = nullptr;
  g_assert_true(g_file_get_contents(TEST_DATA "/version-1.prs", &saved, nullptr, nullptr));
  g_autoptr(GString) text = g_string_new(saved);
  g_string_append(text, "[typed]\r\nmax-attenuation = 7 \r\nqos=true\r\n"
                        "profile-location=\"/a\\ b/caf\\303\\251\"\r\nmodel-location=/c d/e\r\n"
                        "[broadcast]\nmax-attenuation=3\n");
  for (gsize i = 0; i < G_N_ELEMENTS(refused); i++)
    g_string_append_printf(text, "[%s]\nbeta=2\n%s\n", refused[i][0], refused[i][1]);
  g_autofree char *folder =
      g_build_filename(g_get_user_data_dir(), "gstreamer-1.0", "presets", nullptr);
  g_autofree char *path = g_build_filename(folder, "GstSpeechEnhance.prs", nullptr);
  g_assert_true(g_mkdir_with_parents(folder, 0700) == 0 &&
                g_file_set_contents(path, text->str, -1, nullptr));
}

static gboolean load(GstHarness *h, const char *name) {
  return gst_preset_load_preset(GST_PRESET(h->element), name);
}

static void assert_property(GstHarness *h, const char *name, const char *expected) {
  g_auto(GValue) value = G_VALUE_INIT;
  g_object_get_property(G_OBJECT(h->element), name, &value);
  g_autofree char *text =
      G_VALUE_HOLDS_STRING(&value) ? g_value_dup_string(&value) : gst_value_serialize(&value);
  fail_unless(g_strcmp0(text, expected) == 0, "%s is %s, not %s", name, text, expected);
}

GST_START_TEST(a_built_in_preset_is_its_values_whatever_came_before) {
  const EnhPresetInfo *preset;
  for (gsize i = 0; (preset = enh_preset_at(i)); i++) {
    if (strcmp(preset->name, "broadcast") == 0) /* the user has one of that name */
      continue;
    g_autofree char *later = g_strconcat("@preset=plourde @preset=", preset->name, nullptr);
    fail_unless(sound_alike(later, preset->values), "%s", preset->name);
  }
  GstHarness *h = start("bypass=true link-channels=false interval=7 alpha=0");
  fail_unless(load(h, "studio"));
  assert_property(h, "model", "large");
  assert_property(h, "alpha", "-100");
  assert_property(h, "bypass", "true");
  assert_property(h, "link-channels", "false");
  assert_property(h, "interval", "7");
  fail_if(load(h, "radio") || load(h, "_presets_"));
  finish(h);
}
GST_END_TEST

GST_START_TEST(a_launch_lines_own_values_come_before_its_presets) {
  fail_unless(sound_alike("@preset=voip max-attenuation=30", ""));
  fail_unless(sound_alike("model=large @preset=voip", "model=large max-attenuation=24"));
  GstHarness *h =
      start("@preset=mine interval=9 profile-location=" TEST_DATA "/version-1.enhnoise");
  assert_property(h, "interval", "9");
  assert_property(h, "estimator", "gwsa");
  finish(h);

  /* A program's calls act in their order. */
  GstElement *element = gst_element_factory_make("speechenhance", nullptr);
  double attenuation = 12;
  g_object_set(element, "max-attenuation", attenuation, nullptr);
  fail_unless(gst_preset_load_preset(GST_PRESET(element), "voip"));
  g_object_get(element, "max-attenuation", &attenuation, nullptr);
  fail_unless_equals_float(attenuation, 24);
  gst_object_unref(gst_object_ref_sink(element));
}
GST_END_TEST

GST_START_TEST(a_users_preset_comes_before_a_built_in_one) {
  GstHarness *h = start("");
  fail_unless(load(h, "broadcast"));
  assert_property(h, "max-attenuation", "3");
  g_auto(GStrv) names = gst_preset_get_preset_names(GST_PRESET(h->element));
  guint count = 0;
  for (char **name = names; *name; name++)
    count += strcmp(*name, "broadcast") == 0;
  fail_unless(count == 1 && g_strv_contains((const char *const *)names, "voip"));
  finish(h);
}
GST_END_TEST

GST_START_TEST(a_preset_saved_by_version_1_opens_whole) {
  GstHarness *h = start("beta=2");
  fail_unless(load(h, "mine"));
  const char *const expected[][2] = {{"estimator", "gwsa"},
                                     {"overlap", "75"},
                                     {"max-attenuation", "17.5"},
                                     {"link-channels", "false"},
                                     {"output", "residual"},
                                     {"interval", "5"},
                                     {"beta", "-100"},
                                     {"profile-location", "/home/zoë/My \"room\" \\ 1.enhnoise"}};
  for (gsize i = 0; i < G_N_ELEMENTS(expected); i++)
    assert_property(h, expected[i][0], expected[i][1]);
  finish(h);
}
GST_END_TEST

GST_START_TEST(a_preset_typed_into_the_file_opens) {
  GstHarness *h = start("beta=2");
  fail_unless(load(h, "typed"));
  assert_property(h, "max-attenuation", "7");
  assert_property(h, "profile-location", "/a b/café");
  assert_property(h, "model-location", "/c d/e");
  assert_property(h, "beta", "2");
  finish(h);
}
GST_END_TEST

static void assert_location_comes_back(GstHarness *h, const char *location) {
  g_object_set(h->element, "model-location", location, nullptr);
  fail_unless(gst_preset_save_preset(GST_PRESET(h->element), "path"));
  set(h, "model-location", "other");
  fail_unless(load(h, "path"));
  assert_property(h, "model-location", location);
}

GST_START_TEST(any_file_name_comes_back_and_so_does_none) {
  GstHarness *h = start("");
  const char *const names[] = {"/plain/name", " a b ",   "C:\\new\\1", "\"",
                               "NULL",        "caf\xe9", nullptr};
  for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
    assert_location_comes_back(h, names[i]);
  Random random = {1};
  for (int trial = 0; trial < 20; trial++) {
    char name[16] = {};
    for (gsize i = 0; i + 1 < sizeof name; i++)
      name[i] = (char)(1 + below(&random, 255));
    assert_location_comes_back(h, name);
  }
  finish(h);
}
GST_END_TEST

GST_START_TEST(a_saved_preset_comes_back_whole) {
  GstHarness *h = start("estimator=gwsa eta=0.4 overlap=75 model=large learn-noise=true");
  fail_unless(gst_preset_save_preset(GST_PRESET(h->element), "new"));
  fail_unless(
      sound_alike("@preset=plourde @preset=new", "estimator=gwsa eta=0.4 overlap=75 model=large"));
  /* To learn is an act, and no part of a sound. */
  set(h, "learn-noise", "false");
  fail_unless(load(h, "new"));
  assert_property(h, "learn-noise", "false");
  fail_unless(gst_preset_delete_preset(GST_PRESET(h->element), "new"));
  finish(h);
}
GST_END_TEST

GST_START_TEST(a_bad_value_is_named_and_nothing_is_loaded) {
  GstHarness *h = start("");
  fail_if(load(h, refused[__i__][0]));
  g_autofree char *complaint = pop_complaint(h, GST_MESSAGE_WARNING);
  fail_unless(strstr(complaint, refused[__i__][1]), "%s", complaint);
  assert_property(h, "beta", "-100");
  finish(h);
}
GST_END_TEST

static void remove_folder(const char *path) {
  g_autoptr(GDir) folder = g_dir_open(path, 0, nullptr);
  for (const char *name; folder && (name = g_dir_read_name(folder));) {
    g_autofree char *child = g_build_filename(path, name, nullptr);
    remove_folder(child);
  }
  g_remove(path);
}

int main(int argc, char **argv) {
  g_autofree char *home = g_dir_make_tmp(nullptr, nullptr);
  g_setenv("XDG_DATA_HOME", home, TRUE);
  write_users_presets();
  gst_check_init(&argc, &argv);
  TCase *tests;
  Suite *suite = element_suite("presets", &tests);
  tcase_add_test(tests, a_built_in_preset_is_its_values_whatever_came_before);
  tcase_add_test(tests, a_launch_lines_own_values_come_before_its_presets);
  tcase_add_test(tests, a_users_preset_comes_before_a_built_in_one);
  tcase_add_test(tests, a_preset_saved_by_version_1_opens_whole);
  tcase_add_test(tests, a_preset_typed_into_the_file_opens);
  tcase_add_test(tests, any_file_name_comes_back_and_so_does_none);
  tcase_add_test(tests, a_saved_preset_comes_back_whole);
  tcase_add_loop_test(tests, a_bad_value_is_named_and_nothing_is_loaded, 0, G_N_ELEMENTS(refused));
  const int failures = gst_check_run_suite(suite, "presets", __FILE__);
  remove_folder(home);
  return failures;
}
