/* Plays a file through playbin with the element as its audio filter, after a seek.
 *
 *   player FILE START_SECONDS [AUDIO_SINK]      such as: player talk.mp4 30
 */
#include "run.h"

int main(int argc, char **argv) {
  gst_init(&argc, &argv);
  if (argc < 3) {
    g_printerr("usage: player FILE START_SECONDS [AUDIO_SINK]\n");
    return EXIT_FAILURE;
  }
  GstElement *player = parse_or_exit("playbin");
  g_autofree char *uri = gst_filename_to_uri(argv[1], NULL);
  g_object_set(player, "uri", uri, "audio-filter", parse_or_exit("speechenhance"), NULL);
  if (argc > 3)
    g_object_set(player, "audio-sink", parse_or_exit(argv[3]), NULL);

  gst_element_set_state(player, GST_STATE_PAUSED);
  GstMessageType last = wait_for(player, GST_MESSAGE_ASYNC_DONE);
  if (last != GST_MESSAGE_ERROR) {
    gst_element_seek_simple(player, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_ACCURATE,
                            (gint64)(g_ascii_strtod(argv[2], NULL) * GST_SECOND));
    gst_element_set_state(player, GST_STATE_PLAYING);
    last = wait_for(player, GST_MESSAGE_EOS);
  }
  return stop(player, last);
}
