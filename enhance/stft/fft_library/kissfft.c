#include "stft/fft_library/plan.h"

#include <kiss_fft.h>

#include "support/memory.h"

/* KISS FFT is scalar, so our vector kernels take every level that fills whole vectors. */
bool enh_fft_is_faster_in_halves(size_t points) { return points > 64 && points % ENH_BLOCK == 0; }

EnhFftPlan *enh_fft_plan_create(size_t points, EnhFftDirection direction) {
  const int backward = direction == ENH_FFT_BACKWARD;
  size_t bytes = 0;
  kiss_fft_alloc((int)points, backward, nullptr, &bytes);
  void *memory = enh_allocate(bytes);
  return memory ? (EnhFftPlan *)kiss_fft_alloc((int)points, backward, memory, &bytes) : nullptr;
}

void enh_fft_plan_destroy(EnhFftPlan *plan) { enh_free(plan); }

void enh_fft_plan_run(EnhFftPlan *plan, float *from, float *to) {
  kiss_fft((kiss_fft_cfg)plan, (const kiss_fft_cpx *)from, (kiss_fft_cpx *)to);
}
