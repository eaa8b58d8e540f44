#include "metadata.h"

#include "ebml.h"
#include "matroska.h"
#include "matroska_head.h"
#include "mp3.h"
#include "mp4.h"
#include "wav.h"

Span metadata_prefix(const Container *container, Span input) {
  const gssize size = mp3_first_frame(input.start, input.end - input.start);
  return container->priming == PRIMING_INFO_FRAME && size > 0
             ? (Span){input.start, input.start + size}
             : (Span){0};
}

static gboolean stays_matroska(const Container *container, Span input) {
  return container_is_matroska(container) && ebml_segment(input).start;
}

/* wavenc keeps only the last list that it is sent. */
static GstPadProbeReturn collect_tags(GstPad *pad, GstPadProbeInfo *probe,
                                      gpointer unused G_GNUC_UNUSED) {
  GstTagList *tags;
  if (GST_EVENT_TYPE(probe->data) == GST_EVENT_TAG) {
    gst_event_parse_tag(probe->data, &tags);
    gst_tag_setter_merge_tags(GST_TAG_SETTER(GST_PAD_PARENT(pad)), tags, GST_TAG_MERGE_KEEP);
  }
  return GST_PAD_PROBE_OK;
}

void metadata_prepare(const Container *container, Span input, GstElement *muxer) {
  if (container_is_wav(container))
    gst_pad_add_probe(muxer->sinkpads->data, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, collect_tags,
                      NULL, NULL);
  if (stays_matroska(container, input))
    matroska_reserve_head(muxer, input);
}

/* A chunk starts at an even place in the file. */
static void pad_tail(GByteArray *tail, gsize kept) {
  g_byte_array_append(tail, (const guint8 *)"", (kept + tail->len) % 2);
}

static void append_chunks(GByteArray *tail, gsize kept, Span chunks) {
  /* Those that describe the samples, or only fill space. */
  static const char *const stale[] = {"fmt ", "ds64", "data", "fact", "PEAK",
                                      "levl", "MD5 ", "JUNK", "PAD ", NULL};
  for (Span chunk; (chunk = wav_take_chunk(&chunks)).start;) {
    g_autofree char *name = g_strndup((const char *)chunk.start, 4);
    if (g_strv_contains(stale, name))
      continue;
    pad_tail(tail, kept);
    g_byte_array_append(tail, chunk.start, chunk.end - chunk.start);
  }
}

/* Returns how much of the output stays, before the tail. */
static gsize carry_chunks(const Wav *theirs, Span output, GByteArray *tail) {
  Wav ours;
  /* Readers take a length of 0 as unknown, and would play what follows as samples. */
  if (!wav_parse(output, &ours) || ours.samples.start == ours.samples.end)
    return output.end - output.start;
  /* wavenc loses most layouts, and wavparse makes one up where there was none. */
  if (ours.speakers)
    GST_WRITE_UINT32_LE(ours.speakers, theirs->speakers ? GST_READ_UINT32_LE(theirs->speakers) : 0);
  const gsize kept = ours.samples.end - output.start;
  append_chunks(tail, kept, theirs->before);
  append_chunks(tail, kept, theirs->after);
  if (tail->len == 0)
    return output.end - output.start;
  pad_tail(tail, kept);
  wav_set_file_size(output, &ours, kept + tail->len);
  return kept;
}

gboolean metadata_carry(Job *job, const Container *container, Span input, const char *path) {
  if (mp4_count_tracks(input) > job->trims->len)
    job_note(job, "a data track, such as timecode or chapters, was left out");
  const gboolean holds_attachments = strcmp(container->muxer, "matroskamux") == 0;
  if (matroska_has_attachments(input) && !holds_attachments)
    job_note(job, "its attachments were left out, as only .mkv and .mka hold them");
  Wav theirs;
  const gboolean wav = container_is_wav(container) && wav_parse(input, &theirs);
  const gboolean mp4 = mp4_count_tracks(input) > 0 && container->priming == PRIMING_EDIT_LIST;
  if (!wav && !mp4 && !stays_matroska(container, input))
    return TRUE;
  const Span output = rewrite_begin(job, path);
  if (!output.start)
    return FALSE;
  g_autoptr(GByteArray) tail = g_byte_array_new();
  gsize kept = output.end - output.start;
  if (wav)
    kept = carry_chunks(&theirs, output, tail);
  else if (mp4)
    mp4_carry_metadata(input, output, tail);
  else if (!matroska_carry_head(input, output, holds_attachments))
    job_note(job, "its attachments, track flags and some tags were left out, for lack of room");
  rewrite_end(output);
  return tail->len == 0 ||
         rewrite_tail(job, path, kept, (Span){tail->data, tail->data + tail->len});
}
