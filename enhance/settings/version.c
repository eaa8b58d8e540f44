#include "enhance.h"

#define QUOTE(number) #number
#define TEXT(major, minor, patch) QUOTE(major) "." QUOTE(minor) "." QUOTE(patch)

const char *enh_version(void) {
  return TEXT(ENH_VERSION_MAJOR, ENH_VERSION_MINOR, ENH_VERSION_PATCH);
}

unsigned enh_version_number(void) { return ENH_VERSION; }
