#include "encoder.h"

#include "enhance.h"
#include "layout.h"

enum { BITRATE_FROM_LOSSLESS = 96000 }; /* per channel */

/* Its encoder offers to take any, and then fails or writes one that few players know. */
static const char aac_layouts[] = "audio/x-raw, channels=3, channel-mask=(bitmask)0x7;"
                                  "audio/x-raw, channels=3, channel-mask=(bitmask)0xb;"
                                  "audio/x-raw, channels=4, channel-mask=(bitmask)0x107;"
                                  "audio/x-raw, channels=4, channel-mask=(bitmask)0x33;"
                                  "audio/x-raw, channels=5, channel-mask=(bitmask)0x37;"
                                  "audio/x-raw, channels=6, channel-mask=(bitmask)0x3f";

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
  if (codec == codec_named("MP3")) {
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
    refuse_channels(job, codec, track);
  return best;
}

GstPad *branch_add_encoder(Pipeline *pipeline, GstPad *end, const Track *track,
                           const Container *container, GstElement *muxer, Encoding *encoding) {
  Job *job = pipeline->job;
  const Codec *codec = choose_codec(job, track, container, muxer);
  *encoding = (Encoding){0};
  if (!codec)
    return branch_add(pipeline, end, NULL);
  *encoding = (Encoding){.caps = gst_caps_from_string(codec->caps),
                         .priming = codec->priming,
                         .withholds_end = codec->withholds_end};
  GstElement *encoder = make_element(job, codec->encoder);
  GstPadTemplate *takes = !encoder ? NULL
                          : codec == codec_named("PCM")
                              ? muxer_template_for(muxer, encoding->caps)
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
  /* gst-libav turns FFmpeg's "auto" into "always", which leaks each channel into the other. */
  if (codec == codec_named("AAC"))
    g_object_set(encoder, "aac-ms", FALSE, NULL);

  g_autoptr(GstPad) inlet = gst_element_get_static_pad(encoder, "sink");
  g_autoptr(GstCaps) layouts = codec == codec_named("AAC")
                                   ? gst_caps_from_string(aac_layouts)
                                   : gst_pad_query_caps(inlet, GST_PAD_TEMPLATE_CAPS(takes));
  end = branch_add_layout(pipeline, end, &track->info, layouts);
  /* The resampler also serves a stream whose rate changes on the way. */
  end = branch_add(pipeline, end, make_element(job, "audioresample"));
  GstElement *converter = make_element(job, "audioconvert");
  if (converter) /* so that silence stays silence */
    g_object_set(converter, "dithering", GST_AUDIO_DITHER_NONE, NULL);
  encoding->raw_end = end = branch_add_caps(pipeline, branch_add(pipeline, end, converter), raw);
  end = branch_add(pipeline, end, encoder);
  if (codec != codec_named("MP3"))
    return end;
  /* Left to itself, LAME lowers the rate at low bitrates. */
  return branch_add_caps(
      pipeline, end, gst_caps_new_simple("audio/mpeg", "rate", G_TYPE_INT, encoding->rate, NULL));
}
