#include "support/error.h"

#include <stdarg.h>
#include <stdio.h>

EnhStatus enh_fail(EnhError *error, EnhStatus status, const char *format, ...) {
  if (error) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
  }
  return status;
}
