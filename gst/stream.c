/* Input waits in an adapter, and is processed straight into each output buffer when that is due. */
#include "element.h"

void stream_init(GstSpeechEnhance *self) {
  Stream *s = &self->stream;
  s->adapter = gst_adapter_new();
  s->meter.outbox.element = GST_BASE_TRANSFORM(self);
  packets_init(&s->packets);
}

void stream_clear(GstSpeechEnhance *self) {
  Stream *s = &self->stream;
  g_object_unref(s->adapter);
  packets_clear(&s->packets);
  planar_clear(&s->planar);
  g_free(s->hop_in);
  g_free(s->hop_out);
}

static void start_run(GstSpeechEnhance *self, EnhReset what) {
  Stream *s = &self->stream;
  const Enh *enh = self->engine.enh;
  gst_adapter_clear(s->adapter);
  engine_reset(&self->engine, what);
  s->unprimed = enh ? enh_latency(enh) - enh_hop(enh) : 0;
  s->processed = s->timeline.out = s->timeline.in;
  s->fragment = s->spare = 0;
  s->timeline.restart = TRUE;
  s->draining = FALSE;
  packets_start_run(&s->packets, s->timeline.in);
}

void stream_discard(GstSpeechEnhance *self, GQueue *events) {
  Stream *s = &self->stream;
  GST_DEBUG_OBJECT(self, "resetting, and discarding %" G_GUINT64_FORMAT " samples", stream_held(s));
  meter_reset(&s->meter);
  timeline_reset(&s->timeline, events);
  start_run(self, ENH_RESET_ALL);
}

void stream_set_format(GstSpeechEnhance *self, const GstAudioInfo *info) {
  Stream *s = &self->stream;
  const gsize hop = enh_hop(self->engine.enh);
  s->info = *info;
  s->hop_in = g_realloc(s->hop_in, hop * info->bpf);
  s->hop_out = g_realloc(s->hop_out, hop * info->bpf);
  planar_set_format(&s->planar, info);
  packets_set_format(&s->packets, info->rate, hop, enh_latency(self->engine.enh));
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
  g_atomic_pointer_set(&self->syncing_thread, nullptr);
}

/* What may change at any hop. */
typedef struct {
  EnhControls controls;
  MessageSettings messages;
  gboolean controlled;
} Live;

static Live live_settings(GstSpeechEnhance *self) {
  GST_OBJECT_LOCK(self);
  const Live live = {self->settings.library.controls, self->settings.messages,
                     GST_OBJECT(self)->control_bindings != nullptr};
  GST_OBJECT_UNLOCK(self);
  return live;
}

/* Processes up to `most` hops into out, and returns how many. Once the adapter is short of a hop,
 * the input goes on as silence. */
static gsize run_library(GstSpeechEnhance *self, const EnhControls *controls, guint8 *out,
                         gsize most, EnhLevels *levels) {
  Stream *s = &self->stream;
  const gsize hop_bytes = s->packets.hop * s->info.bpf, width = GST_AUDIO_INFO_BPS(&s->info);
  gsize hops = MIN(gst_adapter_available_fast(s->adapter) / hop_bytes, MIN(most, ENGINE_MOST_HOPS));
  gsize taken = hops * hop_bytes;
  const guint8 *in = hops ? gst_adapter_map(s->adapter, taken) : nullptr;
  if (!in || (width != 3 && (guintptr)in % width != 0)) {
    hops = 1;
    taken = MIN(gst_adapter_available(s->adapter) / s->info.bpf * s->info.bpf, hop_bytes);
    if (taken > 0)
      gst_adapter_copy(s->adapter, s->hop_in, 0, taken);
    if (taken < hop_bytes)
      gst_audio_format_info_fill_silence(s->info.finfo, s->hop_in + taken, hop_bytes - taken);
    in = s->hop_in;
  }
  engine_process(&self->engine, controls, in, out, hops, levels);
  gst_adapter_flush(s->adapter, taken);
  return hops;
}

static void meter_hops(Stream *s, const MessageSettings *settings, const EnhLevels *levels,
                       gsize samples) {
  const guint64 end = MIN(s->processed + samples, s->timeline.in);
  for (guint64 at = s->processed; at < end; at += s->packets.hop)
    meter_add(&s->meter, settings, levels++, timeline_time_of(&s->timeline, at),
              stream_duration(s, MIN(s->packets.hop, end - at)));
}

/* Processes up to `most` hops into out. Returns how many samples, at the end of what it wrote, are
 * output and not the library's delay. */
static gsize process_some(GstSpeechEnhance *self, guint8 *out, gsize most) {
  Stream *s = &self->stream;
  Live live = live_settings(self);
  const gboolean metered = !meter_is_idle(&s->meter, &live.messages);
  if (live.controlled) {
    most = 1;
    sync_controllers(self, timeline_time_of(&s->timeline, s->processed));
    live.controls = live_settings(self).controls;
  }
  EnhLevels levels[ENGINE_MOST_HOPS];
  const gsize made =
      run_library(self, &live.controls, out, most, metered ? levels : nullptr) * s->packets.hop;
  const gsize samples = made - MIN(made, s->unprimed);
  s->unprimed -= made - samples;
  if (metered)
    meter_hops(s, &live.messages, levels, samples);
  s->processed += samples;
  return samples;
}

