/* What the element does about each buffer, event and query. docs/element.md lists it. */
#include "element.h"

static GstBaseTransformClass *parent_class;

static void announce_latency(GstSpeechEnhance *self) {
  GST_INFO_OBJECT(self, "latency %" GST_TIME_FORMAT "%s", GST_TIME_ARGS(self->latency),
                  self->reverse ? ", but none in reverse" : "");
  gst_element_post_message(GST_ELEMENT(self), gst_message_new_latency(GST_OBJECT(self)));
}

static void update_latency(GstSpeechEnhance *self) {
  const Packets *packets = &self->stream.packets;
  GST_OBJECT_LOCK(self);
  self->latency = gst_util_uint64_scale_ceil(packets->latency, GST_SECOND, packets->rate);
  GST_OBJECT_UNLOCK(self);
}

static void set_reverse(GstSpeechEnhance *self, gboolean reverse) {
  if (reverse == self->reverse)
    return;
  GST_OBJECT_LOCK(self);
  self->reverse = reverse;
  GST_OBJECT_UNLOCK(self);
  announce_latency(self);
}

static gboolean query_upstream_latency(GstSpeechEnhance *self, GstQuery *query) {
  if (!gst_pad_peer_query(GST_BASE_TRANSFORM_SINK_PAD(self), query))
    return FALSE;
  gboolean live;
  GstClockTime min;
  gst_query_parse_latency(query, &live, &min, nullptr);
  watchdog_set_upstream(&self->watchdog, live, min);
  return TRUE;
}

/* Outside a buffer's chain there is nobody to return a result to. A real failure waits for the next
 * buffer. Not linked, flushing and EOS may have passed by then, and that buffer finds out anew. */
static void drain_between_buffers(GstSpeechEnhance *self, const char *reason) {
  const GstFlowReturn result = stream_drain(self, reason);
  if (result < GST_FLOW_EOS)
    self->stream.failure = result;
}

static GstClockTime running_time_at(GstSpeechEnhance *self, GstClockTime timestamp) {
  const GstSegment *segment = &GST_BASE_TRANSFORM(self)->segment;
  return segment->format == GST_FORMAT_TIME
             ? gst_segment_to_running_time(segment, GST_FORMAT_TIME, timestamp)
             : GST_CLOCK_TIME_NONE;
}

static GstClockTime running_time_of(GstSpeechEnhance *self, guint64 sample) {
  return running_time_at(self, timeline_time_of(&self->stream.timeline, sample));
}

static GstClockTime hangover(GstSpeechEnhance *self) {
  GST_OBJECT_LOCK(self);
  const GstClockTime time = self->settings.messages.hangover;
  GST_OBJECT_UNLOCK(self);
  return time;
}

/* If a live sender stays silent, speech stops when the hang-over has passed by the clock. */
static void watch_hangover(GstSpeechEnhance *self) {
  const Meter *meter = &self->stream.meter;
  if (meter->speaking && watchdog_is_on(&self->watchdog))
    watchdog_expect(&self->watchdog, running_time_at(self, meter_stop_time(meter, hangover(self))));
}

static void on_overdue(GstElement *element) {
  GstSpeechEnhance *self = GST_SPEECH_ENHANCE(element);
  if (stream_held(&self->stream) > 0) {
    drain_between_buffers(self, "the next buffer is overdue");
    watch_hangover(self);
  } else {
    meter_end_hangover(&self->stream.meter, hangover(self));
  }
}

static GstClockTime nominal_latency(const EnhConfig *config) {
  return (GstClockTime)(enh_nominal_latency_ms(config) * GST_MSECOND);
}

static gboolean start(GstBaseTransform *transform) {
  GstSpeechEnhance *self = GST_SPEECH_ENHANCE(transform);
  GError *error = nullptr;
  if (!engine_start(&self->engine, GST_OBJECT(self), &self->settings, &error)) {
    element_post_error(self, GST_MESSAGE_ERROR, error);
    return FALSE;
  }
  GST_OBJECT_LOCK(self);
  self->latency = nominal_latency(&self->engine.config);
  g_clear_pointer(&self->last_warning, g_free);
  GST_OBJECT_UNLOCK(self);
  self->stream.warned_of_profile = FALSE;
  self->stream.failure = GST_FLOW_OK;
  stream_discard(self, nullptr);
  element_check_active_snr(self);
  return TRUE;
}

