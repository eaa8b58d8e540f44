/* The first stage: keeps bins->noise up to date. */
#pragma once

#include "stft/frame.h"

/* The estimator, with its times turned into hops. */
typedef struct {
  EnhNoiseEstimator estimator;
  size_t busy_bins; /* the tracker takes every hop in these, and every other one above them */
  EnhTrackerRates every_hop, every_other_hop;
  float pause_rate, following_rate;
  unsigned following_hops; /* from one update to the next */
  unsigned first_frames, minimum_frames, hangover_frames;
} EnhNoisePlan;

typedef enum {
  ENH_NOISE_FOR_SNR,        /* the statistical path */
  ENH_NOISE_BESIDE_NETWORK, /* for the meters, and any bins that the network does not reach */
  ENH_NOISE_FOR_RULE,       /* from the network, for a rule that takes no xi */
} EnhNoiseUse;

typedef struct EnhNoiseState EnhNoiseState;

EnhNoisePlan enh_plan_noise(const EnhParams *params, const EnhFraming *framing, EnhNoiseUse use);
size_t enh_noise_state_size(size_t room);
void enh_regrid_noise(EnhNoiseState *state, const EnhRegrid *change);

/* profile is the held noise, which is zero if there is none. */
void enh_estimate_noise(const EnhNoisePlan *plan, EnhNoiseState *state, const float *profile,
                        const EnhFrame *frame);
/* In its place, once a network has set xi in every bin: the noise is what the network left over. */
void enh_follow_network(const EnhNoisePlan *plan, EnhNoiseState *state, const EnhFrame *frame);
