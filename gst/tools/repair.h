/* Headers that GStreamer would silently misread, corrected on their way in. */
#pragma once

#include "rewrite.h"

/* The pad is the one that reads the file. Call this before anything else listens to the parser. */
void repair_headers(Job *job, GstPad *pad, GstElement *parser, Span file);
