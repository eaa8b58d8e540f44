/* A file that gets its name only when it is complete, and never at the cost of a recording. */
#pragma once

#include <libavformat/avio.h>

#include "job.h"

typedef struct {
  const char *path;
  char *partial, *url; /* the file being written, as a path and as FFmpeg names it */
  int descriptor;
  bool keeps_old; /* what is there now moves aside */
  AVIOContext *io;
} Output;

/* A null path opens nothing. Close the output even if this fails. */
bool output_open(Output *output, Job *job, const char *path);
bool output_publish(Output *output, Job *job);
/* Removes what was not published. */
void output_close(Output *output);
