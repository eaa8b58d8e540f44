/* The models as their kernels see them. enhance/train defines the same networks. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
  ENH_LINEAR_BANDS = 40,
  ENH_PHASE_BANDS = 48,
  ENH_NARROW_BANDS = 64, /* those that 8 kHz audio has too */
  ENH_WIDE_BANDS = 80,   /* up to 8 kHz */
  ENH_BANDS = 96,        /* up to 20 kHz */
  ENH_BAND_BLOCK = 16,   /* bands are left out this many at a time */
  ENH_PHASE_BINS = 96,   /* enough for the phase bands at every rate */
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

/* A sum of add_quads() spans at most one run of inputs. The weights of one sign that go into either
 * half of it add up to no more than the limit, so it cannot overflow. */
enum { ENH_RUN = 64, ENH_SUM_LIMIT = INT16_MAX / ENH_LARGEST_BYTE };
enum { ENH_TILE = 64 };

/* output = scale * (weights . bytes) + bias. Weights lie as [tile][input / 4][output in tile][4].
 */
typedef struct {
  int8_t *weights;
  float *scale, *bias;
} EnhLayer;

/* The small model, and the first part of the large one. */
typedef struct {
  EnhLayer encode; /* gives steps of a byte, plus a half for rounding */
  EnhLayer input[ENH_RECURRENT_LAYERS], recurrent[ENH_RECURRENT_LAYERS], decode;
  EnhLayer gather;  /* has a set of biases for each count of band blocks, from one up */
  EnhLayer scatter; /* has a tile for each block of bands */
  float refine[ENH_CHANNELS];
  float voice[ENH_WIDTH], voice_bias;
} EnhNetwork;

enum {
  ENH_MAX_LOOKAHEAD = 2,
  ENH_FILTER_TAPS = 2 * ENH_MAX_LOOKAHEAD + 1,
  ENH_FILTER_BINS = 64, /* enough for the linear bands at every rate */
  ENH_FOLD = 4,
  ENH_GROUPS = ENH_BANDS / ENH_FOLD,
  ENH_BAND_INPUTS = 32,
  ENH_HEAD_CHANNELS = 16,
  ENH_SQUEEZED = 8,
  ENH_DETAIL = 16,
  ENH_MAX_BLOCKS = 32,
  ENH_MAX_REFINER_WIDTH = 256,
};

/* A layer of the refiner, in tiles of 16 outputs. Both counts are padded to multiples of 16. Each
 * row of input finds its own scale, so the zero of its bytes is taken off apart from the bias. */
typedef struct {
  EnhLayer layer;
  int32_t *zeros;
  size_t inputs, outputs;
} EnhProjection;

/* A group block has a mixing matrix for each head; a wide block has squeeze and expand. */
typedef struct {
  EnhProjection squeeze, gates, out, expand;
  float *mix;
} EnhBlock;

/* What the large model adds: it hears further ahead, and revises the small one's answer. */
typedef struct {
  size_t width, block_count;
  EnhProjection fold, summary, unfold, skip, answer;
  float *place;
  EnhBlock blocks[ENH_MAX_BLOCKS];
} EnhRefiner;

/* In floats. Each block takes the same room for its memory, whichever its kind. */
static inline size_t enh_refiner_memory(const EnhRefiner *refiner) {
  return (size_t)ENH_BANDS * ENH_BAND_INPUTS + refiner->block_count * ENH_GROUPS * refiner->width;
}
static inline size_t enh_refiner_scratch(const EnhRefiner *refiner) {
  const size_t blocks = 4 * refiner->width, head = refiner->width + 4 * ENH_FOLD * ENH_DETAIL;
  return ENH_GROUPS * (refiner->width + (blocks > head ? blocks : head));
}

/* A matrix that is zero away from its diagonal: each block of outputs reads one run of inputs. */
typedef struct {
  struct EnhRun {
    uint16_t first, count;
    bool diagonal; /* each output's run starts one input later than the last one's */
  } *runs;
  float *weights; /* a block for each input of each run */
} EnhBanded;

/* Runs are this multiple long, so a vector of inputs needs that much slack. */
enum { ENH_BAND_RUN_MULTIPLE = 4 };
typedef float EnhBandValues[ENH_BANDS + ENH_BAND_BLOCK];

