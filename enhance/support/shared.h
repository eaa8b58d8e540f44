/* Immutable tables, built once and shared by every stream that asks with the same key. */
#pragma once

#include "enhance.h"

typedef struct {
  /* Must not acquire other tables. */
  EnhStatus (*build)(const void *key, size_t key_size, void **table, EnhError *error);
  void (*destroy)(void *table);
} EnhTableKind;

/* Keys are compared as bytes: they must have no padding. Returns nullptr and sets *status on
 * failure; does nothing if *status already holds one, so that calls can be chained. */
const void *enh_shared_acquire(const EnhTableKind *kind, const void *key, size_t key_size,
                               EnhStatus *status, EnhError *error);
void enh_shared_release(const void *table); /* accepts nullptr */
/* Frees the idle tables that are kept for the next stream. */
void enh_shared_trim(void);
