#include "formats.h"

#include "enhance.h"

typedef struct {
  const char *name, *caps, *encoder;
  guint priming;
  guint most_per_channel; /* bit/s; 0 if the codec has no bitrate to set */
  const guint *steps;     /* the only bitrates in kbit/s, if it has such a list */
} Codec;

static const guint mp3_steps[] = {32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0};
static const guint mp2_steps[] = {64, 96, 112, 128, 160, 192, 224, 256, 320, 384, 0};
static const guint ac3_steps[] = {64, 96, 128, 160, 192, 224, 256, 320, 384, 448, 512, 576, 640, 0};

/* clang-format off */
static const Codec codecs[] = {
  {"PCM", "audio/x-raw", "identity", 0, 0, NULL},
  {"mu-law", "audio/x-mulaw", "mulawenc", 0, 0, NULL},
  {"A-law", "audio/x-alaw", "alawenc", 0, 0, NULL},
  {"FLAC", "audio/x-flac", "flacenc", 0, 0, NULL},
  {"ALAC", "audio/x-alac", "avenc_alac", 0, 0, NULL},
  {"Opus", "audio/x-opus", "opusenc", 0, 256000, NULL},
  {"Vorbis", "audio/x-vorbis", "vorbisenc", 0, 240000, NULL},
  {"AAC", "audio/mpeg, mpegversion={2, 4}", "avenc_aac", 1024, 288000, NULL},
  {"MP3", "audio/mpeg, mpegversion=1, layer=3", "lamemp3enc", 1105, 320000, mp3_steps},
  {"MP2", "audio/mpeg, mpegversion=1, layer=2", "avenc_mp2", 481, 192000, mp2_steps},
  {"AC-3", "audio/x-ac3", "avenc_ac3", 256, 640000, ac3_steps},
  {"E-AC-3", "audio/x-eac3", "avenc_eac3", 256, 640000, NULL},
};

static const Container containers[] = {
  {".wav.wave.rf64.", "wavenc", "PCM", ONE_TRACK, PRIMING_UNSIGNALLED},
  {".aiff.aif.", "aiffmux", "PCM", ONE_TRACK, PRIMING_UNSIGNALLED},
  {".flac.", "identity", "FLAC", ONE_CODEC, PRIMING_UNSIGNALLED},
  {".mp3.", "id3v2mux", "MP3", ONE_CODEC, PRIMING_INFO_FRAME},
  {".aac.", "avmux_adts", "AAC", ONE_CODEC, PRIMING_UNSIGNALLED},
  {".ac3.", "identity", "AC-3", ONE_CODEC, PRIMING_UNSIGNALLED},
  {".opus.", "oggmux", "Opus", ONE_CODEC, PRIMING_UNSIGNALLED},
  {".ogg.oga.ogv.", "oggmux", "Vorbis", ANY_STREAMS, PRIMING_UNSIGNALLED},
  {".m4a.m4b.", "mp4mux", "AAC", AUDIO_TRACKS, PRIMING_EDIT_LIST},
  {".mp4.m4v.", "mp4mux", "AAC", ANY_STREAMS, PRIMING_EDIT_LIST},
  {".mov.", "qtmux", "AAC", ANY_STREAMS, PRIMING_EDIT_LIST},
  {".mka.", "matroskamux", "FLAC", AUDIO_TRACKS, PRIMING_UNSIGNALLED},
  {".mkv.", "matroskamux", "FLAC", ANY_STREAMS, PRIMING_UNSIGNALLED},
  {".webm.", "webmmux", "Opus", ANY_STREAMS, PRIMING_UNSIGNALLED},
  {".ts.mts.m2ts.", "mpegtsmux", "AAC", ANY_STREAMS, PRIMING_UNSIGNALLED},
  {".avi.", "avimux", "PCM", ANY_STREAMS, PRIMING_UNTIMED},
  {".flv.", "flvmux", "AAC", ANY_STREAMS, PRIMING_UNSIGNALLED},
};
/* clang-format on */

enum { BITRATE_FROM_LOSSLESS = 96000 }; /* per channel */

const Container *container_for(Job *job, const char *path) {
  const char *dot = strrchr(path, '.');
  g_autofree char *lower = g_ascii_strdown(dot ? dot : "?", -1);
  g_autofree char *extension = g_strconcat(lower, ".", NULL);
  g_autoptr(GString) known = g_string_new("");
  for (const Container *c = containers; c < containers + G_N_ELEMENTS(containers); c++) {
    if (strstr(c->extensions, extension))
      return c;
    g_string_append_len(known, c->extensions, (gssize)strlen(c->extensions) - 1);
  }
  g_string_replace(known, ".", " .", 0);
  job_fail(job, "\"%s\" must end in one of%s", path, known->str);
  return NULL;
}

