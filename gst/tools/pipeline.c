#include "pipeline.h"

#include <gst/base/gsttypefindhelper.h>
#include <gst/pbutils/pbutils.h>

#include "repair.h"

GstElement *make_element(Job *job, const char *factory) {
  GstElement *element = gst_element_factory_make(factory, NULL);
  if (!element)
    job_fail(job, "the GStreamer plugin with the element \"%s\" is missing", factory);
  return element;
}

static GstElementFactory *find_factory(GstElementFactoryListType type, GstCaps *caps) {
  GList *all = gst_element_factory_list_get_elements(type, GST_RANK_MARGINAL);
  GList *fitting = g_list_sort(gst_element_factory_list_filter(all, caps, GST_PAD_SINK, FALSE),
                               gst_plugin_feature_rank_compare_func);
  GstElementFactory *best = fitting ? gst_object_ref(fitting->data) : NULL;
  gst_plugin_feature_list_free(fitting);
  gst_plugin_feature_list_free(all);
  return best;
}

GstElement *make_element_for(GstElementFactoryListType type, GstCaps *caps) {
  g_autoptr(GstElementFactory) factory = find_factory(type, caps);
  return factory ? gst_element_factory_create(factory, NULL) : NULL;
}

GstCaps *stream_caps(GstPad *pad) {
  GstCaps *caps = gst_pad_get_current_caps(pad);
  return caps ? caps : gst_caps_truncate(gst_pad_query_caps(pad, NULL));
}

gboolean is_audio(const GstCaps *caps) {
  return gst_caps_get_size(caps) > 0 &&
         g_str_has_prefix(gst_structure_get_name(gst_caps_get_structure(caps, 0)), "audio/");
}

gboolean is_video(const GstCaps *caps) {
  const GstStructure *stream = gst_caps_get_size(caps) > 0 ? gst_caps_get_structure(caps, 0) : NULL;
  return stream && (gst_structure_has_field(stream, "width") ||
                    g_str_has_prefix(gst_structure_get_name(stream), "video/"));
}

char *describe(const GstCaps *caps) {
  if (gst_caps_is_fixed(caps))
    return gst_pb_utils_get_codec_description(caps);
  return gst_caps_get_size(caps) > 0
             ? g_strdup(gst_structure_get_name(gst_caps_get_structure(caps, 0)))
             : g_strdup("unknown");
}

gboolean branch_link(Pipeline *pipeline, GstPad *end, GstPad *to) {
  const gboolean linked =
      end && to && gst_pad_link_full(end, to, GST_PAD_LINK_CHECK_TEMPLATE_CAPS) == GST_PAD_LINK_OK;
  if (end && to && !linked)
    job_fail(pipeline->job, "%s cannot take what %s gives", GST_OBJECT_NAME(GST_OBJECT_PARENT(to)),
             GST_OBJECT_NAME(GST_OBJECT_PARENT(end)));
  gst_clear_object(&end);
  gst_clear_object(&to);
  return linked;
}

GstPad *branch_add(Pipeline *pipeline, GstPad *end, GstElement *element) {
  if (!element) {
    gst_clear_object(&end);
    return NULL;
  }
  gst_bin_add(GST_BIN(pipeline->bin), element);
  if (!branch_link(pipeline, end, gst_element_get_static_pad(element, "sink")))
    return NULL;
  gst_element_sync_state_with_parent(element);
  return gst_element_get_static_pad(element, "src");
}

GstPad *branch_add_caps(Pipeline *pipeline, GstPad *end, GstCaps *caps) {
  GstElement *filter = make_element(pipeline->job, "capsfilter");
  if (filter)
    g_object_set(filter, "caps", caps, NULL);
  gst_caps_unref(caps);
  return branch_add(pipeline, end, filter);
}

