/* One file from start to end: decide what becomes of each stream, put all on one timeline, and
 * write their packets in order. */
#include "transcode.h"

#include <libavutil/avstring.h>

#include "timeline.h"

/* A preview starts to clean this much earlier, so that it sounds as the whole would. */
constexpr int64_t PREVIEW_LEAD = 11 * SECOND;
/* In dBTP. A lossy encoder raises peaks a little, and they must stay under -1. */
constexpr double LOSSLESS_CEILING = -1.2;
constexpr double LOSSY_CEILING = -2;

static bool find_tracks(Run *r) {
  const uint64_t chosen = r->options->tracks;
  const Range part =
      r->options->preview.to > 0 ? r->options->preview : (Range){-INFINITY, INFINITY};
  size_t usable = 0;
  r->end = r->tracks = NEW(Track, r->input->stream_count + 1);
  for (int i = 0; i < r->input->stream_count; i++) {
    const AVStream *from = r->input->format->streams[i];
    if (!is_audio(from))
      continue;
    const size_t number = r->track_count + 1;
    Track track = {from, .part = part,
                   .is_chosen = !chosen || (r->track_count < 64 && chosen >> r->track_count & 1)};
    snprintf(track.name, sizeof track.name, "audio track %zu", number);
    if (!avcodec_find_decoder(from->codecpar->codec_id) || from->codecpar->sample_rate == 0) {
      job_note(r->job, "%s (%s) cannot be decoded, and was left out", track.name,
               avcodec_get_name(from->codecpar->codec_id));
      track = (Track){};
    }
    usable += track.is_chosen;
    *r->end++ = track;
    r->track_count++;
  }
  if (r->track_count == 0)
    return job_fail(r->job, "it has no audio");
  if (r->track_count < 64 && chosen >> r->track_count)
    return job_fail(r->job, "--track names a track that it lacks; it has %zu", r->track_count);
  if (usable == 0)
    return job_fail(r->job, "its audio is damaged, or in a codec that this FFmpeg cannot decode");
  const bool holds_one = !container_has(r->muxer.container, HOLDS_TRACKS);
  if (holds_one && usable > 1)
    return job_fail(r->job, "it has %zu audio tracks, and .%s holds one; choose with --track",
                    usable, r->muxer.extension);
  for (Track *t = r->tracks; t < r->end; t++) {
    if (holds_one && t->from && !t->is_chosen) {
      job_note(r->job, "%s was left out, as .%s holds one", t->name, r->muxer.extension);
      t->from = nullptr;
    }
    t->survey.has_speech = true;
    if (t->from && !source_is_stream(&r->source) &&
        !survey_track(r->input, t->from->index, t->is_chosen, &t->survey))
      return false;
    if (!t->survey.has_speech && !t->survey.profile)
      job_note(r->job, "%s has no speech, and was left alone; --everywhere cleans it", t->name);
  }
  return true;
}

static bool is_untouched(const Run *r, const Track *t) {
  const Options *o = r->options;
  return r->muxer.is_same_kind && o->preview.to == 0 &&
         (!t->is_chosen || !(track_is_cleaned(t, o) || o->codec || o->bitrate || o->loudness ||
                             o->spectrogram || o->settings.controls.residual));
}

static bool is_copied(const Run *r, const Track *t) {
  const Container *container = r->muxer.container;
  const enum AVCodecID codec = t->from->codecpar->codec_id;
  return is_untouched(r, t) && container_has(container, HOLDS_TRACKS) &&
         (is_listed(avcodec_get_name(codec), container->codecs) || r->muxer.is_same_name) &&
         (muxer_takes(r->muxer.format->oformat, codec) || container_is(container, "mpegts,mxf"));
}

static void stop_audio(Run *r) {
  for (Track *t = r->tracks; t < r->end; t++)
    track_stop(t);
  if (r->audio != r->input)
    demuxer_close(r->audio);
  r->audio = nullptr;
}

static bool start_audio(Run *r, bool shares_input) {
  if (!(r->audio = shares_input ? r->input : demuxer_open_again(r->input)))
    return false;
  for (Track *t = r->tracks; t < r->end; t++)
    if (t->packet)
      demuxer_want(r->audio, t->from->index, true);
  if (r->options->preview.to > 0 && !source_is_stream(&r->source))
    demuxer_seek(r->audio, llround(r->options->preview.from * SECOND) - PREVIEW_LEAD);
  for (Track *t = r->tracks; t < r->end; t++)
    if (t->packet && !(t->decoder = decoder_open(r->audio, t->from->index)))
      return false;
  return true;
}

static bool start_cleaners(Run *r) {
  Cleaning shared = {};
  unsigned cleaned = 0;
  for (Track *t = r->tracks; t < r->end; t++)
    if (t->decoder) {
      t->decoder->cuts_overlaps = r->copier.has_video;
      shared.all_channels_rate += t->decoder->rate * t->decoder->channels;
      cleaned += track_is_cleaned(t, r->options);
    }
  shared.threads = 1 + (r->job->cores - 1) / FFMAX(cleaned, 1);
  for (Track *t = r->tracks; t < r->end; t++)
    if (t->decoder && !track_start(t, shared))
      return false;
  return true;
}

