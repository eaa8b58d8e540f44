/* Every loop that runs per sample or per bin. The sources here are built once per instruction set.
 * Counts of bins are multiples of ENH_BLOCK; arrays of samples have ENH_BLOCK floats of slack. */
#pragma once

#include <stdint.h>

#include "enhance.h"
#include "kernels/network.h"
#include "support/memory.h"

/* About -200 dB: it keeps ratios finite, and is far below any recording. */
#define ENH_TINY_POWER 1e-20f
#define ENH_MAX_SNR 1e12f

typedef struct {
  float *re, *im;
} EnhSpectrum;

/* A linear change in the shares of enhanced and original signal, over one hop. */
typedef struct {
  float wet, wet_step, dry, dry_step;
} EnhFade;

typedef struct {
  /* One channel out of interleaved audio, made finite. Returns whether any of it is not zero. */
  bool (*read[2])(float *to, const void *from, size_t stride, size_t count);
  void (*write[2])(void *to, const float *from, size_t stride, size_t count);
  void (*multiply)(float *to, const float *a, const float *b, size_t count);
  /* (a - less) * b */
  void (*multiply_difference)(float *to, const float *a, const float *less, const float *b,
                              size_t count);
  /* Moves sum on by one hop, and adds the windowed frame. */
  void (*overlap_add)(float *sum, const float *frame, const float *window, size_t hop,
                      size_t count);
  void (*fade)(float *to, const float *wet, const float *dry, EnhFade fade, size_t count);
  /* wet + gain * removed + offset, where gain and offset move from one value to the other. */
  void (*restore)(float *to, const float *wet, const float *removed, const float gains[2],
                  const float offsets[2], size_t count);
  /* Adds a straight line, which is at its start one sample before the first. */
  void (*add_ramp)(float *to, float start, float end, size_t count);
} EnhSampleKernels;

/* The estimates for one group of channels that share a gain. Each array has a value per bin. */
typedef struct {
  float *power, *noise;
  float *gamma, *xi; /* a posteriori and a priori SNR */
  float *clean;      /* estimated speech power over noise power */
  float *gain;       /* as the rule gave it */
  float *applied;    /* within the attenuation limit */
} EnhBins;

typedef struct {
  float input, output, noise;
} EnhPowerSums;

typedef struct {
  /* Between a real signal's spectrum and the complex transform, of size half, of its sample pairs.
   */
  void (*split)(EnhSpectrum to, const float *packed, EnhSpectrum twiddle, size_t half);
  void (*merge)(float *packed, EnhSpectrum from, const float *gain, EnhSpectrum twiddle,
                size_t half);
  /* A complex transform from two of half the size: deal() parts the even points from the odd, and
   * join() adds their transforms. turns holds (cos, cos) for each odd bin, then (-sin, sin). */
  void (*deal)(float *to, const float *from, size_t points);
  void (*join)(float *to, const float *from, const float *turns, float sign, size_t points);
  /* power = keep * power + share * |spectrum|^2 */
  void (*add_power)(float *power, EnhSpectrum spectrum, float keep, float share, size_t bins);
  void (*approach)(float *average, const float *value, float share, size_t bins);
  void (*limit)(float *to, const float *from, float low, float high, size_t bins);
  float (*total)(const float *values, size_t bins);
  float (*dot)(const float *a, const float *b, size_t bins);
  /* Of the power, of gain^2 * power and of the noise. */
  EnhPowerSums (*sum_powers)(const EnhBins *bins, const float *gain, size_t count);
} EnhSpectrumKernels;

/* The noise tracker's memory. */
typedef struct {
  float *presence, *smoothed, *peak, *minimum, *last_minimum;
} EnhTracker;

/* The share of each hop in the tracker's three averages. */
typedef struct {
  float noise, presence, smoothed;
} EnhTrackerRates;

typedef struct {
  /* Overwrites gamma. */
  void (*track_noise)(const EnhBins *bins, const EnhTracker *tracker, EnhTrackerRates rates,
                      size_t first, size_t end);
  /* The share of bins whose power has held steady over the last two windows. */
  float (*steady_share)(const EnhTracker *tracker, size_t count);
  /* Starts a new window. It can first lift the noise to the least power of the last two. */
  void (*end_window)(const EnhBins *bins, const EnhTracker *tracker, bool lift, size_t count);
  /* Moves the noise by this share towards its expected power, given xi. */
  void (*follow_prior)(const EnhBins *bins, float share, size_t count);
  /* Of speech over noise, as the mean from bin `first` up to `end`. */
  float (*log_likelihood_ratio)(const EnhBins *bins, size_t first, size_t end);
  void (*decision_directed)(const EnhBins *bins, float smoothing, float floor, size_t count);
  /* Stores max(|Y| - sqrt(noise), 0)^2, and returns its sum over the noise's. */
  float (*subtract_amplitude)(float *to, const EnhBins *bins, size_t count);
} EnhEstimateKernels;

