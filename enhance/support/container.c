#include "support/container.h"

#include <string.h>

#include "support/error.h"

enum { MAGIC_SIZE = 8, VERSION_AT = 8, SIZE_AT = 12 };

uint32_t enh_read_u32(const uint8_t *bytes) {
  return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

void enh_write_u32(uint8_t *bytes, uint32_t value) {
  for (int i = 0; i < 4; i++)
    bytes[i] = (uint8_t)(value >> 8 * i);
}

typedef union {
  uint32_t bits;
  float value;
} FloatBits;

float enh_read_float(const uint8_t *bytes) {
  return (FloatBits){.bits = enh_read_u32(bytes)}.value;
}

void enh_write_float(uint8_t *bytes, float value) {
  enh_write_u32(bytes, (FloatBits){.value = value}.bits);
}

/* CRC-32 as in zlib, which would be a large dependency for this alone. */
static uint32_t checksum(const uint8_t *bytes, size_t size) {
  uint32_t table[256];
  for (uint32_t i = 0; i < 256; i++) {
    table[i] = i;
    for (int bit = 0; bit < 8; bit++)
      table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xEDB88320U : 0);
  }
  uint32_t crc = UINT32_MAX;
  for (size_t i = 0; i < size; i++)
    crc = crc >> 8 ^ table[(crc ^ bytes[i]) & 0xFF];
  return ~crc;
}

EnhStatus enh_container_check(const EnhFileKind *kind, const uint8_t *file, size_t size,
                              EnhError *error) {
  if (size < MAGIC_SIZE || memcmp(file, kind->magic, MAGIC_SIZE) != 0)
    return enh_fail(error, ENH_ERR_FILE, "not a speechenhance %s", kind->noun);
  if (size < ENH_ENVELOPE_SIZE)
    return enh_fail(error, ENH_ERR_FILE, "the %s is damaged: it is cut short", kind->noun);
  const unsigned version = enh_read_u32(file + VERSION_AT);
  if (version > kind->version)
    return enh_fail(error, ENH_ERR_FILE,
                    "the %s has version %u, newer than this release reads (%u)", kind->noun,
                    version, (unsigned)kind->version);
  if (enh_read_u32(file + SIZE_AT) != size)
    return enh_fail(error, ENH_ERR_FILE, "the %s is damaged: it has %zu bytes and should have %u",
                    kind->noun, size, (unsigned)enh_read_u32(file + SIZE_AT));
  if (version == 0 || checksum(file, size - 4) != enh_read_u32(file + size - 4))
    return enh_fail(error, ENH_ERR_FILE, "the %s is damaged: its checksum is wrong", kind->noun);
  return ENH_OK;
}

void enh_container_seal(const EnhFileKind *kind, uint8_t *file, size_t size) {
  memcpy(file, kind->magic, MAGIC_SIZE);
  enh_write_u32(file + VERSION_AT, kind->version);
  enh_write_u32(file + SIZE_AT, (uint32_t)size);
  enh_write_u32(file + size - 4, checksum(file, size - 4));
}
