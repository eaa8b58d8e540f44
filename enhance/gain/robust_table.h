/* The posterior mean of the Wiener gain under a log-normal prior (Enzner and Thüne, eq. 11-16). */
#pragma once

#include <stdint.h>

#include "enhance.h"

/* A fitted prior gives the power of a bin at this rate, whatever the audio had. */
#define ENH_FITTED_PRIOR_RATE 16000.0

/* A table's key. Row r is for a prior mean of lowest_mean_db + r. */
typedef struct {
  double frames, deviation_db, lowest_mean_db;
  size_t rows;
} EnhRobustKey;

/* Rows of ENH_ROBUST_CELLS. Shared: see enh_shared_acquire(). */
const uint32_t *enh_robust_table_acquire(const EnhRobustKey *key, EnhStatus *status,
                                         EnhError *error);
