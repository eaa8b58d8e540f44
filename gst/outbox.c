#include "outbox.h"

void outbox_flush(Outbox *outbox) {
  for (GstMessage *message; (message = g_queue_pop_head(&outbox->waiting));)
    gst_element_post_message(GST_ELEMENT(outbox->element), message);
}

static void enqueue(Outbox *outbox, GstStructure *fields) {
  g_queue_push_tail(&outbox->waiting, gst_message_new_element(GST_OBJECT(outbox->element), fields));
}

void outbox_post(Outbox *outbox, GstStructure *fields) {
  enqueue(outbox, fields);
  outbox_flush(outbox);
}

static gboolean is_far_ahead(Outbox *outbox, GstClockTime running_time) {
  const GstClockTime now = gst_element_get_current_running_time(GST_ELEMENT(outbox->element));
  return GST_CLOCK_TIME_IS_VALID(now) && GST_CLOCK_TIME_IS_VALID(running_time) &&
         running_time > now + OUTBOX_LEAD;
}

/* Any other source may wait for our messages before it sends more. */
static gboolean reads_a_recording(Outbox *outbox) {
  gint64 duration;
  return gst_pad_peer_query_duration(outbox->element->sinkpad, GST_FORMAT_TIME, &duration) &&
         duration > 0;
}

void outbox_add(Outbox *outbox, GstStructure *fields, GstClockTime running_time) {
  const gboolean first = g_queue_is_empty(&outbox->waiting);
  if (first)
    outbox->oldest = running_time;
  enqueue(outbox, fields);
  if (!is_far_ahead(outbox, outbox->oldest) || running_time - outbox->oldest >= OUTBOX_LEAD ||
      (first && !reads_a_recording(outbox)))
    outbox_flush(outbox);
}
