#include "formats.h"

#include "enhance.h"

static const guint mp3_steps[] = {32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0};
static const guint mp2_steps[] = {64, 96, 112, 128, 160, 192, 224, 256, 320, 384, 0};
static const guint ac3_steps[] = {64, 96, 128, 160, 192, 224, 256, 320, 384, 448, 512, 576, 640, 0};

/* clang-format off */
static const Codec codecs[] = {
  {"PCM", "audio/x-raw", "identity", ENH_MAX_CHANNELS, 0, FALSE, 0, NULL},
  {"mu-law", "audio/x-mulaw", "mulawenc", 2, 0, FALSE, 0, NULL},
  {"A-law", "audio/x-alaw", "alawenc", 2, 0, FALSE, 0, NULL},
  {"FLAC", "audio/x-flac", "flacenc", 6, 0, FALSE, 0, NULL},
  {"ALAC", "audio/x-alac", "avenc_alac", 6, 0, FALSE, 0, NULL},
  {"Opus", "audio/x-opus", "opusenc", 6, 0, FALSE, 256000, NULL},
  {"Vorbis", "audio/x-vorbis", "vorbisenc", ENH_MAX_CHANNELS, 0, FALSE, 240000, NULL},
  {"AAC", "audio/mpeg, mpegversion={2, 4}", "avenc_aac", 6, 1024, FALSE, 288000, NULL},
  {"MP3", "audio/mpeg, mpegversion=1, layer=3", "lamemp3enc", 2, 1105, FALSE, 320000, mp3_steps},
  {"MP2", "audio/mpeg, mpegversion=1, layer=2", "avenc_mp2", 2, 481, TRUE, 192000, mp2_steps},
  {"AC-3", "audio/x-ac3", "avenc_ac3", 6, 256, TRUE, 640000, ac3_steps},
  {"E-AC-3", "audio/x-eac3", "avenc_eac3", 6, 256, TRUE, 640000, NULL},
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

const Codec *codec_of(const GstCaps *stream) {
  for (const Codec *codec = codecs; codec < codecs + G_N_ELEMENTS(codecs); codec++) {
    g_autoptr(GstCaps) caps = gst_caps_from_string(codec->caps);
    if (gst_caps_can_intersect(caps, stream))
      return codec;
  }
  return NULL;
}

void refuse_channels(Job *job, const Codec *codec, const Track *track) {
  job_fail(job, "%s cannot hold %d channels here; try .wav or .mkv", codec->name,
           track->info.channels);
}

const Codec *codec_named(const char *name) {
  const Codec *codec = codecs;
  while (strcmp(codec->name, name) != 0)
    codec++;
  return codec;
}

/* qtmux writes the rate in 16 bits, and these codecs have no header of their own to correct it. */
static gboolean loses_rate(const Container *container, const Codec *codec, int rate) {
  return rate > G_MAXUINT16 && strcmp(container->muxer, "qtmux") == 0 &&
         (codec == codec_named("PCM") || g_str_has_suffix(codec->name, "-law"));
}

static gboolean container_takes(const Container *container, GstElement *muxer, const Codec *codec,
                                int rate) {
  /* In MP4, GStreamer 1.22 swaps the bytes of Opus's delay, and players skip the first 0.3 s. */
  if (loses_rate(container, codec, rate) ||
      (container->priming == PRIMING_EDIT_LIST && codec == codec_named("Opus")))
    return FALSE;
  g_autoptr(GstCaps) caps = gst_caps_from_string(codec->caps);
  return container->holds == ONE_CODEC ? codec == codec_named(container->codec)
                                       : muxer_template_for(muxer, caps) != NULL;
}

const Codec *choose_codec(Job *job, const Track *track, const Container *container,
                          GstElement *muxer) {
  const Codec *own = codec_of(track->caps), *usual = codec_named(container->codec), *chosen = NULL;
  const guint channels = track->info.channels;
  const int rate = track->info.rate;
  if (own && loses_rate(container, own, rate))
    usual = codec_named("ALAC");
  const gboolean would_cut =
      own && container->priming == PRIMING_UNTIMED &&
      !track_opens_silently(track, gst_util_uint64_scale_int(own->priming, GST_SECOND, rate));
  const gboolean fits = own && !would_cut && container_takes(container, muxer, own, rate);
  g_autoptr(GstElementFactory) encoder = fits ? gst_element_factory_find(own->encoder) : NULL;
  if (fits && !encoder && own != usual)
    job_note(job, "the GStreamer plugin with the element \"%s\" is missing", own->encoder);
  /* GStreamer 1.22 has a wrong order for FLAC's 7 and 8 channels, the same in both directions. */
  if (own && own == codec_named("FLAC") && channels > own->channels) {
    if (!fits)
      job_fail(job, "its %u FLAC channels keep their order only as FLAC; try .flac or .mkv",
               channels);
    return fits ? own : NULL;
  }

  const Codec *choices[] = {encoder ? own : usual, usual, codec_named("PCM"),
                            codec_named("Vorbis")};
  for (gsize i = 0; i < G_N_ELEMENTS(choices) && !chosen; i++)
    if (channels <= choices[i]->channels && container_takes(container, muxer, choices[i], rate))
      chosen = choices[i];
  g_autofree char *was = describe(track->caps);
  if (!chosen)
    refuse_channels(job, usual, track);
  else if (chosen != own)
    job_note(job, "the audio was %s and is now %s", was, chosen->name);
  return chosen;
}
