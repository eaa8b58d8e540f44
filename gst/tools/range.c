#include "range.h"

#define TIME "((?:[0-9]{1,4}:){0,2}(?:[0-9]{1,7}(?:\\.[0-9]*)?|\\.[0-9]+))"

static GstClockTime time_in(const GMatchInfo *match, int group) {
  g_autofree char *text = g_match_info_fetch(match, group);
  g_auto(GStrv) parts = g_strsplit(text, ":", -1);
  double seconds = 0;
  for (char **part = parts; *part; part++)
    seconds = seconds * 60 + g_ascii_strtod(*part, NULL);
  return (GstClockTime)(seconds * 1e6 + 0.5) * GST_USECOND;
}

gboolean parse_noise_range(const char *text, Options *options, GError **error) {
  g_autoptr(GRegex) pattern = g_regex_new("^" TIME "-" TIME "$", G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  if (!g_regex_match(pattern, text, 0, &match)) {
    g_set_error(error, JOB_ERROR, 0,
                "--noise takes START-END, such as 0-1.5 or 1:02-1:04, not \"%s\"", text);
    return FALSE;
  }
  options->noise_start = time_in(match, 1);
  options->noise_end = time_in(match, 2);
  if (options->noise_end < options->noise_start + SHORTEST_NOISE_RANGE) {
    g_set_error(error, JOB_ERROR, 0, "the --noise range must end at least 0.2 s after it starts");
    return FALSE;
  }
  return TRUE;
}
