#include "wav.h"

Span wav_chunks(Span file) {
  enum { HEADER = 12 };
  const gboolean is_wav = file.end - file.start >= HEADER && memcmp(file.start, "RIFF", 4) == 0 &&
                          memcmp(file.start + 8, "WAVE", 4) == 0;
  return is_wav ? (Span){file.start + HEADER, file.end} : (Span){0};
}

static gboolean starts_with_chunk(Span span) {
  if (span.end - span.start < WAV_CHUNK_HEADER)
    return FALSE;
  for (int i = 0; i < 4; i++)
    if (!g_ascii_isprint(span.start[i]))
      return FALSE;
  return GST_READ_UINT32_LE(span.start + WAV_LENGTH_AT) <= span.end - span.start - WAV_CHUNK_HEADER;
}

Span wav_take_chunk(Span *chunks) {
  if (!starts_with_chunk(*chunks))
    return (Span){0};
  const guint32 length = GST_READ_UINT32_LE(chunks->start + WAV_LENGTH_AT);
  const Span chunk = {chunks->start, chunks->start + WAV_CHUNK_HEADER + length};
  chunks->start = chunk.end;
  /* Some writers leave out the padding byte. */
  if (length % 2 && chunks->start < chunks->end && !starts_with_chunk(*chunks))
    chunks->start++;
  return chunk;
}

Span wav_take_data(Span *chunks) {
  Span chunk = wav_take_chunk(chunks);
  while (chunk.start && memcmp(chunk.start, "data", 4) != 0)
    chunk = wav_take_chunk(chunks);
  return chunk;
}
