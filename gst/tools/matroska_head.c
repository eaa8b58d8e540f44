#include "matroska_head.h"

#include "ebml.h"

enum { INDEX_ROOM = 320, SPARE_ROOM = 256, MOST_ROOM = 1 << 30 };

/* Lists of IDs end with 0. */
static const guint32 head_parts[] = {INFO, TRACKS, CHAPTERS, ATTACHMENTS, TAGS, 0};
static const guint32 file_details[] = {TITLE, DATE, WRITING_APP, 0};
/* With the input's UID, its tags and chapters still point to the track. Pictures are copied, so
 * their description holds too. */
static const guint32 track_details[] = {TRACK_UID,
                                        TRACK_NAME,
                                        LANGUAGE,
                                        LANGUAGE_BCP47,
                                        FLAG_ENABLED,
                                        FLAG_DEFAULT,
                                        FLAG_FORCED,
                                        FLAG_HEARING_IMPAIRED,
                                        FLAG_VISUAL_IMPAIRED,
                                        FLAG_TEXT_DESCRIPTIONS,
                                        FLAG_ORIGINAL,
                                        FLAG_COMMENTARY,
                                        VIDEO,
                                        0};

static gboolean is_one_of(guint64 id, const guint32 *ids) {
  while (*ids && *ids != id)
    ids++;
  return *ids != 0;
}

static gsize room_for(Span segment) {
  gsize room = INDEX_ROOM + SPARE_ROOM;
  for (Element part; ebml_next(&segment, &part);)
    if (is_one_of(part.id, head_parts) && !part.is_cut)
      room += part.whole.end - part.whole.start;
  return room;
}

/* The name of the writing program is the one thing in the head whose length we can choose. */
void matroska_reserve_head(GstElement *muxer, Span input) {
  const gsize room = room_for(ebml_segment(input));
  g_autofree char *filler = g_strnfill(room > MOST_ROOM ? 1 : room, ' ');
  g_object_set(muxer, "writing-app", filler, NULL);
}

/* Copies the elements that are listed, or else those that are not. */
static void copy_some(GByteArray *to, Span from, const guint32 *ids, gboolean listed) {
  for (Element element; ebml_next(&from, &element);)
    if (is_one_of(element.id, ids) == listed && !element.is_cut)
      g_byte_array_append(to, element.whole.start, element.whole.end - element.whole.start);
}

static void append_merged(GByteArray *to, guint32 id, Span ours, Span theirs,
                          const guint32 *details) {
  const guint opened = ebml_open(to, id);
  copy_some(to, ours, details, FALSE);
  copy_some(to, theirs, details, TRUE);
  ebml_close(to, opened);
}

/* How many tracks of this type have a lower number. */
static guint rank_of(Span tracks, guint64 type, guint64 number) {
  guint rank = 0;
  for (Span track; (track = ebml_take(&tracks, TRACK_ENTRY)).start;)
    rank +=
        ebml_integer_in(track, TRACK_TYPE) == type && ebml_integer_in(track, TRACK_NUMBER) < number;
  return rank;
}

/* The input's entry for one of ours. Tracks of a type keep their order, so it is known unless some
 * were left out; then ours stands. */
static Span source_of(Span track, Span ours, Span theirs) {
  const guint64 type = ebml_integer_in(track, TRACK_TYPE);
  if (rank_of(ours, type, G_MAXUINT64) != rank_of(theirs, type, G_MAXUINT64))
    return track;
  const guint rank = rank_of(ours, type, ebml_integer_in(track, TRACK_NUMBER));
  for (Span rest = theirs, other; (other = ebml_take(&rest, TRACK_ENTRY)).start;)
    if (ebml_integer_in(other, TRACK_TYPE) == type &&
        rank_of(theirs, type, ebml_integer_in(other, TRACK_NUMBER)) == rank)
      return other;
  return track;
}

/* Returns the tracks' UIDs, and 0, which in a tag stands for all tracks. */
static GHashTable *append_tracks(GByteArray *to, Span ours, Span theirs) {
  GHashTable *uids = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
  g_hash_table_add(uids, g_new0(guint64, 1));
  const guint opened = ebml_open(to, TRACKS);
  for (Span rest = ours, track; (track = ebml_take(&rest, TRACK_ENTRY)).start;) {
    const Span source = source_of(track, ours, theirs);
    const guint64 uid = ebml_integer_in(source, TRACK_UID);
    g_hash_table_add(uids, g_memdup2(&uid, sizeof uid));
    append_merged(to, TRACK_ENTRY, track, source, track_details);
  }
  ebml_close(to, opened);
  return uids;
}

