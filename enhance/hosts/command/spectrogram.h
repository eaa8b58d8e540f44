/* A picture of a track's first channel, before and after, from 0 Hz to half the rate. */
#pragma once

#include <libavcodec/packet.h>

#include "job.h"

typedef struct Spectrogram Spectrogram;

Spectrogram *spectrogram_new(int rate);
void spectrogram_free(Spectrogram *spectrogram);
void spectrogram_add(Spectrogram *spectrogram, const float *before, const float *after,
                     size_t count, int channels);
bool spectrogram_draw(const Spectrogram *spectrogram, Job *job, AVPacket *png);
