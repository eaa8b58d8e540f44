#include "enhancer.h"

#include <math.h>

#include "enhance.h"
#include "gstspeechenhance.h"

static gboolean refuse(GError **error, GParamSpec *spec, const char *text) {
  g_autoptr(GString) allowed = g_string_new("true or false");
  if (G_IS_PARAM_SPEC_ENUM(spec)) {
    g_string_assign(allowed, "one of");
    for (const GEnumValue *value = G_PARAM_SPEC_ENUM(spec)->enum_class->values; value->value_nick;
         value++)
      g_string_append_printf(allowed, " %s", value->value_nick);
  } else if (G_IS_PARAM_SPEC_DOUBLE(spec)) {
    g_string_printf(allowed, "a number from %g to %g", G_PARAM_SPEC_DOUBLE(spec)->minimum,
                    G_PARAM_SPEC_DOUBLE(spec)->maximum);
  } else if (G_IS_PARAM_SPEC_UINT(spec)) {
    g_string_printf(allowed, "a whole number from %u to %u", G_PARAM_SPEC_UINT(spec)->minimum,
                    G_PARAM_SPEC_UINT(spec)->maximum);
  } else if (!G_IS_PARAM_SPEC_BOOLEAN(spec)) {
    g_string_assign(allowed, "a positive whole number");
  }
  g_set_error(error, JOB_ERROR, 0, "%s is \"%s\", but must be %s", spec->name, text, allowed->str);
  return FALSE;
}

static gboolean set_property(GstElement *element, const char *assignment, GError **error) {
  g_auto(GStrv) parts = g_strsplit(assignment, "=", 2);
  if (g_strv_length(parts) != 2) {
    g_set_error(error, JOB_ERROR, 0, "--set takes NAME=VALUE, not \"%s\"", assignment);
    return FALSE;
  }
  GParamSpec *spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element), parts[0]);
  if (!spec || spec->owner_type != G_OBJECT_TYPE(element) || !(spec->flags & G_PARAM_WRITABLE)) {
    g_set_error(error, JOB_ERROR, 0,
                "there is no property \"%s\" to set; gst-inspect-1.0 speechenhance lists them",
                parts[0]);
    return FALSE;
  }
  g_auto(GValue) value = G_VALUE_INIT;
  g_value_init(&value, spec->value_type);
  if (G_VALUE_HOLDS_STRING(&value)) /* a file name, whatever quotes it has */
    g_value_set_string(&value, parts[1]);
  else if (!*parts[1] || !gst_value_deserialize(&value, parts[1]) ||
           (G_VALUE_HOLDS_DOUBLE(&value) && isnan(g_value_get_double(&value))) ||
           g_param_value_validate(spec, &value))
    return refuse(error, spec, parts[1]);
  g_object_set_property(G_OBJECT(element), spec->name, &value);
  return TRUE;
}

static gboolean load_preset(GstElement *element, const char *name, GError **error) {
  g_auto(GStrv) names = gst_preset_get_preset_names(GST_PRESET(element));
  if (g_strv_contains((const char *const *)names, name) &&
      gst_preset_load_preset(GST_PRESET(element), name))
    return TRUE;
  g_autofree char *list = g_strjoinv(", ", names);
  g_set_error(error, JOB_ERROR, 0, "there is no preset \"%s\"; there are: %s", name, list);
  return FALSE;
}

GstElement *enhancer_new(const Options *options, GError **error) {
  GstElement *element = g_object_new(GST_TYPE_SPEECH_ENHANCE, NULL);
  gboolean valid = !options->preset || load_preset(element, options->preset, error);
  for (char **assignment = options->properties; valid && assignment && *assignment; assignment++) {
    /* A profile is of no use to any other noise estimator. */
    if (g_str_has_prefix(*assignment, "profile-location="))
      gst_util_set_object_arg(G_OBJECT(element), "noise-estimator", "profile");
    valid = set_property(element, *assignment, error);
  }
  if (options->noise_end)
    gst_util_set_object_arg(G_OBJECT(element), "noise-estimator", "profile");
  if (!valid)
    gst_clear_object(&element);
  return element;
}

gboolean enhancer_needs_profile(const Options *options) {
  g_autoptr(GstElement) element = gst_object_ref_sink(enhancer_new(options, NULL));
  g_autofree char *location = NULL;
  int estimator;
  g_object_get(element, "noise-estimator", &estimator, "profile-location", &location, NULL);
  return estimator == ENH_NOISE_PROFILE && !location;
}

typedef struct {
  GByteArray *lead_in;
  GstAudioInfo info;
  gboolean learn, feeding;
} Settling;

static GstPadProbeReturn drop(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *probe,
                              gpointer unused G_GNUC_UNUSED) {
  GstEvent *event = GST_PAD_PROBE_INFO_TYPE(probe) & GST_PAD_PROBE_TYPE_BUFFER ? NULL : probe->data;
  return event && GST_EVENT_TYPE(event) != GST_EVENT_GAP ? GST_PAD_PROBE_OK : GST_PAD_PROBE_DROP;
}

static GstPadProbeReturn feed_lead_in(GstPad *pad, GstPadProbeInfo *probe G_GNUC_UNUSED,
                                      gpointer data) {
  Settling *settling = data;
  if (settling->feeding)
    return GST_PAD_PROBE_OK;
  settling->feeding = TRUE;
  GstElement *enhancer = GST_PAD_PARENT(pad);
  const GstAudioInfo *now = &GST_AUDIO_FILTER(enhancer)->info;
  if (now->rate != settling->info.rate || now->channels != settling->info.channels)
    return GST_PAD_PROBE_REMOVE;
  GstPad *out = GST_BASE_TRANSFORM_SRC_PAD(enhancer);
  const gulong muted = gst_pad_add_probe(
      out, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, drop, NULL, NULL);
  const gsize size = settling->lead_in->len;
  if (settling->learn)
    g_object_set(enhancer, "learn-noise", TRUE, NULL);
  gst_pad_chain(pad, gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, settling->lead_in->data,
                                                 size, 0, size, NULL, NULL));
  if (settling->learn)
    g_object_set(enhancer, "learn-noise", FALSE, NULL);
  gst_pad_send_event(pad, gst_event_new_gap(0, 0)); /* ends the run, and keeps the estimates */
  gst_pad_remove_probe(out, muted);
  return GST_PAD_PROBE_REMOVE;
}

void enhancer_settle(GstElement *enhancer, GByteArray *lead_in, const GstAudioInfo *info,
                     gboolean learn) {
  const Settling settling = {lead_in, *info, learn, FALSE};
  if (lead_in->len > 0)
    gst_pad_add_probe(GST_BASE_TRANSFORM_SINK_PAD(enhancer), GST_PAD_PROBE_TYPE_BUFFER,
                      feed_lead_in, g_memdup2(&settling, sizeof settling), g_free);
}
