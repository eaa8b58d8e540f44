/* Bins that a guard lets through unchanged, whatever the stages made of them. */
#pragma once

#include "guard/range.h"

typedef struct {
  size_t count;
  EnhBinRange ranges[4];
  bool overruled; /* the gains are no longer the model's, so its filter would not fit them */
} EnhKeptBins;

static inline void enh_keep_gains(const EnhKeptBins *kept, const EnhFrame *frame) {
  for (size_t i = 0; i < kept->count; i++)
    for (size_t k = kept->ranges[i].first; k < kept->ranges[i].end; k++)
      frame->bins->applied[k] = 1;
}

static inline void enh_keep_spectrum(const EnhKeptBins *kept, EnhSpectrum to, EnhSpectrum from) {
  for (size_t i = 0; i < kept->count; i++) {
    const size_t first = kept->ranges[i].first, count = kept->ranges[i].end - first;
    enh_copy(to.re + first, from.re + first, count);
    enh_copy(to.im + first, from.im + first, count);
  }
}
