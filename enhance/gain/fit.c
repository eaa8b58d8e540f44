#include "gain/fit.h"

#include <math.h>

/* In N / D, which is the square root of the gain: 0.007 dB. */
constexpr double TOLERANCE = 4e-4;
constexpr double LEAST_DENOMINATOR = 1e-4;

enum { DEGREE = ENH_FIT_DEGREE, COLD_PASSES = 4 };

void enh_fit_init(EnhFit *fit) {
  *fit = (EnhFit){0};
  /* Chebyshev nodes, starting at v = 0 itself, where the curves are steepest. */
  for (int j = 0; j < ENH_FIT_NODES; j++)
    fit->t[j] = -cos(M_PI * j / (ENH_FIT_NODES - 0.5));
}

static double denominator(const double *terms, double t) {
  double sum = 0;
  for (int power = DEGREE; power >= 1; power--)
    sum = (sum + terms[DEGREE + power]) * t;
  return sum + 1;
}

/* Gaussian elimination. The matrix is positive definite, so it needs no pivoting. */
static void solve(double rows[ENH_FIT_TERMS][ENH_FIT_TERMS + 1], double *x) {
  for (int i = 0; i < ENH_FIT_TERMS; i++) {
    for (int j = i + 1; j < ENH_FIT_TERMS; j++) {
      const double factor = rows[j][i] / rows[i][i];
      for (int k = i; k <= ENH_FIT_TERMS; k++)
        rows[j][k] -= factor * rows[i][k];
    }
  }
  for (int i = ENH_FIT_TERMS - 1; i >= 0; i--) {
    x[i] = rows[i][ENH_FIT_TERMS];
    for (int k = i + 1; k < ENH_FIT_TERMS; k++)
      x[i] -= rows[i][k] * x[k];
    x[i] /= rows[i][i];
  }
}

/* One pass of least squares on (N - y D) / (y D_last). Terms above the degree come out as 0. */
static void refine(EnhFit *fit, const double *y, int degree) {
  /* Every entry of the normal equations is a weighted sum of y^a t^b. */
  double sums[3][2 * DEGREE + 1] = {{0}};
  for (int j = 0; j < ENH_FIT_NODES; j++) {
    const double scale = y[j] * denominator(fit->terms, fit->t[j]);
    double weight = 1 / (scale * scale);
    for (int b = 0; b <= 2 * DEGREE; b++, weight *= fit->t[j]) {
      sums[0][b] += weight;
      sums[1][b] -= weight * y[j];
      sums[2][b] += weight * y[j] * y[j];
    }
  }
  double rows[ENH_FIT_TERMS][ENH_FIT_TERMS + 1] = {{0}};
  for (int i = 0; i < ENH_FIT_TERMS; i++) {
    const int i_below = i > DEGREE, i_power = i - i_below * DEGREE;
    for (int k = 0; k < ENH_FIT_TERMS && i_power <= degree; k++) {
      const int k_below = k > DEGREE, k_power = k - k_below * DEGREE;
      rows[i][k] = k_power <= degree ? sums[i_below + k_below][i_power + k_power] : 0;
    }
    rows[i][i] += 1e-12;
    rows[i][ENH_FIT_TERMS] = i_power <= degree ? -sums[i_below + 1][i_power] : 0;
  }
  solve(rows, fit->terms);
}

/* Walks from t = -1 to 1 in steps too short for the denominator to reach 0 unseen. */
static bool has_no_pole(const double *terms) {
  double bend = 1e-9; /* at least the second derivative */
  for (int power = 2; power <= DEGREE; power++)
    bend += power * (power - 1) * fabs(terms[DEGREE + power]);
  double t = -1;
  while (t <= 1) {
    const double value = denominator(terms, t);
    if (!(value > LEAST_DENOMINATOR && bend < 1e3))
      return false;
    double slope = 0;
    for (int power = DEGREE; power >= 1; power--)
      slope = slope * t + power * terms[DEGREE + power];
    t += (slope + sqrt(slope * slope + bend * value)) / bend;
  }
  return true;
}

static bool is_accurate(const EnhFit *fit, const double *y) {
  for (int j = 0; j < ENH_FIT_NODES; j++) {
    const float t = (float)fit->t[j];
    float above = (float)fit->terms[DEGREE], below = 0, size = 0;
    for (int power = DEGREE - 1; power >= 0; power--) {
      above = above * t + (float)fit->terms[power];
      below = below * t + (float)fit->terms[DEGREE + 1 + power];
      size += fabsf((float)fit->terms[power]);
    }
    /* Rounding differs between the nodes and between CPUs, so its size counts as error. */
    if (!(fabs(above / (below * t + 1) / y[j] - 1) + 3e-8 * size / fabsf(above) < TOLERANCE))
      return false;
  }
  return has_no_pole(fit->terms);
}

bool enh_fit(EnhFit *fit, const EnhGwsa *gwsa) {
  double y[ENH_FIT_NODES];
  for (int j = 0; j < ENH_FIT_NODES; j++) {
    const double shifted = 8 / (1 - fit->t[j]);
    y[j] = exp(enh_gwsa_log_power(gwsa, shifted - 4) / 4) / sqrt(sqrt(shifted));
  }
  refine(fit, y, DEGREE);
  for (int degree = DEGREE; !is_accurate(fit, y); degree--) {
    if (degree == 0)
      return false;
    memset(fit->terms, 0, sizeof fit->terms);
    for (int pass = 0; pass < COLD_PASSES; pass++)
      refine(fit, y, degree);
  }
  return true;
}
