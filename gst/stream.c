#include "element.h"

static gsize library_delay(const Engine *engine) {
  return engine->enh ? enh_latency(engine->enh) - enh_hop(engine->enh) : 0;
}

static void start_run(GstSpeechEnhance *self, EnhReset what) {
  Stream *s = &self->stream;
  gst_adapter_clear(s->adapter);
  gst_clear_buffer(&s->ready);
  engine_reset(&self->engine, what);
  s->unprimed = library_delay(&self->engine);
  s->processed = s->timeline.out = s->timeline.in;
  s->fragment = 0;
  s->timeline.restart = TRUE;
}

void stream_discard(GstSpeechEnhance *self, GQueue *events) {
  Stream *s = &self->stream;
  timeline_reset(&s->timeline, events);
  start_run(self, ENH_RESET_ALL);
  s->meter = (Meter){0};
  s->discont = FALSE;
  s->drain_result = GST_FLOW_OK;
}

void stream_set_format(GstSpeechEnhance *self, const GstAudioInfo *info) {
  Stream *s = &self->stream;
  s->info = *info;
  s->hop = g_realloc(s->hop, enh_hop(self->engine.enh) * info->bpf);
  timeline_set_rate(&s->timeline, info->rate);
  start_run(self, ENH_RESET_SIGNAL);
}

void stream_release_input(GstSpeechEnhance *self) {
  GstAdapter *adapter = self->stream.adapter;
  const gsize size = gst_adapter_available(adapter);
  if (size > 0)
    gst_adapter_push(adapter, gst_buffer_new_wrapped(gst_adapter_take(adapter, size), size));
}

static void sync_controllers(GstSpeechEnhance *self, GstClockTime time) {
  const GstSegment *segment = &GST_BASE_TRANSFORM(self)->segment;
  if (segment->format == GST_FORMAT_TIME)
    time = gst_segment_to_stream_time(segment, GST_FORMAT_TIME, time);
  if (segment->format != GST_FORMAT_TIME || !GST_CLOCK_TIME_IS_VALID(time))
    return;
  g_atomic_pointer_set(&self->syncing_thread, g_thread_self());
  gst_object_sync_values(GST_OBJECT(self), time);
  g_atomic_pointer_set(&self->syncing_thread, NULL);
}

static LiveSettings live_settings(GstSpeechEnhance *self, gboolean *controlled) {
  GST_OBJECT_LOCK(self);
  const LiveSettings live = self->settings.live;
  *controlled = GST_OBJECT(self)->control_bindings != NULL;
  GST_OBJECT_UNLOCK(self);
  return live;
}

/* Processes up to `most` hops into out, and returns how many. Once the adapter is short of a
 * hop, the input goes on as silence. */
static gsize process_some(GstSpeechEnhance *self, guint8 *out, gsize most) {
  Stream *s = &self->stream;
  const gsize hop = enh_hop(self->engine.enh), hop_bytes = hop * s->info.bpf;
  gboolean controlled;
  LiveSettings live = live_settings(self, &controlled);
  GstClockTime time = GST_CLOCK_TIME_NONE;
  if (controlled || live.post_messages) {
    most = 1;
    time = timeline_time_of(&s->timeline, s->processed);
  }
  if (controlled) {
    sync_controllers(self, time);
    live = live_settings(self, &controlled);
  }

  gsize hops = MIN(gst_adapter_available_fast(s->adapter) / hop_bytes,
                   MIN(most, s->unprimed ? 1 : ENGINE_MOST_HOPS));
  const guint8 *in = hops ? gst_adapter_map(s->adapter, hops * hop_bytes) : NULL;
  const gsize width = GST_AUDIO_INFO_BPS(&s->info);
  gsize taken = hops * hop_bytes;
  if (!in || (width != 3 && (guintptr)in % width != 0)) {
    hops = 1;
    taken = MIN(gst_adapter_available(s->adapter) / s->info.bpf * s->info.bpf, hop_bytes);
    if (taken > 0)
      gst_adapter_copy(s->adapter, s->hop, 0, taken);
    if (taken < hop_bytes)
      gst_audio_format_info_fill_silence(s->info.finfo, s->hop + taken, hop_bytes - taken);
    in = s->hop;
  }
  engine_process(&self->engine, &live.controls, in, out, hops);
  gst_adapter_flush(s->adapter, taken);

  /* The delay is a whole number of hops. */
  if (s->unprimed) {
    s->unprimed -= hop;
    return 0;
  }
  if (live.post_messages) {
    meter_add(&s->meter, self->engine.enh, time,
              gst_util_uint64_scale_int_round(MIN(hop, s->timeline.in - s->processed), GST_SECOND,
                                              s->info.rate));
    if (s->meter.duration >= live.interval)
      meter_post(&s->meter, GST_ELEMENT(self), &GST_BASE_TRANSFORM(self)->segment);
  } else {
    s->meter = (Meter){0};
  }
  s->processed += hops * hop;
  return hops;
}

static GstBuffer *allocate(GstSpeechEnhance *self, gsize size) {
  GstAllocator *allocator;
  GstAllocationParams params;
  gst_base_transform_get_allocator(GST_BASE_TRANSFORM(self), &allocator, &params);
  GstBuffer *buffer = gst_buffer_new_allocate(allocator, size, &params);
  gst_clear_object(&allocator);
  return buffer;
}

