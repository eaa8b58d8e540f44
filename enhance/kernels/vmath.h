/* libm's exp and log are scalar. The tests bound these through the kernels that use them. */
#pragma once

#include "kernels/simd.h"

#define LOG2_E 1.44269504f
#define LN_2 0.693147181f

/* Relative error under 5e-6. */
INLINE vf vexp2(vf x) {
  x = clamp(x, -125, 125);
  const vi whole = to_int(x + 127.5f); /* rounded, and biased as an exponent is */
  const vf f = x - to_float(whole - 127);
  const vf power =
      1 + f * (0.693124193f + f * (0.240240986f + f * (0.0559064247f + f * 0.00958285306f)));
  return power * (vf)(whole << 23);
}

/* For positive, normal x. Absolute error under 1e-5. */
INLINE vf vlog2(vf x) {
  const vi exponent = ((vi)x - 0x3F3504F3) >> 23; /* leaves a mantissa within sqrt(2) of 1 */
  const vf mantissa = (vf)((vu)x - ((vu)exponent << 23));
  const vf z = (mantissa - 1) / (mantissa + 1), z2 = z * z;
  return to_float(exponent) + z * (2.88539008f + z2 * (0.961796694f + z2 * 0.589f));
}

INLINE vf sigmoid(vf x) { return 1 / (1 + vexp2(x * -LOG2_E)); }

/* Absolute error under 5e-5, and always between -1 and 1. */
INLINE vf vtanh(vf x) {
  x = clamp(x, -5, 5);
  const vf x2 = x * x;
  return x * (0.999810169f + x2 * (0.101723436f + x2 * 0.000654951203f)) /
         (1 + x2 * (0.434504423f + x2 * 0.0126392627f));
}

INLINE vf mix(vf from, vf to, vf share) { return from + (to - from) * share; }
INLINE vf norm(vf re, vf im) { return re * re + im * im; }
