/* What the three stages of a hop share: noise estimate, then a priori SNR, then gain rule. */
#pragma once

#include "stft/channel.h"

typedef struct EnhFrame EnhFrame;
typedef struct EnhPlan EnhPlan;

/* At 75 % overlap two copies of the network take turns, so that each still steps by 10 ms. */
enum { ENH_MAX_NETWORK_TURNS = 2 };
enum { ENH_EARLIER_BINS = ENH_MAX_NETWORK_TURNS * 2 * ENH_PHASE_BINS };

/* The memory, apart from arrays, of one group of channels that share a gain. */
typedef struct {
  unsigned averaged_frames; /* in the first noise estimate */
  unsigned minimum_frames;  /* in the tracker's present window */
  unsigned hangover_frames; /* until the detector may call a pause */
  unsigned turn;
  float seconds_heard; /* counted only at the start */
  float openness;      /* 0 in a pause, 1 in speech */
  EnhNetworkState network[ENH_MAX_NETWORK_TURNS];
} EnhMemory;

/* One hop of one group of channels. */
struct EnhFrame {
  const EnhKernels *kernels;
  const EnhPlan *plan;
  const EnhFraming *framing;
  const EnhBins *bins;
  EnhMemory *memory;
  size_t channel_count;
  const EnhChannel *channels;
  const EnhSpectrum *spectra;
  const EnhModel *model;
  float *earlier_bins;  /* ENH_EARLIER_BINS for each channel */
  const float *profile; /* the held noise, zero if there is none */
  void *rule_state;     /* plan->rule_state_size bytes for each channel */
  float least_gain;
  bool complete; /* false next to digital silence, where the power is no guide to the noise */
};

typedef void EnhStage(const EnhFrame *frame);

typedef struct {
  /* Acquires tables, and sets rule_state_size and rule_work. May be NULL. */
  EnhStatus (*prepare)(EnhPlan *plan, EnhError *error);
  EnhStage *apply;
  bool takes_prior; /* its gain follows from xi */
} EnhRule;

/* One set of parameters, with all that was computed from it. The setter's thread makes it. */
struct EnhPlan {
  EnhPlan *next_retired;
  EnhParams params;
  EnhSnrEstimator active_snr;
  EnhStft stft;

  EnhStage *estimate_noise;
  EnhTrackerRates tracker_rates;
  float pause_rate, closing_rate;
  unsigned tracker_hops; /* from one update to the next */
  unsigned first_frames, minimum_frames, hangover_frames;

  float smoothing, snr_floor;
  const EnhBands *bands;

  const EnhRule *rule;
  const void *rule_table; /* shared */
  void *rule_work;        /* the rule's own, freed with the plan */
  size_t rule_state_size;
  char *rule_states;

  float *profile; /* NULL unless the parameters bring one */
  uint32_t profile_checksum;
};

/* The share of each hop in an average with this time constant. */
float enh_hop_share(const EnhFraming *framing, double seconds);
/* At least 1. */
unsigned enh_hops_in(const EnhFraming *framing, double seconds);
