#include "mp4.h"

#include <libavutil/intreadwrite.h>
#include <libavutil/mem.h>

constexpr int BOX_HEADER = 8;
constexpr int MOST_ROOM = 16 << 20;

#define TO_SAMPLE_TABLE "trak mdia minf stbl"
/* What is taken from the source. A description, stsd, holds such things as Dolby Vision. */
#define METADATA "udta meta uuid"
#define OF_FILE METADATA " sefd inst" /* Samsung's and Insta360's notes */
#define OF_TRACK METADATA " stsd tapt"
#define OF_DATA OF_TRACK " hdlr gmhd nmhd tref"

static bool box_is(const Source *source, Span box, const char *names) {
  char name[4];
  return source_peek(source, box.start + 4, name, 4) && memmem(names, strlen(names), name, 4);
}

/* Takes the next box that has one of these names, or any if they are null. Empty if there is none.
 */
static Span take_box(const Source *source, Span *boxes, const char *names) {
  for (uint8_t header[16] = {}; source_peek(source, boxes->start, header, BOX_HEADER);) {
    uint64_t size = AV_RB32(header);
    if (size == 1 && source_peek(source, boxes->start, header, sizeof header))
      size = AV_RB64(header + BOX_HEADER);
    if (size < BOX_HEADER || size > (uint64_t)FFMAX(boxes->end - boxes->start, 0))
      break;
    const Span box = {boxes->start, boxes->start + (int64_t)size};
    boxes->start = box.end;
    if (!names || box_is(source, box, names))
      return box;
  }
  return (Span){};
}

static Span inside(Span box) { return (Span){box.start + BOX_HEADER, box.end}; }

static Span child(const Source *source, Span box, const char *names) {
  Span boxes = inside(box);
  return take_box(source, &boxes, names);
}

static Span top_box(const Source *source, const char *name) {
  return take_box(source, &(Span){0, source->size}, name);
}

static Span descriptions(const Source *source, Span track) {
  for (int depth = 0; depth < 4; depth++)
    track = child(source, track, "mdia minf stbl stsd");
  return track;
}

static int track_id(const Source *source, Span track) {
  uint8_t header[32] = {};
  source_peek(source, child(source, track, "tkhd").start, header, sizeof header);
  return (int)AV_RB32(header + (header[BOX_HEADER] == 1 ? 28 : 20));
}

static Span find_track(const Source *source, int id) {
  Span boxes = inside(top_box(source, "moov")), track;
  while ((track = take_box(source, &boxes, "trak")).end && track_id(source, track) != id)
    ;
  return track;
}

bool mp4_starts_fast(const Source *source) {
  return top_box(source, "moov").start < top_box(source, "mdat").start;
}

int mp4_pcm_bits(const Source *source) {
  for (Span boxes = inside(top_box(source, "moov")), track;
       (track = take_box(source, &boxes, "trak")).end;) {
    const Span box = descriptions(source, track);
    uint8_t entry[128] = {};
    source_peek(source, box.start, entry, (int)FFMIN(box.end - box.start, (int64_t)sizeof entry));
    const uint8_t *found = memmem(entry, sizeof entry - 6, "pcmC", 4);
    if (found)
      return found[9];
  }
  return 0;
}

bool mp4_has_one_description(const Source *source, int id) {
  const Span box = descriptions(source, find_track(source, id));
  uint8_t header[16];
  return id > 0 && box.end && source_peek(source, box.start, header, sizeof header) &&
         AV_RB32(header + 12) == 1;
}

static int64_t carried_size(const Source *source, Span parent, int depth) {
  int64_t size = 0;
  for (Span boxes = inside(parent), box; (box = take_box(source, &boxes, nullptr)).end;)
    size += box_is(source, box, OF_DATA) ? box.end - box.start
            : depth < 4 && box_is(source, box, TO_SAMPLE_TABLE)
                ? carried_size(source, box, depth + 1)
                : 0;
  return size;
}

int64_t mp4_room_needed(const Source *source) {
  const int64_t size = carried_size(source, top_box(source, "moov"), 0);
  return size > 0 && size <= MOST_ROOM ? size + BOX_HEADER : 0;
}

typedef struct {
  const Source *source, *made;
  const Mp4Copy *copies;
  AVIOContext *to;
} Merge;

