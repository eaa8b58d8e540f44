#include "survey.h"

#include <gst/pbutils/pbutils.h>
#include <math.h>

#include "enhance.h"
#include "enhancer.h"
#include "pipeline.h"
#include "trim.h"

enum { SETTLING_SECONDS = 3, BITRATE_SECONDS = 20, LONGEST_LEAD_IN_SECONDS = 120 };
/* The quietest half second counts as a pause only if it is this far under the mean power. */
#define PAUSE_RATIO 0.05
#define SILENT_OPENING_RATIO 0.005

typedef struct Survey Survey;

typedef struct {
  Track track;
  Survey *survey;
  GstPad *decoded;
  gboolean done;
  guint64 stored_bytes, samples;
  GByteArray *block;
  double quietest, power_sum, blocks;
} Scan;

struct Survey {
  Pipeline pipeline;
  GPtrArray *scans;
  char *unopened; /* a container that the parser passed on whole, for want of a demuxer */
  gboolean seeks_pause;
  GstClockTime from, to; /* the lead-in; with no noise range, counted from the first sound */
  gint unfinished;       /* atomic: tracks */
};

static void free_scan(gpointer data) {
  Scan *scan = data;
  gst_caps_unref(scan->track.caps);
  g_byte_array_unref(scan->track.lead_in);
  g_byte_array_unref(scan->block);
  g_free(scan);
}

static double mean_square(const guint8 *bytes, gsize size) {
  double sum = 0;
  for (gsize at = 0; at < size; at += sizeof(float)) {
    float sample;
    memcpy(&sample, bytes + at, sizeof sample);
    sum += isfinite(sample) ? (double)sample * sample : 0;
  }
  return sum / (double)MAX(size / sizeof(float), 1);
}

static gsize bytes_in(const Scan *scan, GstClockTime time) {
  return gst_util_uint64_scale_int(time, scan->track.info.rate, GST_SECOND) *
         scan->track.info.channels * sizeof(float);
}

static void measure_opening(Scan *scan, const guint8 *bytes, gsize size) {
  Track *track = &scan->track;
  const gsize stride = track->info.channels * sizeof(float);
  for (guint64 at = 0, sample = scan->samples; at < size && sample < (guint64)track->info.rate;
       at += stride, sample++) {
    const double power = mean_square(bytes + at, stride);
    track->first_second_energy += power;
    if (sample < OPENING_SAMPLES)
      track->opening[sample] = (float)power;
  }
}

gboolean track_opens_silently(const Track *track, GstClockTime length) {
  const guint64 samples = gst_util_uint64_scale_int_round(length, track->info.rate, GST_SECOND);
  double energy = 0;
  for (guint64 i = 0; i < MIN(samples, OPENING_SAMPLES); i++)
    energy += track->opening[i];
  return samples <= OPENING_SAMPLES && energy * track->info.rate <= SILENT_OPENING_RATIO *
                                                                        track->first_second_energy *
                                                                        (double)samples;
}

static void seek_pause(Scan *scan, const guint8 *bytes, gsize size) {
  const guint block_size = bytes_in(scan, GST_SECOND / 2);
  g_byte_array_append(scan->block, bytes, size);
  for (; scan->block->len >= block_size; g_byte_array_remove_range(scan->block, 0, block_size)) {
    const double power = mean_square(scan->block->data, block_size);
    scan->power_sum += power;
    scan->blocks += 1;
    if (power > 0 && (scan->quietest == 0 || power < scan->quietest)) {
      scan->quietest = power;
      g_byte_array_append(g_byte_array_set_size(scan->track.lead_in, 0), scan->block->data,
                          block_size);
    }
  }
}

