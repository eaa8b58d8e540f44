#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Arrays hold a multiple of the widest vector, so kernels need no tail loops. */
enum { ENH_BLOCK = 16, ENH_ALIGNMENT = 64 };

static inline size_t enh_round_up(size_t count, size_t multiple) {
  return (count + multiple - 1) / multiple * multiple;
}

static inline size_t enh_padded(size_t count) { return enh_round_up(count, ENH_BLOCK); }

static inline size_t enh_min(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t enh_max(size_t a, size_t b) { return a > b ? a : b; }

/* Zeroed and aligned. Release with enh_free(), never with free(). */
#ifndef _WIN32
[[nodiscard]] static inline void *enh_allocate(size_t bytes) {
  bytes = enh_round_up(enh_max(bytes, 1), ENH_ALIGNMENT);
  void *memory = aligned_alloc(ENH_ALIGNMENT, bytes);
  return memory ? memset(memory, 0, bytes) : nullptr;
}

static inline void enh_free(void *memory) { free(memory); }
#else
/* Windows has no aligned_alloc(). The byte before the memory says how far back its block starts. */
[[nodiscard]] static inline void *enh_allocate(size_t bytes) {
  uint8_t *block = calloc(1, enh_round_up(bytes, ENH_ALIGNMENT) + ENH_ALIGNMENT);
  if (!block)
    return nullptr;
  const uint8_t offset = ENH_ALIGNMENT - (uintptr_t)block % ENH_ALIGNMENT;
  block[offset - 1] = offset;
  return block + offset;
}

static inline void enh_free(void *memory) {
  if (memory)
    free((uint8_t *)memory - ((uint8_t *)memory)[-1]);
}
#endif

/* Cuts one allocation into arrays. Lay out once with no base to learn the size, then with it. */
typedef struct {
  char *base;
  size_t used;
} EnhArena;

static inline void *enh_take(EnhArena *arena, size_t bytes) {
  void *slice = arena->base ? arena->base + arena->used : nullptr;
  arena->used += enh_round_up(bytes, ENH_ALIGNMENT);
  return slice;
}

static inline float *enh_take_floats(EnhArena *arena, size_t count) {
  return enh_take(arena, count * sizeof(float));
}

static inline void enh_copy(float *to, const float *from, size_t count) {
  memcpy(to, from, count * sizeof(float));
}

static inline void enh_clear(float *values, size_t count) {
  memset(values, 0, count * sizeof(float));
}
