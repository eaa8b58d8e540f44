#include "copier.h"

constexpr int LARGEST_SUBTITLE = 1 << 16;
constexpr int64_t LONGEST_GROUP = 10 * SECOND; /* from one key frame to the next */
/* Sensor and lens data: Apple's, Android's, Sony's, Canon's, DJI's and that of 360-degree cameras.
 */
#define CAMERA_DATA "mebx,mett,metx,rtmd,CTMD,djmd,dbgi,camm"

void copier_open(Copier *c, Muxer *muxer) {
  *c = (Copier){.muxer = muxer,
                .packet = need(av_packet_alloc()),
                .time = INT64_MIN,
                .first_picture = INT64_MIN};
  c->copies = NEW(Copy, muxer->input->stream_count + 1);
}

void copier_close(Copier *c) {
  for (int i = 0; c->copies && i < c->muxer->input->stream_count; i++) {
    avcodec_free_context(&c->copies[i].decoder);
    avcodec_free_context(&c->copies[i].encoder);
  }
  av_packet_free(&c->packet);
  free(c->copies);
}

static bool fits(const Muxer *m, const AVStream *from) {
  const enum AVCodecID codec = from->codecpar->codec_id;
  const char *name = avcodec_get_name(codec);
  switch (from->codecpar->codec_type) {
  case AVMEDIA_TYPE_VIDEO:
    if (m->is_same_kind && m->is_same_name && codec != AV_CODEC_ID_NONE)
      return container_has(m->container, HOLDS_VIDEO);
    return container_has(m->container, HOLDS_VIDEO) &&
           (m->container->video ? is_listed(name, m->container->video)
                                : muxer_takes(m->format->oformat, codec));
  case AVMEDIA_TYPE_AUDIO:
    return true; /* it is offered only to its own kind of container */
  case AVMEDIA_TYPE_ATTACHMENT:
    return container_is(m->container, "matroska");
  case AVMEDIA_TYPE_SUBTITLE:
    if (container_is(m->container, "mpegts,vob"))
      return m->is_same_kind ||
             (container_is(m->container, "mpegts") && codec == AV_CODEC_ID_DVB_SUBTITLE);
    if (container_is(m->container, "matroska,webm"))
      return codec == AV_CODEC_ID_WEBVTT ||
             (container_is(m->container, "matroska") &&
              is_listed(name, "subrip,text,ass,dvd_subtitle,dvb_subtitle,hdmv_pgs_subtitle"));
    return container_has(m->container, HIDES_START) && muxer_takes(m->format->oformat, codec);
  default:
    return m->is_same_kind && container_has(m->container, HOLDS_VIDEO) &&
           (from->codecpar->codec_tag == MKTAG('g', 'p', 'm', 'd') ||
            is_listed(name, "klv,timed_id3") ||
            (is_listed(av_fourcc2str(from->codecpar->codec_tag), CAMERA_DATA) &&
             muxer_carries(m, from)));
  }
}

/* Text subtitles take the container's own format, with their styles. */
static bool open_converter(const Muxer *m, Copy *copy, const AVStream *from) {
  const AVCodecDescriptor *descriptor = avcodec_descriptor_get(from->codecpar->codec_id);
  const enum AVCodecID codec = container_has(m->container, HIDES_START) ? AV_CODEC_ID_MOV_TEXT
                               : container_is(m->container, "matroska") ? AV_CODEC_ID_ASS
                               : container_is(m->container, "webm")     ? AV_CODEC_ID_WEBVTT
                                                                        : AV_CODEC_ID_NONE;
  if (!descriptor || !(descriptor->props & AV_CODEC_PROP_TEXT_SUB) || codec == AV_CODEC_ID_NONE)
    return false;
  AVCodecContext *in = copy->decoder =
      need(avcodec_alloc_context3(avcodec_find_decoder(descriptor->id)));
  AVCodecContext *out = copy->encoder = need(avcodec_alloc_context3(avcodec_find_encoder(codec)));
  in->pkt_timebase = from->time_base;
  out->time_base = (AVRational){1, 1000};
  if (avcodec_parameters_to_context(in, from->codecpar) < 0 ||
      avcodec_open2(in, nullptr, nullptr) < 0 || !in->subtitle_header)
    return false;
  out->subtitle_header = need(av_memdup(in->subtitle_header, in->subtitle_header_size + 1));
  out->subtitle_header_size = in->subtitle_header_size;
  return avcodec_open2(out, nullptr, nullptr) >= 0;
}

/* FFmpeg reads these as a timecode tag and as chapters, and writes them anew. */
static bool is_rebuilt(const Muxer *m, const AVStream *from) {
  return is_data(from) &&
         (from->codecpar->codec_tag == MKTAG('t', 'm', 'c', 'd') ||
          (from->codecpar->codec_id == AV_CODEC_ID_BIN_DATA && m->input->format->nb_chapters > 0 &&
           from->codecpar->codec_tag != MKTAG('g', 'p', 'm', 'd')));
}

