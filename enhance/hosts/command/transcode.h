#pragma once

#include "job.h"

/* Cleans the job's input into its output, or leaves no output and sets job->error. */
void transcode(Job *job);
