/* One channel's way into the frequency domain and back. */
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

/* Two buffers of the transform's size, with a block of slack. */
typedef struct {
  float *frame, *packed;
} EnhScratch;

typedef struct {
  float *history_end; /* just past the newest sample */
  float *sum;         /* overlap-add; starts with the finished hop */
  uint64_t audible;   /* bit n: the hop n hops ago was not digital silence */
} EnhChannel;

/* Whether the frame holds any sound, and whether it is clear of digital silence. */
bool enh_frame_has_sound(const EnhFraming *framing, uint64_t audible);
bool enh_frame_is_complete(const EnhFraming *framing, uint64_t audible);

/* from is this channel's first sample, or NULL for silence. kept is the history to maintain. */
void enh_channel_read(EnhChannel *channel, const EnhKernels *kernels, const EnhConfig *config,
                      size_t hop, size_t kept, const void *from);
void enh_channel_window(const EnhChannel *channel, const EnhKernels *kernels, const EnhStft *stft,
                        float *frame);
void enh_channel_analyse(const EnhChannel *channel, const EnhKernels *kernels, const EnhStft *stft,
                         EnhScratch scratch, EnhSpectrum to);
void enh_channel_synthesise(EnhChannel *channel, const EnhKernels *kernels, const EnhStft *stft,
                            EnhScratch scratch, EnhSpectrum from, const float *gain);
void enh_channel_write(EnhChannel *channel, const EnhKernels *kernels, const EnhConfig *config,
                       const EnhFraming *framing, EnhFade fade, float *scratch, void *to);
