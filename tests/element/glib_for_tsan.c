/* GLib's mutexes are bare futexes, which ThreadSanitizer cannot see. These tell it of them. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for RTLD_NEXT */
#include <dlfcn.h>
#include <gst/gst.h>
#include <sanitizer/tsan_interface.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static __typeof__(&g_mutex_lock) real_lock, real_unlock;

void g_mutex_lock(GMutex *mutex) {
  if (!real_lock) { /* first while GLib loads, before any thread */
    real_lock = REAL(g_mutex_lock);
    real_unlock = REAL(g_mutex_unlock);
  }
  real_lock(mutex);
  __tsan_acquire(mutex);
}

void g_mutex_unlock(GMutex *mutex) {
  __tsan_release(mutex);
  real_unlock(mutex);
}

void g_cond_wait(GCond *condition, GMutex *mutex) {
  __tsan_release(mutex);
  REAL(g_cond_wait)(condition, mutex);
  __tsan_acquire(mutex);
}

gboolean g_cond_wait_until(GCond *condition, GMutex *mutex, gint64 end_time) {
  __tsan_release(mutex);
  const gboolean signalled = REAL(g_cond_wait_until)(condition, mutex, end_time);
  __tsan_acquire(mutex);
  return signalled;
}

gboolean g_mutex_trylock(GMutex *mutex) {
  const gboolean locked = REAL(g_mutex_trylock)(mutex);
  if (locked)
    __tsan_acquire(mutex);
  return locked;
}

/* GLib's thread pool locks from inside GLib, which the functions above do not see. */
typedef struct {
  GstElementCallAsyncFunc function;
  gpointer data;
} Call;

static void acquire_and_call(GstElement *element, gpointer data) {
  __tsan_acquire(data);
  const Call *call = data;
  call->function(element, call->data);
}

void gst_element_call_async(GstElement *element, GstElementCallAsyncFunc function, gpointer data,
                            GDestroyNotify destroy) {
  g_assert_null(destroy);
  Call *call = g_memdup2(&(Call){function, data}, sizeof(Call));
  __tsan_release(call);
  REAL(gst_element_call_async)(element, acquire_and_call, call, g_free);
}
