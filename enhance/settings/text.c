#include "settings/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

static int folded(char letter) { return letter == '_' ? '-' : letter; }

bool enh_same_name(const char *a, const char *b) {
  while (*a && folded(*a) == folded(*b))
    a++, b++;
  return *a == *b;
}

static size_t sign_length(const char *text) { return *text == '-' || *text == '+'; }

/* strtod() expects the locale's decimal mark, so it is given "125e-2" for "1.25". */
double enh_read_number(const char *text) {
  enum { MOST_DIGITS = 100, MOST_EXPONENT_DIGITS = 4 };
  const size_t sign = sign_length(text), whole = strspn(text + sign, DIGITS);
  const char *fraction = text + sign + whole + (text[sign + whole] == '.');
  const size_t places = strspn(fraction, DIGITS);
  const char *rest = fraction + places;
  long exponent = 0;
  if (*rest == 'e' || *rest == 'E') {
    const char *digits = rest + 1 + sign_length(rest + 1);
    const size_t count = strspn(digits, DIGITS);
    if (count == 0 || count > MOST_EXPONENT_DIGITS)
      return NAN;
    exponent = strtol(rest + 1, nullptr, 10);
    rest = digits + count;
  }
  if (*rest || whole + places == 0 || whole + places > MOST_DIGITS)
    return NAN;
  char plain[MOST_DIGITS + 32];
  snprintf(plain, sizeof plain, "%.*s%.*se%ld", (int)(sign + whole), text, (int)places, fraction,
           exponent - (long)places);
  return strtod(plain, nullptr);
}

static void write_digits(char text[static ENH_MAX_VALUE_TEXT], double value, int digits) {
  snprintf(text, ENH_MAX_VALUE_TEXT, "%.*g", digits, value);
  char *mark = text + strspn(text, "-" DIGITS);
  if (!isfinite(value) || !*mark || *mark == 'e')
    return;
  const char *fraction = mark + strcspn(mark, DIGITS);
  *mark = '.';
  memmove(mark + 1, fraction, strlen(fraction) + 1);
}

void enh_write_number(char text[static ENH_MAX_VALUE_TEXT], double value) {
  for (int digits = 15; digits <= 17; digits++) {
    write_digits(text, value, digits);
    if (enh_read_number(text) == value)
      return;
  }
}

void enh_append(EnhError *error, const char *separator, const char *text) {
  const size_t used = strlen(error->message);
  snprintf(error->message + used, sizeof error->message - used, "%s%s", separator, text);
}
