/* The model's bands are fixed in hertz, which is how one model serves every rate. */
#pragma once

#include "kernels/network.h"
#include "stft/framing.h"

/* Runs are this multiple long, so a vector of inputs needs that much slack. */
enum { ENH_BAND_RUN_MULTIPLE = 4 };

/* Shared: see enh_shared_acquire(). */
const EnhBands *enh_bands_acquire(const EnhFraming *framing, EnhStatus *status, EnhError *error);
