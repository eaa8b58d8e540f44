#include "demuxer.h"

#include <libavutil/avstring.h>

#include "wav.h"

enum { BUFFER_SIZE = 1 << 16, MOST_WAITING_BYTES = 8 << 20, PACKET_OVERHEAD = 512 };
constexpr int MOST_ERRORS_IN_A_ROW = 1000;
constexpr int MOST_PIXELS = 4096 * 2304;

/* Timestamps beyond this many microseconds, about 100 years, are damage. */
constexpr int64_t LATEST = 1LL << 52;

static int read_bytes(void *opaque, uint8_t *bytes, int size) {
  Demuxer *demuxer = opaque;
  const int count = source_read(demuxer->source, demuxer->position, bytes, size);
  if (count < 0 && job_goes_on(demuxer->job))
    job_fail(demuxer->job, "cannot read it: %s", av_err2str(count));
  demuxer->position += FFMAX(count, 0);
  return count ? count : AVERROR_EOF;
}

static int64_t seek_bytes(void *opaque, int64_t position, int whence) {
  Demuxer *demuxer = opaque;
  if (whence == AVSEEK_SIZE)
    return demuxer->source->size;
  if (whence != SEEK_SET || position < 0)
    return AVERROR(EINVAL);
  return demuxer->position = FFMIN(position, demuxer->source->size);
}

bool demuxer_is(const Demuxer *demuxer, const char *names) {
  return av_match_list(demuxer->format->iformat->name, names, ',');
}

/* FFmpeg decodes pictures here, for details that a container may lack. That takes time at 4K, and
 * too much memory beyond it. */
static int find_streams(Demuxer *demuxer, Depth depth) {
  AVFormatContext *format = demuxer->format;
  const unsigned count = format->nb_streams;
  FREED AVDictionary **options = NEW(AVDictionary *, count + 1);
  for (unsigned i = 0; i < count; i++) {
    const AVCodecParameters *codec = format->streams[i]->codecpar;
    const bool decodes = depth == PICTURES && (int64_t)codec->width * codec->height <= MOST_PIXELS;
    if (is_video(format->streams[i]))
      av_dict_set(&options[i], "skip_frame", decodes ? "nokey" : "all", 0);
  }
  const int result = avformat_find_stream_info(format, options);
  for (unsigned i = 0; i < count; i++)
    av_dict_free(&options[i]);
  return result;
}

/* FFmpeg does not know WebVTT by the name that mkvmerge gives it. */
static void recognise_webvtt(AVCodecParameters *codec) {
  if (codec->codec_type == AVMEDIA_TYPE_SUBTITLE && codec->codec_id == AV_CODEC_ID_NONE &&
      codec->extradata_size >= 6 && memcmp(codec->extradata, "WEBVTT", 6) == 0)
    codec->codec_id = AV_CODEC_ID_WEBVTT;
}

