#pragma once

#include "enhance.h"

/* Writes the message and returns status. */
[[gnu::format(printf, 3, 4)]] EnhStatus enh_fail(EnhError *error, EnhStatus status,
                                                 const char *format, ...);

static inline EnhStatus enh_out_of_memory(EnhError *error) {
  enh_fail(error, ENH_ERR_MEMORY, "out of memory");
  return ENH_ERR_MEMORY;
}
