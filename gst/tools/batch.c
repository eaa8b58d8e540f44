#include "batch.h"

#include <stdio.h>
#include <unistd.h>

enum { BAR_WIDTH = 40, REDRAW_MICROSECONDS = 100000 };

static void run_one(gpointer job, gpointer finished) {
  if (g_atomic_int_get(&interrupted))
    job_fail(job, "interrupted");
  else
    job_run(job);
  g_async_queue_push(finished, job);
}

static void draw_bar(Job *jobs, guint count, guint done) {
  guint64 permille = 0;
  for (guint i = 0; i < count; i++)
    permille += g_atomic_int_get(&jobs[i].permille);
  permille /= count;
  char bar[BAR_WIDTH + 1] = {0};
  for (guint i = 0; i < BAR_WIDTH; i++)
    bar[i] = i < permille * BAR_WIDTH / 1000 ? '#' : '-';
  fprintf(stderr, "\r[%s] %3u%%", bar, (guint)permille / 10);
  if (count > 1)
    fprintf(stderr, "  %u of %u files", done, count);
}

static void report(const Job *job, gboolean quiet) {
  if (job->error)
    fprintf(stderr, "speech-enhance: %s: %s\n", job->input, job->error->message);
  else if (!quiet)
    printf("%s: %s\n", job->output, job->summary);
  fflush(stdout);
  fputs(job->notes->str, stderr);
}

guint batch_run(Job *jobs, guint count, guint threads, gboolean quiet) {
  const gboolean has_bar = !quiet && isatty(STDERR_FILENO);
  g_autoptr(GAsyncQueue) finished = g_async_queue_new();
  GThreadPool *pool = g_thread_pool_new(run_one, finished, (int)MIN(threads, count), FALSE, NULL);
  for (guint i = 0; i < count; i++)
    g_thread_pool_push(pool, &jobs[i], NULL);
  guint failed = 0;
  for (guint done = 0; done < count;) {
    if (has_bar)
      draw_bar(jobs, count, done);
    const Job *job = g_async_queue_timeout_pop(finished, REDRAW_MICROSECONDS);
    if (!job)
      continue;
    if (has_bar)
      fputs("\r\033[K", stderr);
    report(job, quiet);
    failed += job->error != NULL;
    done++;
  }
  g_thread_pool_free(pool, FALSE, TRUE);
  if (count > 1 && !quiet)
    printf("%u cleaned, %u failed\n", count - failed, failed);
  return failed;
}
