/* The tags of MP3 and MP4, kept byte for byte. FFmpeg knows only some of what they can hold. */
#pragma once

#include "source.h"

/* The ID3v2 tags that open a file, and the APE and ID3v1 tags that close it. */
Span mp3_opening_tags(const Source *source);
Span mp3_closing_tags(const Source *source);

/* Whether the index comes before the media, so that the file plays while it downloads. */
bool mp4_starts_fast(const Source *source);
/* The sample size that the first track of ISO PCM states, or 0. */
int mp4_pcm_bits(const Source *source);
/* The size of the movie's user data: tags, covers, chapters, location and a camera's own notes. */
int64_t mp4_user_data_size(const Source *source);
/* Writes that data over the user data of `made`, which must be at least 8 bytes larger, and adds
 * the file's other metadata at the end. `to` writes the same file as `made` reads. */
bool mp4_carry_user_data(const Source *source, const Source *made, AVIOContext *to);
