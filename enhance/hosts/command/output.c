#include "output.h"

#include <fcntl.h>
#include <libavutil/avstring.h>
#include <libavutil/crc.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats.h"

static uint32_t checksum(const char *text) {
  return av_crc(av_crc_get_table(AV_CRC_32_IEEE), 0, (const uint8_t *)text, strlen(text));
}

/* We mark each file that we write in the last digits of its modification time, below 10 ms. The
 * mark changes no byte of the file, and any later edit removes it. */
constexpr long MARK_RANGE = 10'000'000;

static long mark_of(const struct stat *file) {
  FREED char *facts = text_of("%jd %jd", (intmax_t)file->st_size, (intmax_t)file->st_mtim.tv_sec);
  return 100 * (1 + (long)(checksum(facts) % (MARK_RANGE / 100 - 1))); /* NTFS counts in 100 ns */
}

static bool is_ours(const struct stat *file) {
  return file->st_mtim.tv_nsec % MARK_RANGE == mark_of(file);
}

/* Judged by its first bytes, so that a damaged recording counts too. */
static bool is_recording(const char *path) {
  FREED char *url = text_of("file:%s", path);
  AVIOContext *io = nullptr;
  const AVInputFormat *format = nullptr;
  if (avio_open(&io, url, AVIO_FLAG_READ) < 0)
    return true;
  const int score = av_probe_input_buffer2(io, &format, "", nullptr, 0, 0);
  avio_closep(&io);
  return score > AVPROBE_SCORE_MAX / 8 && !strstr(format->name, "_pipe"); /* as images are named */
}

/* Whether a pattern such as *.wav could have put the two names on the command line. */
static bool could_be_a_pattern(const char *first, const char *second) {
  const size_t folder = av_basename(first) - first;
  return folder == (size_t)(av_basename(second) - second) && strncmp(first, second, folder) == 0 &&
         av_strcasecmp(extension_of(first), extension_of(second)) == 0 &&
         (strcoll(first, second) < 0 || strcmp(first, second) < 0);
}

static bool may_write(Output *o, Job *job) {
  struct stat in = {}, old;
  const bool is_piped = is_standard_stream(o->path);
  if ((is_piped ? fstat(STDOUT_FILENO, &old) : stat(o->path, &old)) != 0)
    return true;
  if ((is_standard_stream(job->input) ? fstat(STDIN_FILENO, &in) : stat(job->input, &in)) == 0 &&
      S_ISREG(in.st_mode) && in.st_dev == old.st_dev && in.st_ino == old.st_ino)
    return job_fail(job, "\"%s\" is the input; choose another name", o->path);
  if (is_piped)
    return !isatty(STDOUT_FILENO) || job_fail(job, "standard output is a terminal");
  if (!S_ISREG(old.st_mode))
    return job_fail(job, "\"%s\" exists and is not a plain file", o->path);
  const bool is_precious = !is_ours(&old) && is_recording(o->path);
  const bool may_be_a_slip = could_be_a_pattern(job->input, o->path);
  if (is_precious && (may_be_a_slip || o->path != job->output))
    return job_fail(job,
                    "\"%s\" is a recording, and even --force will not replace it; to clean several "
                    "files use --output-dir, or else delete it first",
                    o->path);
  o->keeps_old = is_precious || (may_be_a_slip && is_ours(&in));
  return job->options->force || job_fail(job, "\"%s\" exists; use --force to replace it", o->path);
}

/* Its name follows from the output's, so that a second run clears what a killed one left. */
static bool create_partial(Output *o, Job *job) {
  const char *name = av_basename(o->path);
  FREED char *path = text_of("%.*s.speech-enhance-%08x.part", (int)(name - o->path), o->path,
                             (unsigned)checksum(name));
  const int stale = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  const bool is_busy = stale >= 0 && flock(stale, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (stale >= 0 && !is_busy)
    unlink(path);
  if (stale >= 0)
    close(stale);
  if (is_busy)
    return job_fail(job, "\"%s\" is being written already", o->path);
  struct stat old;
  const bool replaces = stat(o->path, &old) == 0;
  /* A private file must not come back readable by all. */
  o->descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
                       replaces ? (old.st_mode & 0777) | S_IRUSR | S_IWUSR : 0666);
  if (o->descriptor < 0)
    return job_fail(job, "cannot write \"%s\": %s", o->path, strerror(errno));
  flock(o->descriptor, LOCK_EX);
  o->partial = text_of("%s", path);
  return true;
}

bool output_open(Output *o, Job *job, const char *path) {
  *o = (Output){.path = path};
  if (!path)
    return true;
  if (!may_write(o, job) || (!is_standard_stream(path) && !create_partial(o, job)))
    return false;
  o->url = o->partial ? text_of("file:%s", o->partial) : text_of("pipe:1");
  return job_check(job, avio_open(&o->io, o->url, AVIO_FLAG_WRITE), "cannot write the output");
}

static bool move_aside(const Output *o, Job *job) {
  const char *extension = extension_of(o->path);
  for (unsigned number = 1;; number++) {
    FREED char *name = text_of("%.*sbackup-%u.%s", (int)(strlen(o->path) - strlen(extension)),
                               o->path, number, extension);
    if (access(name, F_OK) == 0)
      continue;
    job_note(job, "the recording that was \"%s\" is now \"%s\"", o->path, name);
    return rename(o->path, name) == 0;
  }
}

bool output_publish(Output *o, Job *job) {
  if (!o->io)
    return true;
  avio_flush(o->io);
  if (!job_check(job, o->io->error, "error writing the output") ||
      !job_check(job, avio_closep(&o->io), "error writing the output") || !o->partial)
    return !job->error;
  struct stat file;
  if (fstat(o->descriptor, &file) == 0) {
    file.st_mtim.tv_nsec += mark_of(&file) - file.st_mtim.tv_nsec % MARK_RANGE;
    futimens(o->descriptor, (struct timespec[]){file.st_atim, file.st_mtim});
  }
  /* Something else may have taken the name while we worked. */
  if (!may_write(o, job))
    return false;
  if (fsync(o->descriptor) != 0 || (o->keeps_old && !move_aside(o, job)) ||
      rename(o->partial, o->path) != 0)
    return job_fail(job, "error writing \"%s\": %s", o->path, strerror(errno));
  close(o->descriptor);
  free(o->partial);
  o->partial = nullptr;
  return true;
}

void output_close(Output *o) {
  avio_closep(&o->io);
  if (o->partial) {
    unlink(o->partial);
    close(o->descriptor);
  }
  free(o->partial);
  free(o->url);
}
