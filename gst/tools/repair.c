#include "repair.h"

#include "matroska.h"
#include "mp3.h"
#include "mp4.h"
#include "wav.h"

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

static gboolean asks_duration(GstQuery *query, GstFormat unit) {
  GstFormat format = GST_FORMAT_UNDEFINED;
  if (GST_QUERY_TYPE(query) == GST_QUERY_DURATION)
    gst_query_parse_duration(query, &format, NULL);
  return format == unit;
}

static GstPadProbeReturn answer_size(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *probe,
                                     gpointer size) {
  if (!asks_duration(probe->data, GST_FORMAT_BYTES))
    return GST_PAD_PROBE_OK;
  gst_query_set_duration(probe->data, GST_FORMAT_BYTES, *(const gint64 *)size);
  return GST_PAD_PROBE_HANDLED;
}

/* wavparse reads at most 2 GiB of a stated length, and may ignore RF64's. Given a length of 0 it
 * reads to the end, so then the file seems to end where its samples do. Likewise before a padding
 * byte or a few stray ones, at which it gives up. */
static void repair_wav(Job *job, GstPad *pad, Span file) {
  Wav wav;
  if (!wav_parse(file, &wav))
    return;
  const gint64 length = wav.samples.end - wav.samples.start, end = wav.samples.end - file.start;
  const guint32 stated = length > G_MAXINT32 ? 0 : length;
  add_patch(pad, wav.before.end - file.start + WAV_LENGTH_AT, GUINT32_SWAP_LE_BE(stated));
  if (stated == 0 || stated % 2 || !wav_take_chunk(&wav.after).start)
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_QUERY_UPSTREAM, answer_size,
                      g_memdup2(&end, sizeof end), g_free);
  if (wav.is_unfinished)
    job_note(job, "the WAV header was unfinished, so the file was read to its end");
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
  if (!duration || GST_READ_UINT32_BE(duration) == 0 || GST_READ_UINT32_BE(duration) == G_MAXUINT32)
    return; /* unknown, as in a file of fragments */
  const guint32 whole =
      MIN(GST_READ_UINT32_BE(duration) + mp4_longest_hidden_start(file), G_MAXUINT32);
  if (whole > GST_READ_UINT32_BE(duration))
    add_patch(pad, duration - file.start, whole);
  g_autoptr(GArray) corrections = mp4_track_corrections(file, whole);
  for (guint i = 0; i < corrections->len; i++) {
    const Correction correction = g_array_index(corrections, Correction, i);
    add_patch(pad, correction.at - file.start, correction.word);
  }
}

static GstPadProbeReturn skip_priming(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *probe,
                                      gpointer priming) {
  if (GST_EVENT_TYPE(probe->data) == GST_EVENT_SEGMENT) {
    GstSegment segment;
    gst_event_copy_segment(probe->data, &segment);
    segment.start += *(const GstClockTime *)priming;
    segment.stop = GST_CLOCK_TIME_NONE;
    gst_event_unref(probe->data);
    probe->data = gst_event_new_segment(&segment);
  }
  return GST_PAD_PROBE_OK;
}

static void on_gapless_stream(GstElement *parser G_GNUC_UNUSED, GstPad *pad, gpointer priming) {
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, skip_priming, priming, NULL);
}

/* Only some versions of qtdemux heed this tag, so it is hidden from all. */
static void repair_gapless(GstPad *pad, GstElement *parser, Span file) {
  const Gapless gapless = mp4_gapless(file);
  if (!gapless.name)
    return;
  add_patch(pad, gapless.name - file.start, GST_READ_UINT32_BE("used"));
  gpointer priming = g_memdup2(&gapless.priming, sizeof gapless.priming);
  g_object_set_data_full(G_OBJECT(parser), "priming", priming, g_free);
  g_signal_connect(parser, "pad-added", G_CALLBACK(on_gapless_stream), priming);
}

static GstPadProbeReturn refuse_sample_count(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *probe,
                                             gpointer unused G_GNUC_UNUSED) {
  return asks_duration(probe->data, GST_FORMAT_DEFAULT) ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
}

/* aiffparse fails an assertion when asked for its length in samples, as flacenc does. */
static void on_aiff_stream(GstElement *parser G_GNUC_UNUSED, GstPad *pad) {
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_QUERY_UPSTREAM, refuse_sample_count, NULL, NULL);
}

void repair_headers(Job *job, GstPad *pad, GstElement *parser, Span file) {
  repair_wav(job, pad, file);
  repair_mp3(pad, file.start, file.end - file.start);
  repair_mp4(pad, file);
  repair_gapless(pad, parser, file);
  matroska_keep_times(parser, file);
  if (span_starts_with(file, "FORM"))
    g_signal_connect(parser, "pad-added", G_CALLBACK(on_aiff_stream), NULL);
}
