#include "video.h"

static GstPadProbeReturn note_orientation(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *probe,
                                          gpointer data) {
  Branch *branch = data;
  GstTagList *tags;
  if (GST_EVENT_TYPE(probe->data) == GST_EVENT_TAG && !branch->orientation) {
    gst_event_parse_tag(probe->data, &tags);
    gst_tag_list_get_string(tags, GST_TAG_IMAGE_ORIENTATION, &branch->orientation);
  }
  return GST_PAD_PROBE_OK;
}

/* mp4mux 1.22 crashes on VP9 that states none. This is the one that it writes for any it does not
 * know. */
static GstPadProbeReturn state_chroma_site(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *probe,
                                           gpointer unused G_GNUC_UNUSED) {
  if (GST_EVENT_TYPE(probe->data) != GST_EVENT_CAPS)
    return GST_PAD_PROBE_OK;
  GstCaps *given;
  gst_event_parse_caps(probe->data, &given);
  const GstStructure *fields = gst_caps_get_structure(given, 0);
  if (gst_structure_has_name(fields, "video/x-vp9") &&
      !gst_structure_has_field(fields, "chroma-site")) {
    g_autoptr(GstCaps) caps = gst_caps_copy(given);
    gst_caps_set_simple(caps, "chroma-site", G_TYPE_STRING, "cosited", NULL);
    gst_event_unref(probe->data);
    probe->data = gst_event_new_caps(caps);
  }
  return GST_PAD_PROBE_OK;
}

/* AVI and MPEG program streams time only some pictures, and matroskamux drops the rest unasked. */
static GstPadProbeReturn require_time(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *probe,
                                      gpointer job) {
  if (GST_BUFFER_PTS_IS_VALID(probe->data) ||
      GST_BUFFER_FLAG_IS_SET(probe->data, GST_BUFFER_FLAG_HEADER))
    return GST_PAD_PROBE_OK;
  job_fail(job,
           "some of its pictures have no timestamp, which this container needs; try .avi or .ts");
  return GST_PAD_PROBE_DROP;
}

void video_watch(Branch *branch, const Container *container) {
  const gboolean is_mp4 = container->priming == PRIMING_EDIT_LIST;
  gst_pad_add_probe(branch->end, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, note_orientation, branch,
                    NULL);
  if (is_mp4)
    gst_pad_add_probe(branch->end, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, state_chroma_site, NULL,
                      NULL);
  if (is_mp4 || container_is_matroska(container))
    gst_pad_add_probe(branch->end, GST_PAD_PROBE_TYPE_BUFFER, require_time, branch->trim->job,
                      NULL);
}
