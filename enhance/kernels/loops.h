/* For loops so short that counting would take as long as the work. */
#pragma once

#include "kernels/simd.h"
#include "support/memory.h"

/* Steps k through the vectors of whole blocks, and tests for the end once in each block. */
#define FOR_EACH_VECTOR(k, count)                                                                  \
  for (size_t block_ = 0; block_ < (count); block_ += ENH_BLOCK)                                   \
    UNROLL                                                                                         \
  for (size_t part_ = 0, (k) = block_; part_ < ENH_BLOCK / LANES; part_++, (k) += LANES)
