#include "track.h"

#include "settings.h"

/* A preview cleans this much more at its end, to know whether speech follows. */
constexpr double PREVIEW_MARGIN_SECONDS = LONG_STRETCH * BLOCK_SECONDS + 1;

bool track_is_cleaned(const Track *t, const Options *options) {
  if (needs_profile(&options->settings))
    return t->is_chosen && t->survey.profile;
  return t->is_chosen && (t->survey.has_speech || t->survey.profile);
}

bool track_start(Track *t, Cleaning cleaning) {
  Decoder *d = t->decoder;
  const Options *options = d->job->options;
  EnhSettings *s = &t->settings;
  *s = options->settings;
  s->config.rate = d->rate;
  s->config.channels = d->channels;
  /* On speech the model does better than a fixed profile, so it keeps its place. */
  if (t->survey.profile && (!t->survey.has_speech || !uses_network(s)))
    s->params.noise_estimator = ENH_NOISE_PROFILE;
  if (t->survey.profile && s->params.noise_estimator == ENH_NOISE_PROFILE) {
    s->params.profile = t->survey.profile;
    s->params.profile_size = t->survey.profile_size;
  } else if (t->survey.profile) {
    job_note(d->job, "the model follows the noise by itself; --preset music removes only the noise "
                     "of the --noise range");
  }
  const bool is_cleaned = track_is_cleaned(t, options);
  s->controls.max_attenuation_db = is_cleaned ? s->controls.max_attenuation_db : 0;
  cleaning.settings = is_cleaned || (t->is_chosen && s->controls.residual) ? s : nullptr;
  cleaning.is_gated = is_cleaned && seeks_speech(options) && t->survey.has_speech;
  cleaning.talk = t->survey.talk;
  cleaning.length = FFMAX(decoder_position_of(d, t->part.to + PREVIEW_MARGIN_SECONDS), 0);
  t->position = t->written = 0;
  t->cleaner = cleaner_open(d, cleaning);
  return t->cleaner;
}

size_t track_read(Track *t, float **samples) {
  const Decoder *d = t->decoder;
  const int64_t from = decoder_position_of(d, t->part.from),
                to = decoder_position_of(d, t->part.to);
  for (const Block *block; t->position < to && (block = cleaner_read(t->cleaner));) {
    const int64_t first = FFMAX(from - t->position, 0);
    const int64_t count = FFMIN((int64_t)block->length, to - t->position) - first;
    t->position += (int64_t)block->length;
    if (count <= 0)
      continue;
    *samples = block->wet + first * d->channels;
    if (t->spectrogram)
      spectrogram_add(t->spectrogram, block->dry + first * d->channels, *samples, count,
                      d->channels);
    t->written += count;
    return count;
  }
  return 0;
}

void track_encode(Track *t) {
  int result;
  while ((result = encoder_read(t->encoder, t->packet)) == AVERROR(EAGAIN)) {
    float *samples = nullptr;
    const size_t count = track_read(t, &samples);
    if (t->loudness)
      loudness_apply(t->loudness, samples, count);
    encoder_write(t->encoder, samples, count);
  }
  t->has_packet = result == 0;
}

void track_stop(Track *t) {
  cleaner_close(t->cleaner);
  decoder_close(t->decoder);
  t->cleaner = nullptr;
  t->decoder = nullptr;
}

void track_close(Track *t) {
  encoder_close(t->encoder);
  track_stop(t);
  loudness_free(t->loudness);
  spectrogram_free(t->spectrogram);
  av_packet_free(&t->packet);
  free(t->survey.profile);
}
