/* Turns a model file into the tables that the kernels read. */
#pragma once

#include "net/model.h"

/* Checks the envelope. */
[[nodiscard]] EnhStatus enh_model_file_check(const uint8_t *file, size_t size, EnhError *error);
/* Checks and reads what is inside a sound envelope. *model is an EnhModel, to release with
 * enh_free().
 */
[[nodiscard]] EnhStatus enh_model_file_read(const uint8_t *file, size_t size, void **model,
                                            EnhError *error);
/* Safe on any bytes, but it means something only for a file that can be read. */
size_t enh_model_file_lookahead(const uint8_t *file, size_t size);
