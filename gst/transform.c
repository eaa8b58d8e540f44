/* What the element does about each buffer, event and query. docs/architecture.md has the contract.
 */
#include "element.h"

static GstBaseTransformClass *parent_class;

static void set_latency(GstSpeechEnhance *self, GstClockTime latency, gboolean reverse) {
  GST_OBJECT_LOCK(self);
  const gboolean changed = latency != self->latency || reverse != self->reverse;
  self->latency = latency;
  self->reverse = reverse;
  GST_OBJECT_UNLOCK(self);
  if (changed)
    gst_element_post_message(GST_ELEMENT(self), gst_message_new_latency(GST_OBJECT(self)));
}

static GstClockTime nominal_latency(const EnhConfig *config) {
  return (GstClockTime)(enh_nominal_latency_ms(config) * GST_MSECOND);
}

static gboolean start(GstBaseTransform *transform) {
  GstSpeechEnhance *self = GST_SPEECH_ENHANCE(transform);
  GError *error = NULL;
  if (!engine_start(&self->engine, GST_OBJECT(self), &self->settings, &error)) {
    element_post_error(self, GST_MESSAGE_ERROR, error);
    return FALSE;
  }
  GST_OBJECT_LOCK(self);
  self->latency = nominal_latency(&self->engine.config);
  g_clear_pointer(&self->last_warning, g_free);
  GST_OBJECT_UNLOCK(self);
  self->stream.warned_of_profile = FALSE;
  stream_discard(self, NULL);
  element_check_active_snr(self);
  return TRUE;
}

static gboolean stop(GstBaseTransform *transform) {
  GstSpeechEnhance *self = GST_SPEECH_ENHANCE(transform);
  stream_discard(self, NULL);
  engine_stop(&self->engine);
  GST_OBJECT_LOCK(self);
  self->latency = GST_CLOCK_TIME_NONE;
  self->reverse = FALSE;
  GST_OBJECT_UNLOCK(self);
  return TRUE;
}

static gboolean setup(GstAudioFilter *filter, const GstAudioInfo *info) {
  GstSpeechEnhance *self = GST_SPEECH_ENHANCE(filter);
  stream_drain(self);
  GError *error = NULL;
  if (!engine_set_format(&self->engine, info, &error)) {
    element_post_error(self, GST_MESSAGE_ERROR, error);
    return FALSE;
  }
  GST_INFO_OBJECT(self, "hop %zu, %s kernels", enh_hop(self->engine.enh),
                  enh_isa_name(self->engine.enh));
  stream_set_format(self, info);
  set_latency(self,
              gst_util_uint64_scale_int_ceil(enh_latency(self->engine.enh), GST_SECOND, info->rate),
              self->reverse);
  return TRUE;
}

static GstFlowReturn submit_input_buffer(GstBaseTransform *transform, gboolean is_discont,
                                         GstBuffer *buffer) {
  GstSpeechEnhance *self = GST_SPEECH_ENHANCE(transform);
  Stream *s = &self->stream;
  /* Not is_discont, which stays true until something has been sent. */
  if (GST_BUFFER_IS_DISCONT(buffer)) {
    stream_drain(self);
    s->discont = !self->reverse;
  }
  GstFlowReturn result = s->drain_result;
  s->drain_result = GST_FLOW_OK;
  if (result != GST_FLOW_OK) {
    gst_buffer_unref(buffer);
    return result;
  }
  result = parent_class->submit_input_buffer(transform, is_discont, buffer);
  /* Buffers that come last to first cannot be joined: they stay queued, and pass untouched. */
  if (result != GST_FLOW_OK || !transform->queued_buf || self->reverse)
    return result;
  return self->engine.enh ? stream_submit(self, g_steal_pointer(&transform->queued_buf))
                          : GST_FLOW_NOT_NEGOTIATED;
}

