/* The chunks of a WAV file. RF64 counts as another kind of file. */
#pragma once

#include "rewrite.h"

enum { WAV_LENGTH_AT = 4, WAV_CHUNK_HEADER = 8 };

/* All that follows the file's header; empty if it is no WAV file. */
Span wav_chunks(Span file);
/* Takes a chunk, with its header, off the front. Its start is NULL if no whole one is there. */
Span wav_take_chunk(Span *chunks);
/* Takes chunks up to and including the samples. */
Span wav_take_data(Span *chunks);
