/* The WAV chunks and the MP3 and MP4 tags that the command reads for itself. */
#include <libavutil/mem.h>

#include "fuzz.h"
#include "mp3.h"
#include "mp4.h"
#include "wav.h"

static void check_span(Span span, const Source *source) {
  if (span.start < 0 || span.start > span.end || span.end > source->size)
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const Source source = {-1, (int64_t)size, (uint8_t *)data, (int64_t)size};
  AVIOContext *output;
  if (avio_open_dyn_buf(&output) < 0)
    abort();
  output->seekable = AVIO_SEEKABLE_NORMAL;
  Wav wav;
  if (wav_scan(&source, &wav)) {
    check_span(wav.before, &source);
    check_span(wav.samples, &source);
    check_span(wav.after, &source);
    WavWriter writer = {.original = &source};
    wav_write_header(&writer, &source, output);
    wav_write_trailer(&writer, 2, output);
  }
  check_span(mp3_opening_tags(&source), &source);
  check_span(mp3_closing_tags(&source), &source);
  mp4_starts_fast(&source);
  mp4_pcm_bits(&source);
  const Mp4Copy copies[] = {{.id = 1, .is_data = size % 2, .shown = (int64_t)(size % 3)}, {}};
  if (mp4_room_needed(&source) > 0)
    mp4_carry(&source, mp4_has_one_description(&source, 1) ? copies : copies + 1, &source, output);
  uint8_t *written;
  avio_close_dyn_buf(output, &written);
  av_free(written);
  return 0;
}