gboolean container_is_wav(const Container *container) {
  return strcmp(container->muxer, "wavenc") == 0;
}

gboolean container_is_matroska(const Container *container) {
  return strcmp(container->muxer, "matroskamux") == 0 || strcmp(container->muxer, "webmmux") == 0;
}

GstPadTemplate *muxer_template_for(GstElement *muxer, GstCaps *caps) {
  for (GList *link = gst_element_get_pad_template_list(muxer); link; link = link->next)
    if (GST_PAD_TEMPLATE_DIRECTION(link->data) == GST_PAD_SINK &&
        gst_caps_can_intersect(GST_PAD_TEMPLATE_CAPS(link->data), caps))
      return link->data;
  return NULL;
}

static const Codec *codec_of(const GstCaps *stream) {
  for (const Codec *codec = codecs; codec < codecs + G_N_ELEMENTS(codecs); codec++) {
    g_autoptr(GstCaps) caps = gst_caps_from_string(codec->caps);
    if (gst_caps_can_intersect(caps, stream))
      return codec;
  }
  return NULL;
}

static const Codec *choose_codec(Job *job, const Track *track, const Container *container,
                                 GstElement *muxer) {
  const Codec *own = codec_of(track->caps), *usual = codecs;
  while (strcmp(usual->name, container->codec) != 0)
    usual++;
  g_autoptr(GstCaps) caps = own ? gst_caps_from_string(own->caps) : NULL;
  g_autoptr(GstElementFactory) encoder = own ? gst_element_factory_find(own->encoder) : NULL;
  const gboolean would_cut =
      own && container->priming == PRIMING_UNTIMED &&
      !track_opens_silently(track,
                            gst_util_uint64_scale_int(own->priming, GST_SECOND, track->info.rate));
  const gboolean fits =
      own && !would_cut && container->holds != ONE_CODEC && muxer_template_for(muxer, caps);
  if (own == usual || (fits && encoder))
    return own;
  g_autofree char *was = describe(track->caps);
  if (fits)
    job_note(job, "the GStreamer plugin with the element \"%s\" is missing", own->encoder);
  job_note(job, "the audio was %s and is now %s", was, usual->name);
  return usual;
}

static void set_bitrate(Job *job, GstElement *encoder, const Codec *codec, const Track *track,
                        int rate) {
  const Codec *own = codec_of(track->caps);
  const guint channels = track->info.channels;
  const gboolean from_lossy = track->bitrate > 0 && (!own || own->most_per_channel);
  const gboolean is_vorbis = strcmp(codec->name, "Vorbis") == 0;
  /* MPEG audio has lower limits at its lower rates; the others allow so many bits per sample. */
  guint most = MIN(codec->most_per_channel, (is_vorbis ? 7U : 12U) * rate / 2) * channels;
  if (codec->steps)
    most = rate < 16000 ? 64000 : rate < 32000 ? 160000 : codec->most_per_channel * channels;
  /* Encoders that aim at a mean fall a little short of it. */
  guint bitrate = from_lossy ? (guint)(track->bitrate * (codec->steps ? 0.98 : 1.06))
                             : MIN(BITRATE_FROM_LOSSLESS, 3U * rate) * channels;
  bitrate =
      CLAMP(bitrate, (is_vorbis ? rate * 11U / 10 : 8000) * channels, MAX(most, 8000 * channels));
  for (const guint *step = codec->steps; step && *step; step++) {
    if (*step * 1000 >= bitrate || !step[1]) {
      bitrate = *step * 1000;
      break;
    }
  }

  if (is_vorbis && (channels > 2 || rate > 50000 || bitrate == most)) {
    g_object_set(encoder, "quality", 1.0, NULL); /* libvorbis has no bitrate modes there */
    return;
  }
  if (strcmp(codec->name, "Opus") == 0)
    bitrate = MIN(bitrate, 650000);
  if (from_lossy && bitrate < track->bitrate * 0.98)
    job_note(job, "the bitrate falls from %u to %u kbit/s, the most for %s here",
             track->bitrate / 1000, bitrate / 1000, codec->name);
  if (codec->steps == mp3_steps) {
    gst_util_set_object_arg(G_OBJECT(encoder), "target", "bitrate");
    g_object_set(encoder, "cbr", TRUE, NULL);
    bitrate /= 1000;
  }
  g_autofree char *number = g_strdup_printf("%u", bitrate);
  gst_util_set_object_arg(G_OBJECT(encoder), "bitrate", number);
}

