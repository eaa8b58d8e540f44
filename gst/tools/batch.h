#pragma once

#include "job.h"

/* Runs the jobs on so many threads, and reports each as it ends. Returns how many failed. */
guint batch_run(Job *jobs, guint count, guint threads, gboolean quiet);
