/* Profiles and models. The first byte chooses which, and whether to mend the envelope, so that
 * the checksum does not hide what lies behind it. */
#include <string.h>

#include "check.h"
#include "fuzz.h"
#include "signals.h"
#include "support/container.h"
#include "support/memory.h"

/* Writes the bytes over one of three sound models, where the first three of them say. */
static uint8_t *changed_model(const uint8_t *data, size_t size, size_t *length, uint32_t *version) {
  static const char *const names[] = {"version-1.enhmodel", "../../enhance/net/small.enhmodel",
                                      "../../enhance/net/large.enhmodel"};
  const size_t choice = data[0] % COUNT(names);
  uint8_t *file = read_test_file(names[choice], length);
  size_t at = ENH_HEADER_SIZE + (choice ? 4 : 0);
  /* Shapes are few among the weights, so the place is counted in layers where they are named. */
  for (size_t layer = 0; choice && layer < data[1] % 48U; layer++) {
    const size_t next =
        at + 16 + (size_t)enh_read_u32(file + at + 8) * (8 + enh_read_u32(file + at + 12));
    at = next + UINT8_MAX < *length ? next : at;
  }
  at += data[2] - (choice ? 4 : 0);
  memcpy(file + at, data + 3, enh_min(size - 3, *length - at));
  *version = choice ? 2 : 1;
  return file;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 4)
    return 0;
  const bool is_model = data[0] & 1, mend = data[0] & 2;
  size_t length = size - 1;
  uint32_t version = 1;
  uint8_t *file = is_model && mend ? changed_model(data + 1, size - 1, &length, &version)
                                   : memcpy(malloc(length), data + 1, length);
  if (mend && length >= ENH_ENVELOPE_SIZE)
    enh_container_seal(&(EnhFileKind){is_model ? "ENHMODEL" : "ENHNOISE", "", version}, file,
                       length);

  EnhConfig config;
  enh_config_init(&config, 8000 + 2000 * (data[0] >> 2), 1);
  EnhParams params;
  enh_params_init(&params);
  params.noise_estimator = is_model ? ENH_NOISE_TRACKING : ENH_NOISE_PROFILE;
  *(is_model ? &config.model : &params.profile) = file;
  *(is_model ? &config.model_size : &params.profile_size) = length;
  Enh *enh;
  if (enh_create(&config, &params, &enh, NULL) == ENH_OK) {
    float audio[4000] = {0};
    add_white_noise(audio, COUNT(audio), -20, 1);
    enh_process(enh, audio, audio, COUNT(audio));
    if (!isfinite(level_db(audio, COUNT(audio))))
      abort();
    enh_destroy(enh);
  }
  free(file);
  return 0;
}