static void show_progress(const Run *r, const Track *t) {
  const double length = seconds_of(r->input->format->duration);
  const double whole = fmin(t->part.to, length) - fmax(t->part.from, 0);
  const double share = length > 0 ? (double)t->written / t->decoder->rate / whole
                                  : (double)r->audio->position / (double)r->source.size;
  r->job->progress =
      fmax(r->job->progress, r->progress_base + r->progress_scale * fmin(fmax(share, 0), 1));
}

/* Loudness is a property of the cleaned whole, so the track is cleaned once just to measure it. */
static bool measure_loudness(Run *r) {
  r->progress_scale = 0.5;
  if (!start_cleaners(r))
    return false;
  for (bool goes_on = true; goes_on;) {
    goes_on = false;
    for (Track *t = r->tracks; t < r->end; t++) {
      float *samples;
      const size_t count = t->decoder ? track_read(t, &samples) : 0;
      if (count > 0 && t->is_chosen) {
        t->loudness = t->loudness ? t->loudness : loudness_new(t->decoder);
        loudness_measure(t->loudness, samples, count);
        show_progress(r, t);
      }
      goes_on |= count > 0;
    }
  }
  r->progress_base = 0.5;
  stop_audio(r);
  if (!job_goes_on(r->job) || !start_audio(r, false))
    return false;
  for (Track *t = r->tracks; t < r->end; t++) {
    if (!t->encoder)
      continue;
    t->encoder->decoder = t->decoder;
    if (t->loudness)
      loudness_plan(t->loudness, r->job,
                    is_lossless(t->encoder->codec->codec_id) ? LOSSLESS_CEILING : LOSSY_CEILING);
  }
  return true;
}

static bool add_streams(Run *r) {
  Muxer *m = &r->muxer;
  const Options *o = r->options;
  bool is_alone = !o->loudness;
  for (Track *t = r->tracks; t < r->end; t++)
    t->packet = t->from && !is_copied(r, t) ? need(av_packet_alloc()) : nullptr;
  for (int i = 0, audio = 0; i < r->input->stream_count; i++) {
    const AVStream *from = r->input->format->streams[i];
    is_alone &= is_cover(from) || (is_audio(from) && r->tracks[audio++].packet);
  }
  if (!start_audio(r, is_alone || source_is_stream(&r->source)))
    return false;
  /* MXF must start with its pictures, and a cover must come after the sound. */
  for (int pass = 0; pass < 3; pass++)
    for (int i = 0, audio = 0; i < r->input->stream_count; i++) {
      const AVStream *from = r->input->format->streams[i];
      Track *t = is_audio(from) ? &r->tracks[audio++] : nullptr;
      const bool is_last = is_cover(from) || from->codecpar->codec_type == AVMEDIA_TYPE_ATTACHMENT;
      if (pass != (is_last ? 2 : !(is_video(from) && container_is(m->container, "mxf"))) ||
          (t && !t->from))
        continue;
      if (!t || !t->packet) {
        if (!copier_add(&r->copier, from))
          return false;
        continue;
      }
      if (!(t->encoder = encoder_open(t->decoder, &t->survey, m->container, m->format->oformat)))
        return false;
      t->to = muxer_add(m, from, t->encoder->codec);
    }
  return true;
}

static int64_t due(const Track *t) {
  return av_rescale_q(t->packet->dts, t->encoder->codec->time_base, AV_TIME_BASE_Q);
}

static bool write_packets(Run *r) {
  for (Track *t = r->tracks; t < r->end; t++)
    if (t->encoder)
      track_encode(t);
  while (job_goes_on(r->job)) {
    Track *first = nullptr;
    for (Track *t = r->tracks; t < r->end; t++)
      if (t->encoder && t->has_packet && (!first || due(t) < due(first)))
        first = t;
    if (r->has_copy && (!first || r->copier.time <= due(first) - r->muxer.offset)) {
      r->has_copy = copier_write(&r->copier) && copier_read(&r->copier);
    } else if (first) {
      muxer_write(&r->muxer, first->to, first->packet, first->encoder->codec->time_base);
      track_encode(first);
      show_progress(r, first);
    } else {
      return true;
    }
  }
  return false;
}

