/* The harmonics of the mains, as Kalman filters: one for the phase and frequency that they share,
 * one for their common level, and one for each line's complex amplitude. Each measurement counts
 * by how little else is near that line, so speech teaches them almost nothing. */
#pragma once

#include <complex.h>
#include <stddef.h>

enum { ENH_HUM_LINES = 128 }; /* line h is harmonic h, so line 0 stays empty */

typedef struct {
  size_t count;        /* of lines in use */
  double phase, speed; /* of the fundamental, in radians and in radians a second */
  double phase_variance, covariance, speed_variance;
  float level_variance;
  float benefit; /* from -1 to 1: how much subtracting the lines has lately lowered them */
  float complex amplitude[ENH_HUM_LINES];
  float variance[ENH_HUM_LINES]; /* zero until the line's first measurement */
  float last_clutter[ENH_HUM_LINES], least_clutter[ENH_HUM_LINES];
} EnhHumLines;

/* Of one measurement, summed over the lines. */
typedef struct {
  float measured, unexplained;
} EnhHumPowers;

void enh_start_lines(EnhHumLines *lines, double hz, size_t count);
void enh_advance_lines(EnhHumLines *lines, double seconds);
/* measured holds each line's amplitude relative to the present phase, and is changed. */
EnhHumPowers enh_update_lines(EnhHumLines *lines, float complex *measured);

static inline float enh_power_of(float complex z) {
  return crealf(z) * crealf(z) + cimagf(z) * cimagf(z);
}

/* Whether the line is too strong and too steady to be chance. */
bool enh_line_is_sure(const EnhHumLines *lines, size_t h);
/* The line, made smaller by as much as it is in doubt. */
float complex enh_trusted_line(const EnhHumLines *lines, size_t h);