Demuxer *demuxer_open(Job *job, const Source *source, Depth depth) {
  Demuxer *demuxer = NEW(Demuxer, 1);
  *demuxer = (Demuxer){.job = job, .source = source, .format = need(avformat_alloc_context())};
  demuxer->format->pb = demuxer->io =
      need(avio_alloc_context(need(av_malloc(BUFFER_SIZE)), BUFFER_SIZE, 0, demuxer, read_bytes,
                              nullptr, source_is_stream(source) ? nullptr : seek_bytes));
  AVDictionary *options = nullptr;
  av_dict_set(&options, "protocol_whitelist", "none", 0); /* a playlist opens nothing */
  av_dict_set(&options, "fflags", "+genpts", 0);
  av_dict_set(&options, "scan_all_pmts", "1", 0);
  Wav wav;
  if (wav_scan(source, &wav)) {
    av_dict_set_int(&options, "ignore_length", wav.is_unfinished, 0);
    av_dict_set_int(&options, "max_size", BUFFER_SIZE / 2, 0);
    av_dict_set_int(&options, "max_probe_packets", 1, 0); /* in search of DTS disguised as PCM */
  }
  /* The extension helps to tell raw formats apart. The rest of the name is not FFmpeg's to read. */
  const char *extension = strrchr(av_basename(job->input), '.');
  take_ffmpeg_complaint();
  int result = avformat_open_input(&demuxer->format, extension ? extension : "", nullptr, &options);
  av_dict_free(&options);
  if (job_check(job, result < 0 || depth == HEADER ? result : find_streams(demuxer, depth),
                "it is not an audio or video file, or its header is damaged")) {
    demuxer->stream_count = (int)demuxer->format->nb_streams;
    demuxer->lanes = NEW(Lane, demuxer->stream_count + 1);
    const int64_t start = demuxer->format->start_time;
    if (start > -LATEST && start < LATEST &&
        (start > 5 * SECOND || !demuxer_is(demuxer, "mov,matroska,flv,asf,avi,mxf,ogg")))
      demuxer->origin = start;
    demuxer->reached = INT64_MIN;
    for (int i = 0; i < demuxer->stream_count; i++) {
      demuxer->lanes[i].waiting = need(av_fifo_alloc2(8, sizeof(void *), AV_FIFO_FLAG_AUTO_GROW));
      av_fifo_auto_grow_limit(demuxer->lanes[i].waiting, INT_MAX);
      demuxer->lanes[i].reached = INT64_MIN;
      demuxer_want(demuxer, i, false);
      recognise_webvtt(demuxer->format->streams[i]->codecpar);
    }
    return demuxer;
  }
  demuxer_close(demuxer);
  return nullptr;
}

Demuxer *demuxer_open_again(const Demuxer *first) {
  Demuxer *demuxer = demuxer_open(first->job, first->source, SOUND);
  if (demuxer)
    demuxer->origin = first->origin;
  return demuxer;
}

static bool take_waiting(Demuxer *demuxer, int stream, AVPacket *packet) {
  AVPacket *waiting;
  if (stream == ANY_STREAM || av_fifo_read(demuxer->lanes[stream].waiting, (void *)&waiting, 1) < 0)
    return false;
  demuxer->waiting_bytes -= waiting->size + PACKET_OVERHEAD;
  if (packet)
    av_packet_move_ref(packet, waiting);
  av_packet_free(&waiting);
  return true;
}

void demuxer_close(Demuxer *demuxer) {
  if (!demuxer)
    return;
  for (int i = 0; i < demuxer->stream_count; i++) {
    while (take_waiting(demuxer, i, nullptr))
      ;
    av_fifo_freep2(&demuxer->lanes[i].waiting);
  }
  avformat_close_input(&demuxer->format);
  av_free(demuxer->io->buffer);
  avio_context_free(&demuxer->io);
  free(demuxer->lanes);
  free(demuxer);
}

static bool clock_may_restart(const Demuxer *demuxer) {
  return demuxer->format->iformat->flags & AVFMT_TS_DISCONT;
}

void demuxer_want(Demuxer *demuxer, int stream, bool wanted) {
  demuxer->lanes[stream].wanted = wanted;
  /* Every demuxer of a file must see all its streams to join restarted clocks in the same way. */
  demuxer->format->streams[stream]->discard =
      wanted || clock_may_restart(demuxer) ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
}

void demuxer_seek(Demuxer *demuxer, int64_t microseconds) {
  const int64_t target = demuxer->origin + microseconds;
  if (microseconds > 0 &&
      avformat_seek_file(demuxer->format, -1, INT64_MIN, target, target, 0) >= 0)
    demuxer->sought = microseconds;
}

/* Recordings that were joined end to end, or a broadcast, may restart their clock. The first stream
 * to jump sets an offset, and the others take it up as they jump, so they stay in step. */
