#pragma once

#include <stdlib.h>
#include <time.h>

static inline double seconds_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline double cpu_seconds(void) { return seconds_on(CLOCK_PROCESS_CPUTIME_ID); }
static inline double wall_seconds(void) { return seconds_on(CLOCK_MONOTONIC); }

static inline int compare_doubles(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Sorts the values. */
static inline double percentile(double *values, size_t count, double percent) {
  qsort(values, count, sizeof *values, compare_doubles);
  return values[(size_t)((double)(count - 1) * percent / 100)];
}