GstPad *branch_add_decoder(Pipeline *pipeline, GstPad *end, GstCaps *caps, GstPad **decoded) {
  if (!gst_structure_has_name(gst_caps_get_structure(caps, 0), "audio/x-raw")) {
    GstElement *decoder = make_element_for(
        GST_ELEMENT_FACTORY_TYPE_DECODER | GST_ELEMENT_FACTORY_TYPE_MEDIA_AUDIO, caps);
    g_autofree char *codec = describe(caps);
    if (!decoder)
      job_fail(pipeline->job, "the GStreamer plugin that decodes %s is missing", codec);
    /* Matroska and FLV round times to the millisecond, which would cut samples at a track's start.
     */
    if (GST_IS_AUDIO_DECODER(decoder))
      gst_audio_decoder_set_tolerance(GST_AUDIO_DECODER(decoder), 2 * GST_MSECOND);
    end = branch_add(pipeline, end, decoder);
  }
  if (decoded)
    *decoded = end;
  end = branch_add(pipeline, end, make_element(pipeline->job, "audioconvert"));
  return branch_add_caps(
      pipeline, end,
      gst_caps_from_string("audio/x-raw, layout=interleaved, format=" GST_AUDIO_NE(F32)));
}

void branch_discard(Pipeline *pipeline, GstPad *end) {
  GstElement *sink = make_element(pipeline->job, "fakesink");
  if (sink)
    g_object_set(sink, "async", FALSE, NULL);
  branch_add(pipeline, end, sink);
}

/* Pictures and subtitles are copied, so they need no decoder and should meet no parser. */
static gboolean needs_parsing(GstElement *parser G_GNUC_UNUSED, GstPad *pad G_GNUC_UNUSED,
                              GstCaps *caps) {
  if (gst_caps_get_size(caps) == 0)
    return TRUE;
  const GstStructure *stream = gst_caps_get_structure(caps, 0);
  return !(gst_caps_is_fixed(caps) && gst_structure_has_field(stream, "width")) &&
         !g_regex_match_simple("^(text/x-raw|subpicture/|application/x-(ass|ssa|usf|subtitle))",
                               gst_structure_get_name(stream), 0, 0);
}

static void on_unknown_stream(Job *job, GstPad *pad G_GNUC_UNUSED, GstCaps *caps) {
  g_autofree char *what = describe(caps);
  if (is_audio(caps) || is_video(caps))
    job_fail(job, "the GStreamer plugin that decodes %s is missing", what);
  else
    job_note(job, "a stream of %s was left out, as no plugin reads it", what);
}

/* sfdec, which reads Wave64 and NIST files, hangs behind parsebin, and now and then in decodebin.
 */
static gboolean needs_sfdec(const Job *job) {
  const char *dot = strrchr(job->input, '.');
  g_autoptr(GstCaps) caps = gst_type_find_helper_for_data_with_extension(
      NULL, job->bytes.start, MIN(job->bytes.end - job->bytes.start, 4096), dot ? dot + 1 : NULL,
      NULL);
  g_autoptr(GstElementFactory) best =
      caps ? find_factory(GST_ELEMENT_FACTORY_TYPE_DECODER | GST_ELEMENT_FACTORY_TYPE_DEMUXER |
                              GST_ELEMENT_FACTORY_TYPE_PARSER,
                          caps)
           : NULL;
  return best && strcmp(GST_OBJECT_NAME(best), "sfdec") == 0;
}

/* Offers an element's one fixed pad as a parser would, once its caps are known. */
static GstPadProbeReturn offer_pad(GstPad *pad, GstPadProbeInfo *probe, gpointer parser) {
  if (GST_EVENT_TYPE(probe->data) != GST_EVENT_CAPS)
    return GST_PAD_PROBE_OK;
  g_signal_emit_by_name(parser, "pad-added", pad);
  return GST_PAD_PROBE_REMOVE;
}

static GstBusSyncReply relay(GstBus *bus G_GNUC_UNUSED, GstMessage *message, gpointer parser) {
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
    gst_element_post_message(parser, gst_message_copy(message));
  gst_bus_post(GST_BIN(parser)->child_bus, message);
  return GST_BUS_DROP;
}

/* parsebin swallows an error that comes just after it starts an element, and then waits for ever.
 */
static void overhear_errors(GstBin *parser, GstElement *element) {
  g_autoptr(GstBus) bus = gst_bus_new();
  gst_bus_set_sync_handler(bus, relay, parser, NULL);
  gst_element_set_bus(element, bus);
}

