/* --preset and --set. Errors go to the job. */
#pragma once

#include <stdio.h>

#include "job.h"

typedef struct {
  EnhSettings values;
  bool chose_model, chose_attenuation, chose_snr_floor;
  void **files; /* that the values point into */
  size_t file_count;
} Settings;

/* A preset that the user saved from the GStreamer element, or else a built-in one. */
bool settings_load_preset(Settings *settings, Job *job, const char *name);
/* Reads the preset from the text of a .prs file, and returns whether it is there. */
bool settings_read_saved(Settings *settings, Job *job, FILE *file, const char *name);
/* NAME=VALUE */
bool settings_assign(Settings *settings, Job *job, const char *assignment);
bool uses_network(const EnhSettings *settings);
/* Takes what the user has not chosen from the studio preset, and checks that the values go
 * together. */
bool settings_finish(Settings *settings, Job *job);
void settings_clear(Settings *settings);
void print_settings();
