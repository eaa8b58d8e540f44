#include "gain/gwsa.h"

#include <math.h>

#include "enhance.h"

constexpr double ASYMPTOTIC_FROM = 40;
constexpr double NEGLIGIBLE = 1e-17;
/* Nearer to 0 than this, the limit is more accurate than the formula. */
constexpr double SMALLEST_BETA = 1e-5;

/* ln of Gamma(p/2 + 1) 1F1(-p/2; 1; -v), the posterior moment of order p (eq. 5.6). */
static double log_moment(double p, double log_gamma, double v) {
  const double c = -p / 2;
  double term = 1, sum = 1;
  if (v < ASYMPTOTIC_FROM) {
    for (int n = 0; n < v || term > NEGLIGIBLE * sum; n++) {
      term *= (1 - c + n) * v / ((n + 1) * (n + 1));
      sum += term;
    }
    return log_gamma - v + log(sum);
  }
  for (int n = 0; n < ASYMPTOTIC_FROM - c && term > NEGLIGIBLE * sum; n++) {
    term *= (c + n) * (c + n) / ((n + 1) * v);
    sum += term;
  }
  return p / 2 * log(v) + log(sum);
}

EnhGwsa enh_gwsa(EnhExponents e) {
  EnhGwsa gwsa = {.exponents = e, .moments = e.eta == 0 ? 2 : 3, .step = e.beta};
  int below = 0;
  if (fabs(e.beta) < SMALLEST_BETA) {
    /* The limit needs derivatives in the order, which five-point differences give. */
    gwsa.moments = ENH_MOST_MOMENTS;
    gwsa.step = 0.01 * fmin(1 - e.alpha, 1);
    below = 2;
  }
  for (int i = 0; i < gwsa.moments; i++) {
    gwsa.order[i] = -2 * e.alpha + (i - below) * gwsa.step;
    gwsa.log_gamma[i] = log(tgamma(gwsa.order[i] / 2 + 1)); /* lgamma is not thread-safe */
  }
  return gwsa;
}

double enh_gwsa_log_power(const EnhGwsa *gwsa, double v) {
  const double eta = gwsa->exponents.eta, h = gwsa->step;
  double m[ENH_MOST_MOMENTS] = {0};
  for (int i = 0; i < gwsa->moments; i++)
    m[i] = log_moment(gwsa->order[i], gwsa->log_gamma[i], v);
  if (gwsa->moments == ENH_MOST_MOMENTS) {
    const double slope = (8 * (m[3] - m[1]) - (m[4] - m[0])) / (12 * h);
    const double curvature = (16 * (m[3] + m[1]) - (m[4] + m[0]) - 30 * m[2]) / (12 * h * h);
    return 2 * (slope + 2 * eta * curvature / (1 + sqrt(1 - 4 * eta * eta * curvature)));
  }
  if (eta == 0)
    return 2 * (m[1] - m[0]) / h;
  const double r = eta / h, k = expm1(m[0] + m[2] - 2 * m[1]);
  return 2 * (m[1] - m[0] + log1p(2 * r * k / (1 + sqrt(1 + 4 * r * (1 - r) * k)))) / h;
}

const char *enh_gwsa_broken_condition(EnhExponents e) {
  if (!(e.alpha < 1))
    return "alpha < 1";
  if (!(e.beta > 2 * (e.alpha - 1)))
    return "beta > 2 (alpha - 1)";
  if (e.eta != 0 && !(e.beta > e.alpha - 1))
    return "beta > alpha - 1 when eta is not 0";
  /* The discriminant is least at v = 0 in every case tried; the rest is a safeguard. */
  const EnhGwsa gwsa = enh_gwsa(e);
  for (int v = 0; v < (e.eta == 0 ? 1 : 16); v = 2 * v + 1)
    if (!isfinite(enh_gwsa_log_power(&gwsa, v)))
      return "eta nearer to the range from 0 to beta: the gain is complex";
  return nullptr;
}

double enh_gwsa_gain(double alpha, double beta, double eta, double xi, double gamma) {
  const EnhExponents exponents = {alpha, beta, eta};
  if (enh_gwsa_broken_condition(exponents) || !(xi >= 0 && gamma > 0))
    return NAN;
  const EnhGwsa gwsa = enh_gwsa(exponents);
  const double w = xi / (1 + xi);
  return sqrt(w / gamma) * exp(enh_gwsa_log_power(&gwsa, w * gamma) / 2);
}