static void append_tags(GByteArray *to, Span segment, GHashTable *uids) {
  const guint before = to->len, opened = ebml_open(to, TAGS);
  for (Span tags; (tags = ebml_take(&segment, TAGS)).start;) {
    for (Element tag; ebml_next(&tags, &tag);) {
      const guint64 uid = ebml_integer_in(ebml_in(tag.contents, TARGETS), TAG_TRACK_UID);
      if (g_hash_table_contains(uids, &uid))
        copy_some(to, tag.whole, (guint32[]){TAG, 0}, TRUE);
    }
  }
  ebml_close(to, opened);
  if (to->len == opened)
    g_byte_array_set_size(to, before);
}

/* Copies to the front of the place, and erases the rest. */
static void fill(Span place, const GByteArray *bytes) {
  memcpy(place.start, bytes->data, bytes->len);
  ebml_erase((Span){place.start + bytes->len, place.end});
}

/* Lists the first of each part, in the room at the segment's start. */
static void write_index(Span segment) {
  static const guint32 indexed[] = {INFO, TRACKS, CHAPTERS, ATTACHMENTS, TAGS, CUES};
  g_autoptr(GByteArray) index = g_byte_array_new();
  const guint opened = ebml_open(index, SEEK_HEAD);
  guint listed = 0;
  Element part;
  for (Span rest = {segment.start + INDEX_ROOM, segment.end}; ebml_next(&rest, &part);) {
    for (guint i = 0; i < G_N_ELEMENTS(indexed); i++) {
      if (part.id != indexed[i] || listed & 1U << i)
        continue;
      listed |= 1U << i;
      const guint64 position = GUINT64_TO_BE(part.whole.start - segment.start);
      const guint entry = ebml_open(index, SEEK);
      ebml_append(index, SEEK_ID, part.whole.start, sizeof indexed[i]);
      ebml_append(index, SEEK_POSITION, &position, sizeof position);
      ebml_close(index, entry);
    }
  }
  ebml_close(index, opened);
  fill((Span){segment.start, segment.start + INDEX_ROOM}, index);
}

/* Some of the flags belong to a later version than the muxer states. */
static void raise_version(Span input, Span output) {
  const guint64 theirs = ebml_integer_in(ebml_in(input, EBML), DOC_TYPE_VERSION);
  const Span ours = ebml_in(ebml_in(output, EBML), DOC_TYPE_VERSION);
  if (ours.start != ours.end)
    ours.end[-1] = MAX(ours.end[-1], MIN(theirs, G_MAXUINT8));
}

gboolean matroska_carry_head(Span input, Span output, gboolean with_attachments) {
  const Span theirs = ebml_segment(input), ours = ebml_segment(output);
  if (room_for(theirs) > MOST_ROOM)
    return FALSE;
  g_autoptr(GByteArray) head = g_byte_array_new();
  append_merged(head, INFO, ebml_in(ours, INFO), ebml_in(theirs, INFO), file_details);
  g_autoptr(GHashTable) uids = append_tracks(head, ebml_in(ours, TRACKS), ebml_in(theirs, TRACKS));
  copy_some(head, theirs, (guint32[]){CHAPTERS, with_attachments ? ATTACHMENTS : 0, 0}, TRUE);
  append_tags(head, theirs, uids);

  Span body = ours;
  Element part;
  for (Span rest = ours; ebml_next(&rest, &part) && part.id != CLUSTER;)
    body = rest;
  if (body.start - ours.start < (gssize)head->len + INDEX_ROOM + SMALLEST_VOID)
    return FALSE;
  fill((Span){ours.start + INDEX_ROOM, body.start}, head);
  while (ebml_next(&body, &part))
    if (part.id == TAGS && part.whole.end - part.whole.start >= SMALLEST_VOID)
      ebml_erase(part.whole);
  write_index(ours);
  raise_version(input, output);
  return TRUE;
}
