#include "batch.h"

#include <fts.h>
#include <libavutil/avstring.h>
#include <libavutil/cpu.h>
#include <libavutil/time.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats.h"
#include "transcode.h"

enum { BAR_WIDTH = 30, REDRAW_NANOSECONDS = 200'000'000 };

void batch_add(Batch *b, const char *input, const char *output) {
  if (b->options->resume && !is_standard_stream(output) && access(output, F_OK) == 0)
    b->done_before++;
  else
    APPEND(b->jobs, b->count,
           (Job){b->options, text_of("%s", input), .output = text_of("%s", output)});
}

static void add_in_folder(Batch *b, const char *input, const char *folder, const char *name) {
  const char *extension = extension_of(name);
  const char *format = b->options->format ? b->options->format : stand_in_for(extension);
  const size_t stem = strlen(name) - (format && *extension ? strlen(extension) + 1 : 0);
  FREED char *output = text_of("%s%s%.*s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/",
                               (int)stem, name, format ? "." : "", format ? format : "");
  batch_add(b, input, output);
}

static int by_name(const FTSENT **a, const FTSENT **b) {
  return strcmp((*a)->fts_name, (*b)->fts_name);
}

void batch_add_tree(Batch *b, const char *input, const char *folder) {
  struct stat status, outputs = {};
  if (stat(input, &status) != 0 || !S_ISDIR(status.st_mode)) {
    add_in_folder(b, input, folder, av_basename(input));
    return;
  }
  stat(folder, &outputs);
  FREED char *root = text_of("%s", input);
  FTS *tree = need(fts_open((char *[]){root, nullptr}, FTS_LOGICAL | FTS_NOCHDIR, by_name));
  for (FTSENT *entry; (entry = fts_read(tree));) {
    const char *name = entry->fts_path + FFMIN(strlen(root), entry->fts_pathlen);
    const bool is_output = entry->fts_info == FTS_D && entry->fts_statp->st_dev == outputs.st_dev &&
                           entry->fts_statp->st_ino == outputs.st_ino;
    if (entry->fts_level > 0 && (entry->fts_name[0] == '.' || is_output))
      fts_set(tree, entry, FTS_SKIP);
    else if (entry->fts_info == FTS_DNR || /* its job will fail, and say why */
             (entry->fts_info == FTS_F && is_media_name(entry->fts_name)))
      add_in_folder(b, entry->fts_path, folder, name + (*name == '/'));
  }
  fts_close(tree);
}

typedef struct {
  char *key;
  const char *path;
  bool is_output;
} Name;

static int by_key(const void *a, const void *b) {
  return strcmp(((const Name *)a)->key, ((const Name *)b)->key);
}

/* A file that exists is known by what it is, however its name is spelled. */
static Name name_of(const char *path, bool is_output) {
  struct stat file;
  return (Name){is_standard_stream(path) ? text_of("-%d", is_output)
                : stat(path, &file) == 0
                    ? text_of("%jx:%jx", (intmax_t)file.st_dev, (intmax_t)file.st_ino)
                    : text_of("=%s", path),
                path, is_output};
}

char *batch_find_clash(const Batch *b) {
  FREED Name *names = NEW(Name, 2 * b->count + 2);
  size_t count = 0;
  for (size_t i = 0; i < b->count; i++) {
    names[count++] = name_of(b->jobs[i].input, false);
    names[count++] = name_of(b->jobs[i].output, true);
  }
  if (b->options->spectrogram)
    names[count++] = name_of(b->options->spectrogram, true);
  if (b->options->save_profile)
    names[count++] = name_of(b->options->save_profile, true);
  qsort(names, count, sizeof *names, by_key);
  char *clash = nullptr;
  for (const Name *n = names + 1; n < names + count && !clash; n++)
    if (by_key(n - 1, n) == 0 && (n[-1].is_output || n->is_output) && access(n->path, F_OK) == 0 &&
        n[-1].is_output != n->is_output)
      clash = text_of("\"%s\" is the input; choose another name for the output", n->path);
    else if (by_key(n - 1, n) == 0 && n[-1].is_output && n->is_output)
      clash = text_of("two outputs would both be written to \"%s\"", n->path);
  for (size_t i = 0; i < count; i++)
    free(names[i].key);
  return clash;
}

typedef struct {
  Batch *batch;
  bool makes_folders, has_bar;
  pthread_mutex_t lock; /* over the counts and the terminal */
  pthread_cond_t changed;
  size_t taken, done, failed;
} Pool;

static void make_folders(const char *path) {
  FREED char *folder = text_of("%s", path);
  for (char *slash = folder; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = '\0';
    mkdir(folder, 0777); /* the job reports a failure when it cannot write there */
  }
}

