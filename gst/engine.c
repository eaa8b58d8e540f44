#include "engine.h"

#include <errno.h>
#include <glib/gstdio.h>

static gboolean succeeded(EnhStatus status, const EnhError *cause, const char *location,
                          GError **error) {
  if (status == ENH_ERR_FILE)
    g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ, "Cannot use \"%s\": %s.",
                location, cause->message);
  else if (status == ENH_ERR_MEMORY)
    g_set_error(error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_INIT, "Out of memory.");
  else if (status != ENH_OK)
    g_set_error(error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS, "Invalid settings: %s.",
                cause->message);
  return status == ENH_OK;
}

/* Not g_file_get_contents(), which has no limit: the name may be that of a film or a device. */
static GBytes *read_small_file(const char *location, GError **error) {
  char *data = g_malloc(ENH_MAX_FILE_SIZE + 1);
  FILE *file = g_fopen(location, "rb");
  const size_t size = file ? fread(data, 1, ENH_MAX_FILE_SIZE + 1, file) : 0;
  const int failure = !file || ferror(file) ? errno : 0;
  if (file)
    fclose(file);
  if (!failure)
    return g_bytes_new_take(g_realloc(data, size + 1), size);
  g_free(data);
  g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_OPEN_READ, "Cannot read \"%s\": %s.",
              location, g_strerror(failure));
  return nullptr;
}

/* Reads the file that a setting names, if any, and points the library's settings at it. */
static gboolean load_file(Settings *settings, const char *name, GBytes **bytes, GError **error) {
  const char *location = settings_written(settings, name)->location;
  if (!location)
    return TRUE;
  if (!(*bytes = read_small_file(location, error)))
    return FALSE;
  EnhError cause;
  return succeeded(enh_settings_set_file(&settings->library, name,
                                         g_bytes_get_data(*bytes, nullptr),
                                         g_bytes_get_size(*bytes), &cause),
                   &cause, location, error);
}

static void replace_bytes(GBytes **held, GBytes *bytes) {
  g_bytes_unref(*held);
  *held = bytes;
}

/* For testing and measuring the narrower kernels on a wide CPU. */
static EnhIsa isa_limit(void) {
  const char *name = g_getenv("SPEECHENHANCE_ISA");
  return g_strcmp0(name, "baseline") == 0 ? ENH_ISA_BASELINE
         : g_strcmp0(name, "sse4") == 0   ? ENH_ISA_SSE4
         : g_strcmp0(name, "avx2") == 0   ? ENH_ISA_AVX2
                                          : ENH_ISA_BEST;
}

void engine_init(Engine *engine) {
  g_mutex_init(&engine->method_lock);
  g_mutex_init(&engine->process_lock);
}

void engine_clear(Engine *engine) {
  replace_bytes(&engine->model, nullptr);
  replace_bytes(&engine->profile, nullptr);
  g_mutex_clear(&engine->method_lock);
  g_mutex_clear(&engine->process_lock);
}

static EnhParams with_profile(EnhParams params, GBytes *profile) {
  params.profile_size = 0;
  params.profile = profile ? g_bytes_get_data(profile, &params.profile_size) : nullptr;
  return params;
}

static gboolean take_method(Engine *engine, GstObject *owner, Settings *settings, GError **error) {
  const Written *file = settings_written(settings, "profile-location");
  g_autoptr(GBytes) profile = nullptr;
  if (file->writes != engine->profile_writes || (file->location && !engine->started)) {
    if (!load_file(settings, "profile-location", &profile, error))
      return FALSE;
  } else if (engine->profile) {
    profile = g_bytes_ref(engine->profile);
  }
  const EnhParams params = with_profile(settings->library.params, profile);
  EnhError cause;
  EnhStatus status = settings_check_ranges(settings, &cause);
  if (status == ENH_OK)
    status = engine->enh ? enh_set_params(engine->enh, &params, &cause)
                         : enh_check(&engine->config, &params, &cause);
  if (!succeeded(status, &cause, "the noise profile", error))
    return FALSE;
  GST_DEBUG_OBJECT(owner, "%s new parameters, %s a noise profile",
                   engine->enh ? "rebuilt the plan for" : "accepted", profile ? "with" : "without");
  engine->params = with_profile(params, nullptr);
  engine->profile_writes = file->writes;
  replace_bytes(&engine->profile, g_steal_pointer(&profile));
  g_atomic_int_set(&engine->needs_profile,
                   params.noise_estimator == ENH_NOISE_PROFILE && !params.profile);
  return TRUE;
}

