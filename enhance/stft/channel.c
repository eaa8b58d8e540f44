#include "stft/channel.h"

#include "support/shared.h"

void enh_stft_init(EnhStft *stft, EnhFraming framing, EnhStatus *status, EnhError *error) {
  stft->framing = framing;
  stft->fft = enh_fft_acquire(framing.size, status, error);
  stft->windows = enh_windows_acquire(&framing, status, error);
}

void enh_stft_release(EnhStft *stft) {
  enh_shared_release(stft->fft);
  enh_shared_release(stft->windows);
}

/* The oldest frame in the ring must be there to analyse again, should the window change. */
static size_t history_size(const EnhFraming *f) { return f->size + 2 * f->lookahead * f->hop; }

EnhChannel enh_channel_lay_out(EnhArena *arena, const EnhFraming *f) {
  float *history = enh_take_floats(arena, history_size(f) + f->tail + ENH_BLOCK);
  EnhChannel channel = {
      .history_end = history ? history + history_size(f) : nullptr,
      .kept = enh_max(f->analysis + 2 * f->lookahead * f->hop, f->latency),
  };
  channel.sum = enh_take_floats(arena, f->span + f->hop + ENH_BLOCK);
  channel.ring = enh_take_floats(arena, enh_ring_length(f) * 2 * f->padded);
  return channel;
}

void enh_channel_reset(EnhChannel *channel, const EnhFraming *f) {
  enh_clear(channel->history_end - history_size(f), history_size(f));
  enh_clear(channel->sum, f->span);
  enh_clear(channel->ring, enh_ring_length(f) * 2 * f->padded);
  channel->audible = 0;
}

void enh_channel_read(EnhChannel *channel, const EnhKernels *kernels, const EnhConfig *config,
                      const EnhFraming *framing, const void *from) {
  const size_t hop = framing->hop;
  float *oldest = channel->history_end - channel->kept, *newest = channel->history_end - hop;
  memmove(oldest, oldest + hop, (channel->kept - hop) * sizeof(float));
  channel->newest = channel->newest + 1 < enh_ring_length(framing) ? channel->newest + 1 : 0;
  channel->audible <<= 1;
  if (from)
    channel->audible |= kernels->samples->read[config->format](newest, from, config->channels, hop);
  else
    enh_clear(newest, hop);
}

void enh_channel_window(const EnhChannel *channel, const EnhKernels *kernels, const EnhStft *stft,
                        size_t age, float *frame) {
  const EnhFraming *f = &stft->framing;
  kernels->samples->multiply(frame, channel->history_end + f->tail - f->size - age * f->hop,
                             stft->windows, f->size);
}

void enh_channel_analyse(const EnhChannel *channel, const EnhKernels *kernels, const EnhStft *stft,
                         EnhScratch scratch, size_t age) {
  const EnhSpectrum to = enh_channel_spectrum(channel, &stft->framing, age);
  if (enh_has_sound(&stft->framing, channel->audible, age)) {
    enh_channel_window(channel, kernels, stft, age, scratch.frame);
    enh_fft_forward(stft->fft, kernels, scratch.frame, scratch.packed, to);
  } else {
    enh_clear(to.re, 2 * stft->framing.padded);
  }
}

void enh_channel_synthesise(EnhChannel *channel, const EnhKernels *kernels, const EnhStft *stft,
                            EnhScratch scratch, EnhSpectrum from, const float *gain) {
  const EnhFraming *f = &stft->framing;
  if (gain)
    enh_fft_inverse(stft->fft, kernels, from, gain, scratch.packed, scratch.frame);
  else
    enh_clear(scratch.frame, f->size);
  kernels->samples->overlap_add(channel->sum, scratch.frame + f->size - f->span,
                                stft->windows + f->size, f->hop, f->span);
}

/* Filtering smears sound into the digital silence beside it; this takes that back out. */
static void keep_silence(float *wet, const float *dry, const EnhFraming *f, uint64_t audible) {
  /* Bit 0 is the hop after the finished one, bit 1 that hop, and bit 2 the one before. */
  const uint64_t around = audible >> (f->latency / f->hop - 2);
  if (!(around & 2)) {
    enh_clear(wet, f->hop);
    return;
  }
  for (size_t i = 0; !(around & 4) && i < f->hop && dry[i] == 0; i++)
    wet[i] = 0;
  for (size_t i = f->hop; !(around & 1) && i > 0 && dry[i - 1] == 0; i--)
    wet[i - 1] = 0;
}

void enh_channel_write(EnhChannel *channel, const EnhKernels *kernels, const EnhConfig *config,
                       const EnhFraming *framing, EnhFade fade, float *scratch, void *to) {
  const float *dry = channel->history_end - framing->latency, *result = channel->sum;
  keep_silence(channel->sum, dry, framing, channel->audible);
  if (fade.wet != 1 || fade.dry != 0 || fade.wet_step != 0 || fade.dry_step != 0) {
    kernels->samples->fade(scratch, channel->sum, dry, fade, framing->hop);
    result = scratch;
  }
  kernels->samples->write[config->format](to, result, config->channels, framing->hop);
}
