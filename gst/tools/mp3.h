/* The Info frame that opens an MP3 file: a silent frame with LAME's tag in it. The tag has 4 bytes
 * of name, 4 of flags, counts of frames and bytes, a seek table, a quality, and LAME's own fields.
 */
#pragma once

#include <glib.h>
#include <string.h>

enum {
  INFO_FRAMES_AT = 8,
  INFO_BYTES_AT = 12,
  INFO_TABLE_AT = 16,
  INFO_ENCODER_AT = 120,
  INFO_DELAYS_AT = 141
};

static inline gboolean mp3_is_mpeg1(const guint8 *frame) { return (frame[1] & 0x18) == 0x18; }

/* Where the first frame starts, if a whole tag fits there; otherwise -1. */
static inline gssize mp3_first_frame(const guint8 *file, gsize size) {
  gsize at = 0;
  if (size > 10 && memcmp(file, "ID3", 3) == 0)
    at = 10 + (file[6] << 21 | file[7] << 14 | file[8] << 7 | file[9]);
  return at + 192 <= size && file[at] == 0xFF ? (gssize)at : -1;
}

static inline gsize mp3_info_offset(const guint8 *frame) {
  const gboolean mono = frame[3] >> 6 == 3;
  return 4 + (mp3_is_mpeg1(frame) ? (mono ? 17 : 32) : (mono ? 9 : 17));
}
