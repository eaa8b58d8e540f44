/* speech-enhance: cleans the speech in audio and video files. */
#include <errno.h>
#include <gst/pbutils/pbutils.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "batch.h"
#include "enhance.h"
#include "enhancer.h"
#include "range.h"
#include "survey.h"

enum { EXIT_USAGE = 2, EXIT_INTERRUPTED = 130 };

typedef struct {
  Options options;
  char *noise, *folder, *clean_speech;
  char **files;
  int threads;
  gboolean quiet, version;
} Arguments;

static gboolean refuse(GError **error, const char *message) {
  g_set_error_literal(error, JOB_ERROR, 0, message);
  return FALSE;
}

static gboolean parse(Arguments *a, int *argc, char ***argv, GError **error) {
  Options *o = &a->options;
  /* clang-format off */
  const GOptionEntry entries[] = {
    {"preset", 'p', 0, G_OPTION_ARG_STRING, &o->preset, "voip, low-latency, broadcast, music or speech-recognition", "NAME"},
    {"set", 's', 0, G_OPTION_ARG_FILENAME_ARRAY, &o->properties, "Set a property of the element, such as max-attenuation=12", "NAME=VALUE"},
    {"noise", 'n', 0, G_OPTION_ARG_STRING, &a->noise, "Remove the noise heard alone in this range, such as 0-1.5", "START-END"},
    {"save-profile", 0, 0, G_OPTION_ARG_FILENAME, &o->save_profile, "Save that noise, for --set profile-location=FILE", "FILE"},
    {"spectrogram", 0, 0, G_OPTION_ARG_FILENAME, &o->spectrogram, "Draw the audio before and after", "FILE.png"},
    {"output-dir", 'd', 0, G_OPTION_ARG_FILENAME, &a->folder, "Clean every file named, into this folder", "DIR"},
    {"jobs", 'j', 0, G_OPTION_ARG_INT, &a->threads, "Files to clean at once (default: one per core)", "N"},
    {"force", 'f', 0, G_OPTION_ARG_NONE, &o->force, "Replace outputs that exist", NULL},
    {"quiet", 'q', 0, G_OPTION_ARG_NONE, &a->quiet, "Print only notes and errors", NULL},
    {"fit-prior", 0, 0, G_OPTION_ARG_FILENAME, &a->clean_speech, "Print robust-mmse's properties, fitted to this clean speech", "FILE"},
    {"version", 0, 0, G_OPTION_ARG_NONE, &a->version, "Print the version", NULL},
    {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &a->files, NULL, NULL},
    {NULL, 0, 0, G_OPTION_ARG_NONE, NULL, NULL, NULL},
  };
  /* clang-format on */
  g_autoptr(GOptionContext) context = g_option_context_new("IN OUT | --output-dir DIR IN...");
  g_option_context_set_summary(context, "Removes noise from the speech in audio and video files. "
                                        "OUT's extension chooses the container.");
  g_option_context_add_main_entries(context, entries, NULL);
  return g_option_context_parse(context, argc, argv, error) &&
         (!a->noise || parse_noise_range(a->noise, o, error));
}

static gboolean check(const Arguments *a, GError **error) {
  const guint count = a->files ? g_strv_length(a->files) : 0;
  if (!a->clean_speech && (a->folder ? count == 0 : count != 2))
    return refuse(error,
                  "give IN and OUT, or --output-dir DIR and any number of files; see --help");
  if (a->folder && count > 1 && (a->options.spectrogram || a->options.save_profile))
    return refuse(error, "--spectrogram and --save-profile are for one file at a time");
  if (a->options.save_profile && !a->noise)
    return refuse(error, "--save-profile needs --noise");
  if (a->threads < 1)
    return refuse(error, "--jobs must be at least 1");
  GstElement *trial = enhancer_new(&a->options, error);
  if (trial)
    gst_object_unref(gst_object_ref_sink(trial));
  return trial != NULL;
}

