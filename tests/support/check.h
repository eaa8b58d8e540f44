/* A test harness small enough to run where GLib is not, such as under an emulator. */
#pragma once

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "enhance.h"

extern int check_failures;

#define CHECK(condition)                                                                           \
  ((condition) ? (void)0                                                                           \
               : (void)(check_failures++, printf("%s:%d: %s\n", __FILE__, __LINE__, #condition)))
#define CHECK_RANGE(value, low, high) check_range(value, low, high, #value, __FILE__, __LINE__)
#define CHECK_NEAR(value, expected, tolerance)                                                     \
  CHECK_RANGE(value, (expected) - (tolerance), (expected) + (tolerance))
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define RUN(test) check_run(test, #test)

void check_range(double value, double low, double high, const char *text, const char *file,
                 int line);
void check_run(void (*test)(void), const char *name);
/* The exit status. */
int check_finish(void);

/* The exit status that Meson shows as a skip. */
enum { CHECK_SKIPPED = 77 };

/* Each instruction set that this CPU has. The test instruction_sets reports any that it lacks. */
#define FOR_EACH_ISA(isa)                                                                          \
  for (EnhIsa isa = ENH_ISA_BASELINE; (isa) != ENH_ISA_BEST; (isa) = next_isa(isa))
EnhIsa next_isa(EnhIsa isa);

/* A file in tests/data, or at an absolute path; NULL if it is missing. Release with free(). */
void *read_test_file(const char *name, size_t *size);
/* Aborts if the settings are refused. */
Enh *must_create(const EnhConfig *config, const EnhParams *params, double max_attenuation_db);
/* Processes a whole signal of floats, with the delay taken out. Release with free(). */
float *enhance_all(Enh *enh, const float *in, size_t samples, size_t channels);