static void join_clocks(Demuxer *demuxer, const AVStream *stream, AVPacket *packet) {
  Lane *lane = &demuxer->lanes[stream->index];
  const int64_t time = microseconds_of(packet->dts, stream);
  if (!is_audio(stream) && !is_video(stream)) {
    lane->offset = demuxer->offset;
  } else if (packet->dts != AV_NOPTS_VALUE && lane->reached != INT64_MIN) {
    const int64_t step = time + lane->offset - lane->reached;
    if (llabs(time + demuxer->offset - lane->reached) < llabs(step)) {
      lane->offset = demuxer->offset;
    } else if (step < -SECOND / 2 || time + lane->offset > demuxer->reached + 60 * SECOND) {
      lane->offset = demuxer->offset = demuxer->reached - time;
      job_note(demuxer->job, "the file's clock jumps; its parts were joined end to end");
    }
  }
  const int64_t offset = av_rescale_q(lane->offset, AV_TIME_BASE_Q, stream->time_base);
  packet->dts += packet->dts == AV_NOPTS_VALUE ? 0 : offset;
  packet->pts += packet->pts == AV_NOPTS_VALUE ? 0 : offset;
}

static bool is_plausible(int64_t timestamp, const AVStream *stream) {
  const int64_t time = microseconds_of(timestamp, stream);
  return time > -LATEST && time < LATEST;
}

static bool read_any(Demuxer *demuxer, AVPacket *packet) {
  for (int errors = 0; errors < MOST_ERRORS_IN_A_ROW && job_goes_on(demuxer->job);) {
    take_ffmpeg_complaint();
    const int result = av_read_frame(demuxer->format, packet);
    if ((take_ffmpeg_complaint() == demuxer->format && !demuxer->sought) ||
        (result < 0 && result != AVERROR_EOF && result != AVERROR(EAGAIN)))
      job_note(demuxer->job, "the file is damaged or cut short; all that could be read was kept");
    if (result == AVERROR_EOF)
      break;
    if (result < 0) {
      errors++;
      continue;
    }
    const AVStream *stream = demuxer->format->streams[packet->stream_index];
    if (stream->index >= demuxer->stream_count) {
      if (is_audio(stream) || is_video(stream))
        job_note(demuxer->job, "a stream that begins in the middle of the file was left out");
      av_packet_unref(packet);
      continue;
    }
    packet->dts = is_plausible(packet->dts, stream) ? packet->dts : AV_NOPTS_VALUE;
    packet->pts = is_plausible(packet->pts, stream) ? packet->pts : AV_NOPTS_VALUE;
    packet->duration = is_plausible(packet->duration, stream) ? packet->duration : 0;
    if (clock_may_restart(demuxer))
      join_clocks(demuxer, stream, packet);
    if (packet->dts != AV_NOPTS_VALUE && (is_audio(stream) || is_video(stream))) {
      const int64_t end = microseconds_of(packet->dts + packet->duration, stream);
      demuxer->lanes[stream->index].reached = end;
      demuxer->reached = FFMAX(demuxer->reached, end);
    }
    return true;
  }
  return false;
}

int demuxer_read(Demuxer *demuxer, int stream, AVPacket *packet) {
  if (take_waiting(demuxer, stream, packet))
    return 0;
  while (demuxer->waiting_bytes < MOST_WAITING_BYTES) {
    if (!read_any(demuxer, packet))
      return AVERROR_EOF;
    const Lane *lane = &demuxer->lanes[packet->stream_index];
    if (lane->wanted && (stream == ANY_STREAM || stream == packet->stream_index))
      return 0;
    if (lane->wanted) {
      const AVPacket *copy = need(av_packet_clone(packet));
      job_check(demuxer->job, av_fifo_write(lane->waiting, (void *)&copy, 1), "cannot read it");
      demuxer->waiting_bytes += packet->size + PACKET_OVERHEAD;
    }
    av_packet_unref(packet);
  }
  return AVERROR(EAGAIN);
}
