/* The containers that we write. */
#pragma once

#include "demuxer.h"

enum {
  HOLDS_TRACKS = 1, /* more than one audio track */
  HOLDS_VIDEO = 2 | HOLDS_TRACKS,
  HOLDS_COVER = 4,
  TIMED = 8,         /* streams may start late and have gaps */
  HIDES_START = 16,  /* pictures and sound may lie before time 0 */
  HIDES_DELAY = 32,  /* an encoder's delay may lie before time 0 */
  FIXED_FRAMES = 64, /* the first picture is at time 0, and the others follow at a fixed rate */
};

typedef struct {
  const char *extensions, *muxer, *demuxer;
  /* Audio in one of these stays as it is. Other audio takes the first that can hold it. */
  const char *codecs;
  int flags;
  const char *video; /* the video codecs that it takes, if FFmpeg cannot say */
} Container;

/* Without the dot; "" if there is none. */
const char *extension_of(const char *path);
/* In any letter case; null if there is none. */
const Container *container_named(const char *extension);
/* The caller frees the list. */
char *container_extensions();
/* What to write for a kind of file that we read but do not write; otherwise null. */
const char *stand_in_for(const char *extension);
/* Whether a file in a folder is worth opening. */
bool is_media_name(const char *path);
bool container_is(const Container *container, const char *muxers);
static inline bool container_has(const Container *container, int flags) {
  return (container->flags & flags) == flags;
}
bool muxer_takes(const AVOutputFormat *muxer, enum AVCodecID codec);
bool is_listed(const char *name, const char *list);
