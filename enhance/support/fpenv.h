/* Denormals are slow and inaudible. The thread is the caller's, so its mode is put back. */
#pragma once

#include <stdint.h>

#if defined(__SSE2__)
#include <xmmintrin.h>

enum { ENH_FLUSH_BITS = 0x8040 }; /* FTZ and DAZ */
static inline uint64_t enh_get_fp_mode(void) { return _mm_getcsr(); }
static inline void enh_set_fp_mode(uint64_t mode) { _mm_setcsr((unsigned)mode); }

#elif defined(__aarch64__)

enum { ENH_FLUSH_BITS = 1 << 24 }; /* FZ */
static inline uint64_t enh_get_fp_mode(void) {
  uint64_t mode;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
static inline void enh_set_fp_mode(uint64_t mode) { __asm__ volatile("msr fpcr, %0" ::"r"(mode)); }

#else

enum { ENH_FLUSH_BITS = 0 };
static inline uint64_t enh_get_fp_mode(void) { return 0; }
static inline void enh_set_fp_mode(uint64_t mode) { (void)mode; }

#endif