static int fit_prior(const char *path) {
  const Options defaults = {0};
  Job job;
  job_init(&job, &defaults, path, NULL);
  g_autoptr(GPtrArray) tracks = survey(&job, TRUE);
  if (tracks) {
    const Track *track = tracks->pdata[0];
    float *speech = (float *)track->lead_in->data;
    const gsize samples = track->lead_in->len / sizeof(float) / track->info.channels;
    for (gsize i = 0; i < samples; i++)
      speech[i] = speech[i * track->info.channels];
    EnhParams params;
    EnhError cause;
    if (enh_fit_speech_prior(speech, samples, track->info.rate, &params, &cause) == ENH_OK)
      printf("estimator=robust-mmse robust-prior=fitted robust-level=%.1f robust-deviation=%.1f\n",
             params.robust_level_db, params.robust_deviation_db);
    else
      job_fail(&job, "%s", cause.message);
  }
  const int status = job.error ? EXIT_FAILURE : EXIT_SUCCESS;
  if (job.error)
    fprintf(stderr, "speech-enhance: %s: %s\n", path, job.error->message);
  job_clear(&job);
  return status;
}

static GPtrArray *name_outputs(const Arguments *a, GError **error) {
  g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func(g_free);
  if (!a->folder) {
    g_ptr_array_add(outputs, g_strdup(a->files[1]));
    return g_steal_pointer(&outputs);
  }
  g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
  for (char **file = a->files; *file; file++) {
    g_autofree char *name = g_path_get_basename(*file);
    char *output = g_build_filename(a->folder, name, NULL);
    g_ptr_array_add(outputs, output);
    if (!g_hash_table_add(taken, output)) {
      g_set_error(error, JOB_ERROR, 0, "two inputs would both be written to \"%s\"", output);
      return NULL;
    }
  }
  if (g_mkdir_with_parents(a->folder, 0777) == 0)
    return g_steal_pointer(&outputs);
  g_set_error(error, JOB_ERROR, 0, "cannot make \"%s\": %s", a->folder, g_strerror(errno));
  return NULL;
}

static int clean_files(const Arguments *a, GError **error) {
  g_autoptr(GPtrArray) outputs = name_outputs(a, error);
  if (!outputs)
    return EXIT_USAGE;
  g_autofree Job *jobs = g_new(Job, outputs->len);
  for (guint i = 0; i < outputs->len; i++)
    job_init(&jobs[i], &a->options, a->files[i], outputs->pdata[i]);
  const guint failed = batch_run(jobs, outputs->len, a->threads, a->quiet);
  for (guint i = 0; i < outputs->len; i++)
    job_clear(&jobs[i]);
  return failed == 0                      ? EXIT_SUCCESS
         : g_atomic_int_get(&interrupted) ? EXIT_INTERRUPTED
                                          : EXIT_FAILURE;
}

static void on_signal(int number G_GNUC_UNUSED) {
  g_atomic_int_set(&interrupted, 1);
  alarm(10); /* kills, should a plugin hang */
}

static void catch_signals(void) {
  const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
  sigaction(SIGHUP, &action, NULL);
  signal(SIGXFSZ, SIG_IGN); /* the write fails instead, and is reported */
}

/* mpg123audiodec complains, to no effect, when the encoder's delay takes up a whole frame. */
static void hide_empty_frames(const char *domain, GLogLevelFlags level, const char *message,
                              gpointer data) {
  if (!strstr(message, "gst_audio_decoder_allocate_output_buffer: assertion 'size > 0'"))
    g_log_default_handler(domain, level, message, data);
}

/* Of the MP3 decoders, only this one removes the encoder's delay as the file says to. */
static void prefer_gapless_decoder(void) {
  g_log_set_handler("GStreamer-Audio", G_LOG_LEVEL_CRITICAL, hide_empty_frames, NULL);
  g_autoptr(GstElementFactory) decoder = gst_element_factory_find("mpg123audiodec");
  if (decoder)
    gst_plugin_feature_set_rank(GST_PLUGIN_FEATURE(decoder), GST_RANK_PRIMARY + 1);
}

int main(int argc, char **argv) {
  setlocale(LC_ALL, "");
  setlocale(LC_NUMERIC, "C"); /* printed values go back into --set */
  static Arguments arguments;
  arguments.threads = (int)g_get_num_processors();
  g_autoptr(GError) error = NULL;
  int status = EXIT_USAGE;
  if (parse(&arguments, &argc, &argv, &error)) {
    if (arguments.version) {
      puts("speech-enhance " VERSION);
      return EXIT_SUCCESS;
    }
    gst_init(NULL, NULL);
    gst_pb_utils_init();
    prefer_gapless_decoder();
    catch_signals();
    if (check(&arguments, &error))
      status = arguments.clean_speech ? fit_prior(arguments.clean_speech)
                                      : clean_files(&arguments, &error);
  }
  if (error)
    fprintf(stderr, "speech-enhance: %s\n", error->message);
  return status;
}
