/**
 * SECTION:element-speechenhance
 * @title: speechenhance
 *
 * Removes noise from speech recorded with one microphone. Every sample leaves once, with the
 * timestamp that it came with.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 filesrc location=in.wav ! decodebin ! audioconvert ! speechenhance ! \
 *     audioconvert ! wavenc ! filesink location=out.wav
 * ]|
 */
#include "element.h"
#include "presets.h"

GST_DEBUG_CATEGORY(speech_enhance_debug);

G_DEFINE_TYPE_WITH_CODE(GstSpeechEnhance, gst_speech_enhance, GST_TYPE_AUDIO_FILTER,
                        G_IMPLEMENT_INTERFACE(GST_TYPE_PRESET, presets_interface_init)
                            GST_DEBUG_CATEGORY_INIT(speech_enhance_debug, "speechenhance", 0,
                                                    "speech enhancement"))
GST_ELEMENT_REGISTER_DEFINE(speechenhance, "speechenhance", GST_RANK_NONE, GST_TYPE_SPEECH_ENHANCE)

static GParamSpec *active_snr_spec;

void element_post_error(GstSpeechEnhance *self, GstMessageType type, GError *error) {
  gst_element_message_full(GST_ELEMENT(self), type, error->domain, error->code,
                           g_strdup(error->message), nullptr, __FILE__, GST_FUNCTION, __LINE__);
  g_error_free(error);
}

void element_check_active_snr(GstSpeechEnhance *self) {
  const EnhSnrEstimator active =
      engine_active_snr(&self->engine, GST_OBJECT(self), &self->settings);
  GST_OBJECT_LOCK(self);
  const gboolean changed = active != self->notified_snr;
  self->notified_snr = active;
  GST_OBJECT_UNLOCK(self);
  if (changed)
    g_object_notify_by_pspec(G_OBJECT(self), active_snr_spec);
}

static void apply_method(GstElement *element, gpointer) {
  GstSpeechEnhance *self = GST_SPEECH_ENHANCE(element);
  GError *error = nullptr;
  engine_update(&self->engine, GST_OBJECT(self), &self->settings, &error);
  GST_OBJECT_LOCK(self);
  const gboolean is_news = error && g_strcmp0(error->message, self->last_warning) != 0;
  g_free(self->last_warning);
  self->last_warning = error ? g_strdup(error->message) : nullptr;
  GST_OBJECT_UNLOCK(self);
  if (is_news)
    element_post_error(self, GST_MESSAGE_WARNING, g_steal_pointer(&error));
  g_clear_error(&error);
  element_check_active_snr(self);
}

/* Runs once for each g_object_set(), so the values of one call are judged together. */
static void dispatch_properties_changed(GObject *object, guint count, GParamSpec **specs) {
  GstSpeechEnhance *self = GST_SPEECH_ENHANCE(object);
  /* The first call ends g_object_new(), which always sets the name. */
  if (!self->first_values) {
    self->first_values = g_ptr_array_new();
    for (guint i = 0; i < count; i++)
      g_ptr_array_add(self->first_values, specs[i]);
  }
  gboolean method_changed = FALSE;
  for (guint i = 0; i < count; i++)
    method_changed |= property_is_method(specs[i]);
  /* Controllers hold back other threads' notifications too, and must not get their work. */
  if (method_changed && g_atomic_pointer_get(&self->syncing_thread) == g_thread_self())
    gst_element_call_async(GST_ELEMENT(self), apply_method, nullptr, nullptr);
  else if (method_changed)
    apply_method(GST_ELEMENT(self), nullptr);
  G_OBJECT_CLASS(gst_speech_enhance_parent_class)
      ->dispatch_properties_changed(object, count, specs);
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *) {
  GST_OBJECT_LOCK(object);
  properties_set(&GST_SPEECH_ENHANCE(object)->settings, id, value);
  GST_OBJECT_UNLOCK(object);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
  GstSpeechEnhance *self = GST_SPEECH_ENHANCE(object);
  if (spec == active_snr_spec) {
    g_value_set_enum(value,
                     (int)engine_active_snr(&self->engine, GST_OBJECT(self), &self->settings));
    return;
  }
  GST_OBJECT_LOCK(self);
  properties_get(&self->settings, id, value);
  GST_OBJECT_UNLOCK(self);
}

static gboolean save_profile(GstSpeechEnhance *self, const char *location) {
  g_return_val_if_fail(location, FALSE);
  GError *error = nullptr;
  if (engine_save_profile(&self->engine, location, &error))
    return TRUE;
  element_post_error(self, GST_MESSAGE_WARNING, error);
  return FALSE;
}

static void gst_speech_enhance_init(GstSpeechEnhance *self) {
  settings_init(&self->settings);
  engine_init(&self->engine);
  stream_init(self);
  transform_init(self);
  self->notified_snr = self->settings.library.params.snr_estimator;
}

static void finalize(GObject *object) {
  GstSpeechEnhance *self = GST_SPEECH_ENHANCE(object);
  settings_clear(&self->settings);
  engine_clear(&self->engine);
  stream_clear(self);
  g_free(self->last_warning);
  g_clear_pointer(&self->first_values, g_ptr_array_unref);
  G_OBJECT_CLASS(gst_speech_enhance_parent_class)->finalize(object);
}

static void gst_speech_enhance_class_init(GstSpeechEnhanceClass *klass) {
  GObjectClass *object_class = G_OBJECT_CLASS(klass);
  object_class->set_property = set_property;
  object_class->get_property = get_property;
  object_class->dispatch_properties_changed = dispatch_properties_changed;
  object_class->finalize = finalize;
  transform_class_init(GST_AUDIO_FILTER_CLASS(klass));

  active_snr_spec =
      g_param_spec_enum("active-snr-estimator", "Active SNR estimator",
                        "For research. The SNR stage that runs with the other settings.",
                        property_choice_type(enh_setting_find("snr-estimator")), ENH_SNR_LEARNED,
                        G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);
  g_object_class_install_property(object_class, properties_install(object_class), active_snr_spec);
  g_signal_new_class_handler("save-profile", G_TYPE_FROM_CLASS(klass),
                             G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK(save_profile), nullptr,
                             nullptr, nullptr, G_TYPE_BOOLEAN, 1, G_TYPE_STRING);
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "Speech enhancement",
                                        "Filter/Effect/Audio", "Removes noise from speech",
                                        "The speechenhance maintainers");
}
