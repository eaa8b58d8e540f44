#include "guard/hum_lines.h"

#include <math.h>

#include "guard/floor.h"
#include "kernels/kernels.h"

/* Standard deviations: of the frequency at first, and of each value's drift in one second. */
constexpr double FIRST_SPREAD_HZ = 0.3;
constexpr double DRIFT_HZ = 0.06;
constexpr float LEVEL_DRIFT = 0.1f;
constexpr float LINE_DRIFT = 0.04f;

constexpr float CLUTTER_RISE = 1.01f; /* for each measurement */
constexpr float BENEFIT_SHARE = 0.25f;
/* A line tells the phase only while its own is known to within this many radians. */
constexpr float USABLE_SPREAD = 0.7f;
/* Ratios of a line's power to its variance. */
constexpr float SURE_RATIO = 25;
constexpr float CHANCE_RATIO = 5;

void enh_start_lines(EnhHumLines *lines, double hz, size_t count) {
  *lines = (EnhHumLines){
      .count = count,
      .speed = 2 * M_PI * hz,
      .speed_variance = pow(2 * M_PI * FIRST_SPREAD_HZ, 2),
  };
}

void enh_advance_lines(EnhHumLines *lines, double seconds) {
  const double drift = pow(2 * M_PI * DRIFT_HZ, 2) * seconds;
  lines->phase = fmod(lines->phase + lines->speed * seconds, 2 * M_PI);
  lines->phase_variance +=
      seconds * (2 * lines->covariance + seconds * (lines->speed_variance + drift / 3));
  lines->covariance += seconds * (lines->speed_variance + drift / 2);
  lines->speed_variance += drift;
  lines->level_variance += LEVEL_DRIFT * LEVEL_DRIFT * (float)seconds;
  for (size_t h = 1; h < lines->count && lines->variance[h] > 0; h++)
    lines->variance[h] += LINE_DRIFT * LINE_DRIFT * (float)seconds *
                          (enh_power_of(lines->amplitude[h]) + lines->least_clutter[h]);
}

static float around(const float *powers, size_t h, size_t count) {
  return 0.5f * powers[h] +
         0.25f * (powers[h > 1 ? h - 1 : h + 1] + powers[h + 1 < count ? h + 1 : h]);
}

/* The power of all else that is near each line. If less was measured than is left over, the hum
 * has changed, and the measurement is the better guide. */
static EnhHumPowers find_clutter(float *clutter, const EnhHumLines *lines,
                                 const float complex *measured) {
  float whole[ENH_HUM_LINES] = {}, left[ENH_HUM_LINES] = {};
  EnhHumPowers powers = {};
  for (size_t h = 1; h < lines->count; h++) {
    powers.measured += whole[h] = enh_power_of(measured[h]);
    powers.unexplained += left[h] = enh_power_of(measured[h] - lines->amplitude[h]);
  }
  for (size_t h = 1; h < lines->count; h++) {
    const float a = around(whole, h, lines->count), b = around(left, h, lines->count);
    clutter[h] = (a < b ? a : b) + ENH_TINY_POWER;
  }
  return powers;
}

/* Sound that was there a moment ago may only seem to have gone. */
static float lasting(const EnhHumLines *lines, const float *clutter, size_t h) {
  const float mean = 0.5f * (clutter[h] + lines->last_clutter[h]);
  return mean > clutter[h] ? mean : clutter[h];
}

static void update_phase_and_level(EnhHumLines *lines, float complex *measured,
                                   const float *clutter) {
  double turn = 0, turn_weight = 0, growth = 0, growth_weight = 0;
  for (size_t h = 1; h < lines->count && lines->variance[h] > 0; h++) {
    const double order = (double)h;
    if (h > 2 && order * order * lines->phase_variance > USABLE_SPREAD * USABLE_SPREAD)
      break;
    const float complex a = lines->amplitude[h], product = conjf(a) * (measured[h] - a);
    const double weight = 2 / (double)(lasting(lines, clutter, h) + lines->variance[h]);
    turn += weight * order * cimagf(product);
    turn_weight += weight * order * order * enh_power_of(a);
    growth += weight * crealf(product);
    growth_weight += weight * enh_power_of(a);
  }
  const double kept = 1 / (1 + turn_weight * lines->phase_variance);
  const double shift = kept * turn * lines->phase_variance;
  lines->phase += shift;
  lines->speed += kept * turn * lines->covariance;
  lines->speed_variance -= kept * turn_weight * lines->covariance * lines->covariance;
  lines->phase_variance *= kept;
  lines->covariance *= kept;

  lines->level_variance /= (float)(1 + growth_weight * lines->level_variance);
  const float scale = (float)fmin(fmax(1 + growth * lines->level_variance, 0.5), 2);
  const float complex back = (float complex)cexp(-I * shift);
  float complex turned = 1;
  for (size_t h = 1; h < lines->count; h++) {
    measured[h] *= turned *= back;
    lines->amplitude[h] *= scale;
  }
}

static void judge_benefit(EnhHumLines *lines, const float complex *measured) {
  float sum = 0, count = 0;
  for (size_t h = 1; h < lines->count; h++) {
    if (!enh_line_is_sure(lines, h))
      continue;
    const float whole = enh_power_of(measured[h]);
    const float left = enh_power_of(measured[h] - lines->amplitude[h]);
    sum += (whole - left) / (whole + left + ENH_TINY_POWER);
    count += 1;
  }
  if (count > 0)
    lines->benefit += (sum / count - lines->benefit) * BENEFIT_SHARE;
}

static float phase_doubt(const EnhHumLines *lines, size_t h) {
  return (float)((double)(h * h) * lines->phase_variance);
}

EnhHumPowers enh_update_lines(EnhHumLines *lines, float complex *measured) {
  float clutter[ENH_HUM_LINES];
  judge_benefit(lines, measured);
  find_clutter(clutter, lines, measured);
  update_phase_and_level(lines, measured, clutter);
  const EnhHumPowers powers = find_clutter(clutter, lines, measured);
  for (size_t h = 1; h < lines->count; h++) {
    const float noise =
        lasting(lines, clutter, h) + enh_power_of(lines->amplitude[h]) * phase_doubt(lines, h);
    const float known = lines->variance[h], share = known > 0 ? known / (known + noise) : 1;
    lines->amplitude[h] += share * (measured[h] - lines->amplitude[h]);
    lines->variance[h] = share * noise;
    lines->last_clutter[h] = clutter[h];
    lines->least_clutter[h] = enh_follow_floor(lines->least_clutter[h], noise, CLUTTER_RISE);
  }
  return powers;
}

bool enh_line_is_sure(const EnhHumLines *lines, size_t h) {
  return enh_power_of(lines->amplitude[h]) > SURE_RATIO * lines->variance[h];
}

float complex enh_trusted_line(const EnhHumLines *lines, size_t h) {
  const float power = enh_power_of(lines->amplitude[h]), chance = CHANCE_RATIO * lines->variance[h];
  return power > chance ? lines->amplitude[h] * ((1 - chance / power) / (1 + phase_doubt(lines, h)))
                        : 0;
}
