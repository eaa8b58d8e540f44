/* The envelope of model and profile files; docs/formats.md has the layout. */
#pragma once

#include <stdint.h>

#include "enhance.h"

enum { ENH_HEADER_SIZE = 16, ENH_ENVELOPE_SIZE = ENH_HEADER_SIZE + 4 };

typedef struct {
  const char *magic; /* 8 characters */
  const char *noun;  /* for messages */
  uint32_t version;
} EnhFileKind;

/* Checks the envelope. The payload starts ENH_HEADER_SIZE bytes in. */
EnhStatus enh_container_check(const EnhFileKind *kind, const uint8_t *file, size_t size,
                              EnhError *error);
/* Writes the envelope around a payload that is already in place. */
void enh_container_seal(const EnhFileKind *kind, uint8_t *file, size_t size);

uint32_t enh_read_u32(const uint8_t *bytes);
float enh_read_float(const uint8_t *bytes);
void enh_write_u32(uint8_t *bytes, uint32_t value);
void enh_write_float(uint8_t *bytes, float value);
