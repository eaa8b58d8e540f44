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

/* Sound rarely rests on zero for a millisecond. */
enum { SILENT_RUNS_PER_SECOND = 1000 };

static size_t least_history(const EnhFraming *f) { return f->rate * ENH_LEAST_HISTORY_MS / 1000; }

/* The oldest frame in the ring must be there to analyse again, should the window change. */
static size_t history_size(const EnhFraming *f) {
  return enh_padded(enh_max(f->size + 2 * f->lookahead * f->hop, least_history(f)));
}

EnhScratch enh_scratch_lay_out(EnhArena *arena, const EnhFraming *f) {
  const size_t count = enh_max(f->size, least_history(f)) + 2 * ENH_BLOCK;
  float *frame = enh_take_floats(arena, count);
  return (EnhScratch){frame, enh_take_floats(arena, count)};
}

/* The history slides along its buffer for this many hops before it has to be moved back. */
enum { SLIDING_HOPS = 4 };

EnhChannel enh_channel_lay_out(EnhArena *arena, const EnhFraming *f) {
  const size_t framed = enh_max(f->analysis + 2 * f->lookahead * f->hop, f->latency);
  const size_t count = history_size(f) + SLIDING_HOPS * f->hop + f->tail + ENH_BLOCK;
  EnhChannel channel = {.kept = enh_max(framed, least_history(f))};
  float *history = enh_take_floats(arena, count), *removed = enh_take_floats(arena, count);
  if (arena->base) {
    channel.history_end = history + history_size(f);
    channel.removed_end = removed + history_size(f);
  }
  channel.sum = enh_take_floats(arena, f->span + f->hop + ENH_BLOCK);
  channel.ring = enh_take_floats(arena, enh_ring_length(f) * 2 * f->padded);
  return channel;
}

void enh_channel_reset(EnhChannel *channel, const EnhFraming *f) {
  enh_clear(channel->history_end - channel->kept, channel->kept);
  enh_clear(channel->sum, f->span);
  enh_clear(channel->ring, enh_ring_length(f) * 2 * f->padded);
  channel->audible = channel->removal_left = 0;
}

/* Makes room for one more hop at the end of the history. */
static void move_on(EnhChannel *channel, size_t hop) {
  if (channel->slid++ < SLIDING_HOPS) {
    channel->history_end += hop;
    channel->removed_end += hop;
    return;
  }
  channel->slid = 0;
  float **const ends[] = {&channel->history_end, &channel->removed_end};
  const size_t count = channel->kept - hop;
  for (size_t i = 0; i < 2; i++) {
    const float *from = *ends[i] - count;
    *ends[i] -= SLIDING_HOPS * hop;
    if (i == 0 || channel->removal_left > 0)
      memmove(*ends[i] - channel->kept, from, count * sizeof(float));
  }
}

static EnhSpan find_sound(const float *samples, const EnhFraming *f, uint64_t audible) {
  if (!(audible & 1))
    return (EnhSpan){};
  size_t first = 0, end = f->hop;
  while (!(audible & 2) && samples[first] == 0)
    first++;
  while (samples[end - 1] == 0)
    end--;
  const bool ends = (f->hop - end) * SILENT_RUNS_PER_SECOND >= f->rate;
  return (EnhSpan){first, (ends ? end : f->hop) - first};
}

void enh_channel_read(EnhChannel *channel, const EnhKernels *kernels, const EnhConfig *config,
                      const EnhFraming *framing, const void *from) {
  const size_t hop = framing->hop;
  move_on(channel, hop);
  float *newest = channel->history_end - hop;
  channel->newest = channel->newest + 1 < enh_ring_length(framing) ? channel->newest + 1 : 0;
  channel->audible <<= 1;
  if (from)
    channel->audible |= kernels->samples->read[config->format](newest, from, config->channels, hop);
  else
    enh_clear(newest, hop);
  channel->sound = find_sound(newest, framing, channel->audible);
  if (channel->removal_left > 0) {
    enh_clear(channel->removed_end - hop, hop);
    memmove(channel->passing + 1, channel->passing, ENH_MOST_LATENCY_HOPS * sizeof(float));
    channel->passing[0] = 0;
    channel->removal_left -= enh_min(channel->removal_left, hop);
  }
}

float *enh_channel_removal(EnhChannel *channel, const EnhFraming *framing) {
  if (channel->removal_left == 0) {
    enh_clear(channel->removed_end - channel->kept, channel->kept);
    memset(channel->passing, 0, sizeof channel->passing);
  }
  channel->removal_left = channel->kept + 2 * framing->hop;
  return channel->removed_end - framing->hop;
}

static inline void add_groups(float *restrict to, const float *restrict from, float weight,
                              size_t factor, size_t count) {
  for (size_t i = 0; i < count; i++) {
    float sum = 0;
    for (size_t j = 0; j < factor; j++)
      sum += from[i * factor + j];
    to[i] += weight * sum;
  }
}

void enh_channel_narrowband(const EnhChannel *channel, const EnhFraming *framing, size_t age,
                            size_t count, float *to) {
  const size_t factor = enh_narrowband_factor(framing), back = age * framing->hop + count * factor;
  enh_clear(to, count);
  for (int part = 0; part <= (channel->removal_left > 0); part++) {
    const float *from = (part ? channel->removed_end : channel->history_end) - back;
    const float weight = (part ? -1.0f : 1.0f) / (float)factor;
    /* A constant factor lets the compiler vectorise the commonest rates. */
    if (factor == 1)
      add_groups(to, from, weight, 1, count);
    else if (factor == 2)
      add_groups(to, from, weight, 2, count);
    else
      add_groups(to, from, weight, factor, count);
  }
}

float enh_channel_removed_power(const EnhChannel *channel, const EnhKernels *kernels,
                                const EnhFraming *f) {
  if (channel->removal_left == 0)
    return 0;
  const float *first = channel->removed_end - f->lookahead * f->hop - f->frame;
  return kernels->guard->moments(first, 0, f->frame).squares / (float)f->frame;
}

void enh_channel_window(const EnhChannel *channel, const EnhKernels *kernels, const EnhStft *stft,
                        size_t age, float *frame) {
  const EnhFraming *f = &stft->framing;
  const size_t back = f->size - f->tail + age * f->hop;
  if (channel->removal_left > 0)
    kernels->samples->multiply_difference(frame, channel->history_end - back,
                                          channel->removed_end - back, stft->windows, f->size);
  else
    kernels->samples->multiply(frame, channel->history_end - back, stft->windows, f->size);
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
                       const EnhFraming *framing, const float least_gains[2], EnhFade fade,
                       float *scratch, void *to) {
  const float *dry = channel->history_end - framing->latency;
  float *result = channel->sum;
  if (channel->removal_left > 0) {
    const float *passing = channel->passing + framing->latency / framing->hop - 1;
    const float offsets[2] = {(1 - least_gains[0]) * passing[1], (1 - least_gains[1]) * passing[0]};
    kernels->samples->restore(scratch, result, channel->removed_end - framing->latency, least_gains,
                              offsets, framing->hop);
    result = scratch;
  }
  keep_silence(result, dry, framing, channel->audible);
  if (fade.wet != 1 || fade.dry != 0 || fade.wet_step != 0 || fade.dry_step != 0) {
    kernels->samples->fade(scratch, result, dry, fade, framing->hop);
    result = scratch;
  }
  kernels->samples->write[config->format](to, result, config->channels, framing->hop);
}
