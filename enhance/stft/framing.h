/* How audio is cut into frames, and the windows that put it back together exactly. */
#pragma once

#include "enhance.h"

/* Lengths are in samples, unless they say hops. A frame ends `tail` zeros before the end of the
 * transform. */
typedef struct {
  size_t rate;
  size_t window; /* an EnhWindow other than auto */
  size_t hop;
  size_t frame;    /* where analysis and synthesis overlap */
  size_t analysis; /* at least the frame */
  size_t analysis_hops;
  size_t tail;
  size_t span;      /* synthesised, at the end of the transform */
  size_t lookahead; /* hops by which the frame that is worked on lags the newest */
  size_t latency;
  size_t size; /* of the transform */
  size_t bins, padded;
} EnhFraming;

/* Framings that differ only in a square-root Hann or asymmetric window may alternate freely:
 * their analysis and synthesis windows have the same product. The look-ahead is in half frames. */
EnhFraming enh_framing(const EnhConfig *config, EnhWindow window, size_t lookahead_steps);
/* The latency at any rate is at most this. */
double enh_framing_latency_ms(const EnhConfig *config, size_t lookahead_steps);

static inline double enh_bin_hz(const EnhFraming *framing) {
  return (double)framing->rate / (double)framing->size;
}
static inline double enh_hop_seconds(const EnhFraming *framing) {
  return (double)framing->hop / (double)framing->rate;
}
/* The share of each hop in an average with this time constant. */
float enh_hop_share(const EnhFraming *framing, double seconds);
/* The factor by which a power changes in each hop, at this pace. */
float enh_hop_rise(const EnhFraming *framing, double db_per_second);
/* At least 1. */
unsigned enh_hops_in(const EnhFraming *framing, double seconds);
/* How many bins lie at or below a frequency, rounded up to whole blocks. */
size_t enh_bins_up_to(const EnhFraming *framing, double hz);

/* The analysis window, as long as the transform, and then the synthesis window over the span.
 * White noise of variance 1 gets power 1 in each bin. Shared: see enh_shared_acquire(). */
const float *enh_windows_acquire(const EnhFraming *framing, EnhStatus *status, EnhError *error);

/* Gives each new bin the mean of the old ones that it covers. The spacings are in Hz. */
void enh_resample_bins(float *to, size_t to_bins, double to_hz, const float *from, size_t from_bins,
                       double from_hz);

/* A change of transform, for arrays of `room` floats. */
typedef struct {
  const EnhFraming *from, *to;
  size_t room;
  float *scratch;
} EnhRegrid;

/* Moves an array to the new transform's bins. */
void enh_regrid(const EnhRegrid *change, float *values);
