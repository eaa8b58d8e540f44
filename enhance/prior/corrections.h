/* Rules for what the network cannot know: the start of a stream, and the bottom of the spectrum. */
#pragma once

#include "stage.h"

/* wiener is xi / (1 + xi) for each band, after the network has seen so many frames. */
void enh_correct_network(float *wiener, const EnhFrame *frame, float frames);
