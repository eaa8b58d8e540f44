/* Reads complex points as the FFT libraries store them: real and imaginary parts in turn. */
#pragma once

#include "kernels/simd.h"

/* With eight lanes, only shuffles within a group of four, or of whole groups, are quick. So each
 * change of order below is one of either kind. */
#define GROUP (LANES == 8 ? 4 : LANES)
#define EVEN_GROUPS(i) ((i) / GROUP * 2 * GROUP + (i) % GROUP)
#define ODD_GROUPS(i) (EVEN_GROUPS(i) + GROUP)
#define GROUPS_REVERSED(i) (LANES - GROUP - (i) / GROUP * GROUP + (i) % GROUP)
#define EVEN_GROUPS_BACKWARDS(i) EVEN_GROUPS(GROUPS_REVERSED(i))
#define ODD_GROUPS_BACKWARDS(i) ODD_GROUPS(GROUPS_REVERSED(i))
/* Lane i takes this place among its own group of the first vector and then that of the second. */
#define WITHIN(i, place) ((i) / GROUP * GROUP + (place) % GROUP + (place) / GROUP * LANES)
#define REAL(i) WITHIN(i, 2 * ((i) % GROUP))
#define IMAGINARY(i) (REAL(i) + 1)
#define REAL_BACKWARDS(i) WITHIN(i, 2 * (GROUP - 1 - (i) % GROUP))
#define IMAGINARY_BACKWARDS(i) (REAL_BACKWARDS(i) + 1)
#define EVEN_POINTS(i) WITHIN(i, (i) % GROUP / 2 * 4 + (i) % 2)
#define ODD_POINTS(i) (EVEN_POINTS(i) + 2)

INLINE vcomplex load_points(const float *pairs) {
  const vf low = load(pairs), high = load(pairs + LANES);
  const vf a = SHUFFLE(low, high, EVEN_GROUPS), b = SHUFFLE(low, high, ODD_GROUPS);
  return (vcomplex){SHUFFLE(a, b, REAL), SHUFFLE(a, b, IMAGINARY)};
}

INLINE vcomplex load_points_backwards(const float *pairs) {
  const vf low = load(pairs), high = load(pairs + LANES);
  const vf a = SHUFFLE(low, high, EVEN_GROUPS_BACKWARDS),
           b = SHUFFLE(low, high, ODD_GROUPS_BACKWARDS);
  return (vcomplex){SHUFFLE(a, b, REAL_BACKWARDS), SHUFFLE(a, b, IMAGINARY_BACKWARDS)};
}

/* Parts two vectors of points into those at even places and those at odd ones. */
INLINE void deal_points(float *even, float *odd, const float *pairs) {
  const vf low = load(pairs), high = load(pairs + LANES);
  const vf a = SHUFFLE(low, high, EVEN_GROUPS), b = SHUFFLE(low, high, ODD_GROUPS);
  store(even, SHUFFLE(a, b, EVEN_POINTS));
  store(odd, SHUFFLE(a, b, ODD_POINTS));
}
