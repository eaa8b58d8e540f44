/* AAC, MP3 and AC-3 encoders start with samples of their own, and GStreamer's muxers do not say
 * so. Left alone, the audio would play up to 140 ms late. */
#pragma once

#include "formats.h"
#include "rewrite.h"

typedef struct {
  Job *job;
  PrimingSignal signal;
  guint samples;
  gboolean withholds_end;
  int rate;
  guint64 real_samples, packets; /* counted on the way */
  GstClockTime first_start, last_end;
} Priming;

static inline gboolean priming_is_signalled(PrimingSignal signal) {
  return signal == PRIMING_EDIT_LIST || signal == PRIMING_INFO_FRAME;
}

/* How much later all streams must start for none of the track's sound to be cut. */
GstClockTime priming_room(const Priming *priming, const Track *track);
/* Watches the encoder's two sides. Where the container cannot signal the priming, the audio is
 * moved earlier by as much, which cuts what would then lie before time zero. */
void priming_attach(Priming *priming, GstPad *raw_end, GstPad *encoded_end);
/* Completes the finished file's signal for its audio track number `track`, from 0. */
gboolean priming_finish(const Priming *priming, Span file, guint track);
