#include "muxer.h"

#include <libavutil/avstring.h>
#include <libavutil/base64.h>
#include <libavutil/intreadwrite.h>

#include "losses.h"
#include "mp3.h"

#define WRITING "error writing the output"

/* Some files hold more than their name allows, and keep that name. Browsers put H.264 in WebM,
 * which takes Matroska. Sony's cameras put PCM in MP4, which FFmpeg 5 writes only as QuickTime. */
static const Container *widen(const Container *container, const Demuxer *input) {
  for (int i = 0; i < input->stream_count; i++) {
    const AVStream *stream = input->format->streams[i];
    const enum AVCodecID codec = stream->codecpar->codec_id;
    const char *name = avcodec_get_name(codec);
    if (container_is(container, "webm") && is_video(stream) && !is_listed(name, container->video))
      return container_named("mkv");
    if (container_is(container, "mp4") && av_strstart(name, "pcm_", nullptr) &&
        !input->job->options->codec &&
        !muxer_takes(av_guess_format("mp4", nullptr, nullptr), codec))
      return container_named("mov");
  }
  return container;
}

bool muxer_open(Muxer *m, Demuxer *input, const Container *container, const char *extension,
                Output *output) {
  *m = (Muxer){input->job, input, container, extension, output, .offset = 0};
  m->is_same_kind = demuxer_is(input, container->demuxer);
  m->is_same_name = av_strcasecmp(extension_of(m->job->input), extension) == 0;
  if (m->is_same_kind && m->is_same_name)
    m->container = widen(container, input);
  /* A preview has other times than those that the tags may hold. */
  m->carries_tags = m->is_same_kind && m->job->options->preview.to == 0 &&
                    (container_is(container, "wav,mp3") ||
                     (demuxer_is(input, "mov") && mp4_room_needed(input->source) > 0));
  m->last_dts = NEW(int64_t, input->stream_count + 1);
  m->origins = NEW(const AVStream *, input->stream_count + 1);
  m->mp4_copies = NEW(Mp4Copy, input->stream_count + 1);
  const char *name = m->container->muxer;
  if (!job_check(m->job, avformat_alloc_output_context2(&m->format, nullptr, name, output->url),
                 "this FFmpeg cannot write such a file"))
    return false;
  m->format->pb = output->io;
  m->format->strict_std_compliance = FF_COMPLIANCE_EXPERIMENTAL; /* Dolby Vision, FLAC in MP4 */
  av_dict_copy(&m->format->metadata, input->format->metadata, 0);
  /* Ogg keeps a file's tags with its stream. */
  if (demuxer_is(input, "ogg") && !m->is_same_kind && is_audio(input->format->streams[0]))
    av_dict_copy(&m->format->metadata, input->format->streams[0]->metadata, 0);
  drop_stale_tags(&m->format->metadata);
  return true;
}

void muxer_close(Muxer *m) {
  avformat_free_context(m->format);
  free(m->last_dts);
  free((void *)m->origins);
  free(m->mp4_copies);
}

bool muxer_carries(const Muxer *m, const AVStream *from) {
  return m->carries_tags && container_is(m->container, "mp4,mov") && !is_audio(from) &&
         mp4_has_one_description(m->input->source, from->id);
}

/* The stream's entry, or else the first free one. */
static Mp4Copy *mp4_copy_of(const Muxer *m, const AVStream *from) {
  Mp4Copy *copy = m->mp4_copies;
  while (copy->id && copy->id != from->id)
    copy++;
  return copy;
}

/* Edit lists count in this unit, and the usual millisecond would move the audio. */
static int movie_time_scale(const Muxer *m) {
  for (unsigned i = 0; i < m->format->nb_streams; i++)
    if (is_audio(m->format->streams[i]))
      return m->format->streams[i]->codecpar->sample_rate;
  return 1000;
}

bool muxer_hide_end(Muxer *m, const AVStream *from) {
  Mp4Copy *copy = mp4_copy_of(m, from);
  if (copy->id)
    copy->shown = av_rescale_q_rnd(from->duration, from->time_base,
                                   (AVRational){1, movie_time_scale(m)}, AV_ROUND_DOWN);
  return copy->id;
}

