/* What the stages of a hop share. Each keeps its own plan and state, and passes on its results in
 * the arrays of `bins`. */
#pragma once

#include "stft/channel.h"

/* One hop of a track: a group of channels that share a gain. With look-ahead this is the delayed
 * frame, and enh_frame_spectrum() gives those around it. */
typedef struct {
  const EnhKernels *kernels;
  const EnhStft *stft;
  const EnhFraming *framing;
  const EnhBins *bins;
  size_t room; /* floats in an array of bins that must serve any framing of the handle */
  size_t channel_count;
  const EnhChannel *channels;
  const EnhSpectrum *spectra; /* of each channel, to be synthesised: a rule may turn their phase */
  EnhScratch scratch;         /* any stage may use it for the length of a call */
  float least_gain;           /* the attenuation limit, or 0 if there is none */
  uint64_t audible;           /* as in EnhChannel, for all the channels, with a mute as silence */
  bool has_sound;             /* the frame is not digital silence */
  bool complete;      /* false next to digital silence, where the power is no guide to the noise */
  bool gamma_from_xi; /* the SNR stage leaves gamma = 1 + xi in every bin */
} EnhFrame;

/* Half frames, which are 10 ms for the models, in hops: 1 at 50 % overlap and 2 at 75 %. */
static inline size_t enh_step_hops(const EnhFraming *framing) {
  return framing->frame / 2 / framing->hop;
}

static inline size_t enh_frame_age(const EnhFraming *framing, int step) {
  return (size_t)((ptrdiff_t)framing->lookahead - step * (ptrdiff_t)enh_step_hops(framing));
}

/* A channel's spectrum `step` half frames after this frame, or before it if step is negative. It
 * reaches as far as the look-ahead both ways, is zero in digital silence, and is read-only. */
static inline EnhSpectrum enh_frame_spectrum(const EnhFrame *frame, size_t channel, int step) {
  return enh_channel_spectrum(&frame->channels[channel], frame->framing,
                              enh_frame_age(frame->framing, step));
}

static inline const EnhChannel *enh_loudest_channel(const EnhFrame *frame) {
  const EnhChannel *loudest = frame->channels;
  for (size_t c = 1; c < frame->channel_count; c++)
    loudest = frame->channels[c].hop_power > loudest->hop_power ? &frame->channels[c] : loudest;
  return loudest;
}
