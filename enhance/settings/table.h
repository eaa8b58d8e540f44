/* The one table of settings, and access to the fields that its rows name. */
#pragma once

#include "enhance.h"

typedef enum { ENH_FIELD_DOUBLE, ENH_FIELD_UNSIGNED, ENH_FIELD_BOOL, ENH_FIELD_SIZE } EnhField;

typedef struct {
  EnhSettingInfo info;
  size_t offset; /* in EnhSettings; for a file, of its size */
  EnhField field;
  /* For a file: where its bytes are pointed to, and whether they can be used. */
  size_t bytes_offset;
  EnhStatus (*check_file)(const EnhSettings *settings, EnhError *error);
} EnhSetting;

/* Ends with a row that has no name. */
extern const EnhSetting enh_table[];

/* A file's number is its size. */
double enh_load(const EnhSettings *settings, const EnhSetting *setting);
void enh_store(EnhSettings *settings, const EnhSetting *setting, double value);
[[nodiscard]] EnhStatus enh_check_value(const EnhSettingInfo *info, double value, EnhError *error);
