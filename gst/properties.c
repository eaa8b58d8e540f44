#include "properties.h"

/* Their ids follow those of the library's settings. */
enum { POST_MESSAGES, INTERVAL, POST_SPEECH_MESSAGES, SPEECH_HANGOVER, OWN_PROPERTIES };

constexpr guint64 DEFAULT_INTERVAL = 100'000'000;
constexpr guint64 DEFAULT_HANGOVER = 300'000'000;
constexpr guint64 LONGEST_HANGOVER = 3'600'000'000'000;

void settings_init(Settings *settings) {
  *settings = (Settings){.written = g_new0(Written, enh_setting_count()),
                         .messages = {.interval = DEFAULT_INTERVAL, .hangover = DEFAULT_HANGOVER}};
  /* Until there are caps, any valid format will do to judge the settings. */
  enh_settings_init(&settings->library, 16000, 1);
  for (gsize i = 0; i < enh_setting_count(); i++)
    settings->written[i].number = enh_setting_at(i)->default_value;
}

void settings_copy(Settings *to, const Settings *from) {
  *to = *from;
  to->written = g_memdup2(from->written, enh_setting_count() * sizeof(Written));
  for (gsize i = 0; i < enh_setting_count(); i++)
    to->written[i].location = g_strdup(from->written[i].location);
}

void settings_clear(Settings *settings) {
  for (gsize i = 0; i < enh_setting_count(); i++)
    g_free(settings->written[i].location);
  g_clear_pointer(&settings->written, g_free);
}

const Written *settings_written(const Settings *settings, const char *name) {
  gsize i = 0;
  while (strcmp(enh_setting_at(i)->name, name) != 0)
    i++;
  return &settings->written[i];
}

EnhStatus settings_check_ranges(const Settings *settings, EnhError *error) {
  EnhSettings trial = settings->library;
  EnhStatus status = ENH_OK;
  const EnhSettingInfo *info;
  for (gsize i = 0; status == ENH_OK && (info = enh_setting_at(i)); i++)
    if (info->type != ENH_TYPE_FILE)
      status = enh_settings_set_number(&trial, info->name, settings->written[i].number, error);
  return status;
}

/* "noise-estimator" has the type GstSpeechEnhanceNoiseEstimator. */
GType property_choice_type(const EnhSettingInfo *info) {
  g_autoptr(GString) name = g_string_new("GstSpeechEnhance");
  for (const char *letter = info->name; *letter; letter++)
    if (*letter != '-')
      g_string_append_c(name, letter == info->name || letter[-1] == '-' ? g_ascii_toupper(*letter)
                                                                        : *letter);
  if (g_type_from_name(name->str))
    return g_type_from_name(name->str);
  GArray *values = g_array_new(TRUE, FALSE, sizeof(GEnumValue));
  for (const EnhChoice *choice = info->choices; choice->name; choice++)
    g_array_append_vals(values, &(GEnumValue){choice->value, choice->help, choice->name}, 1);
  const GType type = g_enum_register_static(name->str, (GEnumValue *)g_array_free(values, FALSE));
  gst_type_mark_as_plugin_api(type, 0);
  return type;
}

static char *blurb_of(const EnhSettingInfo *info) {
  GString *blurb = g_string_new(info->for_research ? "For research. " : "");
  g_string_append(blurb, info->help);
  if (*info->unit)
    g_string_append_printf(blurb, " In %s.", info->unit);
  if (info->optional)
    g_string_append_printf(blurb, " %g is the estimator's own value.", ENH_UNSET);
  return g_string_free(blurb, FALSE);
}

static GParamSpec *make_spec(const EnhSettingInfo *info) {
  static const int changes[] = {
      [ENH_SCOPE_CONFIG] = GST_PARAM_MUTABLE_READY,
      [ENH_SCOPE_PARAMS] = GST_PARAM_MUTABLE_PLAYING,
      [ENH_SCOPE_CONTROLS] = GST_PARAM_MUTABLE_PLAYING | GST_PARAM_CONTROLLABLE,
  };
  const int flags = G_PARAM_READWRITE | changes[info->scope];
  g_autofree char *blurb = blurb_of(info);
  switch (info->type) {
  case ENH_TYPE_NUMBER:
    return g_param_spec_double(info->name, info->label, blurb,
                               info->optional ? ENH_UNSET : info->minimum, info->maximum,
                               info->default_value, flags);
  case ENH_TYPE_INTEGER:
    return g_param_spec_uint(info->name, info->label, blurb, (guint)info->minimum,
                             (guint)info->maximum, (guint)info->default_value, flags);
  case ENH_TYPE_BOOLEAN:
    return g_param_spec_boolean(info->name, info->label, blurb, info->default_value != 0, flags);
  case ENH_TYPE_CHOICE:
    return g_param_spec_enum(info->name, info->label, blurb, property_choice_type(info),
                             (int)info->default_value, flags);
  default:
    return g_param_spec_string(info->name, info->label, blurb, nullptr, flags);
  }
}