static gboolean stop(GstBaseTransform *transform) {
  GstSpeechEnhance *self = GST_SPEECH_ENHANCE(transform);
  watchdog_reset(&self->watchdog);
  watchdog_set_upstream(&self->watchdog, FALSE, 0);
  stream_discard(self, nullptr);
  engine_stop(&self->engine);
  GST_OBJECT_LOCK(self);
  self->latency = GST_CLOCK_TIME_NONE;
  self->reverse = FALSE;
  GST_OBJECT_UNLOCK(self);
  return TRUE;
}

static gboolean setup(GstAudioFilter *filter, const GstAudioInfo *info) {
  GstSpeechEnhance *self = GST_SPEECH_ENHANCE(filter);
  GST_INFO_OBJECT(self, "caps: %s, %d Hz, %d channels%s", GST_AUDIO_INFO_NAME(info), info->rate,
                  info->channels, info->layout == GST_AUDIO_LAYOUT_INTERLEAVED ? "" : ", planar");
  drain_between_buffers(self, "new caps");
  /* Downstream may have asked for these caps, and refused the tail for having the old ones. */
  if (self->stream.failure == GST_FLOW_NOT_NEGOTIATED)
    self->stream.failure = GST_FLOW_OK;
  const gboolean first = !self->engine.enh;
  GError *error = nullptr;
  if (!engine_set_format(&self->engine, GST_OBJECT(self), info, &error)) {
    element_post_error(self, GST_MESSAGE_ERROR, error);
    return FALSE;
  }
  stream_set_format(self, info);
  g_autoptr(GstQuery) query = gst_query_new_latency();
  query_upstream_latency(self, query);
  const GstClockTime before = self->latency;
  update_latency(self);
  /* The first time too: we may have been added to a pipeline that is already playing. */
  if (first || self->latency != before)
    announce_latency(self);
  return TRUE;
}

/* This runs before the base class notes a DISCONT, which it would otherwise put on the tail. */
static void before_transform(GstBaseTransform *transform, GstBuffer *buffer) {
  GstSpeechEnhance *self = GST_SPEECH_ENHANCE(transform);
  if (GST_BUFFER_IS_DISCONT(buffer) && self->stream.failure == GST_FLOW_OK)
    self->stream.failure = stream_drain(self, "a discontinuity");
}

static GstFlowReturn take_input(GstSpeechEnhance *self, GstBuffer *buffer) {
  Stream *s = &self->stream;
  const guint64 first = s->timeline.in, latency = s->packets.latency;
  const GstFlowReturn result = stream_submit(self, buffer);
  if (watchdog_is_on(&self->watchdog))
    watchdog_note_arrival(&self->watchdog, running_time_of(self, first),
                          stream_duration(s, s->timeline.in - first));
  if (s->packets.latency != latency) {
    update_latency(self);
    announce_latency(self);
  }
  return result;
}

static GstFlowReturn submit_input_buffer(GstBaseTransform *transform, gboolean is_discont,
                                         GstBuffer *buffer) {
  GstSpeechEnhance *self = GST_SPEECH_ENHANCE(transform);
  Stream *s = &self->stream;
  GstFlowReturn result = s->failure;
  if (result != GST_FLOW_OK) {
    s->failure = GST_FLOW_OK;
    gst_buffer_unref(buffer);
    return result;
  }
  result = parent_class->submit_input_buffer(transform, is_discont, buffer);
  /* QoS found the buffer too late, and what we hold is older still. */
  if (result == GST_BASE_TRANSFORM_FLOW_DROPPED)
    stream_end_run(self);
  if (s->draining)
    gst_clear_buffer(&transform->queued_buf);
  /* Buffers that come last to first cannot be joined: they stay queued, and pass untouched. */
  if (result != GST_FLOW_OK || !transform->queued_buf || self->reverse)
    return result;
  return self->engine.enh ? take_input(self, g_steal_pointer(&transform->queued_buf))
                          : GST_FLOW_NOT_NEGOTIATED;
}

static GstFlowReturn generate_output(GstBaseTransform *transform, GstBuffer **buffer) {
  GstSpeechEnhance *self = GST_SPEECH_ENHANCE(transform);
  if ((*buffer = g_steal_pointer(&transform->queued_buf)))
    return GST_FLOW_OK;
  const GstFlowReturn result = stream_next_output(self, buffer);
  if (!*buffer && stream_held(&self->stream) > 0 && watchdog_is_on(&self->watchdog))
    watchdog_expect(&self->watchdog, running_time_of(self, self->stream.timeline.in));
  return result;
}

