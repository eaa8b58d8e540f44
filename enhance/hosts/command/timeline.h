/* Puts a file's streams on the output's timeline. */
#pragma once

#include "copier.h"
#include "track.h"

/* One file on its way through. */
typedef struct {
  Job *job;
  const Options *options;
  Source source;
  Output output, picture, profile;
  Demuxer *input, *audio; /* they are one if no stream is copied */
  Muxer muxer;
  Copier copier;
  Track *tracks, *end;
  size_t track_count;
  bool has_copy; /* the copier has a packet */
  double progress_base, progress_scale;
} Run;

/* Chooses the offset from the input's timestamps to the output's, and starts the encoders there.
 * Nothing moves unless the container cannot hold what lies before time 0, and then all moves alike.
 */
bool place_streams(Run *run);
