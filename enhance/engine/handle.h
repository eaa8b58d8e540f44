/* The inside of an Enh. */
#pragma once

#include <stdatomic.h>

#include "engine/stage.h"

enum { ENH_BIN_ARRAYS = sizeof(EnhBins) / sizeof(float *) };

/* Linked channels all use the first track. */
typedef struct {
  EnhBins bins; /* ENH_BIN_ARRAYS arrays in one block, power first */
  EnhMemory memory;
} EnhTrack;

struct Enh {
  EnhConfig config;
  EnhFraming largest; /* every array has room for this framing */
  const EnhKernels *kernels;
  const EnhModel *model;

  /* Setters leave a plan in `pending`. The audio thread takes it, and leaves the one that it
   * replaces in `retired` for the next setter to free. */
  EnhPlan *plan;
  _Atomic(EnhPlan *) pending, retired;

  EnhControls controls;
  float least_gain;
  float wet, dry; /* the present shares of enhanced and original signal */
  bool started;   /* until then there is nothing to fade from */

  float *profile;
  bool has_profile;
  uint32_t profile_checksum; /* of the last file that was loaded */
  float profile_frames;      /* in the present stretch of learning */

  EnhChannel *channels;
  EnhSpectrum *spectra;
  EnhTrack *tracks;
  float *earlier_bins;
  EnhScratch scratch;

  char *block_in, *block_out; /* one hop each, for enh_process() */
  size_t block_fill;
};

static inline size_t enh_track_count(const Enh *enh) {
  return enh->plan->params.link_channels ? 1 : enh->config.channels;
}
static inline size_t enh_sample_size(const Enh *enh) {
  return enh->config.format == ENH_FORMAT_S16 ? sizeof(int16_t) : sizeof(float);
}

/* Makes a pending plan the present one, and carries the estimates over. */
void enh_adopt_pending_plan(Enh *enh);
/* Takes over the profile of the present plan, if it brings a new one. */
void enh_adopt_profile(Enh *enh);
