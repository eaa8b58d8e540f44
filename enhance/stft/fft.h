/* Real transforms. */
#pragma once

#include "kernels/kernels.h"

typedef struct EnhFft EnhFft;

/* The smallest fast size that holds length samples. */
size_t enh_fft_size_for(size_t length);
/* Shared: see enh_shared_acquire(). */
const EnhFft *enh_fft_acquire(size_t size, EnhStatus *status, EnhError *error);

/* frame and scratch hold size + ENH_BLOCK floats each; frame is destroyed. */
void enh_fft_forward(const EnhFft *fft, const EnhKernels *kernels, float *frame, float *scratch,
                     EnhSpectrum to);
/* Of gain times the spectrum. Not normalised: a round trip multiplies by size. */
void enh_fft_inverse(const EnhFft *fft, const EnhKernels *kernels, EnhSpectrum from,
                     const float *gain, float *scratch, float *frame);
