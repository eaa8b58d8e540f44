#include "planar.h"

#include "timeline.h"

void planar_clear(Planar *planar) {
  g_clear_pointer(&planar->to_interleaved, gst_audio_converter_free);
  g_clear_pointer(&planar->to_planar, gst_audio_converter_free);
}

void planar_set_format(Planar *planar, const GstAudioInfo *info) {
  planar_clear(planar);
  if (info->layout == GST_AUDIO_LAYOUT_INTERLEAVED)
    return;
  planar->planar = planar->interleaved = *info;
  planar->interleaved.layout = GST_AUDIO_LAYOUT_INTERLEAVED;
  planar->to_interleaved =
      gst_audio_converter_new(0, &planar->planar, &planar->interleaved, nullptr);
  planar->to_planar = gst_audio_converter_new(0, &planar->interleaved, &planar->planar, nullptr);
}

static GstBuffer *convert(GstAudioConverter *converter, GstBuffer *buffer, const GstAudioInfo *from,
                          const GstAudioInfo *to) {
  g_autoptr(GstBuffer) source = buffer;
  GstAudioBuffer in, out;
  if (!gst_audio_buffer_map(&in, from, source, GST_MAP_READ))
    return nullptr;
  GstBuffer *result = gst_buffer_new_allocate(nullptr, in.n_samples * to->bpf, nullptr);
  gst_buffer_copy_into(result, source, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0,
                       (gsize)-1);
  timeline_copy_metas(&result, source);
  if (to->layout == GST_AUDIO_LAYOUT_NON_INTERLEAVED)
    gst_buffer_add_audio_meta(result, to, in.n_samples, nullptr);
  if (in.n_samples > 0 && gst_audio_buffer_map(&out, to, result, GST_MAP_WRITE)) {
    gst_audio_converter_samples(converter, 0, in.planes, in.n_samples, out.planes, in.n_samples);
    gst_audio_buffer_unmap(&out);
  }
  gst_audio_buffer_unmap(&in);
  return result;
}

GstBuffer *planar_interleave(Planar *planar, GstBuffer *buffer) {
  if (!planar->to_interleaved || gst_buffer_get_size(buffer) == 0)
    return buffer;
  /* Without a meta, the planes can only be back to back. */
  if (!gst_buffer_get_audio_meta(buffer)) {
    buffer = gst_buffer_make_writable(buffer);
    gst_buffer_add_audio_meta(buffer, &planar->planar,
                              gst_buffer_get_size(buffer) / planar->planar.bpf, nullptr);
  }
  return convert(planar->to_interleaved, buffer, &planar->planar, &planar->interleaved);
}

GstBuffer *planar_restore(Planar *planar, GstBuffer *buffer) {
  return planar->to_planar
             ? convert(planar->to_planar, buffer, &planar->interleaved, &planar->planar)
             : buffer;
}
