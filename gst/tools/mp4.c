#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for memmem() */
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

/* 0 past the end of the box. */
static guint32 word_at(Span box, gssize offset) {
  return box.end - box.start >= offset + 4 ? GST_READ_UINT32_BE(box.start + offset) : 0;
}

/* Version 1 of a header has dates and a duration of 64 bits. */
static gboolean is_wide(Span header) { return word_at(header, 0) >> 24 == 1; }

static guint32 timescale_of(Span header) { return word_at(header, is_wide(header) ? 20 : 12); }

/* The low word, or NULL. In a track's header it lies one word later than in the movie's. */
static guint8 *duration_of(Span header, gboolean of_track) {
  const gssize offset = (is_wide(header) ? 28 : 16) + (of_track ? 4 : 0);
  return header.end - header.start >= offset + 4 ? header.start + offset : NULL;
}

static Span movie_header(Span file) { return box_in(box_in(file, "moov"), "mvhd"); }

guint8 *mp4_movie_duration(Span file) { return duration_of(movie_header(file), FALSE); }

static Span media_header(Span track) { return box_in(box_in(track, "mdia"), "mdhd"); }

static guint32 kind_of(Span track) { return word_at(box_in(box_in(track, "mdia"), "hdlr"), 8); }

static Span take_track(Span *movie, guint32 kind) {
  Span track;
  do
    track = take_box(movie, "trak");
  while (track.start && kind_of(track) != kind);
  return track;
}

static Span find_track(Span file, const char *kind, guint number) {
  Span movie = box_in(file, "moov"), track;
  do
    track = take_track(&movie, GST_READ_UINT32_BE(kind));
  while (track.start && number-- > 0);
  return track;
}

/* The last entry of a track's edit list. */
typedef struct {
  guint8 *length, *start; /* big-endian words, in the movie's and in the media's timescale */
  guint32 movie_scale, media_scale;
} Edit;

static gboolean find_edit(Span header, Span track, Edit *edit) {
  enum { FIRST_ENTRY = 8, ENTRY_SIZE = 12 };
  const Span list = box_in(box_in(track, "edts"), "elst");
  if (list.end - list.start < FIRST_ENTRY + ENTRY_SIZE || is_wide(list))
    return FALSE;
  *edit = (Edit){list.end - ENTRY_SIZE, list.end - ENTRY_SIZE + 4, timescale_of(header),
                 timescale_of(media_header(track))};
  return edit->media_scale > 0 && GST_READ_UINT32_BE(edit->start) <= G_MAXINT32;
}

guint64 mp4_longest_hidden_start(Span file) {
  const Span header = movie_header(file);
  guint64 longest = 0;
  Edit edit;
  for (Span movie = box_in(file, "moov"), track; (track = take_box(&movie, "trak")).start;)
    if (find_edit(header, track, &edit))
      longest = MAX(longest, gst_util_uint64_scale_ceil(GST_READ_UINT32_BE(edit.start),
                                                        edit.movie_scale, edit.media_scale));
  return longest;
}

/* qtdemux skips a track of under a fifth of the movie's duration. */
static void lengthen_track(GArray *corrections, Span track, guint32 time, guint32 movie_scale) {
  const Span header = media_header(track);
  const Correction longer = {
      duration_of(header, FALSE),
      MIN(gst_util_uint64_scale_ceil(time, timescale_of(header), movie_scale), G_MAXUINT32)};
  if (longer.at && GST_READ_UINT32_BE(longer.at) > 0 && GST_READ_UINT32_BE(longer.at) < longer.word)
    g_array_append_val(corrections, longer);
}

/* An "lpcm" track calls itself compressed. Debian 12's qtdemux then reads past its table of times,
 * and may end it anywhere. As plain samples it is read chunk by chunk, without that table. */