static void report(const Pool *pool, const Job *job) {
  if (pool->has_bar)
    fputs("\r\033[K", stderr);
  if (job->error)
    fprintf(stderr, "speech-enhance: %s: %s\n", job->input, job->error);
  else if (!job->options->quiet)
    fprintf(is_standard_stream(job->output) ? stderr : stdout, "%s: %s\n", job->output,
            job->summary);
  else if (job->notes && pool->batch->count > 1)
    fprintf(stderr, "%s:\n", job->output);
  fflush(stdout);
  fputs(job->notes ? job->notes : "", stderr);
}

static void *work(void *argument) {
  Pool *pool = argument;
  pthread_mutex_lock(&pool->lock);
  while (pool->taken < pool->batch->count) {
    Job *job = &pool->batch->jobs[pool->taken++];
    const bool runs = !interrupted;
    pthread_mutex_unlock(&pool->lock);
    if (runs && pool->makes_folders)
      make_folders(job->output);
    transcode(job);
    job->progress = 1;
    pthread_mutex_lock(&pool->lock);
    if (runs)
      report(pool, job);
    pool->failed += job->error != nullptr;
    pool->done++;
    pthread_cond_signal(&pool->changed);
  }
  pthread_mutex_unlock(&pool->lock);
  return nullptr;
}

static void draw_bar(const Pool *pool, const double *sizes, double elapsed) {
  double done = 0, all = 0;
  for (size_t i = 0; i < pool->batch->count; i++) {
    done += sizes[i] * pool->batch->jobs[i].progress;
    all += sizes[i];
  }
  char bar[BAR_WIDTH + 1] = {};
  for (int i = 0; i < BAR_WIDTH; i++)
    bar[i] = i < (int)(BAR_WIDTH * done / all) ? '#' : '-';
  fprintf(stderr, "\r\033[K[%s] %3d%%", bar, (int)(100 * done / all));
  if (pool->batch->count > 1)
    fprintf(stderr, "  %zu of %zu files", pool->done, pool->batch->count);
  const Clock left = clock_of(done > 0 ? ceil(elapsed * (all - done) / done) : 0);
  if (done > 0 && elapsed > 0.5)
    fprintf(stderr, "  %.*s left", (int)strcspn(left.text, "."), left.text);
}

static void show_progress(Pool *pool) {
  FREED double *sizes = NEW(double, pool->batch->count + 1);
  struct stat file;
  for (size_t i = 0; i < pool->batch->count; i++)
    sizes[i] = 1 + (stat(pool->batch->jobs[i].input, &file) == 0 ? (double)file.st_size : 0);
  const int64_t start = av_gettime_relative();
  pthread_mutex_lock(&pool->lock);
  while (pool->done < pool->batch->count) {
    draw_bar(pool, sizes, (double)(av_gettime_relative() - start) / 1e6);
    const int64_t until = av_gettime() * 1000 + REDRAW_NANOSECONDS;
    pthread_cond_timedwait(&pool->changed, &pool->lock,
                           &(struct timespec){until / 1'000'000'000, until % 1'000'000'000});
  }
  pthread_mutex_unlock(&pool->lock);
}

size_t batch_run(Batch *b, unsigned at_once, bool makes_folders) {
  const unsigned cores = av_cpu_count();
  at_once = FFMAX(FFMIN(at_once ? at_once : cores, b->count), 1);
  for (size_t i = 0; i < b->count; i++)
    b->jobs[i].cores = (cores + at_once - 1) / at_once;
  Pool pool = {b,
               makes_folders,
               !b->options->quiet && isatty(STDERR_FILENO),
               PTHREAD_MUTEX_INITIALIZER,
               PTHREAD_COND_INITIALIZER,
               .taken = 0};
  FREED pthread_t *threads = NEW(pthread_t, at_once);
  unsigned started = 0;
  while (started < at_once && pthread_create(&threads[started], nullptr, work, &pool) == 0)
    started++;
  if (started == 0)
    work(&pool);
  if (pool.has_bar)
    show_progress(&pool);
  while (started > 0)
    pthread_join(threads[--started], nullptr);
  if (b->options->quiet || (b->count == 1 && b->done_before == 0))
    return pool.failed;
  printf("%zu cleaned, %zu %s", b->count - pool.failed, pool.failed,
         interrupted ? "not done; --resume goes on from here" : "failed");
  printf(b->done_before ? ", %zu done before\n" : "\n", b->done_before);
  for (size_t i = 0; i < b->count && !interrupted; i++)
    if (b->jobs[i].error)
      printf("  failed: %s\n", b->jobs[i].input);
  return pool.failed;
}

void batch_clear(Batch *b) {
  for (size_t i = 0; i < b->count; i++)
    job_clear(&b->jobs[i]);
  free(b->jobs);
}
