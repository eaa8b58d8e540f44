#include "noise/profile.h"

#include <math.h>

#include "support/container.h"
#include "support/error.h"

static const EnhFileKind kind = {"ENHNOISE", "noise profile", 1};

enum { RATE_AT = ENH_HEADER_SIZE, POWER_AT = RATE_AT + 4, FIXED_SIZE = ENH_ENVELOPE_SIZE + 4 };

static size_t bins_in(size_t size) { return (size - FIXED_SIZE) / 4; }

EnhStatus enh_profile_check(const uint8_t *file, size_t size, EnhError *error) {
  const EnhStatus status = enh_container_check(&kind, file, size, error);
  if (status != ENH_OK)
    return status;
  bool sound = size >= FIXED_SIZE + 2 * 4 && size % 4 == 0 &&
               enh_read_u32(file + RATE_AT) >= ENH_MIN_RATE &&
               enh_read_u32(file + RATE_AT) <= ENH_MAX_RATE;
  for (size_t k = 0; sound && k < bins_in(size); k++) {
    const float power = enh_read_float(file + POWER_AT + 4 * k);
    sound = power >= 0 && power <= ENH_MAX_PROFILE_POWER;
  }
  return sound ? ENH_OK
               : enh_fail(error, ENH_ERR_FILE,
                          "the noise profile is damaged: it holds impossible values");
}

EnhStatus enh_plan_profile(EnhProfilePlan *plan, const EnhParams *params, const EnhFraming *f,
                           EnhError *error) {
  const uint8_t *file = params->profile;
  const size_t size = params->profile_size;
  if (!file)
    return ENH_OK;
  const EnhStatus status = enh_profile_check(file, size, error);
  if (status != ENH_OK)
    return status;
  const size_t bins = bins_in(size);
  plan->checksum = enh_read_u32(file + size - 4);
  plan->power = enh_allocate(f->padded * sizeof(float));
  float *stored = enh_allocate(bins * sizeof(float));
  if (!plan->power || !stored) {
    enh_free(stored);
    return enh_out_of_memory(error);
  }
  /* At one density per hertz, the power of a bin grows with the rate. */
  const double rate = enh_read_u32(file + RATE_AT);
  for (size_t k = 0; k < bins; k++)
    stored[k] = (float)fmin(enh_read_float(file + POWER_AT + 4 * k) * ((double)f->rate / rate),
                            ENH_MAX_PROFILE_POWER);
  enh_resample_bins(plan->power, f->bins, enh_bin_hz(f), stored, bins,
                    rate / 2 / (double)(bins - 1));
  enh_free(stored);
  return ENH_OK;
}

void enh_adopt_profile(EnhProfile *profile, const EnhProfilePlan *plan, const EnhFraming *framing) {
  /* The same file again must not undo what has been learned since. */
  if (plan->power && (!profile->present || plan->checksum != profile->checksum)) {
    enh_copy(profile->power, plan->power, framing->padded);
    profile->present = true;
  }
  profile->checksum = plan->checksum;
}

void enh_learn_profile(EnhProfile *profile, const EnhFrame *frame) {
  profile->learned_frames += 1;
  frame->kernels->spectrum->approach(profile->power, frame->bins->power,
                                     1 / profile->learned_frames, frame->framing->padded);
  profile->present = true;
}

size_t enh_profile_write(const EnhFraming *framing, const float *power, uint8_t *file,
                         size_t capacity) {
  const size_t size = FIXED_SIZE + 4 * framing->bins;
  if (size <= capacity) {
    enh_write_u32(file + RATE_AT, (uint32_t)framing->rate);
    for (size_t k = 0; k < framing->bins; k++)
      enh_write_float(file + POWER_AT + 4 * k, power[k]);
    enh_container_seal(&kind, file, size);
  }
  return size;
}
