/* The WAV, MP3, MP4 and Matroska headers that the command reads for itself. */
#include "fuzz.h"
#include "matroska.h"
#include "matroska_head.h"
#include "mp4.h"
#include "repair.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (!gst_is_initialized()) {
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    gst_init(NULL, NULL);
  }
  g_autoptr(GstPad) pad = gst_object_ref_sink(gst_pad_new("src", GST_PAD_SRC));
  g_autoptr(GstElement) parser = gst_object_ref_sink(gst_bin_new("parser"));
  const Span file = {(guint8 *)data, (guint8 *)data + size};
  Job job;
  job_init(&job, NULL, "in", "out");
  repair_headers(&job, pad, parser, file);
  matroska_has_attachments(file);
  g_autofree guint8 *copy = g_memdup2(data, size);
  g_autoptr(GByteArray) tail = g_byte_array_new();
  if (copy) {
    mp4_carry_metadata(file, (Span){copy, copy + size}, tail);
    matroska_carry_head(file, (Span){memcpy(copy, data, size), copy + size}, TRUE);
  }
  job_clear(&job);
  return 0;
}
