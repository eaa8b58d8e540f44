#include "repair.h"

#include "mp3.h"
#include "mp4.h"

enum { RIFF_LENGTH_AT = 4, RIFF_HEADER = 12, CHUNK_HEADER = 8 };
#define UNKNOWN_LENGTH G_MAXUINT32

typedef struct {
  guint64 at;
  guint8 bytes[4];
} Patch;

static GstPadProbeReturn apply(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *probe, gpointer data) {
  const Patch *patch = data;
  const guint64 start = GST_BUFFER_OFFSET(probe->data),
                end = start + gst_buffer_get_size(probe->data);
  for (guint64 at = MAX(patch->at, start); at < MIN(patch->at + sizeof patch->bytes, end); at++)
    gst_buffer_fill(probe->data = gst_buffer_make_writable(probe->data), at - start,
                    patch->bytes + (at - patch->at), 1);
  return GST_PAD_PROBE_OK;
}

/* The word is big-endian. */
static void add_patch(GstPad *pad, guint64 offset, guint32 word) {
  Patch patch = {.at = offset};
  GST_WRITE_UINT32_BE(patch.bytes, word);
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, apply, g_memdup2(&patch, sizeof patch), g_free);
}

static gboolean looks_like_metadata(const char *bytes, gsize size) {
  if (size < CHUNK_HEADER || memcmp(bytes, "ID3", 3) == 0 || memcmp(bytes, "TAG", 3) == 0 ||
      memcmp(bytes, "APETAGEX", 8) == 0)
    return TRUE;
  for (int i = 0; i < 4; i++)
    if (!g_ascii_isprint(bytes[i]))
      return FALSE;
  return GST_READ_UINT32_LE(bytes + 4) <= size;
}

/* A recorder that stops early leaves samples past the length in the header. */
static void repair_wav(Job *job, GstPad *pad, const char *bytes, gsize size) {
  if (size < RIFF_HEADER || memcmp(bytes, "RIFF", 4) != 0 || memcmp(bytes + 8, "WAVE", 4) != 0)
    return;
  for (guint64 at = RIFF_HEADER, next; at + CHUNK_HEADER <= size; at = next) {
    const guint64 length = GST_READ_UINT32_LE(bytes + at + 4), end = at + CHUNK_HEADER + length;
    next = end + length % 2;
    if (memcmp(bytes + at, "data", 4) != 0)
      continue;
    /* Some writers leave out the padding byte. */
    if (next < size && !looks_like_metadata(bytes + next, size - next) &&
        !looks_like_metadata(bytes + end, size - end)) {
      add_patch(pad, RIFF_LENGTH_AT, UNKNOWN_LENGTH);
      add_patch(pad, at + 4, UNKNOWN_LENGTH);
      job_note(job, "the WAV header was unfinished, so the file was read to its end");
    }
    return;
  }
}

/* FFmpeg writes the encoder's delay as LAME does, but mpegaudioparse trusts only LAME's name. */
static void repair_mp3(GstPad *pad, const guint8 *bytes, gsize size) {
  const gssize frame = mp3_first_frame(bytes, size);
  const gsize name = frame < 0 ? 0 : frame + mp3_info_offset(bytes + frame) + INFO_ENCODER_AT;
  if (name && memcmp(bytes + name, "Lav", 3) == 0)
    add_patch(pad, name, GST_READ_UINT32_BE("LAME"));
}

/* qtdemux stops when a track's own clock reaches the movie's duration, so it loses as much from the
 * end as an edit hides at the start. */
static void repair_mp4(GstPad *pad, Span file) {
  const guint8 *duration = mp4_movie_duration(file);
  const guint64 hidden = mp4_longest_hidden_start(file);
  if (duration && hidden > 0 && GST_READ_UINT32_BE(duration) > 0)
    add_patch(pad, duration - file.start, MIN(GST_READ_UINT32_BE(duration) + hidden, G_MAXUINT32));
}

void repair_headers(Job *job, GstPad *pad, Span file) {
  repair_wav(job, pad, (const char *)file.start, file.end - file.start);
  repair_mp3(pad, file.start, file.end - file.start);
  repair_mp4(pad, file);
}
