#include "presets.h"

typedef struct {
  const char *name, *comment;
  const char *values[16]; /* property, value, ...; the others take their defaults */
} Preset;

/* clang-format off */
static const Preset presets[] = {
  {"voip", "Calls: a steady trace of the room remains",
   {"max-attenuation", "24"}},
  {"low-latency", "Monitoring: 8 ms, on the statistical path",
   {"frame-length", "8", "window", "asymmetric", "snr-estimator", "decision-directed",
    "max-attenuation", "15"}},
  {"broadcast", "The best sound, at twice the CPU time",
   {"overlap", "75", "max-attenuation", "35"}},
  {"music", "Music and ambience: removes only what a noise profile holds",
   {"noise-estimator", "profile", "snr-estimator", "decision-directed", "estimator", "lsa",
    "frame-length", "64", "overlap", "75", "max-attenuation", "15"}},
  {"speech-recognition", "Gentle: recognisers mind distortion more than noise",
   {"max-attenuation", "9"}},
};
/* clang-format on */

static GstPresetInterface stock;

static const Preset *find(const char *name) {
  for (const Preset *preset = presets; preset < presets + G_N_ELEMENTS(presets); preset++)
    if (g_strcmp0(preset->name, name) == 0)
      return preset;
  return NULL;
}

static gchar **get_property_names(GstPreset *self) {
  GPtrArray *names = g_ptr_array_new();
  g_autofree GParamSpec **specs = g_object_class_list_properties(G_OBJECT_GET_CLASS(self), NULL);
  for (GParamSpec **spec = specs; *spec; spec++)
    if ((*spec)->owner_type == G_OBJECT_TYPE(self) && (*spec)->flags & G_PARAM_WRITABLE &&
        strcmp((*spec)->name, "learn-noise") != 0)
      g_ptr_array_add(names, g_strdup((*spec)->name));
  g_ptr_array_add(names, NULL);
  return (gchar **)g_ptr_array_free(names, FALSE);
}

static gchar **get_preset_names(GstPreset *self) {
  GPtrArray *names = g_ptr_array_new();
  for (gsize i = 0; i < G_N_ELEMENTS(presets); i++)
    g_ptr_array_add(names, g_strdup(presets[i].name));
  g_auto(GStrv) saved = stock.get_preset_names(self);
  for (gchar **name = saved; name && *name; name++)
    if (!find(*name))
      g_ptr_array_add(names, g_strdup(*name));
  g_ptr_array_add(names, NULL);
  return (gchar **)g_ptr_array_free(names, FALSE);
}

/* A user's preset comes before a built-in one of the same name. */
static const Preset *find_unless_saved(GstPreset *self, const char *name) {
  g_auto(GStrv) saved = stock.get_preset_names(self);
  return saved && g_strv_contains((const gchar *const *)saved, name) ? NULL : find(name);
}

static void load_built_in(GstPreset *self, const Preset *preset) {
  /* These say what the application does, not how the audio should sound. */
  static const char *const kept[] = {"bypass",           "output",   "link-channels",
                                     "post-messages",    "interval", "model-location",
                                     "profile-location", NULL};
  g_auto(GStrv) names = get_property_names(self);
  for (gchar **name = names; *name; name++) {
    if (g_strv_contains(kept, *name))
      continue;
    const char *const *value = preset->values;
    while (*value && strcmp(*value, *name) != 0)
      value += 2;
    if (*value)
      gst_util_set_object_arg(G_OBJECT(self), *name, value[1]);
    else
      g_object_set_property(G_OBJECT(self), *name,
                            g_param_spec_get_default_value(
                                g_object_class_find_property(G_OBJECT_GET_CLASS(self), *name)));
  }
}

static gboolean load_preset(GstPreset *self, const gchar *name) {
  const Preset *preset = find_unless_saved(self, name);
  /* Frozen, so that the values are judged together. */
  g_object_freeze_notify(G_OBJECT(self));
  if (preset)
    load_built_in(self, preset);
  const gboolean loaded = preset || stock.load_preset(self, name);
  g_object_thaw_notify(G_OBJECT(self));
  return loaded;
}

static gboolean get_meta(GstPreset *self, const gchar *name, const gchar *tag, gchar **value) {
  const Preset *preset = find_unless_saved(self, name);
  if (!preset)
    return stock.get_meta(self, name, tag, value);
  *value = strcmp(tag, "comment") == 0 ? g_strdup(preset->comment) : NULL;
  return TRUE;
}

void presets_interface_init(gpointer interface, gpointer unused G_GNUC_UNUSED) {
  GstPresetInterface *ours = interface;
  stock = *ours;
  ours->get_preset_names = get_preset_names;
  ours->get_property_names = get_property_names;
  ours->load_preset = load_preset;
  ours->get_meta = get_meta;
}