static void mark_uncompressed(GArray *corrections, Span track) {
  enum { FIRST_ENTRY = 8, COMPRESSION_AT = 20, FIRST_DURATION_AT = 12 };
  const Span tables = box_in(box_in(box_in(track, "mdia"), "minf"), "stbl"),
             kinds = box_in(tables, "stsd");
  if (kinds.end - kinds.start < FIRST_ENTRY ||
      word_at(box_in(tables, "stts"), FIRST_DURATION_AT) != 1)
    return;
  const Span lpcm = box_in((Span){kinds.start + FIRST_ENTRY, kinds.end}, "lpcm");
  if (word_at(lpcm, COMPRESSION_AT) != 0)
    g_array_append_vals(corrections, &(Correction){lpcm.start + COMPRESSION_AT, 0}, 1);
}

GArray *mp4_track_corrections(Span file, guint32 duration) {
  GArray *corrections = g_array_new(FALSE, FALSE, sizeof(Correction));
  const guint32 scale = timescale_of(movie_header(file));
  for (Span movie = box_in(file, "moov"), track;
       scale && (track = take_box(&movie, "trak")).start;) {
    lengthen_track(corrections, track, duration / 4, scale);
    mark_uncompressed(corrections, track);
  }
  return corrections;
}

static guint8 *find_gapless_tag(Span tags) {
  return tags.start ? memmem(tags.start, tags.end - tags.start, "iTunSMPB", 8) : NULL;
}

/* The tag's text has words in hexadecimal: 0, the priming, the padding and the length. */
Gapless mp4_gapless(Span file) {
  enum { NAME_TO_TEXT = 24, LONGEST_TEXT = 64, LONGEST_PRIMING = 16384 };
  const Span tags = box_in(box_in(file, "moov"), "udta");
  const guint32 rate = timescale_of(media_header(find_track(file, "soun", 0)));
  guint8 *name = find_gapless_tag(tags);
  if (!name || tags.end - name < NAME_TO_TEXT || rate == 0 || mp4_longest_hidden_start(file) > 0 ||
      find_track(file, "vide", 0).start || find_track(file, "soun", 1).start)
    return (Gapless){0};
  g_autofree char *text = g_strndup((const char *)name + NAME_TO_TEXT,
                                    MIN(tags.end - name - NAME_TO_TEXT, LONGEST_TEXT));
  char *second;
  g_ascii_strtoull(text, &second, 16);
  const guint64 priming = g_ascii_strtoull(second, NULL, 16);
  if (priming > LONGEST_PRIMING)
    return (Gapless){0};
  return (Gapless){name, gst_util_uint64_scale_ceil(priming, GST_SECOND, rate)};
}

/* The muxer ends every track's list with one entry for all its media. */
gboolean mp4_set_edit(Span file, const char *kind, guint track, GstClockTime skipped,
                      GstClockTime length) {
  const Span box = find_track(file, kind, track);
  guint8 *duration = duration_of(box_in(box, "tkhd"), TRUE);
  Edit edit;
  if (!duration || !find_edit(movie_header(file), box, &edit))
    return FALSE;
  const guint64 whole = GST_READ_UINT32_BE(edit.length);
  const guint64 kept =
      GST_CLOCK_TIME_IS_VALID(length)
          ? MIN(whole, gst_util_uint64_scale_ceil(length, edit.movie_scale, GST_SECOND))
          : whole - MIN(whole, gst_util_uint64_scale(skipped, edit.movie_scale, GST_SECOND));
  GST_WRITE_UINT32_BE(edit.length, kept);
  GST_WRITE_UINT32_BE(duration, GST_READ_UINT32_BE(duration) - (whole - kept));
  GST_WRITE_UINT32_BE(edit.start,
                      GST_READ_UINT32_BE(edit.start) +
                          gst_util_uint64_scale_round(skipped, edit.media_scale, GST_SECOND));
  return TRUE;
}

