#include "trim.h"

#define FLOW (GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM)

static gboolean take_segment(Trim *trim, const GstPadProbeInfo *probe) {
  if (!GST_IS_EVENT(probe->data) || GST_EVENT_TYPE(probe->data) != GST_EVENT_SEGMENT)
    return FALSE;
  gst_event_copy_segment(probe->data, &trim->segment);
  return trim->segment.format == GST_FORMAT_TIME;
}

/* 0 unless it is a key frame before the segment. */
static GstClockTime how_early(const Trim *trim, GstBuffer *picture) {
  const gboolean early = trim->segment.format == GST_FORMAT_TIME &&
                         GST_BUFFER_PTS(picture) < trim->segment.start &&
                         !GST_BUFFER_FLAG_IS_SET(picture, GST_BUFFER_FLAG_DELTA_UNIT);
  return early ? trim->segment.start - GST_BUFFER_PTS(picture) : 0;
}

static GstPadProbeReturn measure(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *probe, gpointer data) {
  Trim *trim = data;
  take_segment(trim, probe);
  if (!GST_IS_BUFFER(probe->data))
    return GST_PAD_PROBE_OK;
  trim->hidden = how_early(trim, probe->data);
  return GST_PAD_PROBE_REMOVE;
}

void trim_measure(Trim *trim, GstPad *pad) { gst_pad_add_probe(pad, FLOW, measure, trim, NULL); }

static GstPadProbeReturn widen(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *probe, gpointer data) {
  Trim *trim = data;
  GstSegment *segment = &trim->segment;
  if (take_segment(trim, probe)) {
    const gboolean has_length = !trim->has_begun && GST_CLOCK_TIME_IS_VALID(segment->stop);
    trim->shown = has_length ? segment->stop - segment->start : GST_CLOCK_TIME_NONE;
    if (trim->has_begun)
      segment->base += trim->hidden;
    else
      segment->start -= MIN(trim->hidden, segment->start);
    segment->stop = GST_CLOCK_TIME_NONE; /* the last pictures may refer to later ones */
    gst_event_unref(probe->data);
    probe->data = gst_event_new_segment(segment);
  } else if (GST_IS_BUFFER(probe->data)) {
    trim->has_begun = TRUE;
    if (how_early(trim, probe->data) > 0)
      job_fail(trim->job, "its video has a cut between key frames, which a copy cannot keep; "
                          "export it from the editor, or ask for the audio alone");
  }
  return GST_PAD_PROBE_OK;
}

void trim_undo(Trim *trim, Job *job, GstPad *pad) {
  *trim = (Trim){.job = job, .hidden = trim->hidden, .shown = GST_CLOCK_TIME_NONE};
  gst_pad_add_probe(pad, FLOW, widen, trim, NULL);
}
