/* The model's bands are fixed in hertz, which is how one model serves every rate. */
#pragma once

#include "kernels/network.h"
#include "stft/framing.h"

/* For a model of this many bands. Shared: see enh_shared_acquire(). */
const EnhBands *enh_bands_acquire(const EnhFraming *framing, size_t model_bands, EnhStatus *status,
                                  EnhError *error);
