#include "wav.h"

#include <libavutil/avstring.h>
#include <libavutil/intreadwrite.h>

enum { FILE_HEADER = 12, CHUNK_HEADER = 8, DS64_SIZE = 28, LARGEST_METADATA = 16 << 20 };
/* Some recorders fill the last sector of the file. */
constexpr int LARGEST_PADDING = 4096;
/* Programs that write to a pipe state a length near the largest, signed or not. */
constexpr int64_t UNKNOWN_LENGTH = 0x7FFF0000;

static bool read_chunk(const Source *source, int64_t position, char name[5], int64_t *length) {
  uint8_t header[CHUNK_HEADER];
  if (!source_peek(source, position, header, CHUNK_HEADER))
    return false;
  for (int i = 0; i < 4; i++)
    if ((name[i] = (char)header[i]) < ' ' || header[i] > '~')
      return false;
  name[4] = '\0';
  *length = AV_RL32(header + 4);
  return true;
}

/* Loud samples can spell a chunk's name, and in a long file almost any length would fit. */
static bool starts_metadata(const Source *source, int64_t position) {
  char name[5];
  int64_t length;
  const int64_t room = source->size - position - CHUNK_HEADER;
  return room < 0 || source_has(source, position, "ID3") || source_has(source, position, "TAG") ||
         source_has(source, position, "APETAGEX") ||
         (read_chunk(source, position, name, &length) && length <= room &&
          (length < LARGEST_METADATA || length == room));
}

/* Some writers leave out the byte that pads a chunk of odd length. */
static int64_t past_padding(const Source *source, int64_t end, int64_t length) {
  uint8_t byte;
  return end + (length % 2 && source_peek(source, end, &byte, 1) && byte < ' ');
}

bool wav_scan(const Source *source, Wav *wav) {
  if (!source_has(source, 8, "WAVE") ||
      !(source_has(source, 0, "RIFF") || source_has(source, 0, "RF64") ||
        source_has(source, 0, "BW64")))
    return false;
  int64_t at = FILE_HEADER, length, long_length = -1;
  for (char name[5]; read_chunk(source, at, name, &length);
       at = past_padding(source, at + CHUNK_HEADER + length, length)) {
    uint8_t ds64[16];
    if (strcmp(name, "ds64") == 0 && source_peek(source, at + CHUNK_HEADER, ds64, sizeof ds64))
      long_length = (int64_t)(AV_RL64(ds64 + 8) & INT64_MAX / 4);
    if (strcmp(name, "data") != 0)
      continue;
    const int64_t first = at + CHUNK_HEADER;
    const bool is_long = length == UINT32_MAX && long_length >= 0;
    const bool is_unknown = !is_long && length >= UNKNOWN_LENGTH;
    length = is_long ? long_length : length;
    const int64_t end = first + FFMIN(length, source->size - first);
    *wav = (Wav){.before = {FILE_HEADER, at}, .samples = {first, end}};
    if (source_is_stream(source)) {
      wav->is_unfinished = length == 0 || is_unknown;
      return true;
    }
    wav->after = (Span){past_padding(source, end, length), source->size};
    wav->is_cut = end - first < length && !is_unknown;
    const bool is_padded = length > 0 && source->size - end < LARGEST_PADDING;
    if ((wav->is_unfinished = !is_padded && !starts_metadata(source, wav->after.start)))
      wav->samples.end = wav->after.start = source->size;
    return true;
  }
  return false;
}

/* Copies the chunks that are in a list, or those that are not. Returns where the chunks end. */
static int64_t copy_chunks(const Source *source, Span span, const char *list, bool listed,
                           AVIOContext *to) {
  char name[5];
  for (int64_t length; span.start < span.end && read_chunk(source, span.start, name, &length) &&
                       length <= span.end - span.start - CHUNK_HEADER;) {
    const Span chunk = {span.start, span.start + CHUNK_HEADER + length};
    if ((strstr(list, name) != nullptr) == listed) {
      source_copy(source, chunk, to);
      if (length % 2)
        avio_w8(to, 0);
    }
    span.start = past_padding(source, chunk.end, length);
  }
  return span.start;
}

/* These describe the old samples. */
#define STALE "ds64,fact,levl,PEAK,MD5 ,"

static void write_chunk_header(AVIOContext *to, const char *name, uint32_t length) {
  avio_write(to, (const uint8_t *)name, 4);
  avio_wl32(to, length);
}

void wav_write_header(WavWriter *w, const Source *made, AVIOContext *to) {
  Wav ours = {}, theirs = {};
  wav_scan(made, &ours);
  if (w->original && !wav_scan(w->original, &theirs))
    w->original = nullptr;
  write_chunk_header(to, "RIFF", UINT32_MAX);
  avio_write(to, (const uint8_t *)"WAVE", 4);
  if ((w->may_grow = (w->may_grow || w->is_rf64) && to->seekable)) {
    write_chunk_header(to, "JUNK", DS64_SIZE);
    avio_write(to, (uint8_t[DS64_SIZE]){}, DS64_SIZE);
  }
  if (!w->original || !w->keeps_format)
    copy_chunks(made, ours.before, "fmt ", true, to);
  if (!w->original)
    copy_chunks(made, ours.before, STALE "fmt ", false, to);
  else
    copy_chunks(w->original, theirs.before, w->keeps_format ? STALE : STALE "fmt ", false, to);
  /* What follows the samples in a pipe would be played. */
  if (w->original && !to->seekable)
    copy_chunks(w->original, theirs.after, STALE, false, to);
  /* Any format but plain integers must state its length. */
  uint8_t tag[2] = {};
  source_peek(made, FILE_HEADER + CHUNK_HEADER, tag, 2);
  if (to->seekable && AV_RL16(tag) != 1 && AV_RL16(tag) != 0xFFFE) {
    write_chunk_header(to, "fact", 4);
    w->fact = avio_tell(to);
    avio_wl32(to, 0);
  }
  write_chunk_header(to, "data", UINT32_MAX);
  w->samples = avio_tell(to);
}

bool wav_write_trailer(const WavWriter *w, int bytes_per_frame, AVIOContext *to) {
  if (!to->seekable)
    return true;
  const int64_t length = avio_tell(to) - w->samples, frames = length / bytes_per_frame;
  if (length % 2)
    avio_w8(to, 0);
  Wav theirs = {};
  if (w->original && wav_scan(w->original, &theirs))
    theirs.after.start = copy_chunks(w->original, theirs.after, STALE, false, to);
  const int64_t size = avio_tell(to) - CHUNK_HEADER;
  if (w->original) /* such as an ID3 tag, which lies outside the RIFF */
    source_copy(w->original, theirs.after, to);
  const bool is_rf64 = w->is_rf64 || size >= UINT32_MAX;
  avio_seek(to, 0, SEEK_SET);
  write_chunk_header(to, is_rf64 ? "RF64" : "RIFF", is_rf64 ? UINT32_MAX : size);
  if (is_rf64) {
    avio_seek(to, FILE_HEADER, SEEK_SET);
    write_chunk_header(to, "ds64", DS64_SIZE);
    avio_wl64(to, size);
    avio_wl64(to, length);
    avio_wl64(to, frames);
  }
  if (w->fact && avio_seek(to, w->fact, SEEK_SET) >= 0)
    avio_wl32(to, FFMIN(frames, UINT32_MAX));
  avio_seek(to, w->samples - 4, SEEK_SET);
  avio_wl32(to, is_rf64 ? UINT32_MAX : length);
  return w->may_grow || !is_rf64;
}