static void copy_settings(Settings *copy, GstObject *owner, const Settings *settings) {
  GST_OBJECT_LOCK(owner);
  settings_copy(copy, settings);
  GST_OBJECT_UNLOCK(owner);
}

gboolean engine_start(Engine *engine, GstObject *owner, const Settings *settings, GError **error) {
  g_autoptr(GMutexLocker) lock [[maybe_unused]] = g_mutex_locker_new(&engine->method_lock);
  g_auto(Settings) now;
  copy_settings(&now, owner, settings);
  now.library.config.max_isa = isa_limit();
  g_autoptr(GBytes) model = nullptr;
  if (!load_file(&now, "model-location", &model, error))
    return FALSE;
  engine->config = now.library.config;
  replace_bytes(&engine->model, g_steal_pointer(&model));
  engine->started = take_method(engine, owner, &now, error);
  return engine->started;
}

gboolean engine_update(Engine *engine, GstObject *owner, const Settings *settings, GError **error) {
  g_autoptr(GMutexLocker) lock [[maybe_unused]] = g_mutex_locker_new(&engine->method_lock);
  g_auto(Settings) now;
  copy_settings(&now, owner, settings);
  return !engine->started || take_method(engine, owner, &now, error);
}

EnhSnrEstimator engine_active_snr(Engine *engine, GstObject *owner, const Settings *settings) {
  g_autoptr(GMutexLocker) lock [[maybe_unused]] = g_mutex_locker_new(&engine->method_lock);
  if (engine->started)
    return enh_active_snr_estimator(&engine->config, &engine->params);
  GST_OBJECT_LOCK(owner);
  const EnhSnrEstimator active =
      enh_active_snr_estimator(&settings->library.config, &settings->library.params);
  GST_OBJECT_UNLOCK(owner);
  return active;
}

/* What was learned, or else what was loaded; NULL if there is neither. */
static GBytes *present_profile(Engine *engine) {
  g_mutex_lock(&engine->process_lock);
  const gboolean learned = engine->has_learned && enh_has_profile(engine->enh);
  g_mutex_unlock(&engine->process_lock);
  if (!learned)
    return engine->profile ? g_bytes_ref(engine->profile) : nullptr;
  char *data = g_malloc(ENH_MAX_FILE_SIZE);
  g_mutex_lock(&engine->process_lock);
  const size_t size = enh_save_profile(engine->enh, data, ENH_MAX_FILE_SIZE);
  g_mutex_unlock(&engine->process_lock);
  return g_bytes_new_take(g_realloc(data, size), size);
}

static void drop_converters(Engine *engine) {
  g_clear_pointer(&engine->to_float, gst_audio_converter_free);
  g_clear_pointer(&engine->from_float, gst_audio_converter_free);
  g_clear_pointer(&engine->floats, g_free);
}

/* A learned profile outlives the handle, so that it can be used at another rate or saved later. */
static void drop_handle(Engine *engine) {
  replace_bytes(&engine->profile, present_profile(engine));
  engine->has_learned = FALSE;
  g_clear_pointer(&engine->enh, enh_destroy);
}

void engine_stop(Engine *engine) {
  g_autoptr(GMutexLocker) lock [[maybe_unused]] = g_mutex_locker_new(&engine->method_lock);
  drop_handle(engine);
  drop_converters(engine);
  replace_bytes(&engine->model, nullptr);
  engine->started = FALSE;
}

static void make_converters(Engine *engine, const GstAudioInfo *info) {
  /* As one long channel, so that no layout can make the converter mix. */
  GstAudioInfo theirs, ours;
  gst_audio_info_set_format(&theirs, GST_AUDIO_INFO_FORMAT(info), info->rate, 1, nullptr);
  gst_audio_info_set_format(&ours, GST_AUDIO_FORMAT_F32, info->rate, 1, nullptr);
  engine->to_float = gst_audio_converter_new(0, &theirs, &ours, nullptr);
  engine->from_float = gst_audio_converter_new(0, &ours, &theirs, nullptr);
  engine->floats = g_new(float, enh_hop(engine->enh) * ENGINE_MOST_HOPS * info->channels);
}

