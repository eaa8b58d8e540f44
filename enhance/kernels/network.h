/* The learned a priori SNR as its kernels see it. enhance/train defines the same network. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
  ENH_BANDS = 80,
  ENH_LEVEL_BANDS = 64, /* those that 8 kHz audio has too */
  ENH_PHASE_BANDS = 48,
  ENH_PHASE_BINS = 96, /* enough for those bands at every rate */
  ENH_FEATURES = 8,
  ENH_CHANNELS = 16,
  ENH_CONTEXT = 4,
  ENH_WIDTH = 64,
  ENH_GATES = 4,
  ENH_RECURRENT_LAYERS = 2,
  ENH_TAPS = 3,
};

/* Activations have seven bits: value = (byte - zero) / steps. */
enum { ENH_LARGEST_BYTE = 127, ENH_SIGNED_ZERO = 64 };
enum { ENH_FEATURE_STEPS = 16, ENH_RECTIFIED_STEPS = 32 };
enum { ENH_HIDDEN_STEPS = 63, ENH_SUMMARY_STEPS = 31 };

/* A sum of add_quads() spans at most one run of inputs. The weights of one sign that go into
 * either half of it add up to no more than the limit, so that no input can make it overflow. */
enum { ENH_RUN = 64, ENH_SUM_LIMIT = INT16_MAX / ENH_LARGEST_BYTE };
enum { ENH_TILE = 64 };

/* output = scale * (weights . bytes) + bias. Weights lie as [tile][input / 4][output in tile][4].
 */
typedef struct {
  int8_t *weights;
  float *scale, *bias;
} EnhLayer;

typedef struct {
  EnhLayer encode, gather, input[ENH_RECURRENT_LAYERS], recurrent[ENH_RECURRENT_LAYERS];
  EnhLayer scatter, decode;
  float refine[ENH_CHANNELS];
} EnhModel;

/* A matrix that is zero away from its diagonal: each block of outputs reads one run of inputs. */
typedef struct {
  struct EnhRun {
    uint16_t first, count;
    bool diagonal; /* each output's run starts one input later than the last one's */
  } * runs;
  float *weights; /* a block for each input of each run */
} EnhBanded;

/* How one transform's bins map to the model's bands. */
typedef struct {
  EnhBanded to_bands, to_bins;
  size_t bins; /* covered by the bands, padded */
  int refined; /* the bands worth an answer; the last speaks for any bins above it */
  float advance_re[ENH_PHASE_BINS], advance_im[ENH_PHASE_BINS]; /* undoes 10 ms of rotation */
  float centre_re, centre_im; /* corrects the group delay for the transform's length */
} EnhBands;

typedef struct {
  _Alignas(64) float last[ENH_BANDS];
  float recent[ENH_BANDS], floor[ENH_BANDS];
  float cell[ENH_RECURRENT_LAYERS][ENH_WIDTH], hidden[ENH_RECURRENT_LAYERS][ENH_WIDTH];
  float level, frames;
} EnhNetworkState;

/* Products of neighbours in frequency and in time, summed over channels: re, im, re, im. */
typedef float EnhPhaseProducts[4][ENH_PHASE_BINS];

typedef struct {
  /* Adds one channel's share, to nothing if it is the first. earlier is its re and then its im of
   * 10 ms ago, and is updated. */
  void (*add_phase)(EnhPhaseProducts products, const EnhBands *bands, const float *re,
                    const float *im, float *earlier, float share, bool first);
  /* Gives xi / (1 + xi) for each refined band. */
  void (*infer)(float *wiener, const EnhModel *model, const EnhBands *bands, EnhNetworkState *state,
                const float *power, EnhPhaseProducts products);
  /* Sets xi and gamma of the covered bins; above them, holds xi under the ceiling. */
  void (*spread)(float *xi, float *gamma, const EnhBands *bands, const float *wiener, float floor,
                 float ceiling, size_t count);
} EnhNetworkKernels;
