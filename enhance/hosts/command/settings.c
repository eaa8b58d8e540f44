#include "settings.h"

#include <errno.h>

static bool set_file(Settings *s, Job *job, const char *name, const char *path) {
  FILE *file = *path ? fopen(path, "rb") : nullptr;
  void *bytes = file ? need(malloc(ENH_MAX_FILE_SIZE + 1)) : nullptr;
  const size_t size = file ? fread(bytes, 1, ENH_MAX_FILE_SIZE + 1, file) : 0;
  APPEND(s->files, s->file_count, bytes);
  if (*path && (!file || ferror(file)))
    job_fail(job, "cannot read \"%s\": %s", path, strerror(errno));
  if (file)
    fclose(file);
  EnhError error;
  return !job->error && (enh_settings_set_file(&s->values, name, bytes, size, &error) == ENH_OK ||
                         job_fail(job, "\"%s\": %s", path, error.message));
}

static bool set(Settings *s, Job *job, const char *name, const char *value) {
  /* The element's bus messages mean nothing here. */
  if (!strcmp(name, "interval") || !strcmp(name, "post-messages") || !strcmp(name, "post_messages"))
    return true;
  const EnhSettingInfo *info = enh_setting_find(name);
  if (!info)
    return job_fail(job, "there is no setting \"%s\"; --list-settings shows them", name);
  s->chose_model |= strcmp(info->name, "model") == 0;
  s->chose_attenuation |= strcmp(info->name, "max-attenuation") == 0;
  s->chose_snr_floor |= strcmp(info->name, "snr-floor") == 0;
  EnhError error;
  return info->type == ENH_TYPE_FILE
             ? set_file(s, job, name, value)
             : enh_settings_set_text(&s->values, name, value, &error) == ENH_OK ||
                   job_fail(job, "%s", error.message);
}

bool settings_assign(Settings *s, Job *job, const char *assignment) {
  const char *sign = strchr(assignment, '=');
  if (!sign)
    return job_fail(job, "--set takes NAME=VALUE, not \"%s\"", assignment);
  FREED char *name = text_of("%.*s", (int)(sign - assignment), assignment);
  /* Naming a profile is enough to use it. */
  if (enh_setting_find(name) == enh_setting_find("profile-location") && sign[1])
    s->values.params.noise_estimator = ENH_NOISE_PROFILE;
  return set(s, job, name, sign + 1);
}

/* GLib escapes each value in the file. Within that, GStreamer quotes text and escapes it again. */
static void unescape(char *text, bool is_glib) {
  const bool is_quoted = !is_glib && *text == '"';
  char *out = text;
  for (const char *in = text + is_quoted; *in && !(is_quoted && *in == '"'); in++) {
    const bool is_escaped = *in == '\\' && in[1] && (is_glib || is_quoted);
    in += is_escaped;
    if (is_escaped && is_glib) {
      *out++ = *in == 's' ? ' ' : *in == 't' ? '\t' : *in == 'n' ? '\n' : *in;
    } else if (is_escaped && strspn(in, "01234567") >= 3) {
      *out++ = (char)((in[0] - '0') * 64 + (in[1] - '0') * 8 + in[2] - '0');
      in += 2;
    } else {
      *out++ = *in;
    }
  }
  *out = '\0';
}

bool settings_read_saved(Settings *s, Job *job, FILE *file, const char *name) {
  FREED char *heading = text_of("[%s]", name);
  char *line = nullptr;
  bool is_found = false, is_inside = false;
  for (size_t size = 0; getline(&line, &size, file) > 0 && !job->error;) {
    line[strcspn(line, "\r\n")] = '\0';
    char *value = strchr(line, '=');
    if (*line == '[') {
      is_found |= is_inside = strcmp(line, heading) == 0;
    } else if (is_inside && value && *line != '#' && *line != '_') {
      line[strcspn(line, " =")] = '\0';
      value += 1 + strspn(value + 1, " ");
      unescape(value, true);
      const bool is_null = strcmp(value, "NULL") == 0;
      unescape(value, false);
      if (!is_null && enh_setting_find(line))
        set(s, job, line, value);
    }
  }
  free(line);
  return is_found;
}

