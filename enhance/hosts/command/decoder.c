#include "decoder.h"

#include "mp4.h"

constexpr int LONGEST_GAP_SECONDS = 3600;

bool is_lossless(enum AVCodecID codec) {
  const AVCodecDescriptor *descriptor = avcodec_descriptor_get(codec);
  return descriptor && descriptor->props & AV_CODEC_PROP_LOSSLESS && codec != AV_CODEC_ID_DTS;
}

static bool next_packet(Decoder *d) {
  int result = demuxer_read(d->demuxer, d->stream->index, d->packet);
  if (result == AVERROR(EAGAIN)) {
    demuxer_want(d->demuxer, d->stream->index, false);
    if (!(d->own_demuxer = demuxer_open_again(d->demuxer)))
      return false;
    demuxer_want(d->own_demuxer, d->stream->index, true);
    demuxer_seek(d->own_demuxer, d->demuxer->sought);
    d->demuxer = d->own_demuxer;
    for (int64_t i = 0; i <= d->packet_count && result != AVERROR_EOF; i++) {
      av_packet_unref(d->packet);
      result = demuxer_read(d->demuxer, d->stream->index, d->packet);
    }
  }
  d->packet_count++;
  d->coded_bytes += d->packet->size;
  return result == 0;
}

static bool next_frame(Decoder *d) {
  while (job_goes_on(d->job)) {
    int result = avcodec_receive_frame(d->codec, d->frame);
    if (result == 0)
      return true;
    if (d->is_drained)
      break;
    if (result == AVERROR(EAGAIN)) {
      d->is_drained = !next_packet(d);
      /* An empty packet would end the stream. */
      result = d->is_drained     ? avcodec_send_packet(d->codec, nullptr)
               : d->packet->size ? avcodec_send_packet(d->codec, d->packet)
                                 : 0;
      av_packet_unref(d->packet);
    }
    d->lost_frame |= result < 0;
  }
  return false;
}

static int64_t samples_of(const Decoder *d, int64_t timestamp) {
  return av_rescale_q(timestamp, d->stream->time_base, (AVRational){1, d->rate}) -
         av_rescale(d->demuxer->origin, d->rate, AV_TIME_BASE);
}

/* How far a sound timestamp may stray, in milliseconds. These codecs' are only estimates. */
static int tolerance_of(const Decoder *d) {
  const enum AVCodecID codec = d->codec->codec_id;
  if (codec == AV_CODEC_ID_VORBIS || demuxer_is(d->demuxer, "asf,avi,rm"))
    return 200;
  return d->jumps || d->lost_frame ? 2 : codec == AV_CODEC_ID_OPUS ? 60 : 15;
}

static void follow_timestamp(Decoder *d, int64_t time) {
  int64_t gap = time - (d->start + d->position + d->offset);
  if (!d->jumps && gap > 0 && d->offset < 0) { /* timestamps that came in a burst catch up */
    const int64_t regained = FFMIN(gap, -d->offset);
    d->offset += regained;
    gap -= regained;
  }
  if (d->lost_frame)
    job_note(d->job, "some audio is damaged and could not be decoded; the rest keeps its place");
  if (llabs(gap) * 1000 / d->rate < tolerance_of(d))
    return;
  if (llabs(gap) / d->rate > LONGEST_GAP_SECONDS) {
    job_note(d->job, "impossible timestamps in the audio were ignored");
  } else if (d->jumps) {
    d->offset += gap;
    job_check(d->job, av_fifo_write(d->jumps, &(Jump){d->position, d->offset}, 1),
              "cannot read it");
  } else if (gap > 0) {
    d->silence = gap;
    if (!d->lost_frame && !d->is_quiet)
      job_note(d->job, "gaps in the audio were filled with silence");
  } else if (d->cuts_overlaps) {
    d->used = FFMIN(-gap, d->converted->nb_samples);
    job_note(d->job, "audio that overlaps in time was cut, to stay in step with the pictures");
  } else {
    d->offset += gap;
  }
}

