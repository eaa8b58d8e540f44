#include "matroska.h"

#include "rewrite.h"

/* matroskademux counts from the first block that it meets, and starts again when another stream
 * has an earlier one, which would move the frames between. The file's own times are right. */
static GstPadProbeReturn keep_file_times(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *probe,
                                         gpointer unused G_GNUC_UNUSED) {
  if (GST_EVENT_TYPE(probe->data) == GST_EVENT_SEGMENT) {
    GstSegment whole;
    gst_segment_init(&whole, GST_FORMAT_TIME);
    gst_event_unref(probe->data);
    probe->data = gst_event_new_segment(&whole);
  }
  return GST_PAD_PROBE_OK;
}

void matroska_keep_times(const Pipeline *pipeline, GstPad *pad) {
  GstIterator *demuxers =
      gst_bin_iterate_all_by_element_factory_name(GST_BIN(pipeline->parser), "matroskademux");
  g_auto(GValue) demuxer = G_VALUE_INIT;
  if (gst_iterator_next(demuxers, &demuxer) == GST_ITERATOR_OK)
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, keep_file_times, NULL, NULL);
  gst_iterator_free(demuxers);
}

/* A variable-length integer of EBML (RFC 8794), without its length marker. */
static guint64 take_number(Span *span) {
  const int length = span->start < span->end ? 9 - (int)g_bit_storage(*span->start) : 1;
  guint64 number = 0;
  for (int i = 0; i < length && span->start < span->end; i++)
    number = number << 8 | *span->start++;
  return number & ((G_GUINT64_CONSTANT(1) << 7 * length) - 1);
}

/* The plain text is shorter, and EBML allows zeros after a string. */
static void unquote(Span text) {
  g_autofree char *quoted = g_strndup((const char *)text.start, text.end - text.start);
  g_auto(GValue) plain = G_VALUE_INIT;
  if (quoted[0] == '"' && gst_value_deserialize(g_value_init(&plain, G_TYPE_STRING), quoted))
    g_strlcpy(memset(text.start, 0, text.end - text.start), g_value_get_string(&plain),
              text.end - text.start);
}

gboolean matroska_unquote_tags(Job *job, const char *path) {
  enum {
    SEGMENT = 0x8538067,
    TAGS = 0x254C367,
    TAG = 0x3373,
    SIMPLE_TAG = 0x27C8,
    TAG_STRING = 0x487
  };
  const Span file = rewrite_begin(job, path);
  if (!file.start)
    return FALSE;
  for (Span rest = file; rest.start < rest.end;) {
    const guint64 id = take_number(&rest), stated = take_number(&rest);
    const gsize size = MIN(stated, (guint64)(rest.end - rest.start));
    if (id == TAG_STRING)
      unquote((Span){rest.start, rest.start + size});
    if (id != SEGMENT && id != TAGS && id != TAG && id != SIMPLE_TAG)
      rest.start += size;
  }
  rewrite_end(file);
  return TRUE;
}
