/* Plays a program that uses FFTW itself. Nothing that it does to its planner may reach ours. */
#include <fftw3.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "enhance.h"

enum { SAMPLES = 16000 };
static atomic_int parallel_loops;

static void count_loop(void *(*work)(char *), char *jobs, size_t job_size, int count, void *) {
  parallel_loops++;
  for (int i = 0; i < count; i++)
    work(jobs + job_size * i);
}

static void require(bool holds, const char *what) {
  printf("%s %s\n", holds ? "ok" : "FAILED", what);
  if (!holds)
    exit(EXIT_FAILURE);
}

static Enh *create(unsigned rate) {
  EnhConfig config;
  enh_config_init(&config, rate, 1);
  config.format = ENH_FORMAT_S16;
  Enh *enh;
  require(enh_create(&config, nullptr, &enh, nullptr) == ENH_OK, "a handle is made");
  return enh;
}

static void clean(Enh *enh, int16_t audio[SAMPLES]) {
  for (int i = 0; i < SAMPLES; i++)
    audio[i] = (int16_t)(9000 * sin(1e-4 * i * i));
  enh_reset(enh, ENH_RESET_ALL);
  enh_process(enh, audio, audio, SAMPLES);
}

static void transform_as_the_host(void) {
  enum { POINTS = 1 << 16 };
  fftwf_complex *data = memset(fftwf_alloc_complex(POINTS), 0, POINTS * sizeof *data);
  fftwf_plan plan = fftwf_plan_dft_1d(POINTS, data, data, FFTW_FORWARD, FFTW_ESTIMATE);
  fftwf_execute(plan);
  fftwf_destroy_plan(plan);
  fftwf_free(data);
}

int main(void) {
  static int16_t before[SAMPLES], after[SAMPLES];
  fftwf_init_threads();
  fftwf_threads_set_callback(count_loop, nullptr);
  fftwf_plan_with_nthreads(4);
  transform_as_the_host();
  require(parallel_loops > 0, "the host's transforms use threads");

  parallel_loops = 0;
  Enh *enh = create(48000);
  clean(enh, before);
  require(parallel_loops == 0, "ours use none");

  fftwf_cleanup_threads();
  fftwf_cleanup();
  clean(enh, after);
  require(memcmp(before, after, sizeof after) == 0, "a handle outlives the host's cleanup");
  enh_destroy(enh);

  enh = create(8000);
  clean(enh, after);
  enh_destroy(enh);
  return EXIT_SUCCESS;
}
