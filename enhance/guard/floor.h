#pragma once

/* Follows the least of a power: down at once, and up by the factor `rise` at most. Zero is unset.
 */
static inline float enh_follow_floor(float floor, float power, float rise) {
  return floor > 0 && floor * rise < power ? floor * rise : power;
}