bool settings_load_preset(Settings *s, Job *job, const char *name) {
  s->chose_attenuation = s->chose_snr_floor = true;
  const char *data = getenv("XDG_DATA_HOME"), *home = getenv("HOME"),
             *more = getenv("GST_PRESET_PATH");
  FREED char *folders = text_of("%s%s/gstreamer-1.0/presets:%s:/usr/share/gstreamer-1.0/presets",
                                data && *data ? data
                                : home        ? home
                                              : "",
                                data && *data ? "" : "/.local/share", more ? more : "");
  char *rest;
  for (char *folder = strtok_r(folders, ":", &rest); folder;
       folder = strtok_r(nullptr, ":", &rest)) {
    FREED char *path = text_of("%s/GstSpeechEnhance.prs", folder);
    FILE *file = fopen(path, "r");
    const bool is_found = file && settings_read_saved(s, job, file, name);
    if (file)
      fclose(file);
    if (is_found)
      return !job->error;
  }
  EnhError error;
  return enh_settings_apply_preset(&s->values, name, &error) == ENH_OK ||
         job_fail(job, "%s", error.message);
}

bool uses_network(const EnhSettings *settings) {
  return enh_active_snr_estimator(&settings->config, &settings->params) == ENH_SNR_LEARNED;
}

static EnhSettings studio_settings() {
  EnhSettings studio;
  enh_settings_init(&studio, 48000, 1);
  enh_settings_apply_preset(&studio, "studio", nullptr);
  return studio;
}

/* The studio preset's depth suits the large model alone. Elsewhere the noise would warble. */
static void choose_depth(Settings *s) {
  const EnhSettings studio = studio_settings();
  if (!s->chose_attenuation)
    s->values.controls.max_attenuation_db = studio.controls.max_attenuation_db;
  if (!s->chose_snr_floor)
    s->values.params.snr_floor_db = studio.params.snr_floor_db;
}

bool settings_finish(Settings *s, Job *job) {
  EnhSettings large = s->values;
  large.config.built_in_model = ENH_MODEL_LARGE;
  if (!s->chose_model && uses_network(&large))
    s->values = large;
  const EnhConfig *config = &s->values.config;
  if (uses_network(&s->values) && config->built_in_model == ENH_MODEL_LARGE && !config->model)
    choose_depth(s);
  EnhError error;
  return enh_check(&s->values.config, &s->values.params, &error) == ENH_OK ||
         job_fail(job, "%s", error.message);
}

void settings_clear(Settings *s) {
  while (s->file_count > 0)
    free(s->files[--s->file_count]);
  free((void *)s->files);
}

void print_settings() {
  const EnhSettings defaults = studio_settings();
  puts("Presets, for --preset NAME:");
  for (size_t i = 0; enh_preset_at(i); i++)
    printf("  %-20s %s\n", enh_preset_at(i)->name, enh_preset_at(i)->help);
  puts("\nSettings, for --set NAME=VALUE, with their defaults:");
  const EnhSettingInfo *info;
  for (size_t i = 0; (info = enh_setting_at(i)); i++) {
    char value[ENH_MAX_VALUE_TEXT] = "FILE";
    if (info->type != ENH_TYPE_FILE)
      enh_settings_get_text(&defaults, info->name, value, nullptr);
    printf("  %s=%s", info->name, value);
    if (info->type == ENH_TYPE_NUMBER || info->type == ENH_TYPE_INTEGER)
      printf("  (%g to %g%s%s)", info->minimum, info->maximum, *info->unit ? " " : "", info->unit);
    for (const EnhChoice *c = info->choices; info->type == ENH_TYPE_CHOICE && c->name; c++)
      printf("%s%s%s", c == info->choices ? "  (" : ", ", c->name, c[1].name ? "" : ")");
    printf("\n      %s\n", info->help);
  }
}
