#include "encoder.h"

#include <libavutil/avstring.h>

constexpr int USUAL_BITRATE = 96000; /* per channel */
constexpr int PCM_FRAME = 4096;

#if LIBAVCODEC_VERSION_MAJOR >= 62
static const void *supported(const AVCodec *codec, enum AVCodecConfig what) {
  const void *values = nullptr;
  avcodec_get_supported_config(nullptr, codec, what, 0, &values, nullptr);
  return values;
}
#define SUPPORTED(codec, what, field) supported(codec, AV_CODEC_CONFIG_##what)
#else
#define SUPPORTED(codec, what, field) (codec)->field
#define AV_PROFILE_AAC_HE FF_PROFILE_AAC_HE
#define AV_PROFILE_AAC_HE_V2 FF_PROFILE_AAC_HE_V2
#endif

const AVCodec *find_encoder(const char *name) {
  const AVCodecDescriptor *descriptor = avcodec_descriptor_get_by_name(name);
  const AVCodec *codec =
      descriptor ? avcodec_find_encoder(descriptor->id) : avcodec_find_encoder_by_name(name);
  return codec && codec->type == AVMEDIA_TYPE_AUDIO &&
                 !(codec->capabilities & AV_CODEC_CAP_EXPERIMENTAL)
             ? codec
             : nullptr;
}

static const char *family_of(enum AVCodecID codec) {
  return av_strstart(avcodec_get_name(codec), "pcm_", nullptr) ? "pcm" : avcodec_get_name(codec);
}

/* The input's own PCM if the container has it, or else the nearest in either byte order. */
static const AVCodec *choose_pcm(const Decoder *d, const AVOutputFormat *muxer) {
  const enum AVCodecID own = d->codec->codec_id;
  if (strcmp(muxer->name, "mxf") == 0)
    return find_encoder(d->bits > 16 ? "pcm_s24le" : "pcm_s16le");
  if (strcmp(family_of(own), "pcm") == 0 &&
      (muxer_takes(muxer, own) || is_listed(muxer->name, "mpegts,vob")))
    return find_encoder(avcodec_get_name(own));
  const int bits = d->bits <= 16 ? 16 : d->bits <= 24 ? 24 : d->is_float ? d->bits : 32;
  FREED char *little = text_of("pcm_%c%dle", d->is_float && bits > 24 ? 'f' : 's', bits);
  FREED char *big = text_of("%.7sbe", little);
  const AVCodec *codec = find_encoder(little);
  return codec && muxer_takes(muxer, codec->id) ? codec : find_encoder(big);
}

/* The lowest rate that loses nothing, or else the highest. */
static int choose_rate(const AVCodec *codec, int wanted, const AVOutputFormat *muxer) {
  if (strcmp(muxer->name, "mxf") == 0 || codec->id == AV_CODEC_ID_OPUS)
    return 48000;
  if (strcmp(muxer->name, "flv") == 0 && codec->id == AV_CODEC_ID_MP3 && 44100 % wanted)
    return wanted == 48000 ? wanted : 44100;
  const int *rates = SUPPORTED(codec, SAMPLE_RATE, supported_samplerates);
  int best = rates ? *rates : codec->id == AV_CODEC_ID_WMAV2 ? FFMIN(wanted, 48000) : wanted;
  for (; rates && *rates; rates++)
    if (best < wanted ? *rates > best : *rates >= wanted && *rates < best)
      best = *rates;
  return best;
}

/* For a lossless codec, the narrowest that holds the input. Otherwise the widest. */
static enum AVSampleFormat choose_format(const AVCodec *codec, const Decoder *d) {
  const enum AVSampleFormat *formats = SUPPORTED(codec, SAMPLE_FORMAT, sample_fmts);
  const int bytes = is_lossless(codec->id) && d->bits <= 16 ? 2 : 4;
  const bool wants_float = d->is_float || !is_lossless(codec->id);
  enum AVSampleFormat best = *formats;
  for (; *formats != AV_SAMPLE_FMT_NONE; formats++)
    if (av_get_bytes_per_sample(*formats) == bytes &&
        (av_get_bytes_per_sample(best) != bytes ||
         (av_get_packed_sample_fmt(*formats) == AV_SAMPLE_FMT_FLT) == wants_float))
      best = *formats;
  return best;
}

