/* The values of the command's --noise, --set and --preset. */
#include "enhancer.h"
#include "fuzz.h"
#include "range.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (!gst_is_initialized()) {
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    gst_init(NULL, NULL);
  }
  g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
  Options options = {.properties = (char *[]){text, NULL}};
  if (parse_noise_range(text, &options, NULL) && options.noise_end <= options.noise_start)
    abort();
  const Options choices[] = {options, {.preset = text}};
  for (gsize i = 0; i < G_N_ELEMENTS(choices); i++) {
    GstElement *element = enhancer_new(&choices[i], NULL);
    if (element)
      gst_object_unref(gst_object_ref_sink(element));
  }
  return 0;
}
