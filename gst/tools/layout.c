#include "layout.h"

static GstCaps *layout_caps(int channels, guint64 mask) {
  return gst_caps_new_simple("audio/x-raw", "channels", G_TYPE_INT, channels, "channel-mask",
                             GST_TYPE_BITMASK, mask, NULL);
}

/* Of the allowed layouts, the one with the fewest speakers changed. */
static guint64 nearest_mask(int channels, guint64 own, GstCaps *allowed) {
  g_autoptr(GstCaps) count =
      gst_caps_new_simple("audio/x-raw", "channels", G_TYPE_INT, channels, NULL);
  g_autoptr(GstCaps) options = gst_caps_intersect(allowed, count);
  guint64 best = own;
  int least = G_MAXINT;
  for (guint i = 0; i < gst_caps_get_size(options); i++) {
    guint64 mask = own;
    gst_structure_get(gst_caps_get_structure(options, i), "channel-mask", GST_TYPE_BITMASK, &mask,
                      NULL);
    if (__builtin_popcountll(mask ^ own) < least) {
      least = __builtin_popcountll(mask ^ own);
      best = mask;
    }
  }
  return best;
}

GstPad *branch_add_layout(Pipeline *pipeline, GstPad *end, const GstAudioInfo *info,
                          GstCaps *allowed) {
  guint64 own = 0;
  gst_audio_channel_positions_to_mask(info->position, info->channels, FALSE, &own);
  const guint64 mask = nearest_mask(info->channels, own, allowed);
  if (info->channels <= 2 || mask == own)
    return end;
  if (own != 0)
    job_note(pipeline->job, "the channels keep their order, but not their speaker positions");
  /* A broadcast may change its channels on the way. */
  end = branch_add(pipeline, end, make_element(pipeline->job, "audioconvert"));
  end = branch_add_caps(pipeline, end, layout_caps(info->channels, own));
  GstElement *setter = make_element(pipeline->job, "capssetter");
  g_autoptr(GstCaps) renamed = layout_caps(info->channels, mask);
  if (setter)
    g_object_set(setter, "caps", renamed, NULL);
  return branch_add(pipeline, end, setter);
}
