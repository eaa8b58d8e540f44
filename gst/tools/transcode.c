#include "transcode.h"

#include "align.h"
#include "encoder.h"
#include "enhancer.h"
#include "finish.h"
#include "metadata.h"
#include "monitor.h"
#include "subtitles.h"
#include "video.h"

static void free_branch(gpointer data) {
  Branch *branch = data;
  g_free(branch->id);
  g_free(branch->orientation);
  gst_clear_object(&branch->held);
  gst_clear_object(&branch->end);
  gst_clear_caps(&branch->caps);
  g_free(branch);
}

typedef struct {
  Pipeline pipeline;
  const Container *container;
  GPtrArray *tracks;
  GstElement *muxer, *queues, *first_enhancer;
  GList *branches;
  guint tracks_added;
  Monitor monitor;
} Transcode;

/* The muxer waits for all streams in turn. A multiqueue grows just enough not to stall it. A lone
 * stream waits for none, and is spared the cost of changing threads. */
static GstPad *branch_add_queue(Transcode *t, GstPad *end, Branch *branch) {
  if (t->pipeline.job->trims->len == 1) {
    branch->held = gst_object_ref(end);
    return end;
  }
  GstPad *in = gst_element_request_pad_simple(t->queues, "sink_%u");
  g_autofree char *name = g_strconcat("src", strchr(GST_PAD_NAME(in), '_'), NULL);
  if (!branch_link(&t->pipeline, end, in))
    return NULL;
  branch->held = gst_element_get_static_pad(t->queues, name);
  branch->hold =
      gst_pad_add_probe(branch->held, GST_PAD_PROBE_TYPE_BLOCK_DOWNSTREAM, NULL, NULL, NULL);
  return gst_object_ref(branch->held);
}

static int by_id(gconstpointer a, gconstpointer b) {
  return g_strcmp0(((const Branch *)a)->id, ((const Branch *)b)->id);
}

static void link_to_muxer(Transcode *t, Branch *branch) {
  GstPadTemplate *template = muxer_template_for(t->muxer, branch->caps);
  const char *name = GST_PAD_TEMPLATE_NAME_TEMPLATE(template);
  GstPad *to = GST_PAD_TEMPLATE_PRESENCE(template) == GST_PAD_REQUEST
                   ? gst_element_request_pad_simple(t->muxer, name)
                   : gst_element_get_static_pad(t->muxer, name);
  if (!to)
    job_fail(t->pipeline.job, "this container cannot hold so many streams; try .mkv");
  branch_link(&t->pipeline, g_steal_pointer(&branch->end), to);
}

/* The muxer must not start until it has a pad for every stream. The parser offers them sorted by
 * kind; their ids give the file's own order. */
static void start_muxing(Transcode *t) {
  t->branches = g_list_sort(t->branches, by_id);
  align_branches(t->pipeline.job, t->container, t->branches);
  for (const GList *link = t->branches; link; link = link->next)
    if (((Branch *)link->data)->end)
      link_to_muxer(t, link->data);
  gst_element_set_locked_state(t->muxer, FALSE);
  gst_element_sync_state_with_parent(t->muxer);
  g_object_set(t->queues, "max-size-buffers", 64, NULL);
  for (const GList *link = t->branches; link; link = link->next)
    if (((Branch *)link->data)->hold)
      gst_pad_remove_probe(((Branch *)link->data)->held, ((Branch *)link->data)->hold);
}

static gboolean muxer_takes_as_it_is(const Transcode *t, GstCaps *caps) {
  GstPadTemplate *template = muxer_template_for(t->muxer, caps);
  return template && gst_caps_is_subset(caps, GST_PAD_TEMPLATE_CAPS(template));
}

/* A parser converts between the ways in which containers frame one codec. */
static GstPad *branch_add_parser(Transcode *t, GstPad *end, GstCaps *caps) {
  GstElement *parser = make_element_for(GST_ELEMENT_FACTORY_TYPE_PARSER, caps);
  return parser ? branch_add(&t->pipeline, end, parser) : end;
}

/* wavenc writes a broken header unless it has had a buffer. Readers take a length of 0 as unknown,
 * and would play tags after it as samples. */