/* How ill a format stands in for the input's: too few bits is worst, then a change of kind. */
static int mismatch(const GstAudioFormatInfo *format, const GstAudioFormatInfo *input) {
  const int spare = format->depth - input->depth;
  return (spare < 0 ? 1000 - spare : spare) +
         (GST_AUDIO_FORMAT_INFO_IS_FLOAT(format) != GST_AUDIO_FORMAT_INFO_IS_FLOAT(input)) * 100;
}

/* Narrows what the encoder takes to the input's channels, and the nearest rate and depth. */
static GstCaps *choose_raw_caps(Job *job, GstCaps *allowed, const Track *track,
                                const Codec *codec) {
  g_autoptr(GstCaps) channels =
      gst_caps_new_simple("audio/x-raw", "channels", G_TYPE_INT, track->info.channels, NULL);
  g_autoptr(GstCaps) options = gst_caps_normalize(gst_caps_intersect(allowed, channels));
  const Codec *own = codec_of(track->caps);
  /* A lossy decoder's floats say nothing of the recording's depth. */
  const gboolean any_depth = codec->most_per_channel || (own && !own->most_per_channel);
  const GstAudioFormatInfo *input =
      any_depth ? track->info.finfo : gst_audio_format_get_info(GST_AUDIO_FORMAT_S16);
  GstCaps *best = NULL;
  gint64 least = G_MAXINT64;
  for (guint i = 0; i < gst_caps_get_size(options); i++) {
    g_autoptr(GstStructure) option = gst_structure_copy(gst_caps_get_structure(options, i));
    int rate = track->info.rate;
    gst_structure_fixate_field_nearest_int(option, "rate", rate);
    gst_structure_get_int(option, "rate", &rate);
    const char *format = gst_structure_get_string(option, "format");
    const gint64 distance =
        (rate < track->info.rate ? ENH_MAX_RATE : 0) + ABS(rate - track->info.rate);
    const gint64 cost =
        distance * 10000 +
        mismatch(gst_audio_format_get_info(gst_audio_format_from_string(format)), input);
    if (cost < least) {
      least = cost;
      gst_caps_take(&best, gst_caps_new_simple("audio/x-raw", "format", G_TYPE_STRING, format,
                                               "rate", G_TYPE_INT, rate, "channels", G_TYPE_INT,
                                               track->info.channels, NULL));
    }
  }
  if (!best)
    job_fail(job, "%s cannot hold %d channels here; try .wav or .mkv", codec->name,
             track->info.channels);
  return best;
}

GstPad *branch_add_encoder(Pipeline *pipeline, GstPad *end, const Track *track,
                           const Container *container, GstElement *muxer, Encoding *encoding) {
  Job *job = pipeline->job;
  const Codec *codec = choose_codec(job, track, container, muxer);
  *encoding = (Encoding){.caps = gst_caps_from_string(codec->caps), .priming = codec->priming};
  GstElement *encoder = make_element(job, codec->encoder);
  GstPadTemplate *takes = !encoder          ? NULL
                          : codec == codecs ? muxer_template_for(muxer, encoding->caps)
                                            : gst_element_get_pad_template(encoder, "sink");
  GstCaps *raw = takes ? choose_raw_caps(job, GST_PAD_TEMPLATE_CAPS(takes), track, codec) : NULL;
  if (!raw) {
    gst_clear_object(&encoder);
    return branch_add(pipeline, end, NULL);
  }
  gst_structure_get_int(gst_caps_get_structure(raw, 0), "rate", &encoding->rate);
  if (encoding->rate != track->info.rate)
    job_note(job, "%s has no rate of %d Hz, so the audio is now at %d Hz", codec->name,
             track->info.rate, encoding->rate);
  if (codec->most_per_channel)
    set_bitrate(job, encoder, codec, track, encoding->rate);

  /* The resampler also serves a stream whose rate changes on the way. */
  end = branch_add(pipeline, end, make_element(job, "audioresample"));
  GstElement *converter = make_element(job, "audioconvert");
  if (converter) /* so that silence stays silence */
    g_object_set(converter, "dithering", GST_AUDIO_DITHER_NONE, NULL);
  encoding->raw_end = end = branch_add_caps(pipeline, branch_add(pipeline, end, converter), raw);
  return branch_add(pipeline, end, encoder);
}
