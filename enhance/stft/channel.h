/* One channel's way into the frequency domain and back. Ages count hops back from the newest. */
#pragma once

#include "stft/fft.h"
#include "stft/framing.h"

typedef struct {
  EnhFraming framing;
  const EnhFft *fft;
  const float *windows;
} EnhStft;

/* Does nothing if *status already holds a failure. */
void enh_stft_init(EnhStft *stft, EnhFraming framing, EnhStatus *status, EnhError *error);
void enh_stft_release(EnhStft *stft);

/* The guards look this far back, whatever the frame. */
enum { ENH_LEAST_HISTORY_MS = 41 };
enum { ENH_MOST_LATENCY_HOPS = 8 };

/* Two buffers, each as long as the transform and as that history, with two blocks of slack. */
typedef struct {
  float *frame, *packed;
} EnhScratch;

EnhScratch enh_scratch_lay_out(EnhArena *arena, const EnhFraming *largest);

typedef struct {
  size_t first, count;
} EnhSpan;

typedef struct {
  float *history_end;  /* just past the newest sample */
  float *removed_end;  /* likewise, for what the guards take out of it before the analysis */
  size_t kept;         /* samples of history */
  size_t slid;         /* hops since the history was last moved back */
  size_t removal_left; /* samples until all that was removed has left the history */
  float *sum;          /* overlap-add; starts with the finished hop */
  float *ring;         /* the last enh_ring_length() spectra */
  size_t newest;       /* its place in the ring */
  uint64_t audible;    /* bit n: the hop of age n was not digital silence */
  EnhSpan sound;       /* the newest hop, less any digital silence at its ends */
  float hop_power;     /* of that, without its offset; only while the guards run */
  /* By age, at the end of each hop: the offset among what was removed that the output keeps. */
  float passing[ENH_MOST_LATENCY_HOPS + 1];
} EnhChannel;

/* Takes the arrays, with room for this framing and any smaller one. */
EnhChannel enh_channel_lay_out(EnhArena *arena, const EnhFraming *largest);
void enh_channel_reset(EnhChannel *channel, const EnhFraming *largest);

/* The delayed frame, and as many on each side of it as the look-ahead has hops. */
static inline size_t enh_ring_length(const EnhFraming *framing) {
  return 2 * framing->lookahead + 1;
}

static inline EnhSpectrum enh_channel_spectrum(const EnhChannel *channel, const EnhFraming *framing,
                                               size_t age) {
  const size_t place = channel->newest - age + (age > channel->newest) * enh_ring_length(framing);
  float *re = channel->ring + 2 * place * framing->padded;
  return (EnhSpectrum){re, re + framing->padded};
}

static inline uint64_t enh_frame_hops(const EnhFraming *framing) {
  return (UINT64_C(1) << framing->analysis_hops) - 1;
}

/* Whether the frame of this age holds any sound. */
static inline bool enh_has_sound(const EnhFraming *framing, uint64_t audible, size_t age) {
  return audible >> age & enh_frame_hops(framing);
}

/* Whether any frame in the ring does. */
static inline bool enh_ring_has_sound(const EnhFraming *framing, uint64_t audible) {
  return audible & ((UINT64_C(1) << (framing->analysis_hops + 2 * framing->lookahead)) - 1);
}

/* Whether the delayed frame is clear of digital silence. That takes one hop more than the frame,
 * since sound may have begun anywhere in the first. */
static inline bool enh_is_complete(const EnhFraming *framing, uint64_t audible) {
  return (~audible >> framing->lookahead & (enh_frame_hops(framing) << 1 | 1)) == 0;
}

/* from is this channel's first sample, or nullptr for silence. */
void enh_channel_read(EnhChannel *channel, const EnhKernels *kernels, const EnhConfig *config,
                      const EnhFraming *framing, const void *from);
/* What to take out of the newest hop. It starts as zeros: add to it. */
float *enh_channel_removal(EnhChannel *channel, const EnhFraming *framing);
/* The guards listen for pitch and tones at the rate over this factor, which is 8 kHz or more. */
static inline size_t enh_narrowband_factor(const EnhFraming *framing) {
  return framing->rate / ENH_MIN_RATE;
}
/* The last samples up to the hop of this age, as the analysis sees them but at that lower rate. */
void enh_channel_narrowband(const EnhChannel *channel, const EnhFraming *framing, size_t age,
                            size_t count, float *to);
/* The mean square of what was taken out of the delayed frame. */
float enh_channel_removed_power(const EnhChannel *channel, const EnhKernels *kernels,
                                const EnhFraming *framing);
void enh_channel_window(const EnhChannel *channel, const EnhKernels *kernels, const EnhStft *stft,
                        size_t age, float *frame);
/* Puts the frame of this age in its place in the ring. */
void enh_channel_analyse(const EnhChannel *channel, const EnhKernels *kernels, const EnhStft *stft,
                         EnhScratch scratch, size_t age);
/* Adds gain times the spectrum to the output. With no gain, it adds silence. */
void enh_channel_synthesise(EnhChannel *channel, const EnhKernels *kernels, const EnhStft *stft,
                            EnhScratch scratch, EnhSpectrum from, const float *gain);
/* What was removed comes back at a gain, which moves between these two over the hop. */
void enh_channel_write(EnhChannel *channel, const EnhKernels *kernels, const EnhConfig *config,
                       const EnhFraming *framing, const float least_gains[2], EnhFade fade,
                       float *scratch, void *to);