bool copier_add(Copier *c, const AVStream *from) {
  Muxer *m = c->muxer;
  Copy *copy = &c->copies[from->index];
  const enum AVMediaType type = from->codecpar->codec_type;
  const char *name = avcodec_get_name(from->codecpar->codec_id);
  const AVDictionaryEntry *timecode = av_dict_get(from->metadata, "timecode", nullptr, 0);
  if (timecode && !(m->is_same_kind && is_video(from)))
    av_dict_set(&m->format->metadata, "timecode", timecode->value, AV_DICT_DONT_OVERWRITE);
  if (is_cover(from)) {
    muxer_add_cover(m, from);
  } else if (fits(m, from)) {
    copy->to = muxer_add(m, from, nullptr);
  } else if (is_video(from) && container_has(m->container, HOLDS_VIDEO)) {
    return job_fail(m->job, ".%s cannot hold %s video; try .mkv or .mov", m->extension, name);
  } else if (type == AVMEDIA_TYPE_SUBTITLE && open_converter(m, copy, from)) {
    copy->to = muxer_add(m, from, copy->encoder);
    job_note(m->job, "the subtitles were %s and are now %s", name,
             avcodec_get_name(copy->encoder->codec_id));
  } else if (!is_rebuilt(m, from)) {
    job_note(m->job, "stream %d (%s, %s) was left out, as it cannot be written to .%s", from->index,
             type < 0 ? "data" : av_get_media_type_string(type),
             from->codecpar->codec_id ? name : av_fourcc2str(from->codecpar->codec_tag),
             m->extension);
  }
  if (copy->to && type != AVMEDIA_TYPE_ATTACHMENT) {
    demuxer_want(m->input, from->index, true);
    copy->next_dts = AV_NOPTS_VALUE;
    c->has_video |= is_video(from);
    c->count++;
  }
  return true;
}

/* Matroska stores no decoding times, and AVI no showing times. */
static bool complete_times(const Muxer *m, Copy *copy, const AVStream *from, AVPacket *packet) {
  const int delay = from->codecpar->video_delay;
  if (packet->duration <= 0 && is_video(from) && from->r_frame_rate.num > 0)
    packet->duration = av_rescale_q(1, av_inv_q(from->r_frame_rate), from->time_base);
  if (packet->duration <= 0 && is_data(from)) /* or an edit list would hide it */
    packet->duration = 1;
  if (packet->dts == AV_NOPTS_VALUE)
    packet->dts = copy->next_dts != AV_NOPTS_VALUE ? copy->next_dts
                  : packet->pts != AV_NOPTS_VALUE  ? packet->pts - delay * packet->duration
                                                   : 0;
  copy->next_dts = packet->dts + packet->duration;
  if (container_is(m->container, "avi"))
    return true;
  /* FFmpeg's guess holds for MPEG's B-frames, but these codecs order their pictures freely. */
  if (delay > 0 && demuxer_is(m->input, "avi") &&
      is_listed(avcodec_get_name(from->codecpar->codec_id), "h264,hevc"))
    return job_fail(m->job, "its pictures have no timestamps, which .%s needs; try .avi",
                    m->extension);
  if (packet->pts == AV_NOPTS_VALUE || (delay == 0 && demuxer_is(m->input, "avi")))
    packet->pts = delay > 0 ? copy->next_dts : packet->dts;
  return true;
}

/* An edit list may hide pictures anywhere. We can hide those at the start. Of those at the end,
 * we need only the ones that a shown picture depends on. */
static bool is_wanted(Muxer *m, Copy *copy, const AVStream *from, const AVPacket *packet) {
  const Range preview = m->job->options->preview;
  const double time = seconds_of(microseconds_of(packet->dts, from) - m->input->origin);
  if (preview.to > 0 &&
      ((copy->is_past = time >= preview.to) || (!is_video(from) && time < preview.from)))
    return false;
  const bool is_hidden = packet->flags & AV_PKT_FLAG_DISCARD;
  const int64_t end = av_sat_add64(from->start_time, from->duration);
  if (is_video(from) && is_hidden && copy->is_shown && packet->pts >= from->start_time) {
    if (packet->pts < end - packet->duration)
      return job_fail(m->job, "it has a cut between key frames in its middle, which cannot be "
                              "kept; export it from the editor in full, or write audio alone");
    if (packet->dts >= end)
      return false;
    if (!muxer_hide_end(m, from))
      job_note(m->job, "a few pictures that were trimmed from the end now show");
  }
  copy->is_shown |= !is_hidden;
  return true;
}

/* Clips that were joined may each have their own parameter sets. FFmpeg would keep only the first,
 * and the later pictures could not be decoded. */
