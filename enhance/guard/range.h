#pragma once

#include <math.h>

#include "stft/frame.h"

typedef struct {
  uint32_t first, end;
} EnhBinRange;

/* Reaches beyond each end by reach_hz, or by a line's width if the frame is short. */
static inline EnhBinRange enh_bins_around(const EnhFraming *f, double low_hz, double high_hz,
                                          double reach_hz) {
  const double reach = fmax(reach_hz, 1.5 * (double)f->rate / (double)f->analysis);
  return (EnhBinRange){(uint32_t)ceil(fmax(low_hz - reach, 0) / enh_bin_hz(f)),
                       (uint32_t)((high_hz + reach) / enh_bin_hz(f)) + 1};
}

static inline float enh_power_in(const EnhFrame *frame, EnhBinRange range) {
  float sum = 0;
  for (size_t k = range.first; k < range.end; k++)
    sum += frame->bins->power[k];
  return sum;
}
