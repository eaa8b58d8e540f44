/* GstPreset: the library's presets, beside those that users save. */
#include "presets.h"

#include "element.h"

static GstPresetInterface stock;

static gchar **get_property_names(GstPreset *self) {
  g_autoptr(GStrvBuilder) names = g_strv_builder_new();
  g_autofree GParamSpec **specs = g_object_class_list_properties(G_OBJECT_GET_CLASS(self), nullptr);
  for (GParamSpec **spec = specs; *spec; spec++)
    if ((*spec)->owner_type == G_OBJECT_TYPE(self) && (*spec)->flags & G_PARAM_WRITABLE &&
        strcmp((*spec)->name, "learn-noise") != 0)
      g_strv_builder_add(names, (*spec)->name);
  return g_strv_builder_end(names);
}

/* The preset files, merged. GStreamer has no call for this, but keeps it under this name. */
static GKeyFile *saved_presets(GstPreset *self) {
  g_strfreev(stock.get_preset_names(self)); /* reads the files */
  return g_type_get_qdata(G_OBJECT_TYPE(self), g_quark_from_static_string("GstPreset::presets"));
}

/* A user's preset comes before a built-in one of the same name. */
static const EnhPresetInfo *find_built_in(GstPreset *self, const char *name) {
  return g_key_file_has_group(saved_presets(self), name) ? nullptr : enh_preset_find(name);
}

static gchar **get_preset_names(GstPreset *self) {
  g_autoptr(GStrvBuilder) names = g_strv_builder_new();
  for (gsize i = 0; enh_preset_at(i); i++)
    if (find_built_in(self, enh_preset_at(i)->name))
      g_strv_builder_add(names, enh_preset_at(i)->name);
  g_auto(GStrv) saved = stock.get_preset_names(self);
  for (gchar **name = saved; name && *name; name++)
    g_strv_builder_add(names, *name);
  return g_strv_builder_end(names);
}

static GParamSpec *find_property(GstPreset *self, const char *name) {
  return g_object_class_find_property(G_OBJECT_GET_CLASS(self), name);
}

/* gst-launch creates an element with the line's values, and only then loads the line's presets.
 * Until the element has an owner those values stay, or "@preset=voip beta=2" would lose one. */
static void write_value(GstPreset *self, GParamSpec *spec, const GValue *value) {
  if (!g_object_is_floating(self) ||
      !g_ptr_array_find(GST_SPEECH_ENHANCE(self)->first_values, spec, nullptr))
    g_object_set_property(G_OBJECT(self), spec->name, value);
}

static void load_built_in(GstPreset *self, const char *name) {
  EnhSettings settings;
  enh_settings_init(&settings, 0, 0);
  enh_settings_apply_preset(&settings, name, nullptr);
  const EnhSettingInfo *info;
  for (gsize i = 0; (info = enh_setting_at(i)); i++) {
    double number;
    if (info->kept_by_presets ||
        enh_settings_get_number(&settings, info->name, &number, nullptr) != ENH_OK)
      continue;
    g_auto(GValue) value = G_VALUE_INIT;
    GParamSpec *spec = find_property(self, info->name);
    property_value_from_number(g_value_init(&value, spec->value_type), number);
    write_value(self, spec, &value);
  }
}

/* GStreamer saves a value with the key file's escapes on top of its own, but its loader undoes only
 * its own. A value that was typed into the file may have only those. */
static char *saved_text(GKeyFile *file, const char *name, const char *key) {
  g_autoptr(GError) error = nullptr;
  g_autofree char *text = g_key_file_get_string(file, name, key, &error);
  return g_strchomp(error ? g_key_file_get_value(file, name, key, nullptr)
                          : g_steal_pointer(&text));
}

static gboolean read_value(GValue *value, GParamSpec *spec, const char *text) {
  g_value_init(value, spec->value_type);
  if (!G_VALUE_HOLDS_STRING(value))
    return *text && gst_value_deserialize(value, text) && !g_param_value_validate(spec, value);
  if (*text != '"' || !g_str_has_suffix(text + 1, "\""))
    return gst_value_deserialize(value, text);
  /* gst_value_deserialize() refuses a file name that is not UTF-8. */
  char *location = g_strcompress(text + 1);
  location[strlen(location) - 1] = '\0';
  g_value_take_string(value, location);
  return TRUE;
}

static gboolean refuse(GstPreset *self, const char *name, const char *key, const char *text) {
  GError *error = g_error_new(GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS,
                              "Cannot load the preset \"%s\": \"%s=%s\" names %s.", name, key, text,
                              find_property(self, key) ? "a value that is not allowed"
                                                       : "a property that does not exist");
  /* As in gst-launch, which loads presets before the element has a bus. */
  g_autoptr(GstBus) bus = gst_element_get_bus(GST_ELEMENT(self));
  if (!bus)
    g_message("%s", error->message);
  element_post_error(GST_SPEECH_ENHANCE(self), GST_MESSAGE_WARNING, error);
  return FALSE;
}

/* Unless `write`, only checks the values. */
static gboolean load_saved(GstPreset *self, const char *name, gboolean write) {
  GKeyFile *file = saved_presets(self);
  g_auto(GStrv) ours = get_property_names(self);
  g_auto(GStrv) keys = g_key_file_get_keys(file, name, nullptr, nullptr);
  for (gchar **key = keys; key && *key; key++) {
    GParamSpec *spec = find_property(self, *key);
    if (**key == '_' || (spec && !g_strv_contains((const gchar *const *)ours, spec->name)))
      continue;
    g_autofree char *text = saved_text(file, name, *key);
    g_auto(GValue) value = G_VALUE_INIT;
    if (!spec || !read_value(&value, spec, text))
      return refuse(self, name, *key, text);
    if (write)
      write_value(self, spec, &value);
  }
  return keys != nullptr;
}

static gboolean load_preset(GstPreset *self, const gchar *name) {
  const EnhPresetInfo *built_in = find_built_in(self, name);
  GST_INFO_OBJECT(self, "loading the %s preset %s", built_in ? "built-in" : "saved", name);
  if (!built_in && (*name == '_' || !load_saved(self, name, FALSE)))
    return FALSE;
  /* Frozen, so that the values are judged together. */
  g_object_freeze_notify(G_OBJECT(self));
  if (built_in)
    load_built_in(self, name);
  else
    load_saved(self, name, TRUE);
  g_object_thaw_notify(G_OBJECT(self));
  return TRUE;
}

/* GStreamer writes nothing for a NULL string, which would leave an older file name in place. */
static gboolean save_preset(GstPreset *self, const gchar *name) {
  const EnhSettingInfo *info;
  for (gsize i = 0; (info = enh_setting_at(i)); i++)
    if (info->type == ENH_TYPE_FILE)
      g_key_file_set_value(saved_presets(self), name, info->name, "NULL");
  return stock.save_preset(self, name);
}

static gboolean get_meta(GstPreset *self, const gchar *name, const gchar *tag, gchar **value) {
  const EnhPresetInfo *built_in = find_built_in(self, name);
  if (!built_in)
    return stock.get_meta(self, name, tag, value);
  *value = strcmp(tag, "comment") == 0 ? g_strdup(built_in->help) : nullptr;
  return TRUE;
}

void presets_interface_init(gpointer interface, gpointer) {
  GstPresetInterface *ours = interface;
  stock = *ours;
  ours->get_preset_names = get_preset_names;
  ours->get_property_names = get_property_names;
  ours->load_preset = load_preset;
  ours->save_preset = save_preset;
  ours->get_meta = get_meta;
}
