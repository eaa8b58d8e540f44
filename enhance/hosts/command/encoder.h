/* Encodes one audio track, as like the input as the container allows. */
#pragma once

#include <libavutil/audio_fifo.h>

#include "decoder.h"
#include "formats.h"
#include "survey.h"

typedef struct {
  Decoder *decoder;
  AVCodecContext *codec;
  SwrContext *converter;
  AVAudioFifo *waiting;
  AVFrame *frame;
  /* In samples at the codec's rate. */
  int64_t lead, skip; /* silence still to add at the start, and sound still to cut there */
  int64_t first_time, next_time, offset, last_dts;
  bool is_ended;
} Encoder;

/* Null on failure. */
Encoder *encoder_open(Decoder *decoder, const Survey *survey, const Container *container,
                      const AVOutputFormat *muxer);
void encoder_close(Encoder *encoder);
/* The samples by which the encoder delays the sound, unless the container can hide them. */
int encoder_visible_delay(const Encoder *encoder, const Container *container);
/* Puts the first sample at a time in seconds, with silence before it or its start cut off if the
 * container leaves no other way. The first `spare` samples hold nothing, so the encoder's delay may
 * replace them. Returns the number of samples that were cut. */
int64_t encoder_start(Encoder *encoder, const Container *container, double time, int spare);
/* No samples means the end. */
void encoder_write(Encoder *encoder, const float *samples, size_t count);
/* Returns 0, AVERROR(EAGAIN) if it needs more samples, or AVERROR_EOF at the end or on failure. */
int encoder_read(Encoder *encoder, AVPacket *packet);
/* The encoder that --codec names, or null. */
const AVCodec *find_encoder(const char *name);
