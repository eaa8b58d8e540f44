#include "matroska.h"

#include "ebml.h"

/* matroskademux counts from the first block that it meets, and starts again when another stream
 * has an earlier one, which would move the frames between. The file's own times are right. */
static GstPadProbeReturn keep_file_times(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *probe,
                                         gpointer delay) {
  if (GST_EVENT_TYPE(probe->data) == GST_EVENT_SEGMENT) {
    GstSegment whole;
    gst_segment_init(&whole, GST_FORMAT_TIME);
    whole.start = GPOINTER_TO_UINT(delay);
    gst_event_unref(probe->data);
    probe->data = gst_event_new_segment(&whole);
  }
  return GST_PAD_PROBE_OK;
}

/* The demuxer ends a stream's id with "/NUMBER:UID". */
static void on_stream(GstElement *parser G_GNUC_UNUSED, GstPad *pad, GHashTable *delays) {
  g_autofree char *id = gst_pad_get_stream_id(pad);
  const char *slash = id ? strchr(id, '/') : NULL;
  const guint number = slash ? g_ascii_strtoull(slash + 1, NULL, 10) : 0;
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, keep_file_times,
                    g_hash_table_lookup(delays, GUINT_TO_POINTER(number)), NULL);
}

void matroska_keep_times(GstElement *parser, Span file) {
  if (!ebml_segment(file).start)
    return;
  GHashTable *delays = g_hash_table_new(NULL, NULL);
  g_object_set_data_full(G_OBJECT(parser), "codec-delays", delays,
                         (GDestroyNotify)g_hash_table_unref);
  Span tracks = ebml_in(ebml_segment(file), TRACKS);
  for (Span track; (track = ebml_take(&tracks, TRACK_ENTRY)).start;) {
    /* The demuxer heeds the delay of Opus alone. */
    if (!span_starts_with(ebml_in(track, CODEC_ID), "A_OPUS"))
      g_hash_table_insert(delays, GUINT_TO_POINTER(ebml_integer_in(track, TRACK_NUMBER)),
                          GUINT_TO_POINTER(MIN(ebml_integer_in(track, CODEC_DELAY), GST_SECOND)));
  }
  g_signal_connect(parser, "pad-added", G_CALLBACK(on_stream), delays);
}

gboolean matroska_has_attachments(Span file) {
  return ebml_in(ebml_segment(file), ATTACHMENTS).start != NULL;
}

/* The plain text is shorter, and EBML allows zeros after a string. */
static void unquote(Span text) {
  if (!text.start)
    return;
  g_autofree char *quoted = g_strndup((const char *)text.start, text.end - text.start);
  g_auto(GValue) plain = G_VALUE_INIT;
  if (quoted[0] == '"' && gst_value_deserialize(g_value_init(&plain, G_TYPE_STRING), quoted))
    g_strlcpy(memset(text.start, 0, text.end - text.start), g_value_get_string(&plain),
              text.end - text.start);
}

void matroska_unquote_tags(Span file) {
  Span segment = ebml_segment(file);
  for (Span tags; (tags = ebml_take(&segment, TAGS)).start;)
    for (Span tag; (tag = ebml_take(&tags, TAG)).start;)
      for (Span simple; (simple = ebml_take(&tag, SIMPLE_TAG)).start;)
        unquote(ebml_in(simple, TAG_STRING));
}
