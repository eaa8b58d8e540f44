/* The boxes of MP4 and MOV that FFmpeg does not keep whole. They are carried over byte for byte. */
#pragma once

#include "source.h"

/* A track whose samples were copied. It has the same number in both files. */
typedef struct {
  int id;
  bool is_data;
  int64_t shown; /* if its last pictures are hidden, its length in the new movie's time scale */
} Mp4Copy;

/* Whether the index comes before the media, so that the file plays while it downloads. */
bool mp4_starts_fast(const Source *source);
/* The sample size that the first track of ISO PCM states, or 0. */
int mp4_pcm_bits(const Source *source);
/* Whether one description fits all of a track's samples. Only such a track can be an Mp4Copy. */
bool mp4_has_one_description(const Source *source, int id);
/* The room that mp4_carry() needs in the new file's user data, or 0 if that is too much. */
int64_t mp4_room_needed(const Source *source);
/* Gives `made` the source's tags, covers, chapters and camera's notes, and the descriptions of the
 * copies, which end in one whose id is 0. `to` writes the same file as `made` reads. */
bool mp4_carry(const Source *source, const Mp4Copy *copies, const Source *made, AVIOContext *to);
