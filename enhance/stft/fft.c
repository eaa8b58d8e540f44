#include "stft/fft.h"

#include <math.h>

#include "stft/fft_library/plan.h"
#include "support/error.h"
#include "support/shared.h"

/* A complex transform of half the size and our own split beat the libraries' real transforms. */
struct EnhFft {
  size_t half, planned; /* complex points: in all, and in each of the library's transforms */
  EnhFftPlan *forward, *backward;
  EnhSpectrum twiddle;
  float *turns; /* for join(), at each size from half down */
};

size_t enh_fft_size_for(size_t length) {
  for (size_t power = 128;; power *= 2)
    for (size_t quarters = 4; quarters <= 6; quarters++)
      if (power / 4 * quarters >= length)
        return power / 4 * quarters;
}

static void destroy(void *table) {
  EnhFft *fft = table;
  if (fft->forward)
    enh_fft_plan_destroy(fft->forward);
  if (fft->backward)
    enh_fft_plan_destroy(fft->backward);
  enh_free(fft->twiddle.re);
  enh_free(fft);
}

static void fill_turns(const EnhFft *fft) {
  float *turns = fft->turns;
  for (size_t points = fft->half; points > fft->planned; turns += 2 * points, points /= 2) {
    for (size_t i = 0; i < points; i += 2) {
      const double angle = M_PI * (double)i / (double)points;
      turns[i] = turns[i + 1] = (float)cos(angle);
      turns[points + i + 1] = (float)sin(angle);
      turns[points + i] = -turns[points + i + 1];
    }
  }
}

static EnhStatus build(const void *key, size_t, void **table, EnhError *error) {
  const size_t size = *(const size_t *)key, twiddles = enh_padded(size / 4 + 1);
  EnhFft *fft = enh_allocate(sizeof *fft);
  if (!fft)
    return enh_out_of_memory(error);
  fft->half = size / 2;
  fft->planned = fft->half;
  while (enh_fft_is_faster_in_halves(fft->planned))
    fft->planned /= 2;
  fft->twiddle.re = enh_allocate((2 * twiddles + 4 * (fft->half - fft->planned)) * sizeof(float));
  fft->forward = enh_fft_plan_create(fft->planned, ENH_FFT_FORWARD);
  fft->backward = enh_fft_plan_create(fft->planned, ENH_FFT_BACKWARD);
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
  fft->turns = fft->twiddle.im + twiddles;
  fill_turns(fft);
  *table = fft;
  return ENH_OK;
}

const EnhFft *enh_fft_acquire(size_t size, EnhStatus *status, EnhError *error) {
  static const EnhTableKind kind = {build, destroy};
  return enh_shared_acquire(&kind, &size, sizeof size, status, error);
}

/* Overwrites from. NOLINTNEXTLINE(misc-no-recursion): the size halves each time */
static void transform(const EnhFft *fft, const EnhKernels *kernels, EnhFftDirection sign,
                      float *from, float *to, size_t points, const float *turns) {
  if (points == fft->planned) {
    enh_fft_plan_run(sign == ENH_FFT_FORWARD ? fft->forward : fft->backward, from, to);
    return;
  }
  kernels->spectrum->deal(to, from, points);
  for (size_t start = 0; start <= points; start += points)
    transform(fft, kernels, sign, to + start, from + start, points / 2, turns + 2 * points);
  kernels->spectrum->join(to, from, turns, (float)sign, points);
}

void enh_fft_forward(const EnhFft *fft, const EnhKernels *kernels, float *frame, float *scratch,
                     EnhSpectrum to) {
  transform(fft, kernels, ENH_FFT_FORWARD, frame, scratch, fft->half, fft->turns);
  enh_copy(scratch + 2 * fft->half, scratch, 2);
  kernels->spectrum->split(to, scratch, fft->twiddle, fft->half);
}

void enh_fft_inverse(const EnhFft *fft, const EnhKernels *kernels, EnhSpectrum from,
                     const float *gain, float *scratch, float *frame) {
  kernels->spectrum->merge(scratch, from, gain, fft->twiddle, fft->half);
  transform(fft, kernels, ENH_FFT_BACKWARD, scratch, frame, fft->half, fft->turns);
}