guint properties_install(GObjectClass *object_class) {
  guint id = 1;
  for (gsize i = 0; i < enh_setting_count(); i++)
    g_object_class_install_property(object_class, id++, make_spec(enh_setting_at(i)));

  const int flags = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING;
  GParamSpec *const own[OWN_PROPERTIES] = {
      [POST_MESSAGES] = g_param_spec_boolean("post-messages", "Post messages",
                                             "Posts levels on the bus.", FALSE, flags),
      [INTERVAL] =
          g_param_spec_uint64("interval", "Interval", "The time between level messages. In ns.", 1,
                              G_MAXUINT64, DEFAULT_INTERVAL, flags),
      [POST_SPEECH_MESSAGES] =
          g_param_spec_boolean("post-speech-messages", "Post speech messages",
                               "Posts a message when speech starts and stops.", FALSE, flags),
      [SPEECH_HANGOVER] =
          g_param_spec_uint64("speech-hangover", "Speech hang-over",
                              "How long a pause must last before speech counts as stopped. In ns.",
                              0, LONGEST_HANGOVER, DEFAULT_HANGOVER, flags),
  };
  for (gsize i = 0; i < OWN_PROPERTIES; i++)
    g_object_class_install_property(object_class, id++, own[i]);
  return id;
}

void property_value_from_number(GValue *value, double number) {
  if (G_VALUE_HOLDS_DOUBLE(value))
    g_value_set_double(value, number);
  else if (G_VALUE_HOLDS_UINT(value))
    g_value_set_uint(value, (guint)number);
  else if (G_VALUE_HOLDS_BOOLEAN(value))
    g_value_set_boolean(value, number != 0);
  else
    g_value_set_enum(value, (int)number);
}

static double number_from(const GValue *value) {
  if (G_VALUE_HOLDS_DOUBLE(value))
    return g_value_get_double(value);
  if (G_VALUE_HOLDS_UINT(value))
    return g_value_get_uint(value);
  return G_VALUE_HOLDS_BOOLEAN(value) ? g_value_get_boolean(value) : g_value_get_enum(value);
}

static const gsize own_offsets[OWN_PROPERTIES] = {
    [POST_MESSAGES] = offsetof(Settings, messages.post_levels),
    [INTERVAL] = offsetof(Settings, messages.interval),
    [POST_SPEECH_MESSAGES] = offsetof(Settings, messages.post_speech),
    [SPEECH_HANGOVER] = offsetof(Settings, messages.hangover),
};

static void set_own(Settings *settings, gsize offset, const GValue *value) {
  if (G_VALUE_HOLDS_BOOLEAN(value))
    G_STRUCT_MEMBER(gboolean, settings, offset) = g_value_get_boolean(value);
  else
    G_STRUCT_MEMBER(guint64, settings, offset) = g_value_get_uint64(value);
}

static void get_own(const Settings *settings, gsize offset, GValue *value) {
  if (G_VALUE_HOLDS_BOOLEAN(value))
    g_value_set_boolean(value, G_STRUCT_MEMBER(gboolean, settings, offset));
  else
    g_value_set_uint64(value, G_STRUCT_MEMBER(guint64, settings, offset));
}

void properties_set(Settings *settings, guint id, const GValue *value) {
  const EnhSettingInfo *info = enh_setting_at(id - 1);
  if (!info) {
    set_own(settings, own_offsets[id - 1 - enh_setting_count()], value);
    return;
  }
  Written *written = &settings->written[id - 1];
  written->writes++;
  if (info->type == ENH_TYPE_FILE) {
    g_free(written->location);
    written->location =
        g_strcmp0(g_value_get_string(value), "") == 0 ? nullptr : g_value_dup_string(value);
  } else {
    written->number = number_from(value);
    /* settings_check_ranges() reports a refusal. */
    enh_settings_set_number(&settings->library, info->name, written->number, nullptr);
  }
}

void properties_get(const Settings *settings, guint id, GValue *value) {
  const EnhSettingInfo *info = enh_setting_at(id - 1);
  if (!info)
    get_own(settings, own_offsets[id - 1 - enh_setting_count()], value);
  else if (info->type == ENH_TYPE_FILE)
    g_value_set_string(value, settings->written[id - 1].location);
  else
    property_value_from_number(value, settings->written[id - 1].number);
}

gboolean property_is_method(const GParamSpec *spec) {
  const EnhSettingInfo *info = enh_setting_find(spec->name);
  return info && info->scope == ENH_SCOPE_PARAMS;
}
