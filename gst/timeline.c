#include "timeline.h"

/* Either an event, or what an output buffer that starts at anchor.sample must carry. */
typedef struct {
  Anchor anchor;
  GstEvent *event;
  GstBufferFlags flags;
  GstBuffer *metas; /* empty, so that upstream gets its memory back */
} Mark;

#define CARRIED_FLAGS (GST_BUFFER_FLAG_RESYNC | GST_BUFFER_FLAG_MARKER)

static GstClockTime time_at(const Anchor *anchor, guint64 sample, int rate) {
  if (!GST_CLOCK_TIME_IS_VALID(anchor->time))
    return GST_CLOCK_TIME_NONE;
  return anchor->time + gst_util_uint64_scale_int_round(sample - anchor->sample, GST_SECOND, rate);
}

static guint64 offset_at(const Anchor *anchor, guint64 sample) {
  return anchor->offset == GST_BUFFER_OFFSET_NONE ? GST_BUFFER_OFFSET_NONE
                                                  : anchor->offset + sample - anchor->sample;
}

static void free_mark(Mark *mark) {
  gst_clear_event(&mark->event);
  gst_clear_buffer(&mark->metas);
  g_free(mark);
}

void timeline_reset(Timeline *timeline, GQueue *events) {
  for (Mark *mark; (mark = g_queue_pop_head(&timeline->marks)); free_mark(mark))
    if (mark->event && events)
      g_queue_push_tail(events, g_steal_pointer(&mark->event));
  const Anchor none = {0, GST_CLOCK_TIME_NONE, GST_BUFFER_OFFSET_NONE};
  *timeline =
      (Timeline){.rate = timeline->rate, .in_anchor = none, .out_anchor = none, .restart = TRUE};
}

void timeline_set_rate(Timeline *timeline, int rate) {
  if (timeline->rate && rate != timeline->rate)
    timeline->in_anchor =
        (Anchor){timeline->in, time_at(&timeline->in_anchor, timeline->in, timeline->rate),
                 GST_BUFFER_OFFSET_NONE};
  timeline->rate = rate;
  timeline->restart = TRUE;
}

/* A level is stale once we attenuate; the others here describe the edges or layout of one buffer.
 */
static gboolean meta_still_holds(GType api) {
  if (api == GST_AUDIO_LEVEL_META_API_TYPE || api == GST_AUDIO_META_API_TYPE ||
      api == GST_AUDIO_CLIPPING_META_API_TYPE)
    return FALSE;
  const gchar *const *tags = gst_meta_api_type_get_tags(api);
  return !tags || !tags[0] || api == GST_AUDIO_DOWNMIX_META_API_TYPE ||
         (!tags[1] && strcmp(tags[0], GST_META_TAG_AUDIO_STR) == 0);
}

void timeline_copy_metas(GstBuffer **to, GstBuffer *from) {
  gpointer state = nullptr;
  for (GstMeta *meta; (meta = gst_buffer_iterate_meta(from, &state));) {
    if (!meta->info->transform_func || !meta_still_holds(meta->info->api))
      continue;
    if (!*to)
      *to = gst_buffer_new();
    GstMetaTransformCopy whole = {FALSE, 0, (gsize)-1};
    meta->info->transform_func(*to, meta, from, _gst_meta_transform_copy, &whole);
  }
}

