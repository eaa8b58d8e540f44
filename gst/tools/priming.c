#include "priming.h"

#include "mp3.h"
#include "mp4.h"

enum { MP3_DECODER_DELAY = 529 };

static GstClockTime time_of(const Priming *p, guint64 samples) {
  return gst_util_uint64_scale_int(samples, GST_SECOND, p->rate);
}

GstClockTime priming_room(const Priming *p, const Track *track) {
  const GstClockTime delay =
      p->samples && !priming_is_signalled(p->signal) ? time_of(p, p->samples) : 0;
  return track_opens_silently(track, delay) ? 0 : delay;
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

gboolean priming_finish(const Priming *p, Span file, guint track) {
  if (p->samples == 0 || p->packets == 0)
    return TRUE;
  /* Gaps in the sound take time too. Smaller differences are the rounding of timestamps. */
  const GstClockTime sound = time_of(p, p->real_samples), span = p->last_end - p->first_start;
  const GstClockTime length = span > sound + 2 * GST_MSECOND ? span : sound;
  const gboolean done = p->signal == PRIMING_EDIT_LIST
                            ? mp4_set_edit(file, "soun", track, time_of(p, p->samples), length)
                            : finish_info_frame(p, file);
  return done ||
         job_fail(p->job, "the muxer left no place to signal the encoder's delay; try .mkv");
}

static void move_earlier(const Priming *p, GstPadProbeInfo *probe) {
  GstSegment segment;
  gst_event_copy_segment(probe->data, &segment);
  const GstClockTime delay = gst_util_uint64_scale_int_round(p->samples, GST_SECOND, p->rate);
  if (!priming_is_signalled(p->signal)) {
    const GstClockTime from_base = MIN(delay, segment.base);
    segment.base -= from_base;
    segment.start += delay - from_base;
  }
  segment.stop = GST_CLOCK_TIME_NONE; /* or the last packets would be clipped */
  gst_event_unref(probe->data);
  probe->data = gst_event_new_segment(&segment);
}

static gsize frame_size(GstPad *pad) {
  g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
  GstAudioInfo info;
  return gst_audio_info_from_caps(&info, caps) ? info.bpf : 1;
}

/* Silence pushes the last real samples through the encoder. */
static void push_out_end(const Priming *p, GstPad *pad) {
  const gsize size = p->samples * frame_size(pad);
  GstBuffer *silence = gst_buffer_new_wrapped(g_malloc0(size), size);
  GST_BUFFER_PTS(silence) = p->last_end;
  GST_BUFFER_DURATION(silence) = time_of(p, p->samples);
  g_autoptr(GstPad) peer = gst_pad_get_peer(pad);
  gst_pad_chain(peer, silence);
}

static GstPadProbeReturn on_raw(GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
  Priming *p = data;
  if (GST_PAD_PROBE_INFO_TYPE(probe) & GST_PAD_PROBE_TYPE_BUFFER) {
    if (GST_BUFFER_PTS_IS_VALID(probe->data) && GST_BUFFER_DURATION_IS_VALID(probe->data)) {
      if (p->last_end == 0)
        p->first_start = GST_BUFFER_PTS(probe->data);
      p->last_end =
          MAX(p->last_end, GST_BUFFER_PTS(probe->data) + GST_BUFFER_DURATION(probe->data));
    }
    p->real_samples += gst_buffer_get_size(probe->data) / frame_size(pad);
  } else if (GST_EVENT_TYPE(probe->data) == GST_EVENT_SEGMENT) {
    move_earlier(p, probe);
  } else if (GST_EVENT_TYPE(probe->data) == GST_EVENT_EOS && p->withholds_end && p->real_samples) {
    push_out_end(p, pad);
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
  gst_pad_add_probe(raw_end, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
                    on_raw, p, NULL);
  gst_pad_add_probe(encoded_end, GST_PAD_PROBE_TYPE_BUFFER, on_packet, p, NULL);
}
