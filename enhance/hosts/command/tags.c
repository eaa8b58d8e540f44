#include "tags.h"

#include <libavutil/intreadwrite.h>

enum { ID3_HEADER = 10, ID3V1_SIZE = 128, APE_FOOTER = 32, BOX_HEADER = 8 };
constexpr int LARGEST_USER_DATA = 16 << 20;

Span mp3_opening_tags(const Source *source) {
  Span tags = {};
  for (uint8_t h[ID3_HEADER];
       source_has(source, tags.end, "ID3") && source_peek(source, tags.end, h, ID3_HEADER);)
    tags.end += ID3_HEADER * (h[5] & 0x10 ? 2 : 1) +
                ((h[6] & 127) << 21 | (h[7] & 127) << 14 | (h[8] & 127) << 7 | (h[9] & 127));
  tags.end = FFMIN(tags.end, source->size);
  return tags;
}

Span mp3_closing_tags(const Source *source) {
  Span tags = {source->size, source->size};
  if (source_has(source, tags.start - ID3V1_SIZE, "TAG"))
    tags.start -= ID3V1_SIZE;
  uint8_t footer[APE_FOOTER];
  if (source_has(source, tags.start - APE_FOOTER, "APETAGEX") &&
      source_peek(source, tags.start - APE_FOOTER, footer, APE_FOOTER)) {
    const int64_t size = (int64_t)AV_RL32(footer + 12) + (footer[23] & 0x80 ? APE_FOOTER : 0);
    tags.start -= size <= tags.start ? size : 0;
  }
  return tags;
}

/* Takes the next box that has one of these names from a span of boxes. Empty if there is none. */
static Span take_box(const Source *source, Span *boxes, const char *names) {
  for (uint8_t header[16] = {}; source_peek(source, boxes->start, header, BOX_HEADER);) {
    uint64_t size = AV_RB32(header);
    if (size == 1 && source_peek(source, boxes->start, header, sizeof header))
      size = AV_RB64(header + BOX_HEADER);
    if (size < BOX_HEADER || size > (uint64_t)FFMAX(boxes->end - boxes->start, 0))
      break;
    boxes->start += (int64_t)size;
    if (memmem(names, strlen(names), header + 4, 4))
      return (Span){boxes->start - (int64_t)size, boxes->start};
  }
  return (Span){};
}

static Span movie_boxes(const Source *source) {
  const Span movie = take_box(source, &(Span){0, source->size}, "moov");
  return (Span){movie.start + BOX_HEADER, movie.end};
}

bool mp4_starts_fast(const Source *source) {
  return movie_boxes(source).start < take_box(source, &(Span){0, source->size}, "mdat").start;
}

int mp4_pcm_bits(const Source *source) {
  for (Span boxes = movie_boxes(source), box; (box = take_box(source, &boxes, "trak")).end;) {
    for (int depth = 0; depth < 4; depth++)
      box = take_box(source, &(Span){box.start + BOX_HEADER, box.end}, "mdia minf stbl stsd");
    uint8_t entry[128] = {};
    source_peek(source, box.start, entry, (int)FFMIN(box.end - box.start, (int64_t)sizeof entry));
    const uint8_t *found = memmem(entry, sizeof entry - 6, "pcmC", 4);
    if (found)
      return found[9];
  }
  return 0;
}

#define METADATA "udta meta uuid"

int64_t mp4_user_data_size(const Source *source) {
  int64_t size = 0;
  for (Span boxes = movie_boxes(source), box; (box = take_box(source, &boxes, METADATA)).end;)
    size += box.end - box.start;
  return size <= LARGEST_USER_DATA ? size : 0;
}

bool mp4_carry_user_data(const Source *source, const Source *made, AVIOContext *to) {
  for (Span boxes = {0, source->size}, box; (box = take_box(source, &boxes, METADATA)).end;)
    if (avio_seek(to, avio_size(to), SEEK_SET) >= 0) {
      source_copy(source, box, to);
      avio_flush(to);
    }
  const int size = (int)mp4_user_data_size(source);
  Span made_boxes = movie_boxes(made);
  const Span room = take_box(made, &made_boxes, "udta");
  const int64_t spare = room.end - room.start - size;
  if (size == 0 || spare < BOX_HEADER)
    return size == 0;
  FREED uint8_t *data = NEW(uint8_t, size + spare);
  uint8_t *end = data;
  for (Span boxes = movie_boxes(source), box;
       (box = take_box(source, &boxes, METADATA)).end && end - data + box.end - box.start <= size;
       end += box.end - box.start)
    source_peek(source, box.start, end, (int)(box.end - box.start));
  /* Apple's note of the old encoder's delay becomes free space. */
  constexpr int NAME_AT = 44;
  uint8_t *delay = memmem(data, size, "iTunSMPB", 8);
  if (delay && delay - data >= NAME_AT && memcmp(delay - NAME_AT, "----", 4) == 0)
    AV_WB32(delay - NAME_AT, MKBETAG('f', 'r', 'e', 'e'));
  AV_WB32(data + size, spare);
  AV_WB32(data + size + 4, MKBETAG('f', 'r', 'e', 'e'));
  avio_seek(to, room.start, SEEK_SET);
  avio_write(to, data, (int)(size + spare));
  return true;
}
