/* Models, built in or from files; docs/formats.md has the layout. */
#pragma once

#include "enhance.h"
#include "kernels/network.h"

typedef struct {
  size_t bands;     /* ENH_WIDE_BANDS in version 1, which also gives no odds of speech */
  size_t lookahead; /* in steps of 10 ms; there is a refiner if there is any */
  EnhNetwork network;
  EnhRefiner refiner;
} EnhModel;

/* The configuration's model file, or its built-in model. Shared: see enh_shared_acquire(). */
const EnhModel *enh_model_acquire(const EnhConfig *config, EnhStatus *status, EnhError *error);

/* That model's look-ahead, found without loading it. */
size_t enh_model_lookahead(const EnhConfig *config);