static void fill(GstSpeechEnhance *self, guint8 *out, gsize samples) {
  Stream *s = &self->stream;
  const gsize hop = s->packets.hop, bpf = s->info.bpf;
  while (samples > 0) {
    gsize done = MIN(s->spare, samples);
    if (done > 0) {
      memcpy(out, s->hop_out + (hop - s->spare) * bpf, done * bpf);
      s->spare -= done;
    } else if (s->unprimed || samples < hop) {
      s->spare = process_some(self, s->hop_out, 1);
    } else {
      done = process_some(self, out, samples / hop);
    }
    out += done * bpf;
    samples -= done;
  }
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
                        (nullptr));
  self->stream.warned_of_profile = lacks;
}

static GstBuffer *silence(const GstAudioInfo *info, gsize size, gsize phase) {
  guint8 *data = g_malloc(size + 2 * (gsize)info->bpf);
  gst_audio_format_info_fill_silence(info->finfo, data, (size / info->bpf + 2) * info->bpf);
  return gst_buffer_new_wrapped_full(0, data, size + phase, phase, size, data, g_free);
}

static gboolean is_silent(const GstAudioInfo *info, const GstMapInfo *map) {
  const gsize width = GST_AUDIO_INFO_BPS(info);
  return memcmp(map->data, info->finfo->silence, width) == 0 &&
         memcmp(map->data, map->data + width, map->size - width) == 0;
}

GstFlowReturn stream_next_output(GstSpeechEnhance *self, GstBuffer **output) {
  Stream *s = &self->stream;
  *output = nullptr;
  for (GstEvent *event; (event = timeline_take_event(&s->timeline));)
    gst_pad_push_event(GST_BASE_TRANSFORM_SRC_PAD(self), event);
  const gsize samples = timeline_next_length(
      &s->timeline, packets_next_length(&s->packets, s->timeline.out, s->timeline.in, s->draining));
  if (samples == 0)
    return GST_FLOW_OK;

  GstBuffer *buffer = allocate(self, samples * s->info.bpf);
  GstMapInfo map;
  if (!buffer || !gst_buffer_map(buffer, &map, GST_MAP_WRITE)) {
    gst_clear_buffer(&buffer);
    GST_ELEMENT_ERROR(self, RESOURCE, NO_SPACE_LEFT, ("Cannot allocate an output buffer."),
                      (nullptr));
    return GST_FLOW_ERROR;
  }
  fill(self, map.data, samples);
  timeline_stamp(&s->timeline, buffer, samples);
  /* A gap of less than a hop or two has the sound around it smeared into it. */
  if (GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP) && !is_silent(&s->info, &map))
    GST_BUFFER_FLAG_UNSET(buffer, GST_BUFFER_FLAG_GAP);
  gst_buffer_unmap(buffer, &map);
  warn_of_missing_profile(self);
  /* A sink that plays so long a buffer would hold us until its messages are late. */
  if (GST_BUFFER_DURATION(buffer) > OUTBOX_LEAD / 2)
    outbox_flush(&s->meter.outbox);
  *output = planar_restore(&s->planar, buffer);
  return GST_FLOW_OK;
}

/* For audio that downstream has refused, or that is too late. Its events still leave. */
static void drop_output(GstSpeechEnhance *self) {
  for (GstBuffer *buffer; stream_next_output(self, &buffer) == GST_FLOW_OK && buffer;) {
    GST_DEBUG_OBJECT(self, "dropping %" GST_PTR_FORMAT, (void *)buffer);
    gst_buffer_unref(buffer);
  }
}

GstFlowReturn stream_submit(GstSpeechEnhance *self, GstBuffer *buffer) {
  Stream *s = &self->stream;
  /* Or it would pile up for as long as downstream refuses. */
  if (s->timeline.out < s->packets.due)
    drop_output(self);
  if (!(buffer = planar_interleave(&s->planar, buffer))) {
    GST_ELEMENT_ERROR(self, STREAM, FORMAT, ("Cannot read the planes of a buffer."), (nullptr));
    return GST_FLOW_ERROR;
  }
  const gsize size = gst_buffer_get_size(buffer), bpf = s->info.bpf, phase = s->fragment;
  const guint64 first = s->timeline.in, end = first + (phase + size) / bpf;
  timeline_add_buffer(&s->timeline, buffer, end);
  packets_add(&s->packets, first, end);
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
  return GST_FLOW_OK;
}

void stream_end_run(GstSpeechEnhance *self) {
  self->stream.draining = TRUE;
  drop_output(self);
  meter_post_levels(&self->stream.meter);
  start_run(self, ENH_RESET_SIGNAL);
}

/* The base class keeps the position, the pending DISCONT and the QoS to itself, and updates them
 * only in its chain function. So an empty buffer stands in for the held audio there. */
GstFlowReturn stream_drain(GstSpeechEnhance *self, const char *reason) {
  Stream *s = &self->stream;
  GstFlowReturn result = GST_FLOW_OK;
  if (stream_held(s) > 0) {
    GST_DEBUG_OBJECT(self, "draining %" G_GUINT64_FORMAT " samples: %s", stream_held(s), reason);
    GstPad *pad = GST_BASE_TRANSFORM_SINK_PAD(self);
    GstBuffer *stand_in = gst_buffer_new();
    GST_BUFFER_PTS(stand_in) = timeline_time_of(&s->timeline, s->timeline.out);
    GST_BUFFER_DURATION(stand_in) = stream_duration(s, stream_held(s));
    s->draining = TRUE;
    result = GST_PAD_CHAINFUNC(pad)(pad, GST_OBJECT(self), stand_in);
  }
  stream_end_run(self);
  return result;
}