/* Apple's note of the old encoder's delay becomes free space. */
static void copy_boxes(const Merge *m, Span *boxes, const char *names) {
  constexpr int NAME_AT = 44;
  for (Span box; (box = take_box(m->source, boxes, names)).end;) {
    const int size = (int)(box.end - box.start);
    FREED uint8_t *data = NEW(uint8_t, size);
    source_peek(m->source, box.start, data, size);
    uint8_t *delay = memmem(data, size, "iTunSMPB", 8);
    if (delay && delay - data >= NAME_AT && memcmp(delay - NAME_AT, "----", 4) == 0)
      AV_WB32(delay - NAME_AT, MKBETAG('f', 'r', 'e', 'e'));
    avio_write(m->to, data, size);
  }
}

/* FFmpeg's edit list ends in one edit that shows all the pictures. */
static void shorten_last_edit(const Merge *m, Span edits, int64_t length) {
  uint8_t version = 0;
  source_peek(m->made, edits.start + 2 * BOX_HEADER, &version, 1);
  const int width = version == 1 ? 8 : 4;
  const int64_t last = edits.end - 2 * width - 4;
  source_copy(m->made, (Span){edits.start, last}, m->to);
  if (version == 1)
    avio_wb32(m->to, length >> 32);
  avio_wb32(m->to, length);
  source_copy(m->made, (Span){last + width, edits.end}, m->to);
}

/* Writes one of FFmpeg's boxes, with the source's children in the place of its own. The copy is
 * null for the movie as a whole. */
static void merge(const Merge *m, Span ours, Span theirs, const Mp4Copy *copy) {
  const char *names = !copy ? METADATA : copy->is_data ? OF_DATA : OF_TRACK;
  const int64_t start = avio_tell(m->to);
  source_copy(m->made, (Span){ours.start, ours.start + BOX_HEADER}, m->to);
  Span pending = inside(theirs);
  for (Span boxes = inside(ours), box; (box = take_box(m->made, &boxes, nullptr)).end;) {
    const Mp4Copy *track = m->copies;
    while (track->id && !(box_is(m->made, box, "trak") && track_id(m->made, box) == track->id))
      track++;
    if (box_is(m->made, box, names))
      copy_boxes(m, &pending, names);
    else if (track->id)
      merge(m, box, find_track(m->source, track->id), track);
    else if (copy && box_is(m->made, box, TO_SAMPLE_TABLE))
      merge(m, box, child(m->source, theirs, TO_SAMPLE_TABLE), copy);
    else if (copy && copy->shown && box_is(m->made, box, "edts"))
      shorten_last_edit(m, box, copy->shown);
    else
      source_copy(m->made, box, m->to);
  }
  copy_boxes(m, &pending, names);
  const int64_t end = avio_tell(m->to);
  avio_seek(m->to, start, SEEK_SET);
  avio_wb32(m->to, end - start);
  avio_seek(m->to, end, SEEK_SET);
}

/* The movie's box keeps its place, and free space fills what is left, so that no sample moves. */
bool mp4_carry(const Source *source, const Mp4Copy *copies, const Source *made, AVIOContext *to) {
  avio_seek(to, made->size, SEEK_SET);
  for (Span boxes = {0, source->size}, box; (box = take_box(source, &boxes, OF_FILE)).end;)
    source_copy(source, box, to);
  const Span movie = top_box(made, "moov");
  Merge m = {source, made, copies, nullptr};
  need(avio_open_dyn_buf(&m.to) < 0 ? nullptr : m.to);
  merge(&m, movie, top_box(source, "moov"), nullptr);
  const int64_t spare = movie.end - movie.start - avio_tell(m.to);
  avio_wb32(m.to, spare);
  avio_wb32(m.to, MKBETAG('f', 'r', 'e', 'e'));
  for (int64_t i = BOX_HEADER; i < spare; i++)
    avio_w8(m.to, 0);
  uint8_t *bytes;
  const int size = avio_get_dyn_buf(m.to, &bytes);
  const bool fits = !m.to->error && size == movie.end - movie.start;
  if (fits && avio_seek(to, movie.start, SEEK_SET) >= 0)
    avio_write(to, bytes, size);
  avio_close_dyn_buf(m.to, &bytes);
  av_free(bytes);
  return fits;
}
