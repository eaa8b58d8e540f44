/* The chunks of a WAV file, plain or RF64. */
#pragma once

#include "rewrite.h"

enum { WAV_LENGTH_AT = 4, WAV_CHUNK_HEADER = 8 };

typedef struct {
  Span before, samples, after; /* the first and last are whole chunks */
  guint8 *long_lengths;        /* in RF64: of the file, then of the samples; otherwise NULL */
  guint8 *speakers;            /* the mask of an extensible format; otherwise NULL */
  gboolean is_unfinished;      /* the samples go on past their stated length */
} Wav;

/* Returns whether it is a WAV file with a data chunk. */
gboolean wav_parse(Span file, Wav *wav);
/* Takes a chunk, with its header, off the front. Its start is NULL if no whole one is there. */
Span wav_take_chunk(Span *chunks);
void wav_set_file_size(Span file, const Wav *wav, guint64 size);
