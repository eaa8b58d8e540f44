/* One input file, the options that apply to it, and what the user is told about it. */
#pragma once

#include <enhance.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  double from, to; /* seconds; `to` may be infinite */
} Range;

typedef struct {
  EnhSettings settings; /* but for the rate and channels */
  Range noise, preview; /* `to` is 0 if they were not given */
  Range *keep;
  size_t keep_count;
  uint64_t tracks; /* one bit for each audio track to clean; 0 for all */
  const char *format, *codec, *save_profile, *spectrogram;
  int bitrate;     /* 0 follows the input */
  double loudness; /* LUFS; 0 leaves the level alone */
  bool everywhere, force, resume, quiet;
} Options;

typedef struct {
  const Options *options;
  char *input, *output; /* "-" is standard input or output */
  unsigned cores;
  _Atomic double progress; /* 0 to 1; the only field that other threads read while it runs */
  char *error, *summary, *notes;
} Job;

extern atomic_bool interrupted;

/* Records the first error, and returns false. */
[[gnu::format(printf, 2, 3)]] bool job_fail(Job *job, const char *format, ...);
/* Adds a line to the notes, unless it is there already. */
[[gnu::format(printf, 2, 3)]] void job_note(Job *job, const char *format, ...);
/* Fails with FFmpeg's own explanation if its result is an error. */
bool job_check(Job *job, int result, const char *what);
/* False once the job has failed or the user has interrupted it. */
bool job_goes_on(Job *job);
void job_clear(Job *job);

/* Keeps FFmpeg's messages off the terminal, and remembers each thread's last error. */
void capture_ffmpeg_log();
/* The FFmpeg object that logged this thread's last error. Forgets that error. */
const void *take_ffmpeg_complaint();

/* Ends the program if an allocation failed. */
[[gnu::returns_nonnull]] void *need(void *allocation);
[[gnu::format(printf, 1, 2), gnu::returns_nonnull]] char *text_of(const char *format, ...);
#define NEW(type, count) ((type *)need(calloc((count), sizeof(type))))
#define APPEND(array, count, ...)                                                                  \
  ((array) = (typeof(array))need(reallocarray((void *)(array), (count) + 1, sizeof *(array))),     \
   (array)[(count)++] = __VA_ARGS__)

static inline void free_at(void *pointer) { free(*(void **)pointer); }
#define FREED [[gnu::cleanup(free_at)]]

static inline bool is_standard_stream(const char *path) { return path[0] == '-' && !path[1]; }
/* Such as "1:02.5". */
typedef struct {
  char text[32];
} Clock;
Clock clock_of(double seconds);
