/* Noise profiles as files; docs/formats.md has the layout. */
#pragma once

#include "engine/stage.h"

/* Above what the largest accepted samples can give, and low enough to add and scale. */
#define ENH_MAX_PROFILE_POWER 1e24f

EnhStatus enh_profile_check(const uint8_t *file, size_t size, EnhError *error);
/* Puts the profile of the plan's parameters on the plan's bins. */
EnhStatus enh_prepare_profile(EnhPlan *plan, EnhError *error);
/* Returns the file's size, and writes it if it fits. */
size_t enh_profile_write(const EnhFraming *framing, const float *power, uint8_t *file,
                         size_t capacity);
