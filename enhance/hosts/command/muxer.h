/* Writes the container: its streams, and everything in the input that is not a stream. */
#pragma once

#include <libavcodec/avcodec.h>

#include "formats.h"
#include "mp4.h"
#include "output.h"
#include "wav.h"

typedef struct {
  Job *job;
  Demuxer *input;
  const Container *container;
  const char *extension;
  Output *output;
  AVFormatContext *format;
  int64_t offset;    /* microseconds from the input's timestamps to the output's */
  bool is_same_kind; /* of container as the input */
  bool is_same_name; /* extension as the input */
  bool carries_tags; /* byte for byte, not through FFmpeg */
  WavWriter wav;
  Mp4Copy *mp4_copies;
  int64_t *last_dts;
  const AVStream **origins; /* of each output stream */
} Muxer;

/* Close the muxer even if this fails. */
bool muxer_open(Muxer *muxer, Demuxer *input, const Container *container, const char *extension,
                Output *output);
void muxer_close(Muxer *muxer);
/* A stream that is like one of the input's, and a copy of it unless there is an encoder. */
AVStream *muxer_add(Muxer *muxer, const AVStream *from, const AVCodecContext *encoder);
/* Whether the stream's copy gets the input's own description, in an MP4 or a MOV. */
bool muxer_carries(const Muxer *muxer, const AVStream *from);
/* Hides the pictures that follow the stated end of a copied stream, if the container can. */
bool muxer_hide_end(Muxer *muxer, const AVStream *from);
/* Adds cover art in the container's own way, or notes that it cannot. */
void muxer_add_cover(Muxer *muxer, const AVStream *from);
bool muxer_start(Muxer *muxer);
/* Takes the packet, whose times are the output's but in the given time base. */
bool muxer_write(Muxer *muxer, AVStream *stream, AVPacket *packet, AVRational time_base);
/* Also reads the result back, and notes what the container did not keep. */
bool muxer_finish(Muxer *muxer);