static bool convert(Decoder *d) {
  AVFrame *to = d->converted;
  av_frame_unref(to);
  to->format = AV_SAMPLE_FMT_FLT;
  to->sample_rate = d->rate;
  av_channel_layout_copy(&to->ch_layout, &d->layout);
  if (d->frame->ch_layout.nb_channels != d->channels || d->frame->sample_rate != d->rate)
    job_note(d->job, "a part with %d channels at %d Hz was converted to match the track's start",
             d->frame->ch_layout.nb_channels, d->frame->sample_rate);
  /* With as many channels on both sides, each stays what it is. */
  if (d->frame->ch_layout.nb_channels == d->channels) {
    av_channel_layout_uninit(&to->ch_layout);
    av_channel_layout_default(&to->ch_layout, d->channels);
    av_channel_layout_copy(&d->frame->ch_layout, &to->ch_layout);
  }
  int result = swr_convert_frame(d->converter, to, d->frame);
  if (result < 0) { /* the format has changed */
    swr_close(d->converter);
    result = swr_convert_frame(d->converter, to, d->frame);
  }
  d->used = 0;
  return job_check(d->job, result, "cannot convert the audio");
}

/* MP4 states where a track ends, and what follows in the last frame is the encoder's padding. */
static void trim_padding(Decoder *d, int64_t time) {
  const int64_t excess = time + d->converted->nb_samples - d->end;
  if (d->end > 0 && excess > 0 && excess < d->converted->nb_samples && !d->bits)
    d->converted->nb_samples -= (int)excess;
}

static bool refill(Decoder *d) {
  if (!next_frame(d) || !convert(d))
    return false;
  if (d->frame->best_effort_timestamp != AV_NOPTS_VALUE) {
    const int64_t time = samples_of(d, d->frame->best_effort_timestamp);
    trim_padding(d, time);
    follow_timestamp(d, time);
  }
  d->lost_frame = false;
  return true;
}

/* Matroska puts an encoder's delay before time 0, to the nearest millisecond. FFmpeg 5 plays it. */
static void skip_delay(Decoder *d) {
  static const int usual_delays[] = {256, 481, 1024, 1105, 2048, 2112};
  int64_t delay = -d->start;
  for (size_t i = 0; i < FF_ARRAY_ELEMS(usual_delays); i++)
    if (llabs(usual_delays[i] - delay) <= d->rate / 1000)
      delay = usual_delays[i];
  FREED float *ignored = NEW(float, (delay + 1) * d->channels);
  decoder_read(d, ignored, delay);
  d->start = d->position = 0;
  d->skipped_delay = true;
}

