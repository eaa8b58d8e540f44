/* Receives what voip-sender sends, and conceals lost packets. It prints the port that it listens
 * on, and ends when the sender has been quiet for a second.
 *
 *   voip-receiver [FILE.wav]          without FILE it plays
 */
#include "run.h"

#define RECEIVE                                                                                    \
  "udpsrc name=source address=127.0.0.1 port=0 timeout=1000000000"                                 \
  " caps=\"application/x-rtp, media=audio, encoding-name=OPUS, clock-rate=48000\""                 \
  " ! rtpjitterbuffer name=jitter do-lost=true ! rtpopusdepay"                                     \
  " ! opusdec plc=true use-inband-fec=true ! audioconvert ! audioresample ! "

static guint64 statistic(GstElement *pipeline, const char *name) {
  g_autoptr(GstStructure) statistics = NULL;
  gst_child_proxy_get(GST_CHILD_PROXY(pipeline), "jitter::stats", &statistics, NULL);
  return g_value_get_uint64(gst_structure_get_value(statistics, name));
}

int main(int argc, char **argv) {
  gst_init(&argc, &argv);
  GstElement *pipeline = parse_or_exit(
      argc > 1 ? RECEIVE "audio/x-raw, rate=16000, channels=1 ! wavenc ! filesink name=file"
               : RECEIVE "autoaudiosink");
  if (argc > 1)
    gst_child_proxy_set(GST_CHILD_PROXY(pipeline), "file::location", argv[1], NULL);
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  int port;
  gst_child_proxy_get(GST_CHILD_PROXY(pipeline), "source::port", &port, NULL);
  g_print("%d\n", port);

  /* The source posts an element message at each time-out. */
  GstMessageType last = GST_MESSAGE_ELEMENT;
  while (last == GST_MESSAGE_ELEMENT && statistic(pipeline, "num-pushed") == 0)
    last = wait_for(pipeline, GST_MESSAGE_ELEMENT);
  g_print("%" G_GUINT64_FORMAT " packets lost\n", statistic(pipeline, "num-lost"));
  if (last != GST_MESSAGE_ERROR) {
    gst_element_send_event(pipeline, gst_event_new_eos());
    last = wait_for(pipeline, GST_MESSAGE_EOS);
  }
  return stop(pipeline, last);
}