gboolean pipeline_init(Pipeline *pipeline, Job *job, GCallback on_stream, gpointer data) {
  *pipeline = (Pipeline){.job = job};
  GstElement *source = job_open_input(job) ? make_element(job, "filesrc") : NULL;
  const gboolean direct = source && needs_sfdec(job);
  if (!source || !(pipeline->parser = make_element(job, direct ? "sfdec" : "parsebin"))) {
    gst_clear_object(&source);
    return FALSE;
  }
  pipeline->bin = gst_object_ref_sink(gst_pipeline_new(NULL));
  g_object_set(source, "location", job->input, NULL);
  gst_bin_add_many(GST_BIN(pipeline->bin), source, pipeline->parser, NULL);
  gst_element_link(source, pipeline->parser);
  repair_headers(job, source->srcpads->data, pipeline->parser, job->bytes);
  g_signal_connect_swapped(pipeline->parser, "pad-added", on_stream, data);
  if (direct) {
    gst_pad_add_probe(pipeline->parser->srcpads->data, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
                      offer_pad, pipeline->parser, NULL);
  } else {
    g_signal_connect(pipeline->parser, "element-added", G_CALLBACK(overhear_errors), NULL);
    g_signal_connect(pipeline->parser, "autoplug-continue", G_CALLBACK(needs_parsing), NULL);
    g_signal_connect_swapped(pipeline->parser, "unknown-type", G_CALLBACK(on_unknown_stream), job);
  }
  return TRUE;
}

void pipeline_finish_early(Pipeline *pipeline) {
  gst_element_post_message(pipeline->bin,
                           gst_message_new_application(NULL, gst_structure_new_empty("finished")));
}

static void report(Job *job, GstMessage *message) {
  g_autoptr(GError) error = NULL;
  g_autofree char *detail = NULL;
  const gboolean fatal = GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR;
  (fatal ? gst_message_parse_error : gst_message_parse_warning)(message, &error, &detail);
  /* The detail opens with a line that only says where in the source it arose. */
  const char *cause = detail ? strchr(detail, '\n') : NULL;
  /* A muxer only warns when it drops what no longer fits. */
  if (!fatal && !g_error_matches(error, GST_STREAM_ERROR, GST_STREAM_ERROR_MUX))
    job_note(job, "%s", error->message);
  else if (g_error_matches(error, GST_STREAM_ERROR, GST_STREAM_ERROR_TYPE_NOT_FOUND) ||
           g_str_has_prefix(GST_MESSAGE_SRC_NAME(message), "parsebin"))
    job_fail(job, "it is not an audio or video file that GStreamer knows");
  else if (cause && strstr(cause, "not-negotiated"))
    job_fail(job, "GStreamer cannot put one of its streams into this container; try another");
  else
    job_fail(job, "%s%s%s", error->message, cause ? " " : "", cause ? cause + 1 : "");
}

/* Returns whether the pipeline goes on. */
static gboolean handle(Job *job, GstMessage *message) {
  if (GST_MESSAGE_TYPE(message) & (GST_MESSAGE_ERROR | GST_MESSAGE_WARNING))
    report(job, message);
  return !(GST_MESSAGE_TYPE(message) & (GST_MESSAGE_EOS | GST_MESSAGE_APPLICATION));
}

gboolean pipeline_run(Pipeline *pipeline) {
  Job *job = pipeline->job;
  const GstMessageType wanted =
      GST_MESSAGE_EOS | GST_MESSAGE_APPLICATION | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING;
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline->bin);
  const gboolean started =
      !job_has_failed(job) &&
      gst_element_set_state(pipeline->bin, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE;
  for (gboolean running = TRUE; running && !job_has_failed(job);) {
    g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(bus, 50 * GST_MSECOND, wanted);
    if (g_atomic_int_get(&interrupted))
      job_fail(job, "interrupted");
    else if (message)
      running = handle(job, message);
    else if (!started)
      job_fail(job, "the pipeline did not start");
  }
  gst_element_set_state(pipeline->bin, GST_STATE_NULL);
  return !job_has_failed(job);
}