static bool begin(Decoder *d) {
  const bool has_frame = next_frame(d);
  if (!has_frame && d->lost_frame)
    return job_fail(d->job, "its audio is damaged, and none of it could be decoded");
  d->lost_frame = false; /* a stream may begin in the middle of a frame */
  av_channel_layout_copy(&d->layout, has_frame ? &d->frame->ch_layout : &d->codec->ch_layout);
  d->rate = has_frame ? d->frame->sample_rate : d->codec->sample_rate;
  d->channels = d->layout.nb_channels;
  if (d->rate < ENH_MIN_RATE || d->rate > ENH_MAX_RATE || d->channels < 1 ||
      d->channels > ENH_MAX_CHANNELS)
    return job_fail(d->job,
                    "it has %d channels at %d Hz; the limits are %d channels and %d to %d Hz",
                    d->channels, d->rate, ENH_MAX_CHANNELS, ENH_MIN_RATE, ENH_MAX_RATE);
  if (is_lossless(d->codec->codec_id)) {
    const enum AVSampleFormat format = av_get_packed_sample_fmt(d->codec->sample_fmt);
    d->is_float = format == AV_SAMPLE_FMT_FLT || format == AV_SAMPLE_FMT_DBL;
    d->bits = d->codec->bits_per_raw_sample ? d->codec->bits_per_raw_sample
                                            : 8 * av_get_bytes_per_sample(format);
  }
  if (LIBAVFORMAT_VERSION_MAJOR < 60 &&
      d->stream->codecpar->codec_tag == MKTAG('i', 'p', 'c', 'm') &&
      mp4_pcm_bits(d->demuxer->source) > d->bits)
    return job_fail(d->job,
                    "FFmpeg 5 misreads this kind of PCM in MP4; build with FFmpeg 6 or later");
  if (!has_frame)
    return job_goes_on(d->job);
  if (d->frame->best_effort_timestamp != AV_NOPTS_VALUE)
    d->start = samples_of(d, d->frame->best_effort_timestamp);
  const AVStream *stream = d->stream;
  if (demuxer_is(d->demuxer, "mov") && stream->duration > 0 && stream->start_time >= 0)
    d->end = samples_of(d, av_sat_add64(stream->start_time, stream->duration));
  if (convert(d) && demuxer_is(d->demuxer, "matroska") && d->start < 0 && d->start > -d->rate)
    skip_delay(d);
  return job_goes_on(d->job);
}

Decoder *decoder_open(Demuxer *demuxer, int stream) {
  Decoder *d = NEW(Decoder, 1);
  *d = (Decoder){.job = demuxer->job, .demuxer = demuxer};
  d->stream = demuxer->format->streams[stream];
  const AVCodec *codec = avcodec_find_decoder(d->stream->codecpar->codec_id);
  d->codec = need(avcodec_alloc_context3(codec));
  d->converter = need(swr_alloc());
  d->packet = need(av_packet_alloc());
  d->frame = need(av_frame_alloc());
  d->converted = need(av_frame_alloc());
  d->codec->pkt_timebase = d->stream->time_base;
  /* ALAC's last packet knows its own length, and FFmpeg 9 would trim it again. */
  if (demuxer_is(demuxer, "caf") && d->stream->codecpar->codec_id == AV_CODEC_ID_ALAC)
    d->codec->flags2 |= AV_CODEC_FLAG2_SKIP_MANUAL;
  int result = avcodec_parameters_to_context(d->codec, d->stream->codecpar);
  if (result >= 0)
    result = avcodec_open2(d->codec, codec, nullptr);
  if (job_check(d->job, result, "cannot decode its audio") && begin(d))
    return d;
  decoder_close(d);
  return nullptr;
}

void decoder_close(Decoder *d) {
  if (!d)
    return;
  avcodec_free_context(&d->codec);
  swr_free(&d->converter);
  av_packet_free(&d->packet);
  av_frame_free(&d->frame);
  av_frame_free(&d->converted);
  av_channel_layout_uninit(&d->layout);
  av_fifo_freep2(&d->jumps);
  demuxer_close(d->own_demuxer);
  free(d);
}

size_t decoder_read(Decoder *d, float *samples, size_t count) {
  const size_t stride = d->channels * sizeof(float);
  size_t done = 0;
  while (done < count && (d->silence > 0 || d->used < d->converted->nb_samples || refill(d))) {
    const int64_t ready = d->silence > 0 ? d->silence : d->converted->nb_samples - d->used;
    const int64_t part = FFMIN(ready, (int64_t)(count - done));
    if (d->silence > 0) {
      memset(samples + done * d->channels, 0, part * stride);
      d->silence -= part;
    } else {
      memcpy(samples + done * d->channels, d->converted->data[0] + d->used * stride, part * stride);
      d->used += part;
    }
    done += part;
    d->position += part;
  }
  return done;
}

int64_t decoder_position_of(const Decoder *d, double seconds) {
  return llround(fmax(fmin(seconds, 1e10), -1e10) * d->rate) - d->start;
}
