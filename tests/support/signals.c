#include "signals.h"

#include <math.h>
#include <stdlib.h>

double uniform(Random *random, double low, double high) {
  random->state = random->state * 6364136223846793005U + 1442695040888963407U;
  return low + (high - low) * (double)(random->state >> 11) / 0x1p53;
}

size_t below(Random *random, size_t limit) { return (size_t)uniform(random, 0, (double)limit); }

void add_white_noise(float *to, size_t count, double level_db, uint64_t seed) {
  Random random = {seed * 0x9E3779B97F4A7C15U};
  const double scale = pow(10, level_db / 20);
  for (size_t i = 0; i < count; i++) {
    const double radius = sqrt(-2 * log(uniform(&random, 1e-12, 1)));
    to[i] += (float)(scale * radius * cos(uniform(&random, 0, 2 * M_PI)));
  }
}

static double edge(size_t from_end, size_t length) {
  return fmin((double)from_end / (double)length, 1);
}

void add_band_noise(float *to, size_t count, unsigned rate, double low_hz, double high_hz,
                    double level_db) {
  enum { TONES = 400 };
  Random random = {7};
  const double scale = pow(10, level_db / 20) * sqrt(2.0 / TONES);
  for (int tone = 0; tone < TONES; tone++) {
    const double step = 2 * M_PI * uniform(&random, low_hz, high_hz) / rate,
                 phase = uniform(&random, 0, 2 * M_PI);
    for (size_t i = 0; i < count; i++)
      to[i] += (float)(scale * edge(i, rate / 200) * edge(count - i, rate / 200) *
                       sin(step * (double)i + phase));
  }
}

void add_tone(float *to, size_t count, unsigned rate, double hz, double level_db) {
  const double amplitude = pow(10, level_db / 20) * M_SQRT2;
  for (size_t i = 0; i < count; i++)
    to[i] += (float)(amplitude * sin(2 * M_PI * hz * (double)i / rate + hz));
}

void add_vowel(float *to, size_t count, unsigned rate, double pitch_hz, double level_db,
               size_t fade) {
  static const double formants[] = {700, 1200, 2600, 3400};
  enum { CYCLE = 1024 };
  double cycle[CYCLE] = {0}, power = 0;
  for (int harmonic = 1; harmonic * pitch_hz < 3900; harmonic++) {
    double amplitude = 1.0 / harmonic;
    for (int f = 0; f < 4; f++) {
      const double ratio = harmonic * pitch_hz / formants[f];
      amplitude /= hypot(1 - ratio * ratio, ratio * 130 / formants[f]);
    }
    power += amplitude * amplitude / 2;
    for (int i = 0; i < CYCLE; i++)
      cycle[i] += amplitude * sin(2 * M_PI * harmonic * i / CYCLE + harmonic * harmonic * 0.3);
  }
  const double scale = pow(10, level_db / 20) / sqrt(power);
  double phase = 0;
  for (size_t i = 0; i < count; i++) {
    phase =
        fmod(phase + CYCLE * pitch_hz / rate * (1 + 0.01 * sin(2 * M_PI * 5.5 * (double)i / rate)),
             CYCLE);
    const size_t at = (size_t)phase;
    const double wave = cycle[at] + (cycle[(at + 1) % CYCLE] - cycle[at]) * (phase - (double)at);
    to[i] += (float)(scale * wave * edge(i, rate / 50) * edge(count - i, fade));
  }
}

float *noisy_syllables(size_t count, unsigned rate, uint64_t seed) {
  float *signal = calloc(count + 1, sizeof *signal);
  Random random = {seed};
  for (size_t at = rate / 4, length = rate / 4; at + length <= count;
       at += length + below(&random, rate / 4))
    add_vowel(signal + at, length, rate, uniform(&random, 100, 240), -22, rate / 20);
  add_white_noise(signal, count, -38, seed);
  return signal;
}

double difference_db(const float *a, const float *b, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; i++) {
    const double difference = (double)a[i] - (b ? b[i] : 0);
    sum += difference * difference;
  }
  return 10 * log10(sum / (double)count + 1e-40);
}

double level_db(const float *signal, size_t count) { return difference_db(signal, NULL, count); }

double kept_db(const float *signal, const float *reference, size_t count) {
  double cross = 0, energy = 0;
  for (size_t i = 0; i < count; i++) {
    cross += (double)signal[i] * reference[i];
    energy += (double)reference[i] * reference[i];
  }
  return 20 * log10(fabs(cross) / energy + 1e-20);
}
