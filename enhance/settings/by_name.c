/* Sets and gets the table's settings by name. */
#include <math.h>
#include <string.h>

#include "settings/table.h"
#include "settings/text.h"
#include "support/error.h"

/* The first of each value is the one that is written. */
static const EnhChoice truths[] = {{0, "false", ""},
                                   {1, "true", ""},
                                   {0, "no", ""},
                                   {1, "yes", ""},
                                   {0, "off", ""},
                                   {1, "on", ""},
                                   {0, "False", ""},
                                   {1, "True", ""},
                                   {0, "FALSE", ""},
                                   {1, "TRUE", ""},
                                   {}};
static const EnhChoice unset[] = {{(int)ENH_UNSET, "auto", ""}, {}};

/* The values of a setting that have names; NULL if there are none. */
static const EnhChoice *words_of(const EnhSettingInfo *info) {
  if (info->type == ENH_TYPE_BOOLEAN)
    return truths;
  return info->optional ? unset : info->choices;
}

static const char *word_for(const EnhSettingInfo *info, double value) {
  for (const EnhChoice *word = words_of(info); word && word->name; word++)
    if (word->value == value)
      return word->name;
  return nullptr;
}

static bool is_allowed(const EnhSettingInfo *info, double value) {
  if (word_for(info, value))
    return true;
  return value >= info->minimum && value <= info->maximum &&
         (info->type == ENH_TYPE_NUMBER ||
          (info->type == ENH_TYPE_INTEGER && value == floor(value)));
}

/* Ends a message that says what the value was. */
static EnhStatus say_what_is_allowed(const EnhSettingInfo *info, EnhError *error) {
  if (!error)
    return ENH_ERR_ARGUMENT;
  enh_append(error, ", but must be ", info->optional ? "auto or " : "");
  if (info->type == ENH_TYPE_BOOLEAN) {
    enh_append(error, "", "true or false");
  } else if (info->type == ENH_TYPE_CHOICE) {
    for (const EnhChoice *choice = info->choices; choice->name; choice++)
      enh_append(error,
                 choice == info->choices ? ""
                 : choice[1].name        ? ", "
                                         : " or ",
                 choice->name);
  } else {
    char limit[ENH_MAX_VALUE_TEXT];
    enh_write_number(limit, info->minimum);
    enh_append(error, info->type == ENH_TYPE_INTEGER ? "a whole number from " : "from ", limit);
    enh_write_number(limit, info->maximum);
    enh_append(error, " to ", limit);
    enh_append(error, *info->unit ? " " : "", info->unit);
  }
  return ENH_ERR_ARGUMENT;
}

EnhStatus enh_check_value(const EnhSettingInfo *info, double value, EnhError *error) {
  if (info->type == ENH_TYPE_FILE)
    return value <= ENH_MAX_FILE_SIZE ? ENH_OK
                                      : enh_fail(error, ENH_ERR_ARGUMENT,
                                                 "%s is larger than %d MiB, the limit on its size",
                                                 info->name, ENH_MAX_FILE_SIZE >> 20);
  if (is_allowed(info, value))
    return ENH_OK;
  if (error) {
    char text[ENH_MAX_VALUE_TEXT];
    enh_write_number(text, value);
    enh_fail(error, ENH_ERR_ARGUMENT, "%s is %s", info->name, text);
  }
  return say_what_is_allowed(info, error);
}

static const EnhSetting *find(const char *name) {
  for (const EnhSetting *setting = enh_table; setting->info.name; setting++)
    if (enh_same_name(setting->info.name, name))
      return setting;
  return nullptr;
}

const EnhSettingInfo *enh_setting_find(const char *name) {
  const EnhSetting *setting = find(name);
  return setting ? &setting->info : nullptr;
}

static const EnhSetting *require(const char *name, bool as_file, EnhError *error) {
  const EnhSetting *setting = find(name);
  if (!setting)
    enh_fail(error, ENH_ERR_ARGUMENT, "there is no setting named \"%.80s\"", name);
  else if ((setting->info.type == ENH_TYPE_FILE) != as_file)
    enh_fail(error, ENH_ERR_ARGUMENT, "%s takes %s", setting->info.name,
             as_file ? "a value, not a file" : "the contents of a file, not a value");
  else
    return setting;
  return nullptr;
}

EnhStatus enh_settings_set_number(EnhSettings *settings, const char *name, double value,
                                  EnhError *error) {
  const EnhSetting *setting = require(name, false, error);
  if (!setting || enh_check_value(&setting->info, value, error) != ENH_OK)
    return ENH_ERR_ARGUMENT;
  enh_store(settings, setting, value);
  return ENH_OK;
}

EnhStatus enh_settings_get_number(const EnhSettings *settings, const char *name, double *value,
                                  EnhError *error) {
  const EnhSetting *setting = require(name, false, error);
  if (!setting)
    return ENH_ERR_ARGUMENT;
  *value = enh_load(settings, setting);
  return ENH_OK;
}

static double read_value(const EnhSettingInfo *info, const char *text) {
  for (const EnhChoice *word = words_of(info); word && word->name; word++)
    if (enh_same_name(word->name, text))
      return word->value;
  return enh_read_number(text);
}

EnhStatus enh_settings_set_text(EnhSettings *settings, const char *name, const char *text,
                                EnhError *error) {
  const EnhSetting *setting = require(name, false, error);
  if (!setting)
    return ENH_ERR_ARGUMENT;
  const double value = read_value(&setting->info, text);
  if (!isnan(value))
    return enh_settings_set_number(settings, name, value, error);
  enh_fail(error, ENH_ERR_ARGUMENT, "%s is \"%.40s\"", setting->info.name, text);
  return say_what_is_allowed(&setting->info, error);
}

EnhStatus enh_settings_get_text(const EnhSettings *settings, const char *name,
                                char text[ENH_MAX_VALUE_TEXT], EnhError *error) {
  double value = 0;
  if (enh_settings_get_number(settings, name, &value, error) != ENH_OK)
    return ENH_ERR_ARGUMENT;
  const char *word = word_for(enh_setting_find(name), value);
  if (word)
    memcpy(text, word, strlen(word) + 1);
  else
    enh_write_number(text, value);
  return ENH_OK;
}

EnhStatus enh_settings_set_file(EnhSettings *settings, const char *name, const void *bytes,
                                size_t size, EnhError *error) {
  const EnhSetting *setting = require(name, true, error);
  if (!setting)
    return ENH_ERR_ARGUMENT;
  const double stored_size = bytes ? (double)size : 0;
  if (enh_check_value(&setting->info, stored_size, error) != ENH_OK)
    return ENH_ERR_FILE;
  EnhSettings changed = *settings;
  memcpy((char *)&changed + setting->bytes_offset, (const void *)&bytes, sizeof bytes);
  enh_store(&changed, setting, stored_size);
  const EnhStatus status = setting->check_file(&changed, error);
  if (status == ENH_OK)
    *settings = changed;
  return status;
}
