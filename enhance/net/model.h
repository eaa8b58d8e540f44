/* Models as files; docs/formats.md has the layout. */
#pragma once

#include "enhance.h"
#include "kernels/network.h"

/* The configuration's model, or the built-in one. Shared: see enh_shared_acquire(). */
const EnhModel *enh_model_acquire(const EnhConfig *config, EnhStatus *status, EnhError *error);

enum { ENH_MAX_LOOKAHEAD = 2 };
/* How many steps of 10 ms the configuration's model hears beyond the frame that it answers for. */
size_t enh_model_lookahead(const EnhConfig *config);