static GstPadProbeReturn finish_empty_wav(GstPad *pad, GstPadProbeInfo *probe,
                                          gpointer unused G_GNUC_UNUSED) {
  g_autoptr(GstPad) peer = gst_pad_get_peer(pad);
  if (GST_EVENT_TYPE(probe->data) == GST_EVENT_EOS)
    gst_pad_chain(peer, gst_buffer_new_allocate(NULL, 0, NULL));
  return GST_EVENT_TYPE(probe->data) == GST_EVENT_TAG ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
}

static void clean_audio(Transcode *t, GstPad *end, Branch *branch) {
  Pipeline *pipeline = &t->pipeline;
  const guint index = t->tracks_added++;
  const Track *track = t->tracks->pdata[index];
  GstElement *enhancer = enhancer_new(pipeline->job->options, NULL);
  enhancer_settle(enhancer, track->lead_in, &track->info, track->lead_in_is_noise);
  GstPad *noisy = branch_add_decoder(pipeline, branch_add_queue(t, end, branch), track->caps, NULL);
  end = branch_add(pipeline, noisy, enhancer);
  const GstPad *cleaned = end;
  Encoding encoding;
  end = branch_add_encoder(pipeline, end, track, t->container, t->muxer, &encoding);
  if (end && index == 0) {
    t->first_enhancer = enhancer;
    /* Past the element's own pad, which the lead-in reaches. */
    monitor_attach(&t->monitor, noisy, GST_PAD_PEER(cleaned));
  }
  branch->priming = (Priming){.job = pipeline->job,
                              .signal = t->container->priming,
                              .samples = encoding.priming,
                              .withholds_end = encoding.withholds_end,
                              .rate = encoding.rate};
  if (end) {
    priming_attach(&branch->priming, encoding.raw_end, end);
    branch->room = priming_room(&branch->priming, track);
  }
  if (end && track->is_empty && container_is_wav(t->container))
    gst_pad_add_probe(end, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, finish_empty_wav, NULL, NULL);
  if (encoding.priming && t->container->priming != PRIMING_INFO_FRAME)
    end = branch_add_parser(t, end, encoding.caps);
  branch->end = end;
  branch->caps = encoding.caps;
}

static void copy_stream(Transcode *t, GstPad *end, GstCaps *stored, Trim *trim, Branch *branch) {
  Job *job = t->pipeline.job;
  const GstStructure *fields = gst_caps_get_structure(stored, 0);
  const char *type = gst_structure_get_name(fields);
  g_autofree char *what = describe(stored);
  g_autoptr(GstCaps) kind = gst_caps_new_empty_simple(type);
  if (gst_structure_has_field(fields, "mpegversion"))
    gst_caps_set_value(kind, "mpegversion", gst_structure_get_value(fields, "mpegversion"));
  if (t->container->holds == ANY_STREAMS && muxer_template_for(t->muxer, kind)) {
    g_autoptr(GstCaps) caps = subtitles_restore(end, stored);
    if (is_video(stored)) {
      trim_undo(branch->trim = trim, job, end);
      branch->room = t->container->priming == PRIMING_EDIT_LIST ? 0 : trim->hidden;
    }
    end = branch_add_queue(t, end, branch);
    branch->end = muxer_takes_as_it_is(t, caps) ? end : branch_add_parser(t, end, caps);
    branch->caps = g_steal_pointer(&kind);
    if (branch->end && branch->trim)
      video_watch(branch, t->container);
    return;
  }
  if (t->container->holds == ANY_STREAMS && !g_str_has_prefix(type, "meta/") &&
      !g_str_has_prefix(type, "application/x-gst"))
    job_fail(job, "this container cannot hold the %s stream; try .mkv, or the input's own", what);
  job_note(job, "the %s stream was left out, as this container cannot hold it", what);
  branch_discard(&t->pipeline, end);
}

static void on_stream(Transcode *t, GstPad *pad) {
  g_autoptr(GstCaps) caps = stream_caps(pad);
  const GPtrArray *trims = t->pipeline.job->trims;
  const guint index = g_list_length(t->branches);
  if (index == trims->len) {
    job_fail(t->pipeline.job, "a new stream starts in the middle of the file; cut the file there");
    return;
  }
  Branch *branch = g_new0(Branch, 1);
  branch->id = gst_pad_get_stream_id(pad);
  t->branches = g_list_append(t->branches, branch);
  if (!is_audio(caps))
    copy_stream(t, gst_object_ref(pad), caps, trims->pdata[index], branch);
  else if (t->tracks_added < t->tracks->len)
    clean_audio(t, gst_object_ref(pad), branch);
  else
    job_fail(t->pipeline.job, "its audio tracks differ from one reading to the next");
  if (index + 1 == trims->len)
    start_muxing(t);
}