void mp4_fit_movie(Span file) {
  guint32 longest = 0;
  for (Span movie = box_in(file, "moov"), track; (track = take_box(&movie, "trak")).start;) {
    const guint8 *duration = duration_of(box_in(track, "tkhd"), TRUE);
    longest = MAX(longest, duration ? GST_READ_UINT32_BE(duration) : 0);
  }
  guint8 *duration = mp4_movie_duration(file);
  if (duration)
    GST_WRITE_UINT32_BE(duration, longest);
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

enum { TRACK_ENABLED = 1, TRACK_FLAGS_AT = 3 };

/* A track's alternate group, or NULL. Of the tracks in one group, a player takes one. */
static guint8 *group_of(Span header) {
  const gssize offset = is_wide(header) ? 46 : 34;
  return header.end - header.start >= offset + 2 ? header.start + offset : NULL;
}

void mp4_play_first_audio(Span file) {
  Span movie = box_in(file, "moov"), track;
  for (guint i = 0; (track = take_track(&movie, GST_READ_UINT32_BE("soun"))).start; i++) {
    const Span header = box_in(track, "tkhd");
    if (!group_of(header))
      continue;
    GST_WRITE_UINT16_BE(group_of(header), 1);
    if (i > 0)
      header.start[TRACK_FLAGS_AT] &= ~TRACK_ENABLED;
  }
}

guint mp4_count_tracks(Span file) {
  guint count = 0;
  for (Span movie = box_in(file, "moov"); take_box(&movie, "trak").start;)
    count++;
  return count;
}

static void retire(Span box) { GST_WRITE_UINT32_BE(box.start - 4, GST_READ_UINT32_BE("free")); }

static void append_boxes(GByteArray *to, Span parent, const char *type) {
  for (Span box; (box = take_box(&parent, type)).start;) {
    const guint32 size = GUINT32_TO_BE(box.end - box.start + 8);
    g_byte_array_append(g_byte_array_append(to, (const guint8 *)&size, 4), (const guint8 *)type, 4);
    g_byte_array_append(to, box.start, box.end - box.start);
  }
}

/* The input's track for one of ours. Tracks of a kind keep their order, so it is known unless some
 * were left out. */
static Span source_of(Span track, Span ours, Span theirs) {
  for (Span source = {0};;) {
    const Span our = take_track(&ours, kind_of(track)), their = take_track(&theirs, kind_of(track));
    if (!our.start || !their.start)
      return our.start || their.start ? (Span){0} : source;
    if (our.start == track.start)
      source = their;
  }
}

/* With the source's name and roles, and its say in whether the track plays unasked. */
static void append_track(GByteArray *to, Span track, Span source) {
  const Span ours = box_in(track, "tkhd"), theirs = box_in(source, "tkhd");
  if (group_of(ours) && group_of(theirs)) {
    ours.start[TRACK_FLAGS_AT] = theirs.start[TRACK_FLAGS_AT];
    memcpy(group_of(ours), group_of(theirs), 2);
  }
  const Span our_details = box_in(track, "udta");
  if (our_details.start && box_in(source, "udta").start)
    retire(our_details);
  const guint start = to->len;
  g_byte_array_append(to, (const guint8 *)"sizetrak", 8);
  g_byte_array_append(to, track.start, track.end - track.start);
  append_boxes(to, source, "udta");
  GST_WRITE_UINT32_BE(to->data + start, to->len - start);
}

void mp4_carry_metadata(Span input, Span output, GByteArray *tail) {
  const Span theirs = box_in(input, "moov"), ours = box_in(output, "moov");
  const Span their_header = movie_header(input), our_header = movie_header(output);
  if (!ours.start || !duration_of(their_header, FALSE) || !duration_of(our_header, FALSE))
    return;
  GST_WRITE_UINT32_BE(our_header.start + (is_wide(our_header) ? 8 : 4),
                      word_at(their_header, is_wide(their_header) ? 8 : 4));
  g_byte_array_append(tail, (const guint8 *)"sizemoov", 8);
  append_boxes(tail, ours, "mvhd");
  for (Span rest = ours, track; (track = take_box(&rest, "trak")).start;)
    append_track(tail, track, source_of(track, ours, theirs));
  const guint tags_at = tail->len;
  append_boxes(tail, theirs, "udta");
  append_boxes(tail, theirs, "meta");
  GST_WRITE_UINT32_BE(tail->data, tail->len);
  /* That tag was about the input's encoder. */
  guint8 *delay = find_gapless_tag((Span){tail->data + tags_at, tail->data + tail->len});
  if (delay)
    *delay = '_';
  retire(ours);
}
