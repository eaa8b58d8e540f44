#include "net/model.h"

#include "net/model_file.h"
#include "support/memory.h"
#include "support/shared.h"

static const uint8_t small_file[] = {
#embed "small.enhmodel"
};
static const uint8_t large_file[] = {
#embed "large.enhmodel"
};

typedef struct {
  const uint8_t *bytes;
  size_t size;
} File;

static File built_in(EnhBuiltInModel model) {
  return model == ENH_MODEL_LARGE ? (File){large_file, sizeof large_file}
                                  : (File){small_file, sizeof small_file};
}

static EnhStatus build_from_file(const void *file, size_t size, void **table, EnhError *error) {
  const EnhStatus status = enh_model_file_check(file, size, error);
  return status == ENH_OK ? enh_model_file_read(file, size, table, error) : status;
}

static EnhStatus build_built_in(const void *key, size_t, void **table, EnhError *error) {
  const File file = built_in(*(const EnhBuiltInModel *)key);
  return enh_model_file_read(file.bytes, file.size, table, error);
}

const EnhModel *enh_model_acquire(const EnhConfig *config, EnhStatus *status, EnhError *error) {
  static const EnhTableKind from_file = {build_from_file, enh_free},
                            own = {build_built_in, enh_free};
  if (config->model)
    return enh_shared_acquire(&from_file, config->model, config->model_size, status, error);
  return enh_shared_acquire(&own, &config->built_in_model, sizeof config->built_in_model, status,
                            error);
}

size_t enh_model_lookahead(const EnhConfig *config) {
  const File file =
      config->model ? (File){config->model, config->model_size} : built_in(config->built_in_model);
  return enh_model_file_lookahead(file.bytes, file.size);
}
