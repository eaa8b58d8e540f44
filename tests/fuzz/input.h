/* Reads a fuzzer's bytes as values. Past the end they are 0. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  const uint8_t *at, *end;
} Input;

static inline unsigned byte(Input *input) { return input->at < input->end ? *input->at++ : 0; }

static inline float any_float(Input *input) {
  uint8_t bytes[sizeof(float)];
  for (size_t i = 0; i < sizeof bytes; i++)
    bytes[i] = (uint8_t)byte(input);
  float value;
  memcpy(&value, bytes, sizeof value);
  return value;
}

static inline void require(bool condition) {
  if (!condition)
    abort();
}
