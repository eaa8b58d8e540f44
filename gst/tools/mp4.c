#include "mp4.h"

/* The contents of the next box of this type, which is taken off the front of the span. */
static Span take_box(Span *span, const char *type) {
  while (span->end - span->start >= 16) {
    guint8 *box = span->start;
    const gboolean large = GST_READ_UINT32_BE(box) == 1;
    const guint64 size = large ? GST_READ_UINT64_BE(box + 8) : GST_READ_UINT32_BE(box);
    if (size < 8 || size > (guint64)(span->end - box))
      break;
    span->start += size;
    if (memcmp(box + 4, type, 4) == 0)
      return (Span){box + (large ? 16 : 8), box + size};
  }
  return (Span){0};
}

static Span box_in(Span span, const char *type) { return take_box(&span, type); }

static guint32 timescale_of(Span header) {
  return GST_READ_UINT32_BE(header.start + (header.start[0] == 1 ? 20 : 12));
}

static Span find_track(Span file, const char *kind, guint number) {
  Span movie = box_in(file, "moov"), track;
  while ((track = take_box(&movie, "trak")).start) {
    const Span handler = box_in(box_in(track, "mdia"), "hdlr");
    if (handler.start && memcmp(handler.start + 8, kind, 4) == 0 && number-- == 0)
      break;
  }
  return track;
}

/* The muxer ends every track's list with one entry for all its media. */
gboolean mp4_set_edit(Span file, guint track, guint64 skipped, guint64 length, int rate) {
  enum { ENTRY_SIZE = 12 };
  const Span audio = find_track(file, "soun", track), edits = box_in(box_in(audio, "edts"), "elst");
  const Span movie_header = box_in(box_in(file, "moov"), "mvhd"),
             media_header = box_in(box_in(audio, "mdia"), "mdhd");
  if (!movie_header.start || !media_header.start || edits.end - edits.start < 8 + ENTRY_SIZE ||
      edits.start[0] != 0)
    return FALSE;
  guint8 *entry = edits.end - ENTRY_SIZE;
  skipped = gst_util_uint64_scale_int_round(skipped, (int)timescale_of(media_header), rate);
  GST_WRITE_UINT32_BE(
      entry, gst_util_uint64_scale_int_ceil(length, (int)timescale_of(movie_header), rate));
  GST_WRITE_UINT32_BE(entry + 4, GST_READ_UINT32_BE(entry + 4) + skipped);
  return TRUE;
}

gboolean mp4_set_orientation(Span file, guint track, const char *orientation) {
  enum { MATRIX_AND_SIZE = 44, ONE = 0x10000 };
  static const int cosines[] = {ONE, 0, -ONE, 0};
  const Span header = box_in(find_track(file, "vide", track), "tkhd");
  const char *degrees = strrchr(orientation, '-');
  if (header.end - header.start < MATRIX_AND_SIZE || !degrees)
    return FALSE;
  const guint64 turns = g_ascii_strtoull(degrees + 1, NULL, 10) / 90;
  const int cosine = cosines[turns % 4], sine = cosines[(turns + 3) % 4],
            flip = g_str_has_prefix(orientation, "flip") ? -1 : 1;
  guint8 *matrix = header.end - MATRIX_AND_SIZE;
  const int values[] = {flip * cosine, flip * sine, 0, -sine, cosine};
  for (gsize i = 0; i < G_N_ELEMENTS(values); i++)
    GST_WRITE_UINT32_BE(matrix + 4 * i, values[i]);
  return TRUE;
}
