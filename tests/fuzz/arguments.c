/* The command's words, one to a line, and the same bytes as a file of saved presets. */
#include "arguments.h"
#include "fuzz.h"

enum { MOST_WORDS = 16 };

static void check_range(Range range) {
  if (range.to != 0 && !(range.from >= 0 && range.to > range.from))
    abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  FREED char *text = text_of("%.*s", (int)size, size ? (const char *)data : "");
  if (strstr(text, "location")) /* it would open the file that it names */
    return 0;
  Arguments arguments = {};
  Job job = {};
  enh_settings_init(&arguments.settings.values, 48000, 1);
  FILE *file = need(fmemopen(text, strlen(text) + 1, "r"));
  settings_read_saved(&arguments.settings, &job, file, "mine");
  fclose(file);
  job_clear(&job);

  char *words[MOST_WORDS + 1] = {"speech-enhance"};
  int count = 1;
  for (char *rest = text; rest && count < MOST_WORDS;)
    words[count++] = strsep(&rest, "\n");
  job = (Job){};
  if (arguments_parse(&arguments, &job, count, words)) {
    check_range(arguments.options.noise);
    check_range(arguments.options.preview);
  } else if (!job.error) {
    abort();
  }
  arguments_clear(&arguments);
  job_clear(&job);
  return 0;
}
