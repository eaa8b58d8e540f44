#include "matroska.h"

/* Element IDs of RFC 9559, without their length markers. */
enum {
  EBML = 0xA45DFA3,
  SEGMENT = 0x8538067,
  TRACKS = 0x654AE6B,
  TRACK_ENTRY = 0x2E,
  TRACK_NUMBER = 0x57,
  CODEC_ID = 0x06,
  CODEC_DELAY = 0x16AA,
  ATTACHMENTS = 0x941A469,
  TAGS = 0x254C367,
  TAG = 0x3373,
  SIMPLE_TAG = 0x27C8,
  TAG_STRING = 0x487,
};

/* A variable-length integer of EBML (RFC 8794), without its length marker. */
static guint64 take_number(Span *span) {
  const int length = span->start < span->end ? 9 - (int)g_bit_storage(*span->start) : 1;
  guint64 number = 0;
  for (int i = 0; i < length && span->start < span->end; i++)
    number = number << 8 | *span->start++;
  return number & ((G_GUINT64_CONSTANT(1) << 7 * length) - 1);
}

static gboolean is_matroska(Span file) { return take_number(&file) == EBML; }

/* The contents of the next element with this ID, which is taken off the front of the span. */
static Span take_element(Span *span, guint64 wanted) {
  while (span->start < span->end) {
    const guint64 id = take_number(span), stated = take_number(span);
    guint8 *start = span->start;
    span->start += MIN(stated, (guint64)(span->end - start));
    if (id == wanted)
      return (Span){start, span->start};
  }
  return (Span){0};
}

static Span element_in(Span span, guint64 id) { return take_element(&span, id); }

static guint64 integer_in(Span span, guint64 id) {
  guint64 value = 0;
  for (Span bytes = element_in(span, id); bytes.start < bytes.end; bytes.start++)
    value = value << 8 | *bytes.start;
  return value;
}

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
  if (!is_matroska(file))
    return;
  GHashTable *delays = g_hash_table_new(NULL, NULL);
  g_object_set_data_full(G_OBJECT(parser), "codec-delays", delays,
                         (GDestroyNotify)g_hash_table_unref);
  Span tracks = element_in(element_in(file, SEGMENT), TRACKS);
  for (Span track; (track = take_element(&tracks, TRACK_ENTRY)).start;) {
    const Span codec = element_in(track, CODEC_ID);
    /* The demuxer heeds the delay of Opus alone. */
    if (codec.end - codec.start < 6 || memcmp(codec.start, "A_OPUS", 6) != 0)
      g_hash_table_insert(delays, GUINT_TO_POINTER(integer_in(track, TRACK_NUMBER)),
                          GUINT_TO_POINTER(MIN(integer_in(track, CODEC_DELAY), GST_SECOND)));
  }
  g_signal_connect(parser, "pad-added", G_CALLBACK(on_stream), delays);
}

gboolean matroska_has_attachments(Span file) {
  return is_matroska(file) && element_in(element_in(file, SEGMENT), ATTACHMENTS).start;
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
  Span segment = element_in(file, SEGMENT);
  for (Span tags; (tags = take_element(&segment, TAGS)).start;)
    for (Span tag; (tag = take_element(&tags, TAG)).start;)
      for (Span simple; (simple = take_element(&tag, SIMPLE_TAG)).start;)
        unquote(element_in(simple, TAG_STRING));
}