static void copy_parameters(const Muxer *m, AVStream *to, const AVStream *from) {
  need(avcodec_parameters_copy(to->codecpar, from->codecpar) < 0 ? nullptr : to);
  const struct AVCodecTag *const *tags = m->format->oformat->codec_tag;
  const enum AVCodecID codec = from->codecpar->codec_id;
  if (tags && av_codec_get_id(tags, from->codecpar->codec_tag) != codec)
    to->codecpar->codec_tag =
        codec == AV_CODEC_ID_HEVC && container_has(m->container, HIDES_START) &&
                demuxer_is(m->input, "matroska")
            ? MKTAG('h', 'v', 'c', '1') /* the one that Apple's players take */
            : 0;
  if (muxer_carries(m, from)) {
    *mp4_copy_of(m, from) = (Mp4Copy){.id = from->id, .is_data = is_data(from)};
    if (is_data(from)) { /* the one kind of data that FFmpeg writes stands in for all */
      to->codecpar->codec_id = AV_CODEC_ID_BIN_DATA;
      to->codecpar->codec_tag = MKTAG('g', 'p', 'm', 'd');
    }
  }
  to->time_base = from->time_base;
  to->avg_frame_rate = from->avg_frame_rate;
  to->r_frame_rate = from->r_frame_rate;
  to->sample_aspect_ratio = from->sample_aspect_ratio.num ? from->sample_aspect_ratio
                                                          : from->codecpar->sample_aspect_ratio;
  to->codecpar->sample_aspect_ratio = to->sample_aspect_ratio;
  if (is_video(from) && container_has(m->container, FIXED_FRAMES) && !demuxer_is(m->input, "avi") &&
      from->r_frame_rate.num > 0)
    to->time_base = av_inv_q(to->avg_frame_rate = from->r_frame_rate);
#if LIBAVFORMAT_VERSION_MAJOR < 61
  for (const AVPacketSideData *data = from->side_data;
       data && data < from->side_data + from->nb_side_data; data++)
    memcpy(need(av_stream_new_side_data(to, data->type, data->size)), data->data, data->size);
#endif
}

AVStream *muxer_add(Muxer *m, const AVStream *from, const AVCodecContext *encoder) {
  AVStream *to = need(avformat_new_stream(m->format, nullptr));
  m->origins[to->index] = from;
  m->last_dts[to->index] = INT64_MIN;
  to->disposition = from->disposition;
  to->id = m->is_same_kind ? from->id : 0;
  av_dict_copy(&to->metadata, from->metadata, 0);
  if (encoder) {
    need(avcodec_parameters_from_context(to->codecpar, encoder) < 0 ? nullptr : to);
    to->time_base = encoder->time_base;
    drop_stale_tags(&to->metadata);
  } else {
    copy_parameters(m, to, from);
  }
  return to;
}

/* A FLAC picture block in base 64: the kind of picture, its type, five empty fields, its bytes. */
static void add_ogg_cover(Muxer *m, const AVPacket *picture, const char *type) {
  const int length = (int)strlen(type), size = 32 + length + picture->size;
  FREED uint8_t *block = NEW(uint8_t, size);
  FREED char *text = NEW(char, AV_BASE64_SIZE(size));
  AV_WB32(block, 3);
  AV_WB32(block + 4, length);
  av_strlcpy((char *)block + 8, type, length + 1);
  AV_WB32(block + 28 + length, picture->size);
  memcpy(block + 32 + length, picture->data, picture->size);
  av_dict_set(&m->format->metadata, "METADATA_BLOCK_PICTURE",
              av_base64_encode(text, AV_BASE64_SIZE(size), block, size), AV_DICT_DONT_OVERWRITE);
}

void muxer_add_cover(Muxer *m, const AVStream *from) {
  const AVPacket *picture = &from->attached_pic;
  const enum AVCodecID codec = from->codecpar->codec_id;
  const AVCodecDescriptor *descriptor = avcodec_descriptor_get(codec);
  if (m->carries_tags || !picture->size || !descriptor || !descriptor->mime_types)
    return;
  if (container_is(m->container, "ogg,opus")) {
    add_ogg_cover(m, picture, descriptor->mime_types[0]);
  } else if (container_is(m->container, "matroska")) {
    AVStream *to = muxer_add(m, from, nullptr);
    av_free(to->codecpar->extradata);
    to->codecpar->extradata = need(av_memdup(picture->data, picture->size));
    to->codecpar->extradata_size = picture->size;
    to->codecpar->codec_type = AVMEDIA_TYPE_ATTACHMENT;
    to->disposition = 0;
    FREED char *name = text_of("cover.%s", codec == AV_CODEC_ID_MJPEG ? "jpg" : descriptor->name);
    av_dict_set(&to->metadata, "filename", name, AV_DICT_DONT_OVERWRITE);
    av_dict_set(&to->metadata, "mimetype", descriptor->mime_types[0], AV_DICT_DONT_OVERWRITE);
  } else if (container_has(m->container, HOLDS_COVER) && from->codecpar->width > 0 &&
             is_listed(descriptor->name, "mjpeg,png,bmp")) {
    muxer_add(m, from, nullptr);
  }
}

