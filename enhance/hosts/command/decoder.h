/* One audio track as interleaved floats, in the format of its first frame. */
#pragma once

#include <libavcodec/avcodec.h>
#include <libswresample/swresample.h>

#include "demuxer.h"

/* From this sample on, the track's timestamps run `offset` samples ahead of the count. */
typedef struct {
  int64_t position, offset;
} Jump;

typedef struct {
  Job *job;
  const AVStream *stream;
  int rate, channels, bits; /* bits is 0 after a lossy codec */
  bool is_float;
  AVChannelLayout layout;
  int64_t start;    /* the first sample's time, in samples after the file's origin */
  int64_t position; /* samples read */
  int64_t coded_bytes;

  /* What to do where the timestamps part from the count of samples. With `jumps`, they are only
   * recorded there. Otherwise silence fills a gap, and an overlap is cut if that is allowed. */
  AVFifo *jumps;
  bool cuts_overlaps;
  bool is_quiet; /* a survey does not note gaps, which may yet be kept */

  Demuxer *demuxer, *own_demuxer;
  AVCodecContext *codec;
  SwrContext *converter;
  AVPacket *packet;
  AVFrame *frame, *converted;
  int64_t packet_count, offset, silence, used, end;
  bool is_drained, lost_frame, skipped_delay;
} Decoder;

/* Decodes as far as the first frame. The stream must be wanted. Null on failure. */
Decoder *decoder_open(Demuxer *demuxer, int stream);
void decoder_close(Decoder *decoder);
/* Returns fewer than `count` samples only at the end. */
size_t decoder_read(Decoder *decoder, float *samples, size_t count);
/* The position of a time in seconds, which may lie before the start or be infinite. */
int64_t decoder_position_of(const Decoder *decoder, double seconds);
bool is_lossless(enum AVCodecID codec);
