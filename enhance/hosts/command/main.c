/* speech-enhance: removes noise from the speech in audio and video files. */
#include <locale.h>
#include <malloc.h>
#include <signal.h>
#include <unistd.h>

#include "arguments.h"
#include "batch.h"
#include "survey.h"

enum { EXIT_USAGE = 2, EXIT_INTERRUPTED = 130 };

static void on_signal(int) {
  interrupted = true;
  alarm(10); /* ends us, should a write to a pipe block for ever */
}

static void catch_signals() {
  const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  sigaction(SIGHUP, &action, nullptr);
  /* The write fails instead, and is reported. */
  signal(SIGXFSZ, SIG_IGN);
  signal(SIGPIPE, SIG_IGN);
}

/* An MP4's index grows by realloc(), which must move pages and not leave copies in the heap. */
static void tune_malloc() {
#ifdef M_MMAP_THRESHOLD
  mallopt(M_MMAP_THRESHOLD, 2 << 20);
  mallopt(M_TRIM_THRESHOLD, 8 << 20);
#endif
}

static int clean_files(const Arguments *a, Job *usage) {
  Batch batch = {.options = &a->options};
  if (!a->folder)
    batch_add(&batch, a->files[0], a->files[1]);
  for (int i = 0; a->folder && i < a->file_count; i++)
    batch_add_tree(&batch, a->files[i], a->folder);
  usage->error = batch_find_clash(&batch);
  if (batch.count + batch.done_before == 0)
    job_fail(usage, "there are no audio or video files in \"%s\"", a->files[0]);
  if (batch.count > 1 && (a->options.spectrogram || a->options.save_profile))
    job_fail(usage, "--spectrogram and --save-profile are for one file at a time");
  const int status = usage->error                                 ? EXIT_USAGE
                     : batch_run(&batch, a->jobs, a->folder) == 0 ? EXIT_SUCCESS
                     : interrupted                                ? EXIT_INTERRUPTED
                                                                  : EXIT_FAILURE;
  batch_clear(&batch);
  return status;
}

static int act(const Arguments *a, Job *job) {
  switch (a->action) {
  case CLEAN:
    return clean_files(a, job);
  case FIT_PRIOR:
    job->input = text_of("%s", a->clean_speech);
    return fit_prior(job) ? EXIT_SUCCESS : EXIT_FAILURE;
  case SHOW_HELP:
    print_help();
    break;
  case SHOW_SETTINGS:
    print_settings();
    break;
  case SHOW_VERSION:
    printf("speech-enhance %s\n", enh_version());
  }
  return EXIT_SUCCESS;
}

int main(int count, char **words) {
  setlocale(LC_COLLATE, ""); /* to sort names as the shell does */
  capture_ffmpeg_log();
  catch_signals();
  tune_malloc();
  Arguments arguments;
  Job job = {.options = &arguments.options};
  const int status =
      arguments_parse(&arguments, &job, count, words) ? act(&arguments, &job) : EXIT_USAGE;
  if (job.error)
    fprintf(stderr, "speech-enhance: %s%s%s\n", job.input ? job.input : "", job.input ? ": " : "",
            job.error);
  job_clear(&job);
  arguments_clear(&arguments);
  return status;
}
