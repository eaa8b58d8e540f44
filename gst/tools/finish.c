#include "finish.h"

#include "matroska.h"
#include "mp4.h"

static gboolean is_turned(const Branch *branch) {
  return branch->orientation && strcmp(branch->orientation, "rotate-0") != 0;
}

static gboolean finish_video(Job *job, const Branch *branch, Span file, guint track) {
  const Trim *trim = branch->trim;
  const gboolean cut =
      mp4_set_edit(file, "vide", track, trim->hidden, trim->shown) || trim->hidden == 0;
  return (cut && (!is_turned(branch) || mp4_set_orientation(file, track, branch->orientation))) ||
         job_fail(job, "the muxer left no place for the video's cut or turn; try .mkv");
}

static gboolean finish_tracks(Job *job, const GList *branches, Span file) {
  guint audio = 0, video = 0;
  gboolean trimmed = FALSE;
  for (const GList *link = branches; link; link = link->next) {
    const Branch *branch = link->data;
    if ((branch->priming.job && !priming_finish(&branch->priming, file, audio++)) ||
        (branch->trim && !finish_video(job, branch, file, video++)))
      return FALSE;
    trimmed |= branch->trim && branch->trim->hidden > 0;
  }
  if (trimmed)
    mp4_fit_movie(file);
  mp4_play_first_audio(file);
  return TRUE;
}

/* The choice of RF64 rests on the input's duration, which may have been unknown or wrong. */
static gboolean check_wav_size(Job *job, Span file) {
  return (guint64)(file.end - file.start) <= G_MAXUINT32 || span_starts_with(file, "RF64") ||
         job_fail(job, "it came to more than a plain WAV file holds; try .rf64 or .flac");
}

gboolean finish_file(Job *job, const Container *container, const GList *branches,
                     const char *path) {
  for (const GList *link = branches; link; link = link->next)
    if (container->priming != PRIMING_EDIT_LIST && is_turned(link->data))
      job_note(job, "the video will play unturned: only .mp4 and .mov keep its %s",
               ((Branch *)link->data)->orientation);
  if (!container_is_matroska(container) && !container_is_wav(container) &&
      !priming_is_signalled(container->priming))
    return TRUE;
  const Span file = rewrite_begin(job, path);
  if (!file.start)
    return FALSE;
  gboolean done = TRUE;
  if (container_is_matroska(container))
    matroska_unquote_tags(file);
  else if (container_is_wav(container))
    done = check_wav_size(job, file);
  else
    done = finish_tracks(job, branches, file);
  rewrite_end(file);
  return done;
}
