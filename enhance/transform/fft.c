#include "transform/fft.h"

#include <fftw3.h>
#include <math.h>

#include "support/error.h"
#include "support/shared.h"

/* A complex transform of half the size and our own split beat FFTW's real transforms. */
struct EnhFft {
  size_t half;
  fftwf_plan forward, backward;
  EnhSpectrum twiddle;
};

/* The planner belongs to the whole process, so it is guarded as soon as we are loaded. */
__attribute__((constructor)) static void guard_planner(void) { fftwf_make_planner_thread_safe(); }

size_t enh_fft_size_for(size_t length) {
  for (size_t power = 128;; power *= 2)
    for (size_t quarters = 4; quarters <= 6; quarters++)
      if (power / 4 * quarters >= length)
        return power / 4 * quarters;
}

static void destroy(void *table) {
  EnhFft *fft = table;
  if (fft->forward)
    fftwf_destroy_plan(fft->forward);
  if (fft->backward)
    fftwf_destroy_plan(fft->backward);
  free(fft->twiddle.re);
  free(fft);
}

static EnhStatus build(const void *key, size_t key_size, void **table, EnhError *error) {
  (void)key_size;
  const size_t size = *(const size_t *)key, twiddles = enh_padded(size / 4 + 1);
  EnhFft *fft = calloc(1, sizeof *fft);
  if (!fft)
    return enh_out_of_memory(error);
  fft->half = size / 2;
  fft->twiddle.re = enh_allocate(2 * twiddles * sizeof(float));
  fftwf_complex *in = enh_allocate(size * sizeof *in);
  if (in) {
    /* Measured plans take a thousand times as long to make, and differ from run to run. */
    const unsigned flags = FFTW_ESTIMATE | FFTW_DESTROY_INPUT;
    fft->forward = fftwf_plan_dft_1d((int)fft->half, in, in + fft->half, FFTW_FORWARD, flags);
    fft->backward = fftwf_plan_dft_1d((int)fft->half, in, in + fft->half, FFTW_BACKWARD, flags);
    free(in);
  }
  if (!fft->twiddle.re || !fft->forward || !fft->backward) {
    destroy(fft);
    return enh_out_of_memory(error);
  }
  fft->twiddle.im = fft->twiddle.re + twiddles;
  for (size_t k = 0; k < twiddles; k++) {
    const double angle = 2 * M_PI * (double)k / (double)size;
    fft->twiddle.re[k] = (float)-sin(angle);
    fft->twiddle.im[k] = (float)-cos(angle);
  }
  *table = fft;
  return ENH_OK;
}

const EnhFft *enh_fft_acquire(size_t size, EnhStatus *status, EnhError *error) {
  static const EnhTableKind kind = {build, destroy};
  return enh_shared_acquire(&kind, &size, sizeof size, status, error);
}

void enh_fft_forward(const EnhFft *fft, const EnhKernels *kernels, float *frame, float *scratch,
                     EnhSpectrum to) {
  fftwf_execute_dft(fft->forward, (fftwf_complex *)frame, (fftwf_complex *)scratch);
  enh_copy(scratch + 2 * fft->half, scratch, 2);
  kernels->spectrum->split(to, scratch, fft->twiddle, fft->half);
}

void enh_fft_inverse(const EnhFft *fft, const EnhKernels *kernels, EnhSpectrum from,
                     const float *gain, float *scratch, float *frame) {
  kernels->spectrum->merge(scratch, from, gain, fft->twiddle, fft->half);
  fftwf_execute_dft(fft->backward, (fftwf_complex *)scratch, (fftwf_complex *)frame);
}
