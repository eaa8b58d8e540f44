#include "job.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "transcode.h"

gint interrupted;

void job_init(Job *job, const Options *options, const char *input, const char *output) {
  *job = (Job){.options = options, .input = input, .output = output, .notes = g_string_new("")};
  job->trims = g_ptr_array_new_with_free_func(g_free);
  g_mutex_init(&job->lock);
}

void job_clear(Job *job) {
  g_mutex_clear(&job->lock);
  g_ptr_array_unref(job->trims);
  g_clear_pointer(&job->mapping, g_mapped_file_unref);
  g_clear_error(&job->error);
  g_string_free(job->notes, TRUE);
  g_free(job->summary);
}

gboolean job_fail(Job *job, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_mutex_lock(&job->lock);
  if (!job->error)
    job->error = g_error_new_valist(JOB_ERROR, 0, format, arguments);
  g_mutex_unlock(&job->lock);
  va_end(arguments);
  return FALSE;
}

gboolean job_has_failed(Job *job) {
  g_mutex_lock(&job->lock);
  const gboolean failed = job->error != NULL;
  g_mutex_unlock(&job->lock);
  return failed;
}

void job_note(Job *job, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_mutex_lock(&job->lock);
  if (!strstr(job->notes->str, text))
    g_string_append_printf(job->notes, "  note: %s\n", text);
  g_mutex_unlock(&job->lock);
}

gboolean job_open_input(Job *job) {
  if (job->mapping)
    return TRUE;
  GStatBuf status;
  if (g_stat(job->input, &status) != 0 || g_access(job->input, R_OK) != 0)
    return job_fail(job, "cannot read it: %s", g_strerror(errno));
  if (!S_ISREG(status.st_mode))
    return job_fail(job, "it is not a plain file");
  if (status.st_size == 0)
    return job_fail(job, "the file is empty");
  g_autoptr(GError) error = NULL;
  if (!(job->mapping = g_mapped_file_new(job->input, FALSE, &error)))
    return job_fail(job, "%s", error->message);
  job->bytes.start = (guint8 *)g_mapped_file_get_contents(job->mapping);
  job->bytes.end = job->bytes.start + g_mapped_file_get_length(job->mapping);
  return TRUE;
}

static gboolean may_write(Job *job, const char *path) {
  GStatBuf in, out;
  if (!path || g_lstat(path, &out) != 0)
    return TRUE;
  const gboolean exists = g_stat(path, &out) == 0;
  if (exists && g_stat(job->input, &in) == 0 && in.st_dev == out.st_dev && in.st_ino == out.st_ino)
    return job_fail(job, "\"%s\" is the input; choose another name", path);
  if (exists && !S_ISREG(out.st_mode))
    return job_fail(job, "\"%s\" exists and is not a plain file", path);
  return job->options->force || job_fail(job, "\"%s\" exists; use --force to replace it", path);
}

static gboolean may_start(Job *job) {
  const Options *options = job->options;
  const char *const outputs[] = {job->output, options->spectrogram, options->save_profile};
  for (gsize i = 0; i < G_N_ELEMENTS(outputs); i++) {
    for (gsize k = 0; k < i && outputs[i]; k++)
      if (g_strcmp0(outputs[i], outputs[k]) == 0)
        return job_fail(job, "\"%s\" is named for two outputs", outputs[i]);
    if (!may_write(job, outputs[i]))
      return FALSE;
  }
  return TRUE;
}

/* Beside the output, so that a rename finishes it. Not named after it, which may be too long. */
static int open_partial(Job *job, char **path) {
  g_autofree char *folder = g_path_get_dirname(job->output);
  *path = g_build_filename(folder, ".speech-enhance-XXXXXX.part", NULL);
  const int descriptor = g_mkstemp_full(*path, O_RDWR | O_CLOEXEC, 0666);
  if (descriptor < 0)
    job_fail(job, "cannot write in \"%s\": %s", folder, g_strerror(errno));
  /* A private file must not come back readable by all. */
  GStatBuf old;
  if (descriptor >= 0 && g_stat(job->output, &old) == 0)
    fchmod(descriptor, old.st_mode & 0777);
  return descriptor;
}

static gboolean publish(Job *job, int descriptor, const char *partial) {
  if (fsync(descriptor) != 0)
    return job_fail(job, "cannot write \"%s\": %s", job->output, g_strerror(errno));
  g_autoptr(GFile) from = g_file_new_for_path(partial);
  g_autoptr(GFile) to = g_file_new_for_path(job->output);
  g_autoptr(GError) error = NULL;
  return g_file_move(from, to, job->options->force ? G_FILE_COPY_OVERWRITE : 0, NULL, NULL, NULL,
                     &error) ||
         job_fail(job, "%s", error->message);
}

void job_run(Job *job) {
  const Container *container = container_for(job, job->output);
  g_autoptr(GPtrArray) tracks = container && may_start(job) ? survey(job, FALSE) : NULL;
  g_autofree char *partial = NULL;
  const int descriptor = tracks ? open_partial(job, &partial) : -1;
  if (descriptor >= 0) {
    if (!transcode(job, container, tracks, partial) || !publish(job, descriptor, partial)) {
      g_unlink(partial);
      g_string_truncate(job->notes, 0); /* they describe a file that is not there */
    }
    close(descriptor);
  }
  g_clear_pointer(&job->mapping, g_mapped_file_unref); /* a batch may have thousands */
  g_atomic_int_set(&job->permille, 1000);
}
