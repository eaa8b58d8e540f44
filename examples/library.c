/* The library alone: cleans raw mono 16-bit audio from stdin to stdout, in blocks of any size.
 *
 *   cc library.c $(pkg-config --cflags --libs speechenhance) -o clean
 *   ./clean 16000 [NAME=VALUE...] < noisy.raw > clean.raw
 */
#include <enhance.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 1000 };

/* The first samples out are the delay, which a file should not have. */
static void write_after_delay(const int16_t *block, size_t count, size_t *delay) {
  const size_t skipped = count < *delay ? count : *delay;
  *delay -= skipped;
  fwrite(block + skipped, sizeof *block, count - skipped, stdout);
}

static EnhStatus create(int argc, char **argv, Enh **enh, EnhError *error) {
  EnhSettings settings;
  enh_settings_init(&settings, argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 16000, 1);
  settings.config.format = ENH_FORMAT_S16;
  for (int i = 2; i < argc; i++) {
    char *value = argv[i] + strcspn(argv[i], "=");
    if (*value)
      *value++ = '\0';
    const EnhStatus status = enh_settings_set_text(&settings, argv[i], value, error);
    if (status != ENH_OK)
      return status;
  }
  return enh_create_from(&settings, enh, error);
}

int main(int argc, char **argv) {
  Enh *enh;
  EnhError error;
  if (create(argc, argv, &enh, &error) != ENH_OK) {
    fprintf(stderr, "%s\n", error.message);
    return EXIT_FAILURE;
  }

  int16_t block[BLOCK];
  size_t delay = enh_latency(enh), count;
  while ((count = fread(block, sizeof *block, BLOCK, stdin)) > 0) {
    enh_process(enh, block, block, count);
    write_after_delay(block, count, &delay);
  }
  for (size_t held = enh_latency(enh); held > 0; held -= count) {
    count = held < BLOCK ? held : BLOCK;
    enh_process(enh, NULL, block, count);
    write_after_delay(block, count, &delay);
  }
  enh_destroy(enh);
  return ferror(stdin) || fflush(stdout) != 0 || ferror(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
