/* The inside of an Enh. */
#pragma once

#include <stdatomic.h>

#include "engine/plan.h"

/* The estimates and each stage's state, for channels that share a gain. Linked channels use the
 * track of the first of them. */
typedef struct {
  char *memory; /* all that follows lies here, holds no pointers, and starts as zeros */
  EnhBins bins;
  EnhNoiseState *noise;
  EnhLearnedState *network;
  EnhLimitState *limit;
} EnhTrack;

struct Enh {
  EnhConfig config;
  EnhFraming largest; /* every array has room for this framing */
  const EnhKernels *kernels;
  const EnhModel *model;
  size_t lookahead_steps;

  /* Setters leave a plan in `pending`. The audio thread takes it, and leaves the one that it
   * replaces in `retired` for the next setter to free. */
  EnhPlan *plan;
  _Atomic(EnhPlan *) pending, retired;

  EnhControls controls;
  float least_gain;
  float wet, dry; /* the present shares of enhanced and original signal */
  bool started;   /* until then there is nothing to fade from */

  EnhProfile profile;

  EnhChannel *channels;
  EnhSpectrum *spectra; /* of each channel's delayed frame */
  EnhTrack *tracks;
  size_t track_size;
  char *network_channels; /* the network's state for each channel */
  size_t network_channel_size;
  EnhScratch scratch;
  /* Only with look-ahead: spectra that may be changed, while the ring stays whole, and unit gains.
   */
  float *copies, *ones;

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