static GstFlowReturn generate_output(GstBaseTransform *transform, GstBuffer **buffer) {
  *buffer = transform->queued_buf ? g_steal_pointer(&transform->queued_buf)
                                  : stream_next_output(GST_SPEECH_ENHANCE(transform));
  return GST_FLOW_OK;
}

/* Never called. Without it the base class would run in passthrough. */
static GstFlowReturn refuse_transform(GstBaseTransform *transform G_GNUC_UNUSED,
                                      GstBuffer *in G_GNUC_UNUSED, GstBuffer *out G_GNUC_UNUSED) {
  return GST_FLOW_NOT_SUPPORTED;
}

/* Upstream will not send its sticky events again, so those that we held must survive. */
static gboolean flush(GstSpeechEnhance *self, GstEvent *event) {
  GQueue held = G_QUEUE_INIT;
  stream_discard(self, &held);
  const gboolean result = parent_class->sink_event(GST_BASE_TRANSFORM(self), event);
  for (GstEvent *old; (old = g_queue_pop_head(&held)); gst_event_unref(old))
    if (GST_EVENT_IS_STICKY(old))
      gst_pad_store_sticky_event(GST_BASE_TRANSFORM_SRC_PAD(self), old);
  return result;
}

static gboolean sink_event(GstBaseTransform *transform, GstEvent *event) {
  GstSpeechEnhance *self = GST_SPEECH_ENHANCE(transform);
  Stream *s = &self->stream;
  const GstSegment *segment;
  switch (GST_EVENT_TYPE(event)) {
  case GST_EVENT_FLUSH_STOP:
    return flush(self, event);
  case GST_EVENT_STREAM_START:
    stream_drain(self);
    engine_reset(&self->engine, ENH_RESET_ALL);
    s->drain_result = GST_FLOW_OK; /* the last stream's EOS is not this one's */
    break;
  case GST_EVENT_SEGMENT:
    stream_drain(self);
    if (s->drain_result == GST_FLOW_EOS) /* it was the last segment that ended */
      s->drain_result = GST_FLOW_OK;
    gst_event_parse_segment(event, &segment);
    set_latency(self, self->latency, segment->rate < 0);
    break;
  case GST_EVENT_EOS:
  case GST_EVENT_SEGMENT_DONE:
  case GST_EVENT_STREAM_GROUP_DONE:
  case GST_EVENT_GAP:
    stream_drain(self);
    break;
  case GST_EVENT_CAPS: /* setup() drains, if the caps differ */
    break;
  default:
    if (GST_EVENT_IS_SERIALIZED(event) && s->timeline.out < s->timeline.in) {
      timeline_add_event(&s->timeline, event);
      return TRUE;
    }
  }
  return parent_class->sink_event(transform, event);
}

static gboolean query_latency(GstSpeechEnhance *self, GstQuery *query) {
  if (!gst_pad_peer_query(GST_BASE_TRANSFORM_SINK_PAD(self), query))
    return FALSE;
  GST_OBJECT_LOCK(self);
  GstClockTime ours = GST_CLOCK_TIME_IS_VALID(self->latency)
                          ? self->latency
                          : nominal_latency(&self->settings.config);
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
  gst_caps_set_simple(caps, "rate", GST_TYPE_INT_RANGE, ENH_MIN_RATE, ENH_MAX_RATE, "channels",
                      GST_TYPE_INT_RANGE, 1, ENH_MAX_CHANNELS, NULL);
  return caps;
}

void transform_class_init(GstAudioFilterClass *filter_class) {
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS(filter_class);
  parent_class = g_type_class_peek_parent(filter_class);
  g_autoptr(GstCaps) caps = supported_caps();
  gst_audio_filter_class_add_pad_templates(filter_class, caps);
  filter_class->setup = setup;
  transform_class->start = start;
  transform_class->stop = stop;
  transform_class->submit_input_buffer = submit_input_buffer;
  transform_class->generate_output = generate_output;
  transform_class->transform = refuse_transform;
  transform_class->sink_event = sink_event;
  transform_class->query = query;
  transform_class->decide_allocation = decide_allocation;
}
