#include "call.h"

#include "gstspeechenhance.h"

static GstClockTime time_of(const Call *call, guint64 sample) {
  return GST_FRAMES_TO_CLOCK_TIME(sample, call->info.rate);
}

static GstFlowReturn receive(GstPad *pad, GstObject *, GstBuffer *buffer) {
  Call *call = gst_pad_get_element_private(pad);
  const gsize bytes = gst_buffer_get_size(buffer);
  call->misplaced += GST_BUFFER_PTS(buffer) != time_of(call, call->received);
  if (call->ring)
    gst_buffer_extract(buffer, 0, call->ring + call->received % call->ring_samples, bytes);
  call->received += bytes / call->info.bpf;
  gst_buffer_unref(buffer);
  return GST_FLOW_OK;
}

void call_open(Call *call, int rate, int channels, char *const *settings) {
  *call = (Call){.element = gst_element_factory_make("speechenhance", nullptr),
                 .in = gst_pad_new(nullptr, GST_PAD_SRC),
                 .out = gst_pad_new(nullptr, GST_PAD_SINK)};
  for (; settings && *settings; settings++) {
    g_auto(GStrv) pair = g_strsplit(*settings, "=", 2);
    if (!pair[0] || !pair[1] ||
        !g_object_class_find_property(G_OBJECT_GET_CLASS(call->element), pair[0]))
      g_error("%s is not PROPERTY=VALUE", *settings);
    gst_util_set_object_arg(G_OBJECT(call->element), pair[0], pair[1]);
  }
  gst_pad_set_chain_function(call->out, receive);
  gst_pad_set_element_private(call->out, call);
  gst_pad_link(call->in, GST_BASE_TRANSFORM_SINK_PAD(call->element));
  gst_pad_link(GST_BASE_TRANSFORM_SRC_PAD(call->element), call->out);
  gst_pad_set_active(call->in, TRUE);
  gst_pad_set_active(call->out, TRUE);
  gst_element_set_state(call->element, GST_STATE_PLAYING);
  gst_audio_info_set_format(&call->info, GST_AUDIO_FORMAT_F32, rate, channels, nullptr);
  g_autoptr(GstCaps) caps = gst_audio_info_to_caps(&call->info);
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_pad_push_event(call->in, gst_event_new_stream_start("call"));
  gst_pad_push_event(call->in, gst_event_new_caps(caps));
  gst_pad_push_event(call->in, gst_event_new_segment(&segment));
}

void call_send(Call *call, const float *audio, gsize samples) {
  GstBuffer *buffer = gst_buffer_new_memdup(audio, samples * call->info.bpf);
  GST_BUFFER_PTS(buffer) = time_of(call, call->sent);
  call->sent += samples;
  GST_BUFFER_DURATION(buffer) = time_of(call, call->sent) - GST_BUFFER_PTS(buffer);
  if (gst_pad_push(call->in, buffer) != GST_FLOW_OK)
    g_error("the element refused a buffer");
}

void call_close(Call *call) {
  gst_element_set_state(call->element, GST_STATE_NULL);
  gst_object_unref(call->element);
  gst_object_unref(call->in);
  gst_object_unref(call->out);
}
