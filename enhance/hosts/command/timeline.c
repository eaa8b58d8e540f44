#include "timeline.h"

/* MPEG streams need room before their first packet. */
constexpr int64_t MPEG_START = SECOND * 14 / 10;

/* Gaps stay gaps if the same frames come out as went in, and no option counts on a steady clock. */
static void keep_gaps_if_possible(const Run *r, const Track *t) {
  Decoder *d = t->decoder;
  const AVCodecContext *codec = t->encoder->codec;
  if (container_has(r->muxer.container, TIMED) && !d->bits && codec->sample_rate == d->rate &&
      codec->codec_id == d->codec->codec_id && r->options->keep_count == 0 &&
      r->options->preview.to == 0 && !r->options->loudness) {
    d->jumps = need(av_fifo_alloc2(8, sizeof(Jump), AV_FIFO_FLAG_AUTO_GROW));
    av_fifo_auto_grow_limit(d->jumps, INT_MAX);
  }
}

/* In seconds of the input's timestamps. */
static double start_of(const Run *r, const Track *t) {
  return fmax((double)t->decoder->start / t->decoder->rate, t->part.from) +
         seconds_of(r->input->origin);
}

/* The least offset that lets all that is copied begin at time 0 or later. */
static int64_t offset_for_copies(const Run *r) {
  const Container *container = r->muxer.container;
  const AVPacket *first = r->copier.packet;
  const bool goes_by_pts = container_is(container, "matroska,webm,ogg,mxf");
  int64_t offset = INT64_MIN;
  if (r->has_copy && is_video(r->input->format->streams[first->stream_index]))
    offset = -microseconds_of(goes_by_pts ? first->pts : first->dts,
                              r->input->format->streams[first->stream_index]);
  for (int i = 0; i < r->input->stream_count && r->options->preview.to == 0; i++) {
    const AVStream *from = r->input->format->streams[i];
    if (r->copier.copies[i].to && from->start_time != AV_NOPTS_VALUE &&
        (is_video(from) || (is_audio(from) && !from->codecpar->initial_padding)))
      offset = FFMAX(offset, -microseconds_of(from->start_time, from));
  }
  return offset;
}

/* Raises the offset as far as the encoder's delay needs. Returns whether the track sets the
 * timeline by itself, so that no other stream can be said to move. */
static bool make_room(Run *r, const Track *t, int64_t usual) {
  Muxer *m = &r->muxer;
  const Container *container = m->container;
  const bool is_alone = r->copier.count == 0 && r->track_count == 1;
  const bool is_preview = r->options->preview.to > 0, is_timed = container_has(container, TIMED);
  const int rate = t->encoder->codec->sample_rate,
            delay = encoder_visible_delay(t->encoder, container);
  const int64_t start = llround(start_of(r, t) * SECOND);
  if (!container_has(container, HOLDS_TRACKS) ||
      (is_alone && (!is_timed || llabs(start + m->offset) < SECOND / 10))) {
    if (!is_alone && start + usual > SECOND / 1000 && r->audio != r->input)
      job_note(r->job, "in the input, this audio starts at %.3f s", seconds_of(start + usual));
    /* An ASF player starts at the first sample that it decodes, wherever that lies. */
    m->offset = (container_is(container, "asf") ? av_rescale(delay, SECOND, rate) : 0) - start;
    return true;
  }
  if (is_timed && !container_has(container, HIDES_START) && !is_alone) {
    /* The input's own encoder left a delay in the same place, so ours may replace that. */
    const bool had_delay = m->is_same_kind && !t->decoder->skipped_delay &&
                           t->encoder->codec->codec_id == t->decoder->codec->codec_id;
    const bool needs_room = is_preview || (!had_delay && t->survey.quiet_opening < delay);
    m->offset = FFMAX(
        m->offset, av_rescale_rnd(needs_room ? delay : 0, 1000, rate, AV_ROUND_UP) * 1000 - start);
  }
  return false;
}

static bool start_encoder(const Run *r, const Track *t) {
  const Muxer *m = &r->muxer;
  const int spare = t->survey.quiet_opening;
  const int64_t cut =
      encoder_start(t->encoder, m->container, start_of(r, t) + seconds_of(m->offset),
                    r->options->preview.to > 0 ? 0 : spare);
  const double ms = 1000.0 * (double)cut / t->encoder->codec->sample_rate;
  if (cut > spare + encoder_visible_delay(t->encoder, m->container) && ms > 1)
    return job_fail(
        r->job,
        "its sound and pictures start %.0f ms apart, which .%s cannot hold; try .mkv or .mov", ms,
        m->extension);
  if (cut > spare && ms > 1 && !m->is_same_kind)
    job_note(r->job, ".%s cannot hide the encoder's delay, which replaces the first %.0f ms",
             m->extension, ms);
  keep_gaps_if_possible(r, t);
  return true;
}

bool place_streams(Run *r) {
  Muxer *m = &r->muxer;
  const Container *container = m->container;
  const int64_t origin = r->input->origin, copies = offset_for_copies(r);
  const bool is_preview = r->options->preview.to > 0,
             is_mpeg = container_is(container, "mpegts,vob");
  const bool stays = m->is_same_kind && container_has(container, TIMED) && !is_preview &&
                     (!is_mpeg || origin > SECOND * 6 / 10);
  int64_t usual = stays ? 0 : -origin - llround(r->options->preview.from * SECOND);
  if (is_preview && copies > usual && !container_has(container, HIDES_START)) {
    job_note(r->job, "the preview starts at the key frame at %s",
             clock_of(seconds_of(-copies - origin)).text);
    usual = copies;
    for (Track *t = r->tracks; t < r->end; t++)
      t->part.from = seconds_of(-copies - origin);
  }
  m->offset = container_has(container, HIDES_START) ? usual : FFMAX(usual, copies);
  if (container_has(container, FIXED_FRAMES) && r->copier.has_video)
    m->offset = copies;
  if (is_mpeg)
    m->offset = usual = stays ? 0 : FFMAX(usual + MPEG_START, copies + MPEG_START / 2);
  for (Track *t = r->tracks; t < r->end; t++)
    if (t->encoder && make_room(r, t, usual))
      usual = m->offset;
  if (m->offset > usual + SECOND / 1000 && !container_has(container, FIXED_FRAMES))
    job_note(r->job, "all streams start %.0f ms later, as .%s cannot hide %s",
             1000 * seconds_of(m->offset - usual), m->extension,
             m->offset == copies ? "the pictures before the start" : "the encoder's delay");
  for (Track *t = r->tracks; t < r->end; t++)
    if (t->encoder && !start_encoder(r, t))
      return false;
  return true;
}
