#include "mp3.h"

#include <libavutil/intreadwrite.h>

enum { ID3_HEADER = 10, ID3V1_SIZE = 128, APE_FOOTER = 32 };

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
