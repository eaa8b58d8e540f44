#include "align.h"

/* What lies before a stream's start cannot be hidden, so all streams start later to make room. */
static void make_room(Job *job, const Container *container, const GList *branches) {
  GstClockTime room = 0, hidden = 0;
  for (const GList *link = branches; link; link = link->next) {
    const Branch *branch = link->data;
    room = MAX(room, branch->room);
    hidden = MAX(hidden, branch->trim ? branch->room : 0);
  }
  const double ms = (double)room / GST_MSECOND;
  if (room == 0)
    return;
  if (container->priming == PRIMING_UNTIMED)
    job_fail(job, "this container cannot keep its first %.0f ms in sync; try .mp4 or .mkv", ms);
  job_note(job, "this container cannot hide %s, so everything starts %.0f ms later",
           hidden == room ? "the pictures before the video's cut" : "the encoder's delay", ms);
  room = (room + GST_MSECOND - 1) / GST_MSECOND * GST_MSECOND; /* as Matroska and FLV count */
  for (const GList *link = branches; link; link = link->next) {
    const Branch *branch = link->data;
    if (branch->held)
      gst_pad_set_offset(branch->held, (gint64)(room - (branch->trim ? branch->room : 0)));
  }
}

typedef struct {
  Job *job;
  gint first; /* atomic: in milliseconds, or -1 until some stream has begun */
} Start;

static GstPadProbeReturn compare_start(GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
  Start *start = data;
  g_autoptr(GstEvent) event = gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0);
  const GstSegment *segment;
  gst_event_parse_segment(event, &segment);
  const GstClockTime time =
      gst_segment_to_running_time(segment, GST_FORMAT_TIME, GST_BUFFER_PTS(probe->data));
  const gint ms = GST_CLOCK_TIME_IS_VALID(time) ? (gint)(time / GST_MSECOND) : 0;
  g_atomic_int_compare_and_exchange(&start->first, -1, ms);
  const gint apart = ABS(ms - g_atomic_int_get(&start->first));
  if (apart > 1)
    job_fail(start->job,
             "its streams start %d ms apart, which this container cannot keep; try .mp4 or .mkv",
             apart);
  return GST_PAD_PROBE_REMOVE;
}

static void require_one_start(Job *job, const GList *branches) {
  Start *start = g_atomic_rc_box_new(Start);
  *start = (Start){job, -1};
  for (const GList *link = branches; link; link = link->next) {
    const Branch *branch = link->data;
    if (branch->held)
      gst_pad_add_probe(branch->held, GST_PAD_PROBE_TYPE_BUFFER, compare_start,
                        g_atomic_rc_box_acquire(start), g_atomic_rc_box_release);
  }
  g_atomic_rc_box_release(start);
}

void align_branches(Job *job, const Container *container, const GList *branches) {
  make_room(job, container, branches);
  if (container->priming == PRIMING_UNTIMED)
    require_one_start(job, branches);
}
