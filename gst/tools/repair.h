/* Headers that GStreamer would silently misread, corrected on their way in. */
#pragma once

#include "job.h"

/* The pad is the one that reads the job's input. */
void repair_headers(Job *job, GstPad *pad);
