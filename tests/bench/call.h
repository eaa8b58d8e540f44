/* The element between two pads of ours, with no pipeline and no thread around it. */
#pragma once

#include <gst/audio/audio.h>

typedef struct {
  GstElement *element;
  GstPad *in, *out;
  GstAudioInfo info;
  guint64 sent, received; /* samples */
  guint64 misplaced;      /* buffers whose time is not that of their first sample */
  float *ring;            /* if set, keeps the last ring_samples of mono output */
  gsize ring_samples;
} Call;

/* For floats. settings is a list of "NAME=VALUE" that ends with nullptr, or is nullptr. */
void call_open(Call *call, int rate, int channels, char *const *settings);
void call_send(Call *call, const float *audio, gsize samples);
void call_close(Call *call);