static void copy_chapters(Muxer *m) {
  const AVFormatContext *input = m->input->format;
  for (unsigned i = 0; i < input->nb_chapters && m->job->options->preview.to == 0; i++) {
    const AVChapter *from = input->chapters[i];
    const int64_t offset =
        av_rescale_q(m->offset + m->input->origin, AV_TIME_BASE_Q, from->time_base);
    AVChapter *to = need(av_mallocz(sizeof *to));
    *to = (AVChapter){from->id, from->time_base, av_sat_add64(from->start, offset),
                      av_sat_add64(from->end, offset), nullptr};
    av_dict_copy(&to->metadata, from->metadata, 0);
    av_dynarray_add((void *)&m->format->chapters, (int *)&m->format->nb_chapters, to);
  }
}

static void prepare_mp4(Muxer *m, AVDictionary **options) {
  if (m->is_same_kind && mp4_starts_fast(m->input->source))
    av_dict_set(options, "movflags", "+faststart", 0);
  if (!container_has(m->container, HOLDS_VIDEO))
    av_dict_set(options, "brand", is_listed(m->extension, "m4b") ? "M4B " : "M4A ", 0);
  av_dict_set_int(options, "movie_timescale", movie_time_scale(m), 0);
  av_dict_set_int(options, "use_stream_ids_as_track_ids", m->mp4_copies[0].id != 0, 0);
  if (m->carries_tags) { /* a long comment holds their place */
    const size_t size = mp4_room_needed(m->input->source);
    FREED char *filler = memset(NEW(char, size + 1), ' ', size);
    av_dict_set(&m->format->metadata, "comment", filler, 0);
  }
}

/* FFmpeg's header only lends its parts to ours. */
static int start_wav(Muxer *m) {
  const AVCodecParameters *to = m->format->streams[0]->codecpar, *from = m->origins[0]->codecpar;
  const AVFormatContext *input = m->input->format;
  m->wav = (WavWriter){.original = m->carries_tags ? m->input->source : nullptr,
                       .keeps_format =
                           to->codec_id == from->codec_id && to->sample_rate == from->sample_rate,
                       .is_rf64 = is_listed(m->extension, "rf64"),
                       .may_grow = !m->is_same_kind || input->duration <= 0 ||
                                   m->input->source->size > INT32_MAX / 16};
  m->format->flags |= AVFMT_FLAG_BITEXACT;
  need(avio_open_dyn_buf(&m->format->pb) < 0 ? nullptr : m);
  const int result = avformat_write_header(m->format, nullptr);
  Source made = {};
  made.size = made.head_size = avio_close_dyn_buf(m->format->pb, &made.head);
  wav_write_header(&m->wav, &made, m->format->pb = m->output->io);
  av_free(made.head);
  return result;
}

bool muxer_start(Muxer *m) {
  AVDictionary *options = nullptr;
  copy_chapters(m);
  if (container_has(m->container, HIDES_START))
    prepare_mp4(m, &options);
  if (container_is(m->container, "mp3") && m->carries_tags) {
    source_copy(m->input->source, mp3_opening_tags(m->input->source), m->output->io);
    av_dict_set(&options, "id3v2_version", "0", 0);
  }
  if (container_is(m->container, "aiff,adts") && av_dict_count(m->format->metadata) > 0)
    av_dict_set(&options, "write_id3v2", "1", 0);
  if (container_is(m->container, "mpegts,vob")) {
    m->format->max_delay = AV_TIME_BASE / 2; /* how far the clock runs ahead of the packets */
    av_dict_set(&options, "mpegts_copyts", "1", 0);
    av_dict_set_int(&options, "mpegts_m2ts_mode", is_listed(m->extension, "mts,m2ts"), 0);
    av_dict_set(&options, "preload", "0", 0);
  }
  take_ffmpeg_complaint();
  const int result =
      container_is(m->container, "wav") ? start_wav(m) : avformat_write_header(m->format, &options);
  av_dict_free(&options);
  if (!job_check(m->job, result, "this kind of output cannot be written"))
    return false;
  for (unsigned i = 0; i < m->format->nb_streams; i++)
    if (is_cover(m->format->streams[i])) {
      AVPacket *picture = need(av_packet_clone(&m->origins[i]->attached_pic));
      picture->pts = picture->dts = 0;
      muxer_write(m, m->format->streams[i], picture, AV_TIME_BASE_Q);
      av_packet_free(&picture);
    }
  return !m->job->error;
}