static int wanted_bitrate(const AVCodec *codec, const Decoder *d, const Survey *survey, int rate) {
  const int usual = FFMIN(USUAL_BITRATE, 3 * rate) * d->channels;
  if (d->job->options->bitrate)
    return d->job->options->bitrate;
  if (d->bits || survey->bitrate <= 0 || survey->bitrate > 8 * usual * (d->channels > 1 ? 1 : 2))
    return usual;
  /* We write plain AAC, which needs more bits than HE-AAC does. */
  const bool is_he_aac =
      d->codec->codec_id == AV_CODEC_ID_AAC &&
      (d->codec->profile == AV_PROFILE_AAC_HE || d->codec->profile == AV_PROFILE_AAC_HE_V2);
  return codec->id == d->codec->codec_id && !is_he_aac ? survey->bitrate
                                                       : FFMAX(usual, survey->bitrate);
}

static bool try_open(Encoder *e, const AVCodec *codec, const AVChannelLayout *layout, int rate,
                     int bitrate, const AVOutputFormat *muxer) {
  avcodec_free_context(&e->codec);
  AVCodecContext *c = e->codec = need(avcodec_alloc_context3(codec));
  av_channel_layout_copy(&c->ch_layout, layout);
  c->sample_rate = rate;
  c->time_base = (AVRational){1, rate};
  c->sample_fmt = choose_format(codec, e->decoder);
  c->bit_rate = bitrate;
  if (av_get_bytes_per_sample(c->sample_fmt) == 4 &&
      is_listed(avcodec_get_name(codec->id), "flac,alac,wavpack"))
    c->bits_per_raw_sample = codec->id == AV_CODEC_ID_WAVPACK && e->decoder->bits > 24 ? 32 : 24;
  if (muxer->flags & AVFMT_GLOBALHEADER)
    c->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  return avcodec_open2(c, codec, nullptr) >= 0;
}

/* Some codecs have only certain bitrates, and each has limits that depend on the format. So this
 * tries the usual ones: upwards from what we want, then downwards, then the encoder's own. */
static bool try_bitrates(Encoder *e, const AVCodec *codec, const AVChannelLayout *layout, int rate,
                         int wanted, const AVOutputFormat *muxer) {
  static const int steps[] = {8,   16,  24,  32,  40,  48,  56,  64,  80,  96,  112,
                              128, 160, 192, 224, 256, 320, 384, 448, 512, 576, 640};
  const int count = FF_ARRAY_ELEMS(steps);
  if (is_lossless(codec->id) || strcmp(family_of(codec->id), "pcm") == 0)
    return try_open(e, codec, layout, rate, 0, muxer);
  if (codec->id == AV_CODEC_ID_MP3) /* LAME takes any, and moves it without telling */
    wanted = av_clip(wanted, rate < 32000 ? 8000 : 32000,
                     rate < 16000   ? 64000
                     : rate < 32000 ? 160000
                                    : 320000);
  if (!is_listed(avcodec_get_name(codec->id), "mp3,mp2,ac3") &&
      try_open(e, codec, layout, rate, wanted, muxer))
    return true;
  int first = 0;
  while (first < count && steps[first] * 1030 < wanted)
    first++;
  for (int i = 0; i < count; i++)
    if (try_open(e, codec, layout, rate,
                 1000 * steps[first + i < count ? first + i : count - 1 - i], muxer))
      return true;
  return try_open(e, codec, layout, rate, 0, muxer);
}

static int bass_channel(const AVChannelLayout *layout) {
  return FFMAX(av_channel_layout_index_from_channel(layout, AV_CHAN_LOW_FREQUENCY), -1);
}

/* Channels are never mixed. If the codec lacks their layout they keep their order under another,
 * and if possible not one that would cut a full channel down to its bass. */