void timeline_add_buffer(Timeline *timeline, GstBuffer *buffer, guint64 end) {
  const guint64 first = timeline->in;
  const gboolean gap = GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP);
  Mark mark = {
      .anchor = {first, time_at(&timeline->in_anchor, first, timeline->rate),
                 offset_at(&timeline->in_anchor, first)},
      .flags = GST_BUFFER_FLAGS(buffer) & (CARRIED_FLAGS | GST_BUFFER_FLAG_GAP),
  };
  timeline_copy_metas(&mark.metas, buffer);
  const GstClockTime time = GST_BUFFER_PTS(buffer);
  const gboolean time_jumps =
      GST_CLOCK_TIME_IS_VALID(time) &&
      (!GST_CLOCK_TIME_IS_VALID(mark.anchor.time) ||
       ABS(GST_CLOCK_DIFF(mark.anchor.time, time)) > GST_SECOND / timeline->rate);
  const gboolean counts_samples =
      GST_BUFFER_OFFSET_IS_VALID(buffer) &&
      GST_BUFFER_OFFSET_END(buffer) - GST_BUFFER_OFFSET(buffer) == end - first;
  const gboolean offset_jumps = counts_samples && GST_BUFFER_OFFSET(buffer) != mark.anchor.offset;
  timeline->in = end;
  if (!timeline->restart && !time_jumps && !offset_jumps && !mark.metas &&
      gap == timeline->in_gap && !(mark.flags & ~GST_BUFFER_FLAG_GAP))
    return;

  if (GST_CLOCK_TIME_IS_VALID(time))
    mark.anchor.time = time;
  mark.anchor.offset = counts_samples || !GST_BUFFER_OFFSET_END_IS_VALID(buffer)
                           ? GST_BUFFER_OFFSET(buffer)
                           : GST_BUFFER_OFFSET_NONE;
  timeline->in_anchor = mark.anchor;
  timeline->in_gap = gap;
  timeline->restart = FALSE;
  g_queue_push_tail(&timeline->marks, g_memdup2(&mark, sizeof mark));
}

void timeline_add_event(Timeline *timeline, GstEvent *event) {
  const Mark mark = {.anchor.sample = timeline->in, .event = event};
  g_queue_push_tail(&timeline->marks, g_memdup2(&mark, sizeof mark));
}

static gboolean is_due(const Timeline *timeline, const GList *link) {
  return link && ((const Mark *)link->data)->anchor.sample <= timeline->out;
}

GstEvent *timeline_take_event(Timeline *timeline) {
  /* An empty buffer's mark may stand before it. */
  for (GList *link = timeline->marks.head; is_due(timeline, link); link = link->next) {
    Mark *mark = link->data;
    if (mark->event) {
      GstEvent *event = g_steal_pointer(&mark->event);
      g_queue_delete_link(&timeline->marks, link);
      free_mark(mark);
      return event;
    }
  }
  return nullptr;
}

guint64 timeline_next_length(const Timeline *timeline, guint64 available) {
  const GList *link = timeline->marks.head;
  while (is_due(timeline, link))
    link = link->next;
  return link ? MIN(available, ((const Mark *)link->data)->anchor.sample - timeline->out)
              : available;
}

void timeline_stamp(Timeline *timeline, GstBuffer *buffer, guint64 samples) {
  while (is_due(timeline, timeline->marks.head)) {
    Mark *mark = g_queue_pop_head(&timeline->marks);
    timeline->out_anchor = mark->anchor;
    timeline->out_gap = (mark->flags & GST_BUFFER_FLAG_GAP) != 0;
    GST_BUFFER_FLAG_SET(buffer, mark->flags & ~GST_BUFFER_FLAG_GAP);
    if (mark->metas)
      timeline_copy_metas(&buffer, mark->metas);
    free_mark(mark);
  }
  if (timeline->out_gap)
    GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_GAP);
  const Anchor *anchor = &timeline->out_anchor;
  const guint64 first = timeline->out, end = timeline->out += samples;
  GST_BUFFER_PTS(buffer) = time_at(anchor, first, timeline->rate);
  GST_BUFFER_DURATION(buffer) =
      GST_BUFFER_PTS_IS_VALID(buffer)
          ? time_at(anchor, end, timeline->rate) - GST_BUFFER_PTS(buffer)
          : gst_util_uint64_scale_int_round(samples, GST_SECOND, timeline->rate);
  GST_BUFFER_OFFSET(buffer) = offset_at(anchor, first);
  GST_BUFFER_OFFSET_END(buffer) = offset_at(anchor, end);
}

GstClockTime timeline_time_of(const Timeline *timeline, guint64 sample) {
  const Anchor *anchor = &timeline->out_anchor;
  for (const GList *link = timeline->marks.head; link; link = link->next) {
    const Mark *mark = link->data;
    if (!mark->event && mark->anchor.sample <= sample)
      anchor = &mark->anchor;
  }
  return time_at(anchor, sample, timeline->rate);
}
