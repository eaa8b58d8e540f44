#include "stft/fft_library/plan.h"

#include <stdio.h> /* before fftw3.h, which would include it as hidden */

#include "support/lock.h"
#include "support/memory.h"

#ifdef ENH_PRIVATE_FFTW
/* Our own copy, under the names that meson.build gives it, so no other code can reach its planner.
 */
#define fftwf_plan_dft_1d enh_fftwf_plan_dft_1d
#define fftwf_execute_dft enh_fftwf_execute_dft
#define fftwf_destroy_plan enh_fftwf_destroy_plan
#pragma GCC visibility push(hidden)
#include <fftw3.h>
#pragma GCC visibility pop
#else
#include <fftw3.h>
/* The planner belongs to the whole process, so it is guarded as soon as we are loaded. */
[[gnu::constructor]] static void guard_planner(void) { fftwf_make_planner_thread_safe(); }
#endif

static EnhLock planner = ENH_LOCK_INIT;

/* Above 384 points, FFTW_ESTIMATE makes plans for 3 * 2^n that are nearly twice as slow. */
bool enh_fft_is_faster_in_halves(size_t points) { return points % 3 == 0 && points > 384; }

EnhFftPlan *enh_fft_plan_create(size_t points, EnhFftDirection direction) {
  fftwf_complex *arrays = enh_allocate(2 * points * sizeof *arrays);
  if (!arrays)
    return nullptr;
  enh_lock(&planner);
  /* Measured plans take a thousand times as long to make, and differ from run to run. */
  fftwf_plan plan = fftwf_plan_dft_1d((int)points, arrays, arrays + points, direction,
                                      FFTW_ESTIMATE | FFTW_DESTROY_INPUT);
  enh_unlock(&planner);
  enh_free(arrays);
  return (EnhFftPlan *)plan;
}

void enh_fft_plan_destroy(EnhFftPlan *plan) {
  enh_lock(&planner);
  fftwf_destroy_plan((fftwf_plan)plan);
  enh_unlock(&planner);
}

void enh_fft_plan_run(EnhFftPlan *plan, float *from, float *to) {
  fftwf_execute_dft((fftwf_plan)plan, (fftwf_complex *)from, (fftwf_complex *)to);
}
