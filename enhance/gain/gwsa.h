/* The general gain form, exactly (Plourde 2009, eq. 6.18). With w = xi / (1 + xi) and
 * v = w gamma, every amplitude estimator has G = sqrt(w P(v) / gamma). */
#pragma once

typedef struct {
  double alpha, beta, eta;
} EnhExponents;

enum { ENH_MOST_MOMENTS = 5 };

typedef struct {
  EnhExponents exponents;
  int moments;
  double step; /* between the moments' orders */
  double order[ENH_MOST_MOMENTS], log_gamma[ENH_MOST_MOMENTS];
} EnhGwsa;

/* The condition that the exponents break, or NULL. */
const char *enh_gwsa_broken_condition(EnhExponents exponents);
EnhGwsa enh_gwsa(EnhExponents exponents);
/* ln P(v); NaN where the gain is complex. */
double enh_gwsa_log_power(const EnhGwsa *gwsa, double v);