/* Never called. Without it the base class would run in passthrough. */
static GstFlowReturn refuse_transform(GstBaseTransform *, GstBuffer *, GstBuffer *) {
  return GST_FLOW_NOT_SUPPORTED;
}

/* Upstream will not send its sticky events again, so those that we held must survive. */
static gboolean flush(GstSpeechEnhance *self, GstEvent *event) {
  GQueue held = G_QUEUE_INIT;
  watchdog_reset(&self->watchdog);
  self->stream.failure = GST_FLOW_OK;
  stream_discard(self, &held);
  const gboolean result = parent_class->sink_event(GST_BASE_TRANSFORM(self), event);
  for (GstEvent *old; (old = g_queue_pop_head(&held)); gst_event_unref(old))
    if (GST_EVENT_IS_STICKY(old))
      gst_pad_store_sticky_event(GST_BASE_TRANSFORM_SRC_PAD(self), old);
  return result;
}

/* No buffer may follow to carry a failure upstream, so it is posted here. */
static gboolean end_stream(GstSpeechEnhance *self, GstEvent *event) {
  const GstFlowReturn failure = self->stream.failure;
  self->stream.failure = GST_FLOW_OK;
  if (failure != GST_FLOW_OK)
    GST_ELEMENT_FLOW_ERROR(self, failure);
  return parent_class->sink_event(GST_BASE_TRANSFORM(self), event) && failure == GST_FLOW_OK;
}

static void note_gap(GstSpeechEnhance *self, GstEvent *event) {
  GstClockTime time, duration;
  gst_event_parse_gap(event, &time, &duration);
  if (GST_CLOCK_TIME_IS_VALID(duration))
    meter_add_pause(&self->stream.meter, hangover(self), time, duration);
  else
    meter_end_speech(&self->stream.meter);
  watch_hangover(self);
}

/* Drains for an event after which the audio, if there is any, is other audio. */
static void finish_for(GstSpeechEnhance *self, GstEvent *event) {
  watchdog_reset(&self->watchdog);
  drain_between_buffers(self, GST_EVENT_TYPE_NAME(event));
  meter_end_speech(&self->stream.meter);
}

static gboolean sink_event(GstBaseTransform *transform, GstEvent *event) {
  GstSpeechEnhance *self = GST_SPEECH_ENHANCE(transform);
  Stream *s = &self->stream;
  const GstSegment *segment;
  switch (GST_EVENT_TYPE(event)) {
  case GST_EVENT_FLUSH_STOP:
    return flush(self, event);
  case GST_EVENT_STREAM_START:
    finish_for(self, event);
    GST_DEBUG_OBJECT(self, "resetting the estimates for a new stream");
    engine_reset(&self->engine, ENH_RESET_ALL);
    meter_reset(&s->meter);
    break;
  case GST_EVENT_SEGMENT:
    finish_for(self, event);
    gst_event_parse_segment(event, &segment);
    set_reverse(self, segment->rate < 0);
    break;
  case GST_EVENT_EOS:
  case GST_EVENT_SEGMENT_DONE:
  case GST_EVENT_STREAM_GROUP_DONE:
    finish_for(self, event);
    return end_stream(self, event);
  case GST_EVENT_GAP:
    watchdog_stand_down(&self->watchdog);
    drain_between_buffers(self, "a gap");
    note_gap(self, event);
    break;
  case GST_EVENT_CAPS: /* setup() drains, if the caps differ */
    break;
  default:
    if (GST_EVENT_IS_SERIALIZED(event) && stream_held(s) > 0) {
      timeline_add_event(&s->timeline, event);
      return TRUE;
    }
  }
  return parent_class->sink_event(transform, event);
}

static gboolean query_latency(GstSpeechEnhance *self, GstQuery *query) {
  if (!query_upstream_latency(self, query))
    return FALSE;
  GST_OBJECT_LOCK(self);
  GstClockTime ours = GST_CLOCK_TIME_IS_VALID(self->latency)
                          ? self->latency
                          : nominal_latency(&self->settings.library.config);
  ours = self->reverse ? 0 : ours;
  GST_OBJECT_UNLOCK(self);
  gboolean live;
  GstClockTime min, max;
  gst_query_parse_latency(query, &live, &min, &max);
  gst_query_set_latency(query, live, min + ours, GST_CLOCK_TIME_IS_VALID(max) ? max + ours : max);
  return TRUE;
}

