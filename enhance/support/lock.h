/* A mutex that needs no set-up and no library beyond the system's. */
#pragma once

#if defined(_WIN32)
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

typedef SRWLOCK EnhLock;
#define ENH_LOCK_INIT SRWLOCK_INIT
static inline void enh_lock(EnhLock *lock) { AcquireSRWLockExclusive(lock); }
static inline void enh_unlock(EnhLock *lock) { ReleaseSRWLockExclusive(lock); }

#elif defined(__wasm__) && !defined(__wasm_atomics__) /* there is only one thread */

typedef char EnhLock;
#define ENH_LOCK_INIT 0
static inline void enh_lock(EnhLock *) {}
static inline void enh_unlock(EnhLock *) {}

#else
#include <pthread.h>

typedef pthread_mutex_t EnhLock;
#define ENH_LOCK_INIT PTHREAD_MUTEX_INITIALIZER
static inline void enh_lock(EnhLock *lock) { pthread_mutex_lock(lock); }
static inline void enh_unlock(EnhLock *lock) { pthread_mutex_unlock(lock); }

#endif
