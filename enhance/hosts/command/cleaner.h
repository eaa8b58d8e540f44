/* Cleans one track on several cores. The track is cut into chunks, and each chunk has a thread that
 * starts a little early to warm up. The cuts do not depend on the number of cores, and so neither
 * does the result. */
#pragma once

#include "decoder.h"
#include "gate.h"

typedef struct {
  float *dry, *wet; /* before and after */
  size_t length;
  Heard heard;
} Block;

typedef struct {
  const EnhSettings *settings; /* null passes the audio through */
  bool is_gated;               /* long stretches with no speech are left alone */
  Talk talk;                   /* as in Gate */
  int64_t length;              /* the most samples to read */
  unsigned threads;
  double all_channels_rate; /* samples per second in all the tracks, which share the memory */
} Cleaning;

typedef struct Cleaner Cleaner;

/* Null on failure. */
Cleaner *cleaner_open(Decoder *decoder, Cleaning cleaning);
void cleaner_close(Cleaner *cleaner);
/* The next block, which lasts until the next call. Null at the end. */
const Block *cleaner_read(Cleaner *cleaner);
/* Notes the stretches that were left alone within a range. */
void cleaner_report(const Cleaner *cleaner, const char *track, Range within);
