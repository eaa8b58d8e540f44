#include "rewrite.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

Span rewrite_begin(Job *job, const char *path) {
  struct stat status = {0};
  guint8 *bytes = MAP_FAILED;
  const int descriptor = open(path, O_RDWR | O_CLOEXEC);
  if (descriptor >= 0 && fstat(descriptor, &status) == 0)
    bytes = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (bytes == MAP_FAILED)
    job_fail(job, "cannot finish the output: %s", g_strerror(errno));
  if (descriptor >= 0)
    close(descriptor);
  return bytes == MAP_FAILED ? (Span){0} : (Span){bytes, bytes + status.st_size};
}

void rewrite_end(Span file) { munmap(file.start, file.end - file.start); }

gboolean rewrite_tail(Job *job, const char *path, gsize kept, Span tail) {
  const gsize size = tail.end - tail.start;
  FILE *file = truncate(path, (off_t)kept) == 0 ? fopen(path, "abe") : NULL;
  const gboolean written = file && fwrite(tail.start, 1, size, file) == size;
  return (file && fclose(file) == 0 && written) ||
         job_fail(job, "cannot finish the output: %s", g_strerror(errno));
}