static bool try_codec(Encoder *e, const AVCodec *codec, const Survey *survey,
                      const AVOutputFormat *muxer) {
  const Decoder *d = e->decoder;
  if (!codec)
    return false;
  const int rate = choose_rate(codec, d->rate, muxer);
  const int bitrate = wanted_bitrate(codec, d, survey, rate);
  AVChannelLayout own = d->layout;
  if (d->channels <= 2 && (own.order != AV_CHANNEL_ORDER_NATIVE || !is_lossless(codec->id)))
    av_channel_layout_default(&own, d->channels);
  /* Few players know AAC's way to state side speakers, and they take the two as the same. */
  if (codec->id == AV_CODEC_ID_AAC &&
      av_channel_layout_compare(&own, &(AVChannelLayout)AV_CHANNEL_LAYOUT_5POINT1) == 0)
    own = (AVChannelLayout)AV_CHANNEL_LAYOUT_5POINT1_BACK;
  if ((own.order == AV_CHANNEL_ORDER_NATIVE || is_lossless(codec->id)) &&
      try_bitrates(e, codec, &own, rate, bitrate, muxer))
    return true;
  for (int any_bass = 0; any_bass < 2; any_bass++) {
    void *iterator = nullptr;
    for (const AVChannelLayout *other; (other = av_channel_layout_standard(&iterator));)
      if (other->nb_channels == d->channels &&
          (any_bass || bass_channel(other) < 0 || bass_channel(other) == bass_channel(&own)) &&
          try_bitrates(e, codec, other, rate, bitrate, muxer))
        return true;
  }
  return try_bitrates(e, codec, &own, rate, bitrate, muxer);
}

static bool try_named(Encoder *e, const char *name, const Survey *survey,
                      const AVOutputFormat *muxer) {
  return try_codec(e, strcmp(name, "pcm") == 0 ? choose_pcm(e->decoder, muxer) : find_encoder(name),
                   survey, muxer);
}

static bool choose_codec(Encoder *e, const Survey *survey, const Container *container,
                         const AVOutputFormat *muxer) {
  const Decoder *d = e->decoder;
  const char *asked = d->job->options->codec, *own = family_of(d->codec->codec_id);
  if (asked) {
    if (!try_named(e, asked, survey, muxer))
      return job_fail(d->job, "%s cannot hold %d channels at %d Hz", asked, d->channels, d->rate);
    return is_listed(family_of(e->codec->codec_id), container->codecs) ||
           (container_has(container, HOLDS_TRACKS) && muxer_takes(muxer, e->codec->codec_id)) ||
           job_fail(d->job, "this kind of file cannot hold %s; it takes %s", asked,
                    container->codecs);
  }
  const bool was_there = is_listed(extension_of(d->job->input), container->extensions) &&
                         container_has(container, HOLDS_TRACKS) &&
                         !container_is(container, "webm") &&
                         is_listed(own, "pcm,flac,opus,vorbis,mp3,mp2") &&
                         (muxer_takes(muxer, d->codec->codec_id) ||
                          is_listed(avcodec_get_name(d->codec->codec_id), "pcm_bluray,pcm_dvd"));
  /* AVI has no way to make room for an encoder's delay, so it must fit in the opening silence. */
  if ((was_there || is_listed(own, container->codecs)) && try_named(e, own, survey, muxer) &&
      !(container_has(container, FIXED_FRAMES) &&
        encoder_visible_delay(e, container) > survey->quiet_opening))
    return true;
  for (const char *rest = container->codecs; *rest; rest += *rest == ',') {
    FREED char *name = text_of("%.*s", (int)strcspn(rest, ","), rest);
    if (try_named(e, name, survey, muxer))
      return true;
    rest += strlen(name);
  }
  return job_fail(d->job, "this kind of file cannot hold %d channels at %d Hz; try .wav or .mkv",
                  d->channels, d->rate);
}

