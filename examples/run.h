/* What the GStreamer examples share. */
#pragma once

#include <gst/gst.h>
#include <stdlib.h>

static inline GstElement *parse_or_exit(const char *description) {
  GError *error = NULL;
  GstElement *pipeline =
      gst_parse_launch_full(description, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (!pipeline) {
    g_printerr("%s\n", error->message);
    exit(EXIT_FAILURE);
  }
  return pipeline;
}

/* Returns the first message of a wanted type, or an error, which it prints. */
static inline GstMessageType wait_for(GstElement *pipeline, GstMessageType wanted) {
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  for (;;) {
    g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
        bus, GST_CLOCK_TIME_NONE, wanted | GST_MESSAGE_ERROR | GST_MESSAGE_LATENCY);
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
      g_autoptr(GError) error = NULL;
      gst_message_parse_error(message, &error, NULL);
      g_printerr("%s\n", error->message);
    }
    if (GST_MESSAGE_TYPE(message) != GST_MESSAGE_LATENCY)
      return GST_MESSAGE_TYPE(message);
    gst_bin_recalculate_latency(GST_BIN(pipeline));
  }
}

static inline int stop(GstElement *pipeline, GstMessageType last_message) {
  gst_element_set_state(pipeline, GST_STATE_NULL);
  gst_object_unref(pipeline);
  return last_message == GST_MESSAGE_ERROR ? EXIT_FAILURE : EXIT_SUCCESS;
}
