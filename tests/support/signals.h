/* Seeded test signals, and measures of them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
  uint64_t state;
} Random;

double uniform(Random *random, double low, double high);
size_t below(Random *random, size_t limit);

/* These add to what is there. Levels are in dB of full scale. */
void add_white_noise(float *to, size_t count, double level_db, uint64_t seed);
void add_band_noise(float *to, size_t count, unsigned rate, double low_hz, double high_hz,
                    double level_db);
void add_tone(float *to, size_t count, unsigned rate, double hz, double level_db);
/* An "ah" with a little vibrato, whose last `fade` samples fade out. */
void add_vowel(float *to, size_t count, unsigned rate, double pitch_hz, double level_db,
               size_t fade);
/* Syllables and pauses over white noise. Release with free(). */
float *noisy_syllables(size_t count, unsigned rate, uint64_t seed);

double level_db(const float *signal, size_t count);
/* The level of a - b. */
double difference_db(const float *a, const float *b, size_t count);
/* How much of the reference is in the signal, by projection. */
double kept_db(const float *signal, const float *reference, size_t count);
