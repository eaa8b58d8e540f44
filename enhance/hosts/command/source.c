#include "source.h"

#include <fcntl.h>
#include <libavutil/avutil.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int BUFFER_SIZE = 1 << 16;

/* Polls, because the signal that interrupts us may go to another thread. */
static int read_pipe(int descriptor, void *bytes, int size) {
  while (!interrupted)
    if (poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, 100) > 0) {
      const int count = (int)read(descriptor, bytes, size);
      if (count >= 0 || (errno != EINTR && errno != EAGAIN))
        return count < 0 ? AVERROR(errno) : count;
    }
  return AVERROR_EXIT;
}

static bool save_pipe(Source *source, Job *job) {
  const char *folder = getenv("TMPDIR");
  FREED char *path = text_of("%s/speech-enhance-XXXXXX", folder && *folder ? folder : "/var/tmp");
  const int pipe = source->descriptor;
  source->descriptor = mkostemp(path, O_CLOEXEC);
  source->size = 0;
  bool saved = source->descriptor >= 0 && unlink(path) == 0;
  int count = (int)source->head_size;
  for (; saved && count > 0; count = read_pipe(pipe, source->head, BUFFER_SIZE)) {
    errno = ENOSPC; /* what a short write means */
    if (!(saved = write(source->descriptor, source->head, count) == count))
      break;
    source->size += count;
  }
  if (!saved)
    job_fail(job, "cannot keep the piped input in \"%s\": %s", path, strerror(errno));
  source->head_size = 0;
  close(pipe);
  return job_goes_on(job) && job_check(job, count, "cannot read it");
}

bool source_open(Source *source, Job *job, bool may_stream) {
  *source = (Source){.descriptor = is_standard_stream(job->input)
                                       ? dup(STDIN_FILENO)
                                       : open(job->input, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  struct stat status;
  if (source->descriptor < 0 || fstat(source->descriptor, &status) != 0)
    return job_fail(job, "cannot read it: %s", strerror(errno));
  if (S_ISDIR(status.st_mode))
    return job_fail(job, "it is a folder; clean a folder with --output-dir");
  if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode))
    return job_fail(job, "it is a terminal or a device, not a file or a pipe");
  source->size = S_ISREG(status.st_mode) ? status.st_size : INT64_MAX;
  if (source_is_stream(source)) {
    source->head = NEW(uint8_t, BUFFER_SIZE);
    for (int count = 1; count > 0 && source->head_size < BUFFER_SIZE;) {
      count = read_pipe(source->descriptor, source->head + source->head_size,
                        BUFFER_SIZE - (int)source->head_size);
      source->head_size += FFMAX(count, 0);
    }
    if (!(may_stream && source_has(source, 8, "WAVE")) && !save_pipe(source, job))
      return false;
  }
  return source->size > 0 || job_fail(job, "it is empty");
}

void source_close(Source *source) {
  if (source->descriptor >= 0)
    close(source->descriptor);
  free(source->head);
}

int source_read(const Source *source, int64_t position, void *bytes, int size) {
  if (position < source->head_size) {
    size = (int)FFMIN(size, source->head_size - position);
    memcpy(bytes, source->head + position, size);
    return size;
  }
  if (source_is_stream(source))
    return read_pipe(source->descriptor, bytes, size);
  const int count = (int)pread(source->descriptor, bytes, size, position);
  return interrupted ? AVERROR_EXIT : count < 0 ? AVERROR(errno) : count;
}

bool source_peek(const Source *source, int64_t position, void *bytes, int size) {
  const int64_t end = source_is_stream(source) ? source->head_size : source->size;
  return position >= 0 && position <= end - size &&
         source_read(source, position, bytes, size) == size;
}

bool source_has(const Source *source, int64_t position, const char *text) {
  char found[16];
  const size_t length = strlen(text);
  return source_peek(source, position, found, (int)length) && memcmp(found, text, length) == 0;
}

void source_copy(const Source *source, Span span, AVIOContext *to) {
  uint8_t bytes[BUFFER_SIZE];
  while (span.start < span.end && !to->error) {
    const int count =
        source_read(source, span.start, bytes, (int)FFMIN(BUFFER_SIZE, span.end - span.start));
    if (count > 0)
      avio_write(to, bytes, count);
    else
      to->error = count < 0 ? count : AVERROR(EIO);
    span.start += count;
  }
}
