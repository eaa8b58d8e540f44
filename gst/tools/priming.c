#include "priming.h"

#include "mp3.h"
#include "rewrite.h"

enum { MP3_DECODER_DELAY = 529 };

/* The contents of the next box of this type, which is taken off the front of the span. */
static Span take_box(Span *span, const char *type) {
  while (span->end - span->start >= 16) {
    guint8 *box = span->start;
    const gboolean large = GST_READ_UINT32_BE(box) == 1;
    const guint64 size = large ? GST_READ_UINT64_BE(box + 8) : GST_READ_UINT32_BE(box);
    if (size < 8 || size > (guint64)(span->end - box))
      break;
    span->start += size;
    if (memcmp(box + 4, type, 4) == 0)
      return (Span){box + (large ? 16 : 8), box + size};
  }
  return (Span){0};
}

static Span box_in(Span span, const char *type) { return take_box(&span, type); }

static guint32 timescale_of(Span header) {
  return GST_READ_UINT32_BE(header.start + (header.start[0] == 1 ? 20 : 12));
}

/* ISO 14496-12, 8.6.6. The muxer ends every track's list with one entry for all its media. */
static gboolean finish_edit_list(const Priming *p, Span file, guint track) {
  enum { ENTRY_SIZE = 12 };
  Span movie = box_in(file, "moov");
  const Span movie_header = box_in(movie, "mvhd");
  for (Span trak; (trak = take_box(&movie, "trak")).start;) {
    const Span media = box_in(trak, "mdia"), handler = box_in(media, "hdlr");
    if (!handler.start || memcmp(handler.start + 8, "soun", 4) != 0 || track-- > 0)
      continue;
    const Span edits = box_in(box_in(trak, "edts"), "elst"), media_header = box_in(media, "mdhd");
    if (!movie_header.start || !media_header.start || edits.end - edits.start < 8 + ENTRY_SIZE ||
        edits.start[0] != 0)
      return FALSE;
    guint8 *entry = edits.end - ENTRY_SIZE;
    const guint64 skipped =
        gst_util_uint64_scale_int_round(p->samples, (int)timescale_of(media_header), p->rate);
    GST_WRITE_UINT32_BE(entry, gst_util_uint64_scale_int_ceil(
                                   p->real_samples, (int)timescale_of(movie_header), p->rate));
    GST_WRITE_UINT32_BE(entry + 4, GST_READ_UINT32_BE(entry + 4) + skipped);
    return TRUE;
  }
  return FALSE;
}

static GstBuffer *blank_info_frame(GstBuffer *first_packet, int rate) {
  guint8 header[4] = {0};
  gst_buffer_extract(first_packet, 0, header, sizeof header);
  /* 128 or 64 kbit/s, unpadded: room for the tag at every rate. */
  header[1] |= 1;
  header[2] = (header[2] & 0x0C) | (mp3_is_mpeg1(header) ? 9 : 8) << 4;
  const gsize size = (mp3_is_mpeg1(header) ? 144 * 128000 : 72 * 64000) / rate;
  guint8 *frame = memcpy(g_malloc0(size), header, sizeof header);
  return gst_buffer_new_wrapped(frame, size);
}

static gboolean finish_info_frame(const Priming *p, Span file) {
  const gssize first = mp3_first_frame(file.start, file.end - file.start);
  if (first < 0)
    return FALSE;
  guint8 *frame = file.start + first, *info = frame + mp3_info_offset(frame);
  const guint64 delay = p->samples - MP3_DECODER_DELAY,
                padding = p->packets * (mp3_is_mpeg1(frame) ? 1152 : 576) - delay - p->real_samples;
  GST_WRITE_UINT64_BE(info, (guint64)GUINT32_SWAP_LE_BE(GST_STR_FOURCC("Info")) << 32 | 0xF);
  GST_WRITE_UINT32_BE(info + INFO_FRAMES_AT, p->packets);
  GST_WRITE_UINT32_BE(info + INFO_BYTES_AT, file.end - frame);
  for (int percent = 0; percent < 100; percent++)
    info[INFO_TABLE_AT + percent] = percent * 256 / 100;
  g_strlcpy((char *)info + INFO_ENCODER_AT, "LAME3.100", 10);
  GST_WRITE_UINT24_BE(info + INFO_DELAYS_AT, delay << 12 | MIN(padding, 0xFFF));
  return TRUE;
}

gboolean priming_finish(const Priming *p, const char *path, guint track) {
  if (p->samples == 0 || p->packets == 0 || p->signal == PRIMING_UNSIGNALLED)
    return TRUE;
  const Span file = rewrite_begin(p->job, path);
  if (!file.start)
    return FALSE;
  const gboolean done = p->signal == PRIMING_EDIT_LIST ? finish_edit_list(p, file, track)
                                                       : finish_info_frame(p, file);
  rewrite_end(file);
  return done ||
         job_fail(p->job, "the muxer left no place to signal the encoder's delay; try .mkv");
}

static void move_earlier(const Priming *p, GstPadProbeInfo *probe) {
  GstSegment segment;
  gst_event_copy_segment(probe->data, &segment);
  const GstClockTime delay = gst_util_uint64_scale_int_round(p->samples, GST_SECOND, p->rate);
  if (p->signal == PRIMING_UNSIGNALLED) {
    const GstClockTime from_base = MIN(delay, segment.base);
    segment.base -= from_base;
    segment.start += delay - from_base;
  }
  segment.stop = GST_CLOCK_TIME_NONE; /* or the last packets would be clipped */
  gst_event_unref(probe->data);
  probe->data = gst_event_new_segment(&segment);
}

static GstPadProbeReturn on_raw(GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
  Priming *p = data;
  if (GST_PAD_PROBE_INFO_TYPE(probe) & GST_PAD_PROBE_TYPE_BUFFER) {
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    GstAudioInfo info;
    if (gst_audio_info_from_caps(&info, caps))
      p->real_samples += gst_buffer_get_size(probe->data) / info.bpf;
  } else if (GST_EVENT_TYPE(probe->data) == GST_EVENT_SEGMENT) {
    move_earlier(p, probe);
  }
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn on_packet(GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
  Priming *p = data;
  if (p->packets++ == 0 && p->signal == PRIMING_INFO_FRAME) {
    g_autoptr(GstPad) peer = gst_pad_get_peer(pad);
    gst_pad_chain(peer, blank_info_frame(probe->data, p->rate));
  }
  return GST_PAD_PROBE_OK;
}

void priming_attach(Priming *p, GstPad *raw_end, GstPad *encoded_end) {
  if (p->samples == 0)
    return;
  if (p->signal == PRIMING_UNSIGNALLED)
    job_note(p->job,
             "this container cannot signal the encoder's delay, so up to %.0f ms were cut from the "
             "start to keep sync",
             1000.0 * p->samples / p->rate);
  gst_pad_add_probe(raw_end, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
                    on_raw, p, NULL);
  gst_pad_add_probe(encoded_end, GST_PAD_PROBE_TYPE_BUFFER, on_packet, p, NULL);
}