static bool keeps_its_format(const Muxer *m, const AVCodecParameters *codec,
                             const AVPacket *packet) {
  size_t size;
  const uint8_t *sets = av_packet_get_side_data(packet, AV_PKT_DATA_NEW_EXTRADATA, &size);
  return !sets || !is_listed(avcodec_get_name(codec->codec_id), "h264,hevc") ||
         container_is(m->container, "flv") ||
         (size == (size_t)codec->extradata_size && memcmp(sets, codec->extradata, size) == 0) ||
         job_fail(m->job, "its pictures change their format on the way, which cannot be kept; "
                          "export it from the editor in full, or write audio alone");
}

/* An MPEG stream has no index, so a seek may land between key frames. */
static int64_t last_key_frame(const Demuxer *input, int64_t from, int64_t to, AVPacket *packet) {
  int64_t found = INT64_MIN;
  Demuxer *scan = demuxer_open_again(input);
  if (!scan)
    return found;
  for (int i = 0; i < scan->stream_count; i++)
    demuxer_want(scan, i, is_video(scan->format->streams[i]));
  demuxer_seek(scan, from);
  for (int64_t time = INT64_MIN; (time <= input->origin + to || found == INT64_MIN) &&
                                 demuxer_read(scan, ANY_STREAM, packet) == 0;
       av_packet_unref(packet)) {
    if (packet->dts != AV_NOPTS_VALUE)
      time = microseconds_of(packet->dts, scan->format->streams[packet->stream_index]);
    if (packet->flags & AV_PKT_FLAG_KEY && (time <= input->origin + to || found == INT64_MIN))
      found = time;
  }
  demuxer_close(scan);
  return found;
}

void copier_seek(Copier *c, int64_t microseconds) {
  Demuxer *input = c->muxer->input;
  if (c->has_video && demuxer_is(input, "mpegts,mpeg")) {
    c->first_picture = last_key_frame(input, microseconds - LONGEST_GROUP, microseconds, c->packet);
    microseconds -= LONGEST_GROUP;
  }
  demuxer_seek(input, microseconds);
}

bool copier_read(Copier *c) {
  Muxer *m = c->muxer;
  for (;; av_packet_unref(c->packet)) {
    if (c->count == 0 || demuxer_read(m->input, ANY_STREAM, c->packet) < 0)
      return false;
    const AVStream *from = m->input->format->streams[c->packet->stream_index];
    Copy *copy = &c->copies[from->index];
    if (complete_times(m, copy, from, c->packet) && is_wanted(m, copy, from, c->packet) &&
        microseconds_of(c->packet->dts, from) >= c->first_picture) {
      /* A subtitle may be stored long before it is due. */
      if (is_video(from) || is_audio(from) || !c->has_video)
        c->time = microseconds_of(c->packet->dts, from);
      return true;
    }
    if (copy->is_past && (is_video(from) || !c->has_video))
      c->count = 0;
  }
}

static bool convert_subtitle(const Copy *copy, AVPacket *packet) {
  AVSubtitle subtitle = {};
  int has_text = 0, size = 0;
  uint8_t bytes[LARGEST_SUBTITLE];
  if (avcodec_decode_subtitle2(copy->decoder, &subtitle, &has_text, packet) >= 0 && has_text &&
      subtitle.num_rects > 0)
    size = avcodec_encode_subtitle(copy->encoder, bytes, sizeof bytes, &subtitle);
  avsubtitle_free(&subtitle);
  const int64_t time = packet->pts, duration = packet->duration;
  av_packet_unref(packet);
  if (size <= 0 || av_new_packet(packet, size) < 0)
    return false;
  memcpy(packet->data, bytes, size);
  packet->pts = packet->dts = time;
  packet->duration = duration;
  packet->flags = AV_PKT_FLAG_KEY;
  return true;
}

bool copier_write(Copier *c) {
  Muxer *m = c->muxer;
  AVPacket *packet = c->packet;
  const AVStream *from = m->input->format->streams[packet->stream_index];
  const Copy *copy = &c->copies[from->index];
  if (!keeps_its_format(m, from->codecpar, packet))
    return false;
  if (copy->encoder && !convert_subtitle(copy, packet))
    return true;
  /* In the finer of the two time bases, so that the offset is not rounded to a frame. */
  const AVRational base =
      av_cmp_q(from->time_base, copy->to->time_base) < 0 ? from->time_base : copy->to->time_base;
  av_packet_rescale_ts(packet, from->time_base, base);
  const int64_t offset = av_rescale_q(m->offset, AV_TIME_BASE_Q, base);
  packet->dts += offset;
  packet->pts += packet->pts == AV_NOPTS_VALUE ? 0 : offset;
  packet->flags &= ~AV_PKT_FLAG_DISCARD;
  return muxer_write(m, copy->to, packet, base);
}
