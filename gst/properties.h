/* The element's properties: one table gives their specs, their storage and when they apply. */
#pragma once

#include <gst/gst.h>

#include "enhance.h"

/* What may change at any hop. */
typedef struct {
  EnhControls controls;
  bool post_messages;
  guint64 interval;
} LiveSettings;

typedef struct {
  EnhConfig config;
  EnhParams params;
  LiveSettings live;
  char *model_location, *profile_location;
  guint profile_writes; /* writing the same location again reloads it */
} Settings;

void settings_init(Settings *settings);
void settings_copy(Settings *to, const Settings *from);
void settings_clear(Settings *settings);

/* Ids run from 1. Returns the first free one. */
guint properties_install(GObjectClass *object_class);
void properties_set(Settings *settings, guint id, const GValue *value);
void properties_get(const Settings *settings, guint id, GValue *value);
/* Whether a write to it needs a new set of EnhParams. */
gboolean property_is_method(const GParamSpec *spec);
GType snr_estimator_get_type(void);