/* A container of fixed frames has no other time for a picture than its number. */
static bool check_frame_time(Muxer *m, const AVStream *stream, int64_t dts, int64_t microseconds) {
  const int64_t last = m->last_dts[stream->index];
  if (last != INT64_MIN && (dts <= last || (dts > last + 1 && container_is(m->container, "mxf"))))
    return job_fail(m->job, ".%s cannot hold a variable frame rate; try .mkv or .mov",
                    m->extension);
  if (llabs(microseconds_of(dts, stream) - microseconds) > 1500)
    job_note(m->job, "the pictures' times were rounded to a fixed frame rate");
  return true;
}

bool muxer_write(Muxer *m, AVStream *stream, AVPacket *packet, AVRational time_base) {
  const int64_t microseconds = av_rescale_q(packet->dts, time_base, AV_TIME_BASE_Q);
  const AVCodecParameters *codec = stream->codecpar;
  /* FFmpeg 5 states the delay of Opus in Matroska, but leaves it to us to allow for it. */
  if (LIBAVFORMAT_VERSION_MAJOR < 60 && codec->codec_id == AV_CODEC_ID_OPUS &&
      container_is(m->container, "matroska,webm"))
    packet->pts = packet->dts +=
        av_rescale_q(codec->initial_padding, (AVRational){1, 48000}, time_base);
  av_packet_rescale_ts(packet, time_base, stream->time_base);
  packet->stream_index = stream->index;
  if (is_video(stream) && container_has(m->container, FIXED_FRAMES) &&
      !check_frame_time(m, stream, packet->dts, microseconds))
    return false;
  /* With a variable frame rate, FFmpeg may say that a picture is decoded after it is shown. */
  if (packet->pts != AV_NOPTS_VALUE && !container_has(m->container, FIXED_FRAMES))
    packet->dts = FFMIN(packet->dts, packet->pts);
  int64_t *last = &m->last_dts[stream->index];
  *last = packet->dts =
      FFMAX(packet->dts, *last + !(m->format->oformat->flags & AVFMT_TS_NONSTRICT));
  if (packet->pts != AV_NOPTS_VALUE && packet->pts < packet->dts) {
    if (is_video(stream) && !container_has(m->container, FIXED_FRAMES) &&
        microseconds_of(packet->dts - packet->pts, stream) > SECOND / 1000)
      job_note(m->job, "a picture's time was out of order, and had to be moved");
    packet->pts = packet->dts;
  }
  take_ffmpeg_complaint();
  /* The packets come in order. FFmpeg's queue would hold them all while a stream is silent, but MXF
   * needs it to group them. */
  const int result = container_is(m->container, "mxf")
                         ? av_interleaved_write_frame(m->format, packet)
                         : av_write_frame(m->format, packet);
  av_packet_unref(packet);
  if (container_is(m->container, "aiff") && avio_tell(m->output->io) > UINT32_MAX - (1 << 24))
    return job_fail(m->job, "AIFF ends at 4 GB; try .wav or .caf");
  return job_check(m->job, result, WRITING);
}

bool muxer_finish(Muxer *m) {
  const Source *source = m->input->source;
  AVIOContext *io = m->output->io;
  const AVCodecParameters *first = m->format->streams[0]->codecpar;
  if (!container_is(m->container, "wav"))
    job_check(m->job, av_write_trailer(m->format), WRITING);
  else if (!wav_write_trailer(&m->wav, FFMAX(first->block_align, 1), io))
    job_fail(m->job, "the result is too long for WAV; try .rf64");
  avformat_free_context(m->format); /* its index may be large */
  m->format = nullptr;
  avio_flush(io);
  if (!job_check(m->job, io->error, WRITING) || m->job->error)
    return false;
  Source made = {.descriptor = m->output->descriptor, .size = avio_size(io)};
  if (m->carries_tags && container_is(m->container, "mp3")) {
    avio_seek(io, made.size, SEEK_SET);
    source_copy(source, mp3_closing_tags(source), io);
  } else if (m->carries_tags && container_has(m->container, HIDES_START) &&
             !mp4_carry(source, m->mp4_copies, &made, io)) {
    return job_fail(m->job, "its own tags cannot be written to .%s; try .mkv", m->extension);
  }
  avio_flush(io);
  made.size = avio_size(io);
  if (m->output->partial && m->job->options->preview.to == 0)
    note_losses(m->input, m->origins, &made, m->extension);
  return true;
}
