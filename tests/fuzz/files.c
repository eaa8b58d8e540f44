/* Profiles and models. The first byte chooses which, and whether to mend the envelope, so that
 * the checksum does not hide what lies behind it. */
#include <string.h>

#include "check.h"
#include "fuzz.h"
#include "signals.h"
#include "support/container.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static uint8_t *model;
  static size_t model_size;
  if (!model)
    model = read_test_file("../../enhance/net/small.enhmodel", &model_size);
  if (size < 2)
    return 0;
  const bool is_model = data[0] & 1, mend = data[0] & 2;
  const size_t length = is_model && mend ? model_size : size - 1;
  uint8_t *file = malloc(length);
  if (is_model && mend)
    memcpy(file, model, length);
  memcpy(file, data + 1, length < size - 1 ? length : size - 1);
  if (mend && length >= ENH_ENVELOPE_SIZE)
    enh_container_seal(&(EnhFileKind){is_model ? "ENHMODEL" : "ENHNOISE", "", 1}, file, length);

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
