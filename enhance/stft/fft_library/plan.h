/* Complex transforms from a library: fftw.c or kissfft.c, as the build chooses. */
#pragma once

#include <stddef.h>

typedef struct EnhFftPlan EnhFftPlan;

/* The sign of the exponent. */
typedef enum { ENH_FFT_FORWARD = -1, ENH_FFT_BACKWARD = 1 } EnhFftDirection;

/* Whether two transforms of half the size, joined by our kernels, are faster than the library's. */
bool enh_fft_is_faster_in_halves(size_t points);

/* Returns nullptr if memory runs out. Any thread may call these two. */
[[nodiscard]] EnhFftPlan *enh_fft_plan_create(size_t points, EnhFftDirection direction);
void enh_fft_plan_destroy(EnhFftPlan *plan);

/* Between two arrays of (re, im) pairs, aligned to 16 bytes. It may overwrite from. Real-time, and
 * threads may share a plan. */
void enh_fft_plan_run(EnhFftPlan *plan, float *from, float *to);
