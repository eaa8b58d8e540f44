/* Models as files; docs/formats.md has the layout. */
#pragma once

#include "enhance.h"
#include "kernels/network.h"

/* The configuration's model, or the built-in one. Shared: see enh_shared_acquire(). */
const EnhModel *enh_model_acquire(const EnhConfig *config, EnhStatus *status, EnhError *error);
