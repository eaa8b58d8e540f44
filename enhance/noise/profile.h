/* Noise profiles as files; docs/formats.md has the layout. */
#pragma once

#include "stft/frame.h"

/* Above what the largest accepted samples can give, and low enough to add and scale. */
#define ENH_MAX_PROFILE_POWER 1e24f

EnhStatus enh_profile_check(const uint8_t *file, size_t size, EnhError *error);

/* The profile that a set of parameters brings. */
typedef struct {
  float *power; /* on the framing's bins, or nullptr if there is none; release with enh_free() */
  uint32_t checksum;
} EnhProfilePlan;

[[nodiscard]] EnhStatus enh_plan_profile(EnhProfilePlan *plan, const EnhParams *params,
                                         const EnhFraming *framing, EnhError *error);

/* The profile that a handle holds. */
typedef struct {
  float *power; /* zero until there is one */
  bool present;
  uint32_t checksum;    /* of the last file that was loaded */
  float learned_frames; /* in the present stretch of learning */
} EnhProfile;

/* Takes over the plan's profile, if it brings a new one. */
void enh_adopt_profile(EnhProfile *profile, const EnhProfilePlan *plan, const EnhFraming *framing);
void enh_learn_profile(EnhProfile *profile, const EnhFrame *frame);

/* Returns the file's size, and writes it if it fits. */
size_t enh_profile_write(const EnhFraming *framing, const float *power, uint8_t *file,
                         size_t capacity);
