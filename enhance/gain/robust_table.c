#include "gain/robust_table.h"

#include <math.h>

#include "kernels/kernels.h"
#include "support/error.h"
#include "support/shared.h"

/* The true SNR is summed in steps of 1 dB, from far below the lowest prior mean up to TOP_DB,
 * which lies well above both the highest mean and the highest observation. */
enum { TOP_DB = 80, DEVIATIONS = 5, MOST_STEPS = 320 };

typedef struct {
  size_t steps;
  double wiener[MOST_STEPS], log_total[MOST_STEPS];
  /* The likelihood does not depend on the row, and the rows' priors are one curve, shifted. */
  double prior[MOST_STEPS + ENH_ROBUST_ROWS];
} Grid;

static void fill_column(uint32_t *table, const EnhRobustKey *key, const Grid *grid, size_t column) {
  const double snr = ENH_ROBUST_KNEE * (double)column / (double)(ENH_ROBUST_CELLS - column);
  const double peak = snr > 1 ? log(snr) + 1 : snr;
  double weighted[ENH_ROBUST_ROWS] = {0}, total[ENH_ROBUST_ROWS] = {0};
  for (size_t i = 0; i < grid->steps; i++) {
    const double exponent = key->frames * (peak - grid->log_total[i] - snr * (1 - grid->wiener[i]));
    if (exponent < -250) /* beyond what any prior makes up for, and slow as a denormal */
      continue;
    const double likelihood = exp(exponent), *prior = grid->prior + grid->steps - 1 - i;
    for (size_t row = 0; row < key->rows; row++) {
      total[row] += likelihood * prior[row];
      weighted[row] += likelihood * grid->wiener[i] * prior[row];
    }
  }
  for (size_t row = 0; row < key->rows; row++) {
    uint32_t *cell = table + row * ENH_ROBUST_CELLS + column;
    const uint32_t root = (uint32_t)(sqrt(weighted[row] / total[row]) * UINT16_MAX + 0.5);
    *cell = root | (uint32_t)UINT16_MAX << 16;
    if (column > 0)
      cell[-1] = (cell[-1] & UINT16_MAX) | root << 16;
  }
}

static EnhStatus build(const void *key_bytes, size_t key_size, void **out, EnhError *error) {
  (void)key_size;
  const EnhRobustKey *key = key_bytes;
  uint32_t *table = enh_allocate(key->rows * ENH_ROBUST_CELLS * sizeof *table);
  if (!table)
    return enh_out_of_memory(error);
  const double bottom_db = key->lowest_mean_db - DEVIATIONS * key->deviation_db;
  Grid grid = {.steps = (size_t)(TOP_DB - bottom_db)};
  for (size_t i = 0; i < grid.steps; i++) {
    const double snr = pow(10, (bottom_db + (double)i) / 10);
    grid.wiener[i] = snr / (1 + snr);
    grid.log_total[i] = log1p(snr);
  }
  for (size_t i = 0; i < grid.steps + key->rows; i++) {
    const double distance = ((double)grid.steps - 1 - (double)i) / key->deviation_db - DEVIATIONS;
    grid.prior[i] = exp(-distance * distance / 2);
  }
  for (size_t column = 0; column < ENH_ROBUST_CELLS; column++)
    fill_column(table, key, &grid, column);
  *out = table;
  return ENH_OK;
}

const uint32_t *enh_robust_table_acquire(const EnhRobustKey *key, EnhStatus *status,
                                         EnhError *error) {
  static const EnhTableKind kind = {build, enh_free};
  return enh_shared_acquire(&kind, key, sizeof *key, status, error);
}
