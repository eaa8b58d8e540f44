/* An audio track on its way from the input's packets to the output's. */
#pragma once

#include "cleaner.h"
#include "encoder.h"
#include "loudness.h"
#include "spectrogram.h"

typedef struct {
  const AVStream *from;
  AVStream *to; /* null if the track is not encoded anew */
  char name[32];
  bool is_chosen;
  Survey survey;
  Range part; /* to write */

  Decoder *decoder;
  Cleaner *cleaner;
  Loudness *loudness;
  Spectrogram *spectrogram;
  Encoder *encoder;
  EnhSettings settings;
  int64_t position, written; /* in samples */
  AVPacket *packet;          /* the next one */
  bool has_packet;
} Track;

/* Whether the noise in it is to be removed. */
bool track_is_cleaned(const Track *track, const Options *options);
/* Starts the cleaner, once the decoder is open. */
bool track_start(Track *track, Cleaning shared);
/* The next samples of the part, cleaned. Returns 0 at the end. */
size_t track_read(Track *track, float **samples);
/* Sets has_packet. */
void track_encode(Track *track);
/* Closes the cleaner and the decoder, which may then be opened again. */
void track_stop(Track *track);
void track_close(Track *track);
