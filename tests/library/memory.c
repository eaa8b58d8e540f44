/* What the library allocates, and what happens when it cannot. The linker sends its calls here. */
#include <string.h>

#include "check.h"
#include "signals.h"
#include "support/fpenv.h"
#include "support/shared.h"

static size_t calls, bytes, failing_call = SIZE_MAX;

static bool may_allocate(size_t size) {
  bytes += size;
  return calls++ != failing_call;
}

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size),
    *__wrap_aligned_alloc(size_t alignment, size_t size);
void *__real_malloc(size_t size), *__wrap_malloc(size_t size);

void *__wrap_calloc(size_t count, size_t size) {
  return may_allocate(count * size) ? __real_calloc(count, size) : NULL;
}
#ifndef _WIN32 /* which has none */
void *__wrap_aligned_alloc(size_t alignment, size_t size) {
  return may_allocate(size) ? __real_aligned_alloc(alignment, size) : NULL;
}
#endif
/* Only the private FFTW calls this, and it aborts if it is refused. */
void *__wrap_malloc(size_t size) {
  calls += failing_call == SIZE_MAX;
  return __real_malloc(size);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void a_stream_takes_under_128_kb(void) {
  EnhConfig config;
  enh_config_init(&config, 48000, 1);
  Enh *first = must_create(&config, NULL, 30);
  bytes = 0;
  Enh *second = must_create(&config, NULL, 30);
  CHECK_RANGE((double)bytes, 1, 128000);
  enh_destroy(first);
  enh_destroy(second);
}

static void processing_allocates_nothing_and_restores_the_fp_mode(void) {
  enum { SAMPLES = 8000 };
  EnhConfig config;
  enh_config_init(&config, 16000, 2);
  EnhParams params;
  enh_params_init(&params);
  Enh *enh = must_create(&config, &params, 30);
  float *audio = noisy_syllables(2 * SAMPLES, 16000, 1);
  const uint64_t mode = enh_get_fp_mode() & ENH_FLUSH_BITS;
  for (params.estimator = 0; params.estimator <= ENH_ESTIMATOR_SPECTRAL_SUBTRACTION;
       params.estimator++) {
    params.link_channels = params.estimator % 2;
    CHECK(enh_set_params(enh, &params, NULL) == ENH_OK);
    calls = 0;
    enh_process(enh, audio, audio, SAMPLES);
    enh_reset(enh, ENH_RESET_ALL);
    CHECK(calls == 0 && (enh_get_fp_mode() & ENH_FLUSH_BITS) == mode);
  }
  free(audio);
  enh_destroy(enh);
}

/* The sanitisers' run of this shows that nothing leaks on the way out. */
static void each_failed_allocation_is_reported(void) {
  EnhConfig config;
  enh_config_init(&config, 16000, 1);
  EnhParams params;
  enh_params_init(&params);
  params.profile = read_test_file("version-1.enhnoise", &params.profile_size);
  const EnhEstimator estimators[] = {ENH_ESTIMATOR_LSA, ENH_ESTIMATOR_BETA_SA,
                                     ENH_ESTIMATOR_MULTIDIM, ENH_ESTIMATOR_ROBUST_MMSE};
  params.beta_mode = ENH_MODE_ADAPTIVE;
  for (size_t i = 0; i < COUNT(estimators); i++) {
    params.estimator = estimators[i];
    Enh *enh = NULL;
    for (failing_call = 0; !enh; failing_call++) {
      enh_shared_trim();
      calls = 0;
      EnhError error = {""};
      const EnhStatus status = enh_create(&config, &params, &enh, &error);
      CHECK(calls > failing_call
                ? status == ENH_ERR_MEMORY && !enh && strstr(error.message, "memory")
                : status == ENH_OK);
    }
    CHECK(failing_call > 8);
    failing_call = calls = 0;
    CHECK(enh_set_params(enh, &params, NULL) == ENH_ERR_MEMORY);
    failing_call = SIZE_MAX;
    enh_destroy(enh);
  }
  free((void *)params.profile);
}

int main(void) {
  RUN(a_stream_takes_under_128_kb);
  RUN(processing_allocates_nothing_and_restores_the_fp_mode);
  RUN(each_failed_allocation_is_reported);
  return check_finish();
}
