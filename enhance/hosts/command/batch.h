/* Runs jobs side by side, and shows how far they are. */
#pragma once

#include "job.h"

typedef struct {
  const Options *options;
  Job *jobs;
  size_t count, done_before;
} Batch;

void batch_add(Batch *batch, const char *input, const char *output);
/* Adds a file, or every recording in a tree of folders, to be written in `folder`. */
void batch_add_tree(Batch *batch, const char *input, const char *folder);
/* The caller frees the error; null if the outputs are distinct from each other and from the inputs.
 */
char *batch_find_clash(const Batch *batch);
/* `at_once` may be 0 for one job a core. Returns the number that failed. */
size_t batch_run(Batch *batch, unsigned at_once, bool makes_folders);
void batch_clear(Batch *batch);
