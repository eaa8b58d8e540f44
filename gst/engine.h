/* The library handle, with its files and its sample conversion. */
#pragma once

#include <gst/audio/audio.h>

#include "properties.h"

GST_DEBUG_CATEGORY_EXTERN(speech_enhance_debug);
#define GST_CAT_DEFAULT speech_enhance_debug

typedef struct {
  /* Held while tables are prepared or the handle is replaced; never for a buffer. */
  GMutex method_lock;
  gboolean started;
  EnhConfig config;
  EnhParams params; /* the last valid set */
  GBytes *model, *profile;
  guint profile_writes;
  gint needs_profile; /* atomic */

  /* Held for each stretch of hops, and for the moment it takes to copy the profile out. */
  GMutex process_lock;
  Enh *enh;
  gboolean has_learned;

  /* The streaming thread's. */
  GstAudioConverter *to_float, *from_float;
  float *floats;
} Engine;

constexpr gsize ENGINE_MOST_HOPS = 16;

void engine_init(Engine *engine);
void engine_clear(Engine *engine);

/* Settings are read under the owner's object lock. */

/* Loads the files, judges the settings and fixes the framing. */
gboolean engine_start(Engine *engine, GstObject *owner, const Settings *settings, GError **error);
void engine_stop(Engine *engine);
/* Keeps the estimates if rate and channels hold. */
gboolean engine_set_format(Engine *engine, GstObject *owner, const GstAudioInfo *info,
                           GError **error);
/* From any thread: takes the owner's present settings, unless they are refused. */
gboolean engine_update(Engine *engine, GstObject *owner, const Settings *settings, GError **error);
/* What runs, or if stopped what would run with these settings. */
EnhSnrEstimator engine_active_snr(Engine *engine, GstObject *owner, const Settings *settings);

/* At most ENGINE_MOST_HOPS. Unless levels is null, it gets those of each hop. */
void engine_process(Engine *engine, const EnhControls *controls, const void *in, void *out,
                    size_t hops, EnhLevels *levels);
void engine_reset(Engine *engine, EnhReset what);
/* For the streaming thread: the noise estimator needs a profile, and there is none. */
gboolean engine_lacks_profile(Engine *engine);
gboolean engine_save_profile(Engine *engine, const char *location, GError **error);