gboolean engine_set_format(Engine *engine, GstObject *owner, const GstAudioInfo *info,
                           GError **error) {
  g_autoptr(GMutexLocker) lock [[maybe_unused]] = g_mutex_locker_new(&engine->method_lock);
  EnhConfig *config = &engine->config;
  drop_converters(engine);
  if (!engine->enh || config->rate != (guint)info->rate ||
      config->channels != (guint)info->channels) {
    drop_handle(engine);
    config->rate = info->rate;
    config->channels = info->channels;
    const EnhParams params = with_profile(engine->params, engine->profile);
    EnhError cause;
    if (!succeeded(enh_create(config, &params, &engine->enh, &cause), &cause, "the noise profile",
                   error))
      return FALSE;
    GST_INFO_OBJECT(owner, "new estimates and plan: hop %zu, latency %zu, %s kernels",
                    enh_hop(engine->enh), enh_latency(engine->enh), enh_isa_name(engine->enh));
  }
  const GstAudioFormat format = GST_AUDIO_INFO_FORMAT(info);
  config->format = format == GST_AUDIO_FORMAT_S16 ? ENH_FORMAT_S16 : ENH_FORMAT_F32;
  g_mutex_lock(&engine->process_lock);
  enh_set_format(engine->enh, config->format);
  g_mutex_unlock(&engine->process_lock);
  if (format != GST_AUDIO_FORMAT_S16 && format != GST_AUDIO_FORMAT_F32)
    make_converters(engine, info);
  return TRUE;
}

static void process_and_measure(Engine *engine, const guint8 *in, guint8 *out, size_t hops,
                                EnhLevels *levels) {
  const size_t width = engine->config.format == ENH_FORMAT_S16 ? sizeof(gint16) : sizeof(float);
  const size_t hop_bytes = enh_hop(engine->enh) * engine->config.channels * width;
  for (size_t i = 0; i < hops; i++) {
    enh_process_hops(engine->enh, in + i * hop_bytes, out + i * hop_bytes, 1);
    enh_get_levels(engine->enh, &levels[i]);
  }
}

void engine_process(Engine *engine, const EnhControls *controls, const void *in, void *out,
                    size_t hops, EnhLevels *levels) {
  const size_t samples = hops * enh_hop(engine->enh) * engine->config.channels;
  gpointer floats = engine->floats;
  void *cleaned = floats ? floats : out;
  if (floats) {
    gst_audio_converter_samples(engine->to_float, 0, (gpointer *)&in, samples, &floats, samples);
    in = cleaned;
  }
  g_mutex_lock(&engine->process_lock);
  enh_set_controls(engine->enh, controls);
  if (levels)
    process_and_measure(engine, in, cleaned, hops, levels);
  else
    enh_process_hops(engine->enh, in, cleaned, hops);
  engine->has_learned |= controls->learn_noise;
  g_mutex_unlock(&engine->process_lock);
  if (floats)
    gst_audio_converter_samples(engine->from_float, 0, &floats, samples, &out, samples);
}

void engine_reset(Engine *engine, EnhReset what) {
  if (engine->enh)
    enh_reset(engine->enh, what);
}

gboolean engine_lacks_profile(Engine *engine) {
  return g_atomic_int_get(&engine->needs_profile) && !engine->has_learned &&
         !enh_has_profile(engine->enh);
}

gboolean engine_save_profile(Engine *engine, const char *location, GError **error) {
  g_mutex_lock(&engine->method_lock);
  g_autoptr(GBytes) profile = present_profile(engine);
  g_mutex_unlock(&engine->method_lock);
  if (!profile) {
    g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_WRITE,
                "Cannot write \"%s\": no noise profile has been learned.", location);
    return FALSE;
  }
  /* Writes a temporary file and renames it. */
  return g_file_set_contents(location, g_bytes_get_data(profile, nullptr),
                             (gssize)g_bytes_get_size(profile), error);
}
