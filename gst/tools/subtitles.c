#include "subtitles.h"

#define PLAIN_CAPS "text/x-raw, format=utf8"

static GstBuffer *unescaped(GstBuffer *markup) {
  static const char *const entities[][2] = {{"&lt;", "<"},  {"&gt;", ">"},    {"&apos;", "'"},
                                            {"&#39;", "'"}, {"&quot;", "\""}, {"&amp;", "&"}};
  g_autoptr(GString) text = g_string_set_size(g_string_new(""), gst_buffer_get_size(markup));
  gst_buffer_extract(markup, 0, text->str, text->len);
  for (gsize i = 0; i < G_N_ELEMENTS(entities); i++)
    g_string_replace(text, entities[i][0], entities[i][1], 0);
  GstBuffer *plain = gst_buffer_new_memdup(text->str, text->len);
  gst_buffer_copy_into(plain, markup, GST_BUFFER_COPY_METADATA, 0, (gsize)-1);
  return plain;
}

static GstPadProbeReturn restore(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *probe,
                                 gpointer unused G_GNUC_UNUSED) {
  gpointer old = probe->data;
  if (GST_IS_QUERY(old)) {
    if (GST_QUERY_TYPE(old) != GST_QUERY_ACCEPT_CAPS)
      return GST_PAD_PROBE_OK;
    gst_query_set_accept_caps_result(old, TRUE);
    return GST_PAD_PROBE_HANDLED;
  }
  if (GST_IS_BUFFER(old)) {
    probe->data = unescaped(old);
  } else if (GST_EVENT_TYPE(old) == GST_EVENT_CAPS) {
    g_autoptr(GstCaps) plain = gst_caps_from_string(PLAIN_CAPS);
    probe->data = gst_event_new_caps(plain);
  }
  if (probe->data != old)
    gst_mini_object_unref(old);
  return GST_PAD_PROBE_OK;
}

GstCaps *subtitles_restore(GstPad *pad, GstCaps *caps) {
  g_autoptr(GstCaps) markup = gst_caps_from_string("text/x-raw, format=pango-markup");
  if (!gst_caps_can_intersect(caps, markup))
    return gst_caps_ref(caps);
  gst_pad_add_probe(pad,
                    GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM |
                        GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM,
                    restore, NULL, NULL);
  return gst_caps_from_string(PLAIN_CAPS);
}