static GstPad *branch_add_size_limit(Transcode *t, GstPad *end) {
  const Track *track = t->tracks->pdata[0];
  if (!container_is_wav(t->container))
    return end;
  /* Plain WAV ends at 4 GiB. */
  const double bytes =
      GST_CLOCK_TIME_IS_VALID(track->duration)
          ? (double)track->duration / GST_SECOND * track->info.rate * track->info.bpf
          : 0;
  const gboolean large = bytes > 4e9 || g_str_has_suffix(t->pipeline.job->output, ".rf64");
  return branch_add_caps(&t->pipeline, end,
                         gst_caps_new_empty_simple(large ? "audio/x-rf64" : "audio/x-wav"));
}

static gboolean add_output(Transcode *t, const char *path) {
  Job *job = t->pipeline.job;
  if (t->tracks->len > 1 && t->container->holds >= ONE_TRACK)
    return job_fail(job, "it has %u audio tracks, and this container holds one; try .mka",
                    t->tracks->len);
  if (((const Track *)t->tracks->pdata[0])->is_empty && !container_is_wav(t->container))
    return job_fail(job, "it has no samples, which only a .wav file can hold");
  const Span prefix = metadata_prefix(t->container, job->bytes);
  if (prefix.start && !rewrite_tail(job, path, 0, prefix))
    return FALSE;
  const char *const factories[] = {prefix.start ? "identity" : t->container->muxer, "multiqueue",
                                   "filesink"};
  GstElement *sink, **const elements[] = {&t->muxer, &t->queues, &sink};
  for (gsize i = 0; i < G_N_ELEMENTS(elements); i++) {
    if (!(*elements[i] = make_element(job, factories[i])))
      return FALSE;
    gst_bin_add(GST_BIN(t->pipeline.bin), *elements[i]);
  }
  gst_element_set_locked_state(t->muxer, TRUE);
  metadata_prepare(t->container, job->bytes, t->muxer);
  g_object_set(t->queues, "max-size-bytes", 0, "max-size-time", (guint64)0, "max-size-buffers", 0,
               NULL);
  g_object_set(sink, "location", path, "append", prefix.start != NULL, "async", FALSE, NULL);
  /* The movie's clock measures each track's start and length, so it must be fine. */
  if (t->container->priming == PRIMING_EDIT_LIST)
    g_object_set(t->muxer, "movie-timescale", 48000, NULL);

  return branch_link(&t->pipeline,
                     branch_add_size_limit(t, gst_element_get_static_pad(t->muxer, "src")),
                     gst_element_get_static_pad(sink, "sink"));
}

static gboolean save_profile(Transcode *t) {
  Job *job = t->pipeline.job;
  gboolean saved = TRUE;
  if (job->options->save_profile)
    g_signal_emit_by_name(t->first_enhancer, "save-profile", job->options->save_profile, &saved);
  return saved ||
         job_fail(job,
                  "cannot write \"%s\": it needs a writable folder, and sound in the --noise range",
                  job->options->save_profile);
}

gboolean transcode(Job *job, const Container *container, GPtrArray *tracks, const char *path) {
  const gint64 started = g_get_monotonic_time();
  Transcode t = {.container = container, .tracks = tracks};
  if (!pipeline_init(&t.pipeline, job, G_CALLBACK(on_stream), &t))
    return FALSE;

  monitor_init(&t.monitor, job, tracks->pdata[0]);
  gboolean done = add_output(&t, path) && pipeline_run(&t.pipeline);
  done = done && finish_file(job, container, t.branches, path) &&
         metadata_carry(job, container, job->bytes, path) && save_profile(&t) &&
         monitor_finish(&t.monitor, tracks->len, (double)(g_get_monotonic_time() - started) / 1e6);
  gst_object_unref(t.pipeline.bin);
  monitor_clear(&t.monitor);
  g_list_free_full(t.branches, free_branch);
  return done;
}
