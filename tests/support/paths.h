/* For tests of how it sounds: real speech, and the three paths that it can take. */
#pragma once

#include "check.h"
#include "signals.h"

typedef enum { SMALL_MODEL, LARGE_MODEL, STATISTICAL } Path;

constexpr size_t SECOND = 16000;
constexpr size_t SPEECH_SAMPLES = 6 * SECOND;
constexpr double SPEECH_DB = -26;

extern Path path;
extern float speech[SPEECH_SAMPLES]; /* starts on its first word */
extern float in[32 * SECOND];

/* Runs the tests once on each path, and returns the exit status. */
int run_on_each_path(void (*tests)(void));

EnhConfig path_config(unsigned rate, unsigned channels);
EnhParams path_params(void);
static inline double by_path(double with_a_model, double on_statistical_path) {
  return path == STATISTICAL ? on_statistical_path : with_a_model;
}

/* These enhance `in`, and leave it as it was. The result lasts until the next call. */
const float *run_with(EnhConfig config, EnhParams params, double limit_db, size_t samples);
const float *run(unsigned rate, size_t samples);

/* Clears all of `in` first. */
void start_with_noise(size_t samples, double level);
void add(float *to, const float *from, size_t count);
double suppression_db(const float *out, size_t start, size_t count);
