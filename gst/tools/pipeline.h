/* Building and running pipelines. They are made element by element, so a name is never parsed. */
#pragma once

#include "job.h"

typedef struct {
  Job *job;
  GstElement *bin;
  GstElement *parser; /* gives a pad for each stream of the input */
} Pipeline;

/* Starts with the job's input. on_stream is the parser's pad-added handler. */
gboolean pipeline_init(Pipeline *pipeline, Job *job, GCallback on_stream, gpointer data);
/* Until the end, a failure or pipeline_finish_early(); then stops. Returns whether all went well.
 */
gboolean pipeline_run(Pipeline *pipeline);
void pipeline_finish_early(Pipeline *pipeline);

/* A branch is known by its last pad. These give the new last pad, and take the old one's
 * reference. On failure the job says why, and NULL is passed along. */
GstPad *branch_add(Pipeline *pipeline, GstPad *end, GstElement *element);
GstPad *branch_add_caps(Pipeline *pipeline, GstPad *end, GstCaps *caps);
/* To interleaved floats. */
GstPad *branch_add_decoder(Pipeline *pipeline, GstPad *end, GstCaps *caps, GstPad **decoded);
void branch_discard(Pipeline *pipeline, GstPad *end);
/* Takes both references. */
gboolean branch_link(Pipeline *pipeline, GstPad *end, GstPad *to);

/* NULL, with the job failed, if the plugin is missing. */
GstElement *make_element(Job *job, const char *factory);
/* The best element of a type that takes these caps, or NULL. */
GstElement *make_element_for(GstElementFactoryListType type, GstCaps *caps);
GstCaps *stream_caps(GstPad *pad);
gboolean is_audio(const GstCaps *caps);
gboolean is_video(const GstCaps *caps);
/* In words, such as "MPEG-4 AAC". */
char *describe(const GstCaps *caps);