/* Returns whether the lead-in is complete. */
static gboolean collect(Scan *scan, const guint8 *bytes, gsize size) {
  const Survey *s = scan->survey;
  GByteArray *lead_in = scan->track.lead_in;
  const gsize before = scan->samples * scan->track.info.channels * sizeof(float),
              from = bytes_in(scan, s->from);
  const gsize wanted =
      MIN(bytes_in(scan, MIN(s->to - s->from, LONGEST_LEAD_IN_SECONDS * GST_SECOND)),
          G_MAXINT / 4 / bytes_in(scan, GST_SECOND) * bytes_in(scan, GST_SECOND));
  const gsize skipped = MIN(from > before ? from - before : 0, size);
  if (lead_in->len > 0 || scan->track.lead_in_is_noise || mean_square(bytes, size) > 0)
    g_byte_array_append(lead_in, bytes + skipped, MIN(size - skipped, wanted - lead_in->len));
  return lead_in->len == wanted;
}

static GstPadProbeReturn on_decoded(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *probe,
                                    gpointer data) {
  Scan *scan = data;
  Track *track = &scan->track;
  if (GST_PAD_PROBE_INFO_TYPE(probe) & GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM) {
    g_autoptr(GstCaps) caps = track->info.rate ? NULL : gst_pad_get_current_caps(scan->decoded);
    if (caps)
      gst_audio_info_from_caps(&track->info, caps);
    return GST_PAD_PROBE_OK;
  }
  GstMapInfo map;
  if (scan->done || !track->info.rate || !gst_buffer_map(probe->data, &map, GST_MAP_READ))
    return GST_PAD_PROBE_OK;
  gint64 duration;
  if (scan->samples == 0 && gst_pad_query_duration(scan->decoded, GST_FORMAT_TIME, &duration))
    track->duration = duration;
  measure_opening(scan, map.data, map.size);
  if (scan->survey->seeks_pause)
    seek_pause(scan, map.data, map.size);
  const gboolean complete = !scan->survey->seeks_pause && collect(scan, map.data, map.size);
  scan->samples += map.size / sizeof(float) / track->info.channels;
  gst_buffer_unmap(probe->data, &map);
  if (complete &&
      (!scan->stored_bytes || scan->samples >= (guint64)BITRATE_SECONDS * track->info.rate)) {
    scan->done = TRUE;
    if (g_atomic_int_dec_and_test(&scan->survey->unfinished))
      pipeline_finish_early(&scan->survey->pipeline);
  }
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn on_stored(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *probe,
                                   gpointer data) {
  Scan *scan = data;
  if (GST_PAD_PROBE_INFO_TYPE(probe) & GST_PAD_PROBE_TYPE_BUFFER) {
    if (!scan->done && !GST_BUFFER_FLAG_IS_SET(probe->data, GST_BUFFER_FLAG_HEADER))
      scan->stored_bytes += gst_buffer_get_size(probe->data);
  } else if (GST_EVENT_TYPE(probe->data) == GST_EVENT_TAG) {
    GstTagList *tags;
    guint bitrate;
    gst_event_parse_tag(probe->data, &tags);
    if (gst_tag_list_get_uint(tags, GST_TAG_NOMINAL_BITRATE, &bitrate) ||
        (!scan->stored_bytes && gst_tag_list_get_uint(tags, GST_TAG_BITRATE, &bitrate)))
      scan->track.bitrate = MAX(scan->track.bitrate, bitrate);
  }
  return GST_PAD_PROBE_OK;
}

static void add_scan_branch(Scan *scan, GstPad *pad) {
  Pipeline *pipeline = &scan->survey->pipeline;
  const GstPadProbeType flow = GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM;
  GstPad *end = branch_add_decoder(pipeline, gst_object_ref(pad), scan->track.caps, &scan->decoded);
  if (scan->decoded != pad)
    gst_pad_add_probe(pad, flow, on_stored, scan, NULL);
  if (end)
    gst_pad_add_probe(end, flow, on_decoded, scan, NULL);
  branch_discard(pipeline, end);
}

/* A parser may offer its pad before it knows the codec's details, so the decoder waits for caps. */
static GstPadProbeReturn on_caps(GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
  if (GST_EVENT_TYPE(probe->data) != GST_EVENT_CAPS)
    return GST_PAD_PROBE_OK;
  Scan *scan = data;
  GstCaps *caps;
  gst_event_parse_caps(probe->data, &caps);
  gst_caps_replace(&scan->track.caps, caps);
  add_scan_branch(scan, pad);
  return GST_PAD_PROBE_REMOVE;
}

static void on_stream(Survey *s, GstPad *pad) {
  g_autoptr(GstCaps) caps = stream_caps(pad);
  Trim *trim = g_new0(Trim, 1);
  g_ptr_array_add(s->pipeline.job->trims, trim);
  if (is_video(caps))
    trim_measure(trim, pad);
  if (!is_audio(caps)) {
    if (!s->unopened && gst_caps_is_fixed(caps) &&
        gst_pb_utils_get_caps_description_flags(caps) & GST_PBUTILS_CAPS_DESCRIPTION_FLAG_CONTAINER)
      s->unopened = describe(caps);
    branch_discard(&s->pipeline, gst_object_ref(pad));
    return;
  }
  Scan *scan = g_new0(Scan, 1);
  *scan = (Scan){.survey = s, .block = g_byte_array_new()};
  scan->track = (Track){.caps = gst_caps_ref(caps),
                        .duration = GST_CLOCK_TIME_NONE,
                        .lead_in = g_byte_array_new(),
                        .lead_in_is_noise = s->seeks_pause || s->pipeline.job->options->noise_end};
  g_ptr_array_add(s->scans, scan);
  g_atomic_int_inc(&s->unfinished);
  if (gst_caps_is_fixed(caps))
    add_scan_branch(scan, pad);
  else
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, on_caps, scan, NULL);
}

