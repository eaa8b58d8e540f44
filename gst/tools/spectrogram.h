/* Pictures of the first channel, from 0 to 8 kHz, in memory that does not grow with the file. */
#pragma once

#include "job.h"

typedef struct Spectrogram Spectrogram;

Spectrogram *spectrogram_new(int rate);
void spectrogram_free(Spectrogram *spectrogram); /* accepts NULL */
void spectrogram_add(Spectrogram *spectrogram, const float *samples, gsize count, int channels);
/* One above the other, on one scale. */
gboolean spectrogram_save(Job *job, const Spectrogram *before, const Spectrogram *after,
                          const char *path);