static void warn_of_missing_profile(GstSpeechEnhance *self) {
  const gboolean lacks = engine_lacks_profile(&self->engine);
  if (lacks && !self->stream.warned_of_profile)
    GST_ELEMENT_WARNING(self, LIBRARY, SETTINGS,
                        ("There is no noise profile, so audio passes unchanged. Set learn-noise "
                         "during a stretch of noise, or set profile-location."),
                        (NULL));
  self->stream.warned_of_profile = lacks;
}

/* Makes the next `samples` ready, which may end within a hop only when draining. */
static GstFlowReturn process(GstSpeechEnhance *self, guint64 samples) {
  Stream *s = &self->stream;
  const gsize hop = enh_hop(self->engine.enh), hops = (samples + hop - 1) / hop;
  GstBuffer *buffer = allocate(self, hops * hop * s->info.bpf);
  GstMapInfo map;
  if (!buffer || !gst_buffer_map(buffer, &map, GST_MAP_WRITE)) {
    gst_clear_buffer(&buffer);
    GST_ELEMENT_ERROR(self, RESOURCE, NO_SPACE_LEFT, ("Cannot allocate an output buffer."), (NULL));
    return GST_FLOW_ERROR;
  }
  for (gsize done = 0; done < hops;)
    done += process_some(self, map.data + done * hop * s->info.bpf, hops - done);
  gst_buffer_unmap(buffer, &map);
  if (samples < hops * hop)
    gst_buffer_set_size(buffer, (gssize)(samples * s->info.bpf));
  /* Something is left only if downstream refused the last buffer. */
  s->ready = s->ready ? gst_buffer_append(s->ready, buffer) : buffer;
  warn_of_missing_profile(self);
  return GST_FLOW_OK;
}

static GstBuffer *silence(const GstAudioInfo *info, gsize size, gsize phase) {
  guint8 *data = g_malloc(size + 2 * (gsize)info->bpf);
  gst_audio_format_info_fill_silence(info->finfo, data, (size / info->bpf + 2) * info->bpf);
  return gst_buffer_new_wrapped_full(0, data, size + phase, phase, size, data, g_free);
}

GstFlowReturn stream_submit(GstSpeechEnhance *self, GstBuffer *buffer) {
  Stream *s = &self->stream;
  const gsize size = gst_buffer_get_size(buffer), bpf = s->info.bpf, phase = s->fragment;
  const guint64 end = s->timeline.in + (phase + size) / bpf;
  timeline_add_buffer(&s->timeline, buffer, s->discont, end);
  s->discont = FALSE;
  s->fragment = (phase + size) % bpf;
  /* A gap's bytes need not be silence. */
  if (GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP)) {
    gst_buffer_unref(buffer);
    buffer = silence(&s->info, size, phase);
  }
  if (size > 0)
    gst_adapter_push(s->adapter, buffer);
  else
    gst_buffer_unref(buffer);

  const gsize hop = enh_hop(self->engine.enh),
              whole = gst_adapter_available(s->adapter) / bpf / hop * hop;
  return whole > s->unprimed ? process(self, whole - s->unprimed) : GST_FLOW_OK;
}

static gboolean is_silent(const GstAudioInfo *info, GstBuffer *buffer) {
  GstMapInfo map;
  if (!gst_buffer_map(buffer, &map, GST_MAP_READ))
    return FALSE;
  const gsize width = GST_AUDIO_INFO_BPS(info);
  const gboolean silent = memcmp(map.data, info->finfo->silence, width) == 0 &&
                          memcmp(map.data, map.data + width, map.size - width) == 0;
  gst_buffer_unmap(buffer, &map);
  return silent;
}

GstBuffer *stream_next_output(GstSpeechEnhance *self) {
  Stream *s = &self->stream;
  for (GstEvent *event; (event = timeline_take_event(&s->timeline));)
    gst_pad_push_event(GST_BASE_TRANSFORM_SRC_PAD(self), event);
  if (!s->ready)
    return NULL;
  const gsize available = gst_buffer_get_size(s->ready) / s->info.bpf;
  const gsize samples = timeline_next_length(&s->timeline, available), size = samples * s->info.bpf;
  GstBuffer *buffer = g_steal_pointer(&s->ready);
  if (samples < available) {
    s->ready = gst_buffer_copy_region(buffer, GST_BUFFER_COPY_MEMORY, size, (gsize)-1);
    gst_buffer_set_size(buffer, (gssize)size);
  }
  timeline_stamp(&s->timeline, buffer, samples);
  /* A gap of less than a hop or two has the sound around it smeared into it. */
  if (GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP) && !is_silent(&s->info, buffer))
    GST_BUFFER_FLAG_UNSET(buffer, GST_BUFFER_FLAG_GAP);
  return buffer;
}

void stream_drain(GstSpeechEnhance *self) {
  Stream *s = &self->stream;
  GstFlowReturn result =
      s->timeline.in > s->processed ? process(self, s->timeline.in - s->processed) : GST_FLOW_OK;
  for (GstBuffer *buffer; (buffer = stream_next_output(self));) {
    if (result == GST_FLOW_OK)
      result = gst_pad_push(GST_BASE_TRANSFORM_SRC_PAD(self), buffer);
    else
      gst_buffer_unref(buffer);
  }
  if (result != GST_FLOW_OK)
    s->drain_result = result;
  meter_post(&s->meter, GST_ELEMENT(self), &GST_BASE_TRANSFORM(self)->segment);
  start_run(self, ENH_RESET_SIGNAL);
}
