/* WAV's chunks, which FFmpeg would drop or rewrite: bext, iXML, cue points and all the others. */
#pragma once

#include "source.h"

typedef struct {
  Span before, samples, after; /* the chunks before the samples, and whatever follows them */
  bool is_unfinished;          /* the header states too few samples, or does not say */
  bool is_cut;                 /* it states more than there are */
} Wav;

bool wav_scan(const Source *source, Wav *wav);

typedef struct {
  const Source *original; /* whose chunks to keep; may be null */
  bool keeps_format;      /* its format chunk is still true */
  bool is_rf64, may_grow; /* RF64 for certain, or should it pass 4 GB */
  int64_t fact, samples;  /* where these were written */
} WavWriter;

/* `made` is the header from FFmpeg's muxer. */
void wav_write_header(WavWriter *writer, const Source *made, AVIOContext *to);
/* False if the samples were too many for the header. */
bool wav_write_trailer(const WavWriter *writer, int bytes_per_frame, AVIOContext *to);
