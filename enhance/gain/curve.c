#include "gain/curve.h"

#include <math.h>

#include "gain/fit.h"
#include "support/error.h"
#include "support/shared.h"

/* With adaptive beta, neighbouring bins share an auditory alpha, or the table would be huge. */
constexpr double ADAPTIVE_ALPHA_STEP_HZ = 500.0;
constexpr double TABLE_TOLERANCE = 0.002; /* in log2 of a power: 0.006 dB */
enum { MOST_STEP_BITS = 12, MOST_TABLE_POINTS = 1 << 20 };

typedef struct {
  EnhExponentPlan exponents;
  double bin_hz;
  size_t padded;
} Key;

static void destroy(void *table) {
  EnhCurve *curve = table;
  enh_free(curve->fits);
  enh_free(curve->table);
  enh_free(curve->start);
  enh_free(curve);
}

static EnhExponents exponents_of(const Key *key, size_t bin) {
  double hz = (double)bin * key->bin_hz;
  if (key->exponents.adaptive_beta)
    hz = round(hz / ADAPTIVE_ALPHA_STEP_HZ) * ADAPTIVE_ALPHA_STEP_HZ;
  return enh_exponents_at(&key->exponents, hz);
}

static bool starts_new_curve(const Key *key, size_t bin) {
  if (bin == 0)
    return true;
  const EnhExponents a = exponents_of(key, bin - 1), b = exponents_of(key, bin);
  return a.alpha != b.alpha || a.beta != b.beta;
}

static bool fit_all(EnhCurve *curve, const Key *key) {
  EnhFit fit;
  enh_fit_init(&fit);
  for (size_t k = 0; k < curve->blocks * ENH_BLOCK; k++) {
    if (starts_new_curve(key, k)) {
      const EnhGwsa gwsa = enh_gwsa(exponents_of(key, k));
      if (!enh_fit(&fit, &gwsa))
        return false;
    }
    for (int term = 0; term < ENH_FIT_TERMS; term++)
      curve->fits[k / ENH_BLOCK][term][k % ENH_BLOCK] = (float)fit.terms[term];
  }
  return true;
}

static double table_value(const EnhGwsa *gwsa, int step_bits, size_t point) {
  const double within = ldexp((double)(point & ((1U << step_bits) - 1)), -step_bits);
  const double v = ldexp(1 + within, (int)(point >> step_bits) - ENH_CURVE_OCTAVES_BELOW_1);
  return fmax(enh_gwsa_log_power(gwsa, v) / M_LN2 - log2(v + 4), -200);
}

static void fill_row(float *row, EnhExponents exponents, int step_bits) {
  const EnhGwsa gwsa = enh_gwsa(exponents);
  for (size_t i = 0; i < enh_curve_points(step_bits); i++)
    row[i] = (float)table_value(&gwsa, step_bits, i);
}

/* Near the edge of the domain a curve turns very sharply, somewhere from v = 1 to 32. */
static int step_bits_for(EnhExponents exponents) {
  enum { PROBE_BITS = 7, PROBED_OCTAVES = 5 };
  const EnhGwsa gwsa = enh_gwsa(exponents);
  const size_t first = (size_t)ENH_CURVE_OCTAVES_BELOW_1 << PROBE_BITS;
  double error = 0, before = table_value(&gwsa, PROBE_BITS, first);
  for (size_t i = first; i < first + (PROBED_OCTAVES << PROBE_BITS); i += 2) {
    const double after = table_value(&gwsa, PROBE_BITS, i + 2);
    error = fmax(error, fabs((before + after) / 2 - table_value(&gwsa, PROBE_BITS, i + 1)));
    before = after;
  }
  /* Halving the steps quarters the error. */
  return (int)fmax(PROBE_BITS - 1 + ceil(log2(error / TABLE_TOLERANCE + 1e-9) / 2),
                   ENH_CURVE_LEAST_BITS);
}

static EnhStatus tabulate(EnhCurve *curve, const Key *key, EnhError *error) {
  const size_t betas = key->exponents.adaptive_beta ? ENH_ADAPTIVE_BETA_STEPS + 1 : 1;
  size_t rows = 0;
  for (size_t k = 0; k < key->padded; k++)
    rows += starts_new_curve(key, k) ? betas : 0;
  curve->step_bits =
      betas > 1 ? ENH_CURVE_LEAST_BITS : step_bits_for(exponents_of(key, key->padded - 1));
  while (curve->step_bits > MOST_STEP_BITS ||
         (curve->step_bits > ENH_CURVE_LEAST_BITS &&
          rows * enh_curve_points(curve->step_bits) > MOST_TABLE_POINTS))
    curve->step_bits--;
  const size_t points = enh_curve_points(curve->step_bits);
  curve->table = enh_allocate(rows * points * sizeof(float));
  curve->start = enh_allocate(key->padded * sizeof(int32_t));
  if (!curve->table || !curve->start)
    return enh_out_of_memory(error);
  rows = 0;
  for (size_t k = 0; k < key->padded; k++) {
    for (size_t step = 0; step < betas && starts_new_curve(key, k); step++) {
      EnhExponents exponents = exponents_of(key, k);
      if (key->exponents.adaptive_beta)
        exponents.beta = enh_adaptive_beta_at(step);
      const EnhStatus status = enh_check_one_set(&key->exponents, exponents, error);
      if (status != ENH_OK)
        return status;
      fill_row(curve->table + rows++ * points, exponents, curve->step_bits);
    }
    curve->start[k] = (int32_t)((rows - betas) * points);
  }
  return ENH_OK;
}

static EnhStatus fill(EnhCurve *curve, const Key *key, EnhError *error) {
  if (!key->exponents.adaptive_beta) {
    size_t last_change = key->padded - 1;
    while (!starts_new_curve(key, last_change))
      last_change--;
    curve->blocks = enh_padded(last_change) / ENH_BLOCK + 1;
    curve->fits = enh_allocate(curve->blocks * sizeof *curve->fits);
    if (!curve->fits)
      return enh_out_of_memory(error);
    if (fit_all(curve, key))
      return ENH_OK;
    enh_free(curve->fits);
    curve->fits = nullptr;
  }
  return tabulate(curve, key, error);
}

static EnhStatus build(const void *key, size_t key_size, void **table, EnhError *error) {
  (void)key_size;
  EnhCurve *curve = enh_allocate(sizeof *curve);
  if (!curve)
    return enh_out_of_memory(error);
  const EnhStatus status = fill(curve, key, error);
  if (status == ENH_OK)
    *table = curve;
  else
    destroy(curve);
  return status;
}

const EnhCurve *enh_curve_acquire(const EnhExponentPlan *exponents, const EnhFraming *framing,
                                  EnhStatus *status, EnhError *error) {
  static const EnhTableKind kind = {build, destroy};
  const Key key = {*exponents, enh_bin_hz(framing), framing->padded};
  return enh_shared_acquire(&kind, &key, sizeof key, status, error);
}