static bool conclude(Run *r) {
  double longest = 0;
  unsigned cleaned = 0;
  for (Track *t = r->tracks; t < r->end; t++)
    if (t->cleaner) {
      longest = fmax(longest, (double)t->written / t->decoder->rate);
      cleaned += track_is_cleaned(t, r->options);
      cleaner_report(t->cleaner, t->name, t->part);
      for (size_t i = 0; i < r->options->keep_count && t->is_chosen && r->options->preview.to == 0;
           i++)
        if (decoder_position_of(t->decoder, r->options->keep[i].from) >= t->position)
          job_note(r->job, "a --keep range starts after the end of %s", t->name);
    }
  if (longest == 0 && r->options->preview.to > 0)
    return job_fail(r->job, "the --preview range lies outside the audio");
  if (longest == 0 && r->copier.count == 0 && !container_is(r->muxer.container, "wav"))
    return job_fail(r->job, "it has no samples, so it can only become a .wav");
  const AVFormatContext *format = r->input->format;
  const int64_t reached = FFMAX(r->input->reached, r->audio->reached);
  const double missing = seconds_of(format->duration) - fmax(seconds_of(reached), longest);
  const bool read_all = r->copier.has_video || format->nb_streams == r->track_count;
  Wav wav = {};
  const bool is_wav = wav_scan(&r->source, &wav);
  if (r->options->preview.to == 0 &&
      (is_wav ? wav.is_cut
              : read_all && missing > 0.5 &&
                    format->duration_estimation_method == AVFMT_DURATION_FROM_STREAM))
    job_note(r->job, "the file is cut short; it was cleaned as far as it goes, to %s",
             clock_of(longest).text);
  if (wav.is_unfinished && !source_is_stream(&r->source))
    job_note(r->job, "the header stated too short a length; all the samples were cleaned");
  r->job->summary =
      text_of("%.1f s, %u audio track%s cleaned", longest, cleaned, cleaned == 1 ? "" : "s");
  return true;
}

static bool write_extras(Run *r) {
  const Track *first = r->tracks;
  while (!first->is_chosen)
    first++;
  if (r->profile.io && !first->survey.profile)
    return job_fail(r->job, "the --noise range is silent, so there is no profile to save");
  if (r->profile.io)
    avio_write(r->profile.io, first->survey.profile, (int)first->survey.profile_size);
  if (r->picture.io && spectrogram_draw(first->spectrogram, r->job, first->packet))
    avio_write(r->picture.io, first->packet->data, first->packet->size);
  return !r->job->error;
}

static bool rewrite(Run *r) {
  if (!add_streams(r))
    return false;
  if (r->options->preview.to > 0 && r->copier.count > 0)
    copier_seek(&r->copier, llround(r->options->preview.from * SECOND));
  r->has_copy = copier_read(&r->copier);
  if (!job_goes_on(r->job) || !place_streams(r) || (r->options->loudness && !measure_loudness(r)))
    return false;
  for (Track *t = r->tracks; t < r->end; t++)
    if (t->is_chosen && r->options->spectrogram) {
      t->spectrogram = spectrogram_new(t->decoder->rate);
      break;
    }
  if (!start_cleaners(r) || !muxer_start(&r->muxer) || !write_packets(r) || !conclude(r) ||
      !write_extras(r))
    return false;
  stop_audio(r);
  return muxer_finish(&r->muxer);
}

static bool run(Run *r) {
  Job *job = r->job;
  const Options *o = r->options;
  const char *extension = o->format                         ? o->format
                          : is_standard_stream(job->output) ? "wav"
                                                            : extension_of(job->output);
  const Container *container = container_named(extension);
  FREED char *known = container_extensions();
  if (!container)
    return job_fail(job, "\"%s\" must end in one of these, or take one from --format: %s",
                    job->output, known);
  const bool reads_once = o->noise.to == 0 && !o->loudness && !needs_profile(&o->settings);
  if (!source_open(&r->source, job, reads_once) || !output_open(&r->output, job, job->output) ||
      !output_open(&r->picture, job, o->spectrogram) ||
      !output_open(&r->profile, job, o->save_profile) ||
      !(r->input = demuxer_open(job, &r->source, PICTURES)) ||
      !muxer_open(&r->muxer, r->input, container, extension, &r->output) || !find_tracks(r))
    return false;
  copier_open(&r->copier, &r->muxer);
  bool is_same = r->muxer.is_same_name && !o->save_profile;
  for (Track *t = r->tracks; t < r->end; t++)
    is_same &= !t->from || is_untouched(r, t);
  if (is_same) {
    source_copy(&r->source, (Span){0, r->source.size}, r->output.io);
    job->summary = text_of("copied, with nothing to clean");
  }
  return (is_same || rewrite(r)) && job_goes_on(job) && output_publish(&r->output, job) &&
         output_publish(&r->picture, job) && output_publish(&r->profile, job);
}

void transcode(Job *job) {
  Run r = {job, job->options, .source.descriptor = -1, .progress_scale = 1};
  if (!job_goes_on(job) || !run(&r)) {
    free(job->notes); /* they describe a file that is not there */
    job->notes = nullptr;
  }
  stop_audio(&r);
  for (Track *t = r.tracks; t < r.end; t++)
    track_close(t);
  free(r.tracks);
  copier_close(&r.copier);
  muxer_close(&r.muxer);
  demuxer_close(r.input);
  output_close(&r.output);
  output_close(&r.picture);
  output_close(&r.profile);
  source_close(&r.source);
}
