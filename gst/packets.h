/* Decides where the output is cut into buffers, so that they have the sizes that came in.
 *
 * Each input buffer leaves whole, for as long as that keeps every sample within the latency. From
 * the first that would not, the output trails the input by exactly the latency: one buffer is
 * shorter, and the rest have the input's sizes again. */
#pragma once

#include <glib.h>

/* All in samples, and places are on the timeline's count. */
typedef struct {
  GArray *ends; /* of the input buffers that have yet to leave */
  guint64 rate, hop, library_latency;
  guint64 latency; /* no sample is held for longer */
  guint64 start;   /* of this run */
  guint64 due;     /* all before this may leave now */
  gboolean trailing;
} Packets;

void packets_init(Packets *packets);
void packets_clear(Packets *packets);
void packets_set_format(Packets *packets, guint64 rate, guint64 hop, guint64 library_latency);
void packets_start_run(Packets *packets, guint64 start);
/* Notes an input buffer, which may raise the latency. */
void packets_add(Packets *packets, guint64 first, guint64 end);
/* How many samples should leave next, as one buffer; 0 if none yet. */
guint64 packets_next_length(Packets *packets, guint64 out, guint64 in, gboolean draining);
