/* Averages the library's levels into bus messages. */
#pragma once

#include <gst/gst.h>

#include "enhance.h"

typedef struct {
  EnhLevels sum;
  guint hops;
  GstClockTime start, duration;
} Meter;

void meter_add(Meter *meter, const Enh *enh, GstClockTime time, GstClockTime duration);
/* Posts what has been added, if anything, and starts again. */
void meter_post(Meter *meter, GstElement *element, const GstSegment *segment);
