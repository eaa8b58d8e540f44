/* Cleaning one file. */
#pragma once

#include <gst/audio/audio.h>

#define JOB_ERROR g_quark_from_static_string("speech-enhance")
#define SHORTEST_NOISE_RANGE (GST_SECOND / 5)

typedef struct {
  guint8 *start, *end;
} Span;

static inline gboolean span_starts_with(Span span, const char *text) {
  return (gsize)(span.end - span.start) >= strlen(text) &&
         memcmp(span.start, text, strlen(text)) == 0;
}

typedef struct {
  char *preset;
  char **properties;                   /* "name=value" */
  GstClockTime noise_start, noise_end; /* the end is 0 if there is no range */
  char *spectrogram, *save_profile;
  gboolean force;
} Options;

typedef struct {
  const Options *options;
  const char *input, *output;
  GMappedFile *mapping; /* of the input, once it is open */
  Span bytes;           /* the same, to be read only */
  GPtrArray *trims;     /* a Trim for each stream of any kind, as the survey found them */
  gint permille;        /* atomic: progress */

  GMutex lock; /* for the two that streaming threads write */
  GError *error;
  GString *notes;

  char *summary;
} Job;

extern gint interrupted; /* atomic */

void job_init(Job *job, const Options *options, const char *input, const char *output);
void job_clear(Job *job);
/* Does nothing the second time. */
gboolean job_open_input(Job *job);
void job_run(Job *job);

/* Keeps the first failure, and returns FALSE. */
gboolean job_fail(Job *job, const char *format, ...) G_GNUC_PRINTF(2, 3);
gboolean job_has_failed(Job *job);
/* Something that the user should know about the result. */
void job_note(Job *job, const char *format, ...) G_GNUC_PRINTF(2, 3);