static void note_changes(const Encoder *e, const Survey *survey) {
  const Decoder *d = e->decoder;
  const AVCodecContext *c = e->codec;
  const Options *options = d->job->options;
  const char *name = avcodec_get_name(c->codec_id);
  if (!options->codec && strcmp(family_of(c->codec_id), family_of(d->codec->codec_id)) != 0)
    job_note(d->job, "the audio was %s and is now %s", avcodec_get_name(d->codec->codec_id), name);
  if (c->sample_rate != d->rate)
    job_note(d->job, "the audio was at %d Hz and is now at %d Hz, to suit %s in this kind of file",
             d->rate, c->sample_rate, name);
  if (c->bits_per_raw_sample && c->bits_per_raw_sample < d->bits)
    job_note(d->job, "the audio had %d bits and now has %d", d->bits, c->bits_per_raw_sample);
  char layout[64];
  av_channel_layout_describe(&c->ch_layout, layout, sizeof layout);
  if (d->channels > 2 && av_channel_layout_compare(&c->ch_layout, &d->layout) != 0)
    job_note(d->job, "the channels keep their order, and are now labelled %s", layout);
  const int asked = options->bitrate ? options->bitrate : d->bits ? 0 : survey->bitrate;
  if (is_lossless(c->codec_id) && options->bitrate)
    job_note(d->job, "--bitrate does not apply to %s, which is lossless", name);
  else if (!is_lossless(c->codec_id) && c->bit_rate > 0 && c->bit_rate < asked / 100 * 95)
    job_note(d->job, "the bitrate is %d kbit/s, not %d", (int)c->bit_rate / 1000, asked / 1000);
}

Encoder *encoder_open(Decoder *decoder, const Survey *survey, const Container *container,
                      const AVOutputFormat *muxer) {
  Encoder *e = NEW(Encoder, 1);
  *e = (Encoder){.decoder = decoder, .frame = need(av_frame_alloc()), .last_dts = INT64_MIN};
  AVChannelLayout layout = {.order = AV_CHANNEL_ORDER_UNSPEC, .nb_channels = decoder->channels};
  if (choose_codec(e, survey, container, muxer) && e->codec &&
      swr_alloc_set_opts2(&e->converter, &layout, e->codec->sample_fmt, e->codec->sample_rate,
                          &layout, AV_SAMPLE_FMT_FLT, decoder->rate, 0, nullptr) >= 0 &&
      job_check(decoder->job, swr_init(e->converter), "cannot convert the audio")) {
    e->waiting = need(av_audio_fifo_alloc(e->codec->sample_fmt, decoder->channels, PCM_FRAME));
    note_changes(e, survey);
    return e;
  }
  job_fail(decoder->job, "cannot convert the audio");
  encoder_close(e);
  return nullptr;
}

void encoder_close(Encoder *e) {
  if (!e)
    return;
  avcodec_free_context(&e->codec);
  swr_free(&e->converter);
  av_audio_fifo_free(e->waiting);
  av_frame_free(&e->frame);
  free(e);
}

/* FFmpeg's WMA decoder drops a frame more than its encoder adds. */
static int unheard_start(const Encoder *e) {
  return e->codec->codec_id == AV_CODEC_ID_WMAV2 ? e->codec->frame_size : 0;
}

int encoder_visible_delay(const Encoder *e, const Container *container) {
  const enum AVCodecID codec = e->codec->codec_id;
  /* Before FFmpeg 6, Matroska states a delay only for Opus. */
  const bool is_hidden = container_has(container, HIDES_DELAY) ||
                         (container_is(container, "matroska,webm") &&
                          (codec == AV_CODEC_ID_OPUS || LIBAVFORMAT_VERSION_MAJOR >= 60));
  return is_hidden ? 0 : e->codec->initial_padding + unheard_start(e);
}

static AVFrame *new_frame(const Encoder *e, int count) {
  av_frame_unref(e->frame);
  e->frame->format = e->codec->sample_fmt;
  e->frame->sample_rate = e->codec->sample_rate;
  e->frame->nb_samples = FFMAX(count, 1);
  av_channel_layout_copy(&e->frame->ch_layout, &e->codec->ch_layout);
  return need(av_frame_get_buffer(e->frame, 0) < 0 ? nullptr : e->frame);
}

static void add_frame(Encoder *e, int count) {
  job_check(e->decoder->job,
            av_audio_fifo_write(e->waiting, (void **)e->frame->extended_data, count),
            "cannot encode the audio");
}

static void add_silence(Encoder *e, int count) {
  av_samples_set_silence(new_frame(e, count)->extended_data, 0, count, e->decoder->channels,
                         e->codec->sample_fmt);
  add_frame(e, count);
}