static gboolean conclude(Job *job, Scan *scan) {
  Track *track = &scan->track;
  if (!track->info.rate)
    return job_fail(job, "an audio track could not be decoded");
  if (track->info.rate < ENH_MIN_RATE || track->info.rate > ENH_MAX_RATE ||
      track->info.channels > ENH_MAX_CHANNELS)
    return job_fail(job, "it has %d channels at %d Hz; the limits are %d channels and %d to %d Hz",
                    track->info.channels, track->info.rate, ENH_MAX_CHANNELS, ENH_MIN_RATE,
                    ENH_MAX_RATE);
  track->is_empty = scan->samples == 0;
  if (!track->is_empty)
    track->bitrate = MAX(track->bitrate, gst_util_uint64_scale(scan->stored_bytes * 8,
                                                               track->info.rate, scan->samples));
  if (scan->survey->seeks_pause) {
    if (scan->quietest * scan->blocks < PAUSE_RATIO * scan->power_sum)
      job_note(job,
               "the noise was learned from the quietest half second; --noise chooses the place");
    else
      g_byte_array_set_size(track->lead_in, 0);
    if (track->lead_in->len == 0)
      job_note(job, "there is no pause to learn the noise from; give one with --noise");
  } else if (track->lead_in_is_noise &&
             track->lead_in->len < bytes_in(scan, SHORTEST_NOISE_RANGE)) {
    return job_fail(job, "the --noise range lies past the end of the audio, at %.2f s",
                    (double)scan->samples / track->info.rate);
  }
  return TRUE;
}

GPtrArray *survey(Job *job, gboolean long_lead_in) {
  const Options *options = job->options;
  Survey s = {.from = options->noise_start, .to = options->noise_end};
  if (!options->noise_end) {
    s.to = (long_lead_in ? LONGEST_LEAD_IN_SECONDS : SETTLING_SECONDS) * GST_SECOND;
    s.seeks_pause = enhancer_needs_profile(options);
  }
  if (!pipeline_init(&s.pipeline, job, G_CALLBACK(on_stream), &s))
    return NULL;
  g_autoptr(GPtrArray) scans = s.scans = g_ptr_array_new_with_free_func(free_scan);

  gboolean sound = pipeline_run(&s.pipeline);
  gst_object_unref(s.pipeline.bin);
  if (sound && scans->len == 0)
    sound = s.unopened ? job_fail(job, "the GStreamer plugin that reads %s is missing", s.unopened)
                       : job_fail(job, "it has no audio");
  g_free(s.unopened);
  for (guint i = 0; sound && i < scans->len; i++)
    sound = conclude(job, scans->pdata[i]);
  return sound ? g_steal_pointer(&scans) : NULL;
}
