/* The noise tracker takes whatever is steady for noise, and so would fade a held vowel or a sung
 * note. A model may do the same. This tells when the steady sound has a pitch and overtones. */
#pragma once

#include "stft/frame.h"

typedef enum {
  ENH_NO_NOTE,
  ENH_HELD_NOTE,    /* the noise estimate should wait */
  ENH_OPENING_NOTE, /* the noise estimate is the note itself, and so is of no use */
} EnhNote;

typedef struct {
  size_t bins;
  unsigned step_hops;
  float step_seconds, level_share, reference_share;
} EnhHeldPlan;

/* Times are in seconds. */
typedef struct {
  EnhNote note;
  unsigned hops; /* since the last step */
  float heard;
  float level, reference; /* the power, averaged briefly and for longer */
  float steady, held;     /* how long it has been steady and loud, and taken for a note */
  float until_check;
  unsigned trust; /* checks that may fail before the note is over */
  bool opening;   /* the stream began with it */
} EnhHeldState;

EnhHeldPlan enh_plan_held(const EnhFraming *framing);
EnhNote enh_find_held_note(const EnhHeldPlan *plan, EnhHeldState *state, const EnhFrame *frame);
/* If a model's gains are fading a held note, raises those of its strong bins and returns true. */
bool enh_keep_note(const EnhHeldState *state, const EnhFrame *frame);