int64_t encoder_start(Encoder *e, const Container *container, double time, int spare) {
  const int64_t delay = encoder_visible_delay(e, container);
  e->first_time = llround(time * e->codec->sample_rate);
  const bool is_free = container_has(container, HIDES_START) ||
                       (container_has(container, TIMED) && e->first_time >= delay);
  const int padding = e->codec->initial_padding;
  const bool plays_padding = delay == padding || container_is(container, "mpegts,vob");
  e->next_time =
      !is_free
          ? delay
          : e->first_time + (plays_padding && spare >= padding && !unheard_start(e) ? padding : 0);
  e->skip = FFMAX(e->next_time - e->first_time, 0);
  e->lead = FFMAX(e->first_time - e->next_time, 0) + unheard_start(e);
  e->next_time -= unheard_start(e);
  return e->skip;
}

/* A recorder that writes floats may go far beyond full scale. */
static void note_clipping(const Encoder *e, const float *samples, size_t count) {
  const enum AVSampleFormat format = av_get_packed_sample_fmt(e->codec->sample_fmt);
  if (!e->decoder->is_float || format == AV_SAMPLE_FMT_FLT || format == AV_SAMPLE_FMT_DBL)
    return;
  int clips = 0;
  for (size_t i = 0; i < count * e->decoder->channels; i++)
    clips |= fabsf(samples[i]) > 1.01f;
  if (clips)
    job_note(e->decoder->job, "peaks over full scale were clipped; --loudness would lower them");
}

void encoder_write(Encoder *e, const float *samples, size_t count) {
  note_clipping(e, samples, count);
  const int room = swr_get_out_samples(e->converter, (int)count);
  const int made =
      swr_convert(e->converter, new_frame(e, room)->extended_data, room,
                  count ? &(const uint8_t *){(const uint8_t *)samples} : nullptr, (int)count);
  if (job_check(e->decoder->job, made, "cannot convert the audio"))
    add_frame(e, made);
  const int cut = (int)FFMIN(e->skip, av_audio_fifo_size(e->waiting));
  av_audio_fifo_drain(e->waiting, cut);
  e->skip -= cut;
  /* Some encoders never give up the samples that they hold back. */
  if (count == 0 && !(e->codec->codec->capabilities & AV_CODEC_CAP_DELAY))
    add_silence(e, e->codec->initial_padding);
  e->is_ended = count == 0;
}

static int send_frame(Encoder *e) {
  const int size = e->codec->frame_size ? e->codec->frame_size : PCM_FRAME;
  if (e->lead > 0) {
    add_silence(e, (int)FFMIN(e->lead, size));
    e->lead -= FFMIN(e->lead, size);
  }
  const int count = FFMIN(size, av_audio_fifo_size(e->waiting));
  if (count < size && !e->is_ended)
    return AVERROR(EAGAIN);
  if (count == 0)
    return avcodec_send_frame(e->codec, nullptr);
  AVFrame *frame = new_frame(e, count);
  av_audio_fifo_read(e->waiting, (void **)frame->extended_data, count);
  frame->pts = e->next_time;
  e->next_time += count;
  return avcodec_send_frame(e->codec, frame);
}

/* Gives a packet the time that the input had for the sound in its middle. */
static void follow_jumps(Encoder *e, AVPacket *packet) {
  AVFifo *jumps = e->decoder->jumps;
  for (Jump jump; jumps && av_fifo_peek(jumps, &jump, 1, 0) >= 0 &&
                  e->first_time + jump.position <= packet->pts + packet->duration / 2;
       av_fifo_drain2(jumps, 1))
    e->offset = jump.offset;
  if (jumps)
    e->last_dts = packet->pts = packet->dts =
        FFMAX(packet->pts + e->offset, e->last_dts + e->codec->sample_rate / 1000 + 1);
}

int encoder_read(Encoder *e, AVPacket *packet) {
  int result;
  while ((result = avcodec_receive_packet(e->codec, packet)) == AVERROR(EAGAIN) &&
         (result = send_frame(e)) == 0)
    ;
  if (result == 0)
    follow_jumps(e, packet);
  else if (result != AVERROR(EAGAIN) && result != AVERROR_EOF)
    job_check(e->decoder->job, result, "cannot encode the audio");
  return e->decoder->job->error ? AVERROR_EOF : result;
}