/* A band of many bins is summed on its own: in a block's run, most weights would be zero. */
typedef struct {
  size_t first, count; /* count is a multiple of ENH_BLOCK */
  float *weights;
} EnhBroadBand;

/* How one transform's bins map to one model's bands. */
typedef struct {
  EnhBanded to_bands, to_bins; /* to_bands gives the first ENH_NARROW_BANDS */
  EnhBroadBand broad[ENH_BANDS - ENH_NARROW_BANDS];
  size_t bins; /* covered by the bands, padded */
  int heard;   /* the bands that the network takes in */
  int refined; /* the bands worth an answer; the last speaks for any bins above it */
  float advance_re[ENH_PHASE_BINS], advance_im[ENH_PHASE_BINS]; /* undoes 10 ms of rotation */
  float centre_re, centre_im; /* corrects the group delay for the transform's length */
  /* Undoes each band's rotation from the filtered frame to each tap's. */
  float turn_re[ENH_FILTER_TAPS][ENH_PHASE_BANDS], turn_im[ENH_FILTER_TAPS][ENH_PHASE_BANDS];
} EnhBands;

/* Products of neighbours in frequency and in time, summed over channels: re, im, re, im. */
typedef float EnhPhaseProducts[4][ENH_PHASE_BINS];

/* The bytes of four channels of each band in one word, between margins for the convolutions. */
typedef struct {
  int32_t below[ENH_BAND_BLOCK];
  int32_t bands[ENH_BANDS + ENH_BAND_BLOCK];
} EnhPlane;

/* What the features remember of each band's log power. */
typedef struct {
  float last[ENH_BANDS], recent[ENH_BANDS], floor[ENH_BANDS];
  float level, frames;
} EnhFeatureState;

typedef struct {
  float cell[ENH_RECURRENT_LAYERS][ENH_WIDTH], hidden[ENH_RECURRENT_LAYERS][ENH_WIDTH];
} EnhNetworkState;

/* The complex filter's taps for the lowest bins, oldest frame first. */
typedef struct {
  float re[ENH_FILTER_TAPS][ENH_FILTER_BINS], im[ENH_FILTER_TAPS][ENH_FILTER_BINS];
} EnhFilter;

/* What the small network made of the newest frame. */
typedef struct {
  EnhBandValues log_xi;
  EnhPlane features[ENH_FEATURES / 4];
  float summary[ENH_WIDTH];
} EnhAnswer;

typedef struct {
  /* Adds one channel's share, to nothing if it is the first. earlier is its re and then its im of
   * 10 ms ago, and is updated. */
  void (*add_phase)(EnhPhaseProducts products, const EnhBands *bands, const float *re,
                    const float *im, float *earlier, float share, bool first);
  void (*features)(EnhPlane *features, const EnhBands *bands, EnhFeatureState *state,
                   const float *power, EnhPhaseProducts products);
  /* xi / (1 + xi) for each refined band, from ln xi. */
  void (*wiener)(float *wiener, const float *log_xi, const EnhBands *bands);
  /* Sets xi and gamma of the covered bins. */
  void (*spread)(float *xi, float *gamma, const EnhBands *bands, const float *wiener, float floor);
  /* Adds one tap's frame to the gained spectrum, in step with the gain's excess over its floor. */
  void (*add_tap)(float *to_re, float *to_im, const EnhFilter *filter, int tap, const float *re,
                  const float *im, const float *gain, float least_gain);
} EnhBandKernels;

/* Completes an answer from its features. Returns the log odds of speech. */
typedef float EnhInfer(EnhAnswer *answer, const EnhNetwork *network, const EnhBands *bands,
                       EnhNetworkState *state);
/* Gives ln xi and the filter for the frame ENH_MAX_LOOKAHEAD steps before the answer's. */
typedef void EnhRefine(float *log_xi, EnhFilter *filter, const EnhRefiner *refiner,
                       const EnhBands *bands, const EnhAnswer *answer, float *memory,
                       float *scratch);

typedef struct {
  const EnhBandKernels *bands;
  EnhInfer *infer;
  EnhRefine *refine;
} EnhNetworkKernels;