static gboolean query(GstBaseTransform *transform, GstPadDirection direction, GstQuery *query) {
  GstSpeechEnhance *self = GST_SPEECH_ENHANCE(transform);
  const GstQueryType type = GST_QUERY_TYPE(query);
  if (direction == GST_PAD_SRC && type == GST_QUERY_LATENCY)
    return query_latency(self, query);
  if (direction == GST_PAD_SRC && type == GST_QUERY_SCHEDULING) {
    gst_query_add_scheduling_mode(query, GST_PAD_MODE_PUSH);
    return TRUE;
  }
  /* Unlike buffers and events, these reach a pad during stop(), and may lead to setup(). */
  if (GST_QUERY_IS_SERIALIZED(query) && !gst_pad_is_active(transform->sinkpad))
    return FALSE;
  if (direction == GST_PAD_SINK && (type == GST_QUERY_DRAIN || type == GST_QUERY_ALLOCATION))
    stream_release_input(self);
  return parent_class->query(transform, direction, query);
}

/* A pool's buffers have one size, and ours vary. */
static gboolean decide_allocation(GstBaseTransform *transform, GstQuery *query) {
  while (gst_query_get_n_allocation_pools(query) > 0)
    gst_query_remove_nth_allocation_pool(query, 0);
  return parent_class->decide_allocation(transform, query);
}

static GstCaps *supported_caps(void) {
  /* The two that need no conversion come first. */
  GstAudioFormat formats[64] = {GST_AUDIO_FORMAT_F32, GST_AUDIO_FORMAT_S16};
  guint count = 2, known;
  const GstAudioFormat *all = gst_audio_formats_raw(&known);
  for (guint i = 0; i < known && count < G_N_ELEMENTS(formats); i++) {
    const GstAudioFormatInfo *info = gst_audio_format_get_info(all[i]);
    /* GStreamer 1.28 adds formats of 20 bits in 32, which its converter garbles. */
    if (all[i] != formats[0] && all[i] != formats[1] && !(info->depth == 20 && info->width == 32))
      formats[count++] = all[i];
  }
  GstCaps *caps = gst_audio_make_raw_caps(formats, count, GST_AUDIO_LAYOUT_INTERLEAVED);
  gst_caps_append(caps, gst_audio_make_raw_caps(formats, count, GST_AUDIO_LAYOUT_NON_INTERLEAVED));
  gst_caps_set_simple(caps, "rate", GST_TYPE_INT_RANGE, ENH_MIN_RATE, ENH_MAX_RATE, "channels",
                      GST_TYPE_INT_RANGE, 1, ENH_MAX_CHANNELS, nullptr);
  return caps;
}

/* Pulled through, the element would never learn that the stream has ended. */
static gboolean activate_push_only(GstPad *, GstObject *, GstPadMode mode, gboolean active) {
  return mode == GST_PAD_MODE_PUSH || !active;
}

void transform_init(GstSpeechEnhance *self) {
  self->latency = GST_CLOCK_TIME_NONE;
  watchdog_init(&self->watchdog, GST_ELEMENT(self), GST_BASE_TRANSFORM_SINK_PAD(self), on_overdue);
  gst_base_transform_set_gap_aware(GST_BASE_TRANSFORM(self), TRUE);
  gst_pad_set_activatemode_function(GST_BASE_TRANSFORM_SRC_PAD(self), activate_push_only);
}

void transform_class_init(GstAudioFilterClass *filter_class) {
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS(filter_class);
  parent_class = g_type_class_peek_parent(filter_class);
  g_autoptr(GstCaps) caps = supported_caps();
  gst_audio_filter_class_add_pad_templates(filter_class, caps);
  filter_class->setup = setup;
  transform_class->start = start;
  transform_class->stop = stop;
  transform_class->before_transform = before_transform;
  transform_class->submit_input_buffer = submit_input_buffer;
  transform_class->generate_output = generate_output;
  transform_class->transform = refuse_transform;
  transform_class->sink_event = sink_event;
  transform_class->query = query;
  transform_class->decide_allocation = decide_allocation;
}
