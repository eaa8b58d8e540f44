#include "wav.h"

enum { FILE_HEADER = 12, LONG_LENGTHS = 16, LARGEST_METADATA = 16 << 20 };
enum { EXTENSIBLE = 0xFFFE, SPEAKERS_AT = 28 };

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

/* Loud samples can spell a chunk's name, and in a long file almost any length would fit. */
static gboolean looks_like_metadata(Span rest) {
  if (rest.end - rest.start < WAV_CHUNK_HEADER || span_starts_with(rest, "ID3") ||
      span_starts_with(rest, "TAG") || span_starts_with(rest, "APETAGEX"))
    return TRUE;
  const Span chunk = wav_take_chunk(&rest);
  return chunk.start && (chunk.end - chunk.start < LARGEST_METADATA || rest.start == rest.end);
}

gboolean wav_parse(Span file, Wav *wav) {
  if (file.end - file.start < FILE_HEADER || memcmp(file.start + 8, "WAVE", 4) != 0 ||
      !(span_starts_with(file, "RIFF") || span_starts_with(file, "RF64")))
    return FALSE;
  Span rest = {file.start + FILE_HEADER, file.end};
  *wav = (Wav){.before = rest};
  while (!span_starts_with(rest, "data")) {
    const Span chunk = wav_take_chunk(&rest);
    if (!chunk.start)
      return FALSE;
    if (span_starts_with(chunk, "ds64") &&
        chunk.end - chunk.start >= WAV_CHUNK_HEADER + LONG_LENGTHS)
      wav->long_lengths = chunk.start + WAV_CHUNK_HEADER;
    if (span_starts_with(chunk, "fmt ") && chunk.end - chunk.start >= SPEAKERS_AT + 4 &&
        GST_READ_UINT16_LE(chunk.start + WAV_CHUNK_HEADER) == EXTENSIBLE)
      wav->speakers = chunk.start + SPEAKERS_AT;
  }
  if (rest.end - rest.start < WAV_CHUNK_HEADER)
    return FALSE;
  wav->before.end = rest.start;
  guint64 length = GST_READ_UINT32_LE(rest.start + WAV_LENGTH_AT);
  if (length == G_MAXUINT32 && wav->long_lengths)
    length = GST_READ_UINT64_LE(wav->long_lengths + 8);
  guint8 *first = rest.start + WAV_CHUNK_HEADER;
  Span after = {first + MIN(length, (guint64)(file.end - first)), file.end};
  wav->samples = (Span){first, after.start};
  if (length % 2 && !looks_like_metadata(after))
    after.start++;
  wav->is_unfinished = !looks_like_metadata(after);
  if (wav->is_unfinished)
    wav->samples.end = after.start = file.end;
  wav->after = after;
  return TRUE;
}

void wav_set_file_size(Span file, const Wav *wav, guint64 size) {
  if (wav->long_lengths)
    GST_WRITE_UINT64_LE(wav->long_lengths, size - WAV_CHUNK_HEADER);
  else
    GST_WRITE_UINT32_LE(file.start + WAV_LENGTH_AT, size - WAV_CHUNK_HEADER);
}
