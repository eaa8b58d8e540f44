/* The inside of an Enh. */
#pragma once

#include <stdatomic.h>

#include "engine/plan.h"
#include "guard/hum.h"

/* The estimates and each stage's state, for channels that share a gain. Linked channels use the
 * track of the first of them. */
typedef struct {
  char *memory; /* the arrays and states lie here, hold no pointers, and start as zeros */
  EnhBins bins;
  EnhNoiseState *noise;
  EnhLearnedState *network;
  EnhLimitState *limit;
  EnhMuteState *mute;
  EnhHeldState *held;
  EnhToneState *tones;
  EnhWhineState *whine;
  bool has_sound; /* in the last frame */
} EnhTrack;

/* The guards' state for one channel. */
typedef struct {
  EnhOffsetState offset;
  EnhHumState *hum;
  EnhLinkState *link; /* to the channel before it */
} EnhChannelGuards;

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
  float least_gain, last_least_gain;
  float wet, dry; /* the present shares of enhanced and original signal */
  bool started;   /* until then there is nothing to fade from */

  EnhProfile profile;

  EnhChannel *channels;
  EnhSpectrum *spectra; /* of each channel's delayed frame */
  EnhChannelGuards *guards;
  EnhTrack *tracks;
  uint64_t linked; /* bit c: channel c shares the track of the channel before it */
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

/* With no attenuation limit, the rule's gains are all that acts on the signal. */
static inline bool enh_is_guarded(const Enh *enh) { return enh->least_gain > 0; }

/* The guards that decide for themselves what is noise. A profile means that one noise and nothing
 * else, so they rest while one is in use or being learned. */
static inline bool enh_guards_listen(const Enh *enh) {
  return enh_is_guarded(enh) && enh->plan->params.noise_estimator != ENH_NOISE_PROFILE &&
         !enh->controls.learn_noise;
}

/* How many channels share the track that starts at this one. */
static inline size_t enh_track_width(const Enh *enh, size_t track) {
  size_t end = track + 1;
  while (end < enh->config.channels && enh->linked >> end & 1)
    end++;
  return end - track;
}
static inline void *enh_rule_state(const Enh *enh, size_t track) {
  return enh->plan->rule_states + track * enh->plan->rule.state_size;
}
static inline size_t enh_sample_size(const Enh *enh) {
  return enh->config.format == ENH_FORMAT_S16 ? sizeof(int16_t) : sizeof(float);
}

/* Makes a pending plan the present one, and carries the estimates over. */
void enh_adopt_pending_plan(Enh *enh);
/* Decides which channels share a track in this hop. */
void enh_link_channels(Enh *enh);
/* Returns the hops, by age, that were a mute. The track starts afresh after one that misled it. */
uint64_t enh_follow_mutes(Enh *enh, size_t track, size_t width);
