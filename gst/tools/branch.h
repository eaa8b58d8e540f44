/* One stream's way from the parser to the muxer. */
#pragma once

#include "priming.h"
#include "trim.h"

typedef struct {
  char *id;
  GstPad *held; /* blocked until the muxer is ready */
  gulong hold;
  GstPad *end; /* NULL if the stream is left out */
  GstCaps *caps;
  GstClockTime room; /* that it needs before its start */
  Trim *trim;        /* NULL unless the stream is video that is copied */
  char *orientation; /* if the picture is stored turned, as phones do */
  Priming priming;   /* has a job if the stream is audio */
} Branch;
