/* The element's properties: one for each of the library's settings, and a few for its messages. */
#pragma once

#include <gst/gst.h>

#include "enhance.h"

typedef struct {
  gboolean post_levels, post_speech;
  guint64 interval, hangover;
} MessageSettings;

/* What was last written to one of the library's settings. */
typedef struct {
  double number;
  char *location;
  guint writes; /* writing the same location again reloads it */
} Written;

typedef struct {
  EnhSettings library; /* without the files */
  Written *written;    /* in the library's order */
  MessageSettings messages;
} Settings;

void settings_init(Settings *settings);
void settings_copy(Settings *to, const Settings *from);
void settings_clear(Settings *settings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Settings, settings_clear)
const Written *settings_written(const Settings *settings, const char *name);
/* A property's range has no holes, so it can hold a value that the library refuses. */
EnhStatus settings_check_ranges(const Settings *settings, EnhError *error);

/* Ids run from 1. Returns the first free one. */
guint properties_install(GObjectClass *object_class);
void properties_set(Settings *settings, guint id, const GValue *value);
void properties_get(const Settings *settings, guint id, GValue *value);
/* Whether a write to it needs a new set of EnhParams. */
gboolean property_is_method(const GParamSpec *spec);
/* The enum of a setting that is a choice. */
GType property_choice_type(const EnhSettingInfo *info);
/* Fills a value that has the type of a setting's property. */
void property_value_from_number(GValue *value, double number);
