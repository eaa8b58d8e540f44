/* The few fields of MP4 and MOV files (ISO 14496-12) that GStreamer gets wrong or leaves out. */
#pragma once

#include "rewrite.h"

/* The low word of the movie's duration, or NULL. Like the next, it is in the movie's timescale. */
guint8 *mp4_movie_duration(Span file);
/* The most that any track's edit leaves out at its start. */
guint64 mp4_longest_hidden_start(Span file);

typedef struct {
  const guint8 *at;
  guint32 word;
} Correction;
/* The words that qtdemux must see otherwise to read all of each track, in a movie of this duration.
 */
GArray *mp4_track_corrections(Span file, guint32 duration);

/* Apple's encoders state their delay in a tag, where others write an edit. */
typedef struct {
  const guint8 *name; /* of that tag; NULL if it does not apply */
  GstClockTime priming;
} Gapless;
Gapless mp4_gapless(Span file);

/* A track's kind is "soun" or "vide", and its number counts from 0 among those of its kind. These
 * two return whether they found a place to write. */

/* Makes the track skip its start, and then last for at most `length`, which may be NONE. */
gboolean mp4_set_edit(Span file, const char *kind, guint track, GstClockTime skipped,
                      GstClockTime length);
/* Turns the video track as a GST_TAG_IMAGE_ORIENTATION says. */
gboolean mp4_set_orientation(Span file, guint track, const char *orientation);
/* Makes the movie as long as its longest track. */
void mp4_fit_movie(Span file);
/* The muxer marks all audio tracks to be played together; this makes them alternatives. */
void mp4_play_first_audio(Span file);

guint mp4_count_tracks(Span file);
/* Gives the output the input's date. Retires its movie box, and puts into `tail` a new one that has
 * the input's tags, chapters and choice of tracks. */
void mp4_carry_metadata(Span input, Span output, GByteArray *tail);
