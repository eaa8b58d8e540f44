/* Measures how long pitches hold. Notes hold theirs, and a speaking voice glides. */
#pragma once

#include "job.h"

typedef struct Pitches Pitches;

/* Shares, from about 0 to 1. */
typedef struct {
  float notes; /* of the input's pitches that hold, less those that never change, as in hum */
  float held;  /* of the pitches that hold in what the model took for speech */
  float kept;  /* of the input's power that it took for speech */
} Holding;

/* The controls are those that turn the input into the output. */
Pitches *pitches_new(int rate, int channels, const EnhControls *controls);
void pitches_free(Pitches *pitches);
/* Takes each quarter of a second in turn. */
Holding pitches_measure(Pitches *pitches, const float *input, const float *output, size_t length);
