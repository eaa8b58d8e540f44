#include "check.h"

#include <string.h>

#include "kernels/kernels.h"

int check_failures;
static int passed, failed;

void check_range(double value, double low, double high, const char *text, const char *file,
                 int line) {
  const bool inside = value >= low && value <= high;
  if (!inside || getenv("CHECK_VERBOSE"))
    printf("%s:%d: %s is %.9g, %s %g to %g\n", file, line, text, value,
           inside ? "within" : "NOT within", low, high);
  check_failures += !inside;
}

void check_run(void (*test)(void), const char *name) {
  const int before = check_failures;
  test();
  printf("%s %s\n", check_failures == before ? "ok" : "FAILED", name);
  fflush(stdout);
  *(check_failures == before ? &passed : &failed) += 1;
}

int check_finish(void) {
  printf("%d passed, %d failed\n", passed, failed);
  return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

EnhIsa next_isa(EnhIsa isa) {
  const bool is_widest = enh_select_kernels(isa) == enh_select_kernels(ENH_ISA_BEST);
  return is_widest ? ENH_ISA_BEST : isa + 1;
}

void *read_test_file(const char *name, size_t *size) {
  enum { LARGEST = 1 << 20 };
  char path[4096];
  snprintf(path, sizeof path, "%s%s", name[0] == '/' ? "" : TEST_DATA "/", name);
  FILE *file = fopen(path, "rb");
  if (!file)
    return NULL;
  char *bytes = calloc(LARGEST + 1, 1);
  *size = fread(bytes, 1, LARGEST, file);
  fclose(file);
  return bytes;
}

Enh *must_create(const EnhConfig *config, const EnhParams *params, double max_attenuation_db) {
  Enh *enh;
  EnhError error;
  if (enh_create(config, params, &enh, &error) != ENH_OK) {
    fprintf(stderr, "%s\n", error.message);
    abort();
  }
  enh_set_controls(enh, &(EnhControls){.max_attenuation_db = max_attenuation_db});
  return enh;
}

float *enhance_all(Enh *enh, const float *in, size_t samples, size_t channels) {
  const size_t latency = enh_latency(enh);
  float *out = malloc((samples + latency) * channels * sizeof *out);
  enh_process(enh, in, out, samples);
  enh_process(enh, NULL, out + samples * channels, latency);
  return memmove(out, out + latency * channels, samples * channels * sizeof *out);
}
