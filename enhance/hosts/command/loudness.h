/* Brings a track to a loudness, under a limit on its true peaks. libebur128 measures both in a
 * first pass, so that the second knows every peak before it comes. */
#pragma once

#include "decoder.h"

typedef struct Loudness Loudness;

Loudness *loudness_new(const Decoder *decoder);
void loudness_free(Loudness *loudness);
void loudness_measure(Loudness *loudness, const float *samples, size_t count);
/* Ends the first pass. The ceiling is in dBTP. */
void loudness_plan(Loudness *loudness, Job *job, double ceiling);
void loudness_apply(Loudness *loudness, float *samples, size_t count);