enum { ENH_FIT_DEGREE = 5, ENH_FIT_TERMS = 2 * ENH_FIT_DEGREE + 1 };
/* For each block of bins, numerator terms 0 to 5 and then denominator terms 1 to 5. */
typedef float EnhFitBlock[ENH_FIT_TERMS][ENH_BLOCK];

/* A curve's table holds log2(P / (v + 4)), evenly spaced within each octave of v. */
enum {
  ENH_CURVE_OCTAVES_BELOW_1 = 20,
  ENH_CURVE_OCTAVES = 40,
  ENH_CURVE_LEAST_BITS = 4, /* 16 steps in an octave */
};

static inline size_t enh_curve_points(int step_bits) {
  return ((size_t)ENH_CURVE_OCTAVES << step_bits) + 2;
}

/* A robust table's row is even in gbar / (gbar + 3). A cell holds the square roots of the gains at
 * its two ends, in 16 bits each, so that one load serves a bin. */
enum { ENH_ROBUST_CELLS = 256, ENH_ROBUST_KNEE = 3 };
enum { ENH_ROBUST_LOWEST_DB = -45, ENH_ROBUST_ROWS = 72, ENH_ROBUST_MARGIN = ENH_BLOCK };

typedef struct {
  float smoothing, delta, blend, floor;
  bool complex_output;
  const float *diagonal;     /* of the noisy correlation matrix */
  float *share, *last_power; /* scratch */
  size_t last_bin;
} EnhMultidimFrame;

typedef struct {
  void (*wiener)(const EnhBins *bins, size_t count);
  /* The last block serves all bins above it. */
  void (*fitted)(const EnhBins *bins, const EnhFitBlock *fits, size_t blocks, size_t count);
  /* The same with less work, where gamma is 1 + xi and so v is xi. */
  void (*fitted_to_prior)(const EnhBins *bins, const EnhFitBlock *fits, size_t blocks,
                          size_t count);
  /* start is where each bin's row begins. */
  void (*tabulated)(const EnhBins *bins, const float *table, int step_bits, const int32_t *start,
                    size_t count);
  /* The mean of the frames, which lie count apart, over the noise. */
  void (*mean_snr)(float *to, const float *frames, size_t frame_count, const float *noise,
                   size_t count);
  void (*subtraction)(const EnhBins *bins, const float *mean_snr, size_t count);
  void (*robust)(const EnhBins *bins, const float *mean_snr, const uint32_t *table,
                 const int32_t *start, size_t count);
  /* The row for each bin's prior. average and scratch have ENH_ROBUST_MARGIN on both sides. */
  void (*tracked_rows)(int32_t *start, float *average, const float *noise, float *scratch,
                       size_t bins);
  void (*fitted_rows)(int32_t *start, const float *noise, float level_db, size_t count);
  /* previous holds the last output of each channel, and is updated. */
  void (*multidim)(const EnhBins *bins, const EnhMultidimFrame *frame, const EnhSpectrum *noisy,
                   float *previous, size_t channels, size_t count);
} EnhGainKernels;

typedef struct {
  float sum, squares;
} EnhMoments;

/* Of two channels' changes: the sum of each one's squares, and of their products. */
typedef struct {
  float energy[2], product;
} EnhChanges;

enum { ENH_SERIES_BLOCK = 2 * ENH_BLOCK };

typedef struct {
  /* Of the values less the centre. */
  EnhMoments (*moments)(const float *values, float centre, size_t count);
  /* The sum of (a - b)^2. */
  float (*distance)(const float *a, const float *b, size_t count);
  /* Points on the unit circle, at the angles first + i step. */
  void (*circle)(EnhSpectrum to, double first, double step, size_t count);
  /* For each point z, in whole ENH_SERIES_BLOCKs: the real part of the sum of terms[n] z^n. */
  void (*series)(float *to, EnhSpectrum points, size_t count, EnhSpectrum terms, size_t term_count);
  /* Replaces each point z by the sum of samples[n] z^n: a Fourier transform at any frequencies. */
  void (*transform)(EnhSpectrum points, size_t count, const float *samples, size_t length);
  /* Sets each amplitude against its average, which then moves by the share. The second channel's
   * averages follow the first's. */
  EnhChanges (*compare_changes)(const EnhSpectrum spectra[2], float *averages, float share,
                                size_t bins);
} EnhGuardKernels;

typedef struct {
  const char *name;
  const EnhSampleKernels *samples;
  const EnhSpectrumKernels *spectrum;
  const EnhEstimateKernels *estimate;
  const EnhGainKernels *gain;
  const EnhGuardKernels *guard;
  const EnhNetworkKernels *network;
} EnhKernels;

/* The widest set that both the limit and the CPU allow. */
const EnhKernels *enh_select_kernels(EnhIsa limit);
