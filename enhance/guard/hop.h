/* What the guards that work on samples see: the newest hop of one channel. */
#pragma once

#include "stft/channel.h"

typedef struct {
  const EnhKernels *kernels;
  const EnhFraming *framing;
  EnhChannel *channel;
  EnhScratch scratch;
} EnhHop;
