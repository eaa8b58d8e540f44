/* The input's bytes. Only this code opens the input, so no name is ever taken for a URL. */
#pragma once

#include <libavformat/avio.h>

#include "job.h"

typedef struct {
  int64_t start, end;
} Span;

typedef struct {
  int descriptor;
  int64_t size;  /* INT64_MAX for a stream, which is read once and in order */
  uint8_t *head; /* a stream's first bytes, which can be read again */
  int64_t head_size;
} Source;

/* A pipe stays a stream if it holds WAV and may_stream is set. Any other is saved to a temporary
 * file first. Close the source even if this fails. */
bool source_open(Source *source, Job *job, bool may_stream);
void source_close(Source *source);
static inline bool source_is_stream(const Source *source) { return source->size == INT64_MAX; }
/* Like pread(), but an error is FFmpeg's code. */
int source_read(const Source *source, int64_t position, void *bytes, int size);
/* Reads all the bytes or fails. Never consumes a stream. */
bool source_peek(const Source *source, int64_t position, void *bytes, int size);
bool source_has(const Source *source, int64_t position, const char *text);
/* A failure shows in to->error. */
void source_copy(const Source *source, Span span, AVIOContext *to);
