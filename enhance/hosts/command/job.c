#include "job.h"

#include <libavutil/avutil.h>

atomic_bool interrupted;

static thread_local char complaint[200];
static thread_local const void *complainant;

void *need(void *allocation) {
  if (!allocation) {
    fputs("speech-enhance: out of memory\n", stderr);
    _Exit(EXIT_FAILURE);
  }
  return allocation;
}

[[gnu::format(printf, 1, 0)]] static char *text_from(const char *format, va_list arguments) {
  char *text;
  return need(vasprintf(&text, format, arguments) < 0 ? nullptr : text);
}

char *text_of(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = text_from(format, arguments);
  va_end(arguments);
  return text;
}

Clock clock_of(double seconds) {
  const long tenths = lround(fmin(fmax(seconds, 0), 1e8) * 10), minutes = tenths / 600;
  const double rest = (double)(tenths % 600) / 10;
  Clock clock;
  if (minutes < 60)
    snprintf(clock.text, sizeof clock.text, "%d:%04.1f", (int)minutes, rest);
  else
    snprintf(clock.text, sizeof clock.text, "%d:%02d:%04.1f", (int)(minutes / 60),
             (int)(minutes % 60), rest);
  return clock;
}

bool job_fail(Job *job, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (!job->error)
    job->error = text_from(format, arguments);
  va_end(arguments);
  return false;
}

void job_note(Job *job, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  FREED char *note = text_from(format, arguments);
  va_end(arguments);
  if (!job->notes || !strstr(job->notes, note)) {
    FREED char *earlier = job->notes;
    job->notes = text_of("%s  note: %s\n", earlier ? earlier : "", note);
  }
}

bool job_check(Job *job, int result, const char *what) {
  if (result < 0)
    job_fail(job, "%s: %s", what,
             complainant && result != AVERROR(ENOSPC) ? complaint : av_err2str(result));
  complainant = nullptr;
  return result >= 0;
}

bool job_goes_on(Job *job) { return interrupted ? job_fail(job, "interrupted") : !job->error; }

void job_clear(Job *job) {
  char *const texts[] = {job->input, job->output, job->error, job->summary, job->notes};
  for (size_t i = 0; i < FF_ARRAY_ELEMS(texts); i++)
    free(texts[i]);
}

[[gnu::format(printf, 3, 0)]] static void remember(void *object, int level, const char *format,
                                                   va_list arguments) {
  if (level > AV_LOG_ERROR || !object)
    return;
  vsnprintf(complaint, sizeof complaint, format, arguments);
  complaint[strcspn(complaint, "\n")] = '\0';
  complainant = object;
}

void capture_ffmpeg_log() { av_log_set_callback(remember); }

const void *take_ffmpeg_complaint() {
  const void *object = complainant;
  complainant = nullptr;
  return object;
}
