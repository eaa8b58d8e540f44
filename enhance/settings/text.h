/* Names and numbers as users write them, whatever the program's locale. */
#pragma once

#include "enhance.h"

/* '-' and '_' are alike. */
bool enh_same_name(const char *a, const char *b);
/* NaN unless the whole text is a decimal number. */
double enh_read_number(const char *text);
/* With as few digits as read back exactly. */
void enh_write_number(char text[static ENH_MAX_VALUE_TEXT], double value);
/* Adds to the message, as far as there is room. */
void enh_append(EnhError *error, const char *separator, const char *text);
