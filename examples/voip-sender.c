/* Sends cleaned speech as Opus over RTP to this machine, and loses some packets on purpose.
 *
 *   voip-sender PORT LOSS [FILE]      LOSS is from 0 to 1; without FILE it sends the microphone
 */
#include "run.h"

#define SEND                                                                                       \
  " ! audioconvert ! audioresample ! audio/x-raw, rate=16000, channels=1"                          \
  " ! speechenhance @preset=voip ! audioconvert"                                                   \
  " ! opusenc audio-type=voice inband-fec=true packet-loss-percentage=10 ! rtpopuspay"             \
  " ! identity name=network ! udpsink name=sink host=127.0.0.1"

int main(int argc, char **argv) {
  gst_init(&argc, &argv);
  if (argc < 3) {
    g_printerr("usage: voip-sender PORT LOSS [FILE]\n");
    return EXIT_FAILURE;
  }
  GstElement *pipeline =
      parse_or_exit(argc > 3 ? "filesrc name=file ! decodebin" SEND : "autoaudiosrc" SEND);
  /* Arguments are set as values, so that none is read as part of the description. */
  gst_child_proxy_set(GST_CHILD_PROXY(pipeline), "sink::port", (int)strtol(argv[1], NULL, 10),
                      "network::drop-probability", g_ascii_strtod(argv[2], NULL), NULL);
  if (argc > 3)
    gst_child_proxy_set(GST_CHILD_PROXY(pipeline), "file::location", argv[3], NULL);
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  return stop(pipeline, wait_for(pipeline, GST_MESSAGE_EOS));
}
