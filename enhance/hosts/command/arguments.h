/* The command line. */
#pragma once

#include "settings.h"

typedef enum { CLEAN, FIT_PRIOR, SHOW_HELP, SHOW_SETTINGS, SHOW_VERSION } Action;

typedef struct {
  Action action;
  Options options;
  Settings settings;
  const char *folder, *clean_speech;
  char **files;
  int file_count;
  unsigned jobs;
} Arguments;

/* Errors go to the job. Clear the arguments even if this fails. */
bool arguments_parse(Arguments *arguments, Job *job, int count, char **words);
void arguments_clear(Arguments *arguments);
void print_help();
