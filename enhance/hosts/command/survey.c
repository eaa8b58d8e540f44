#include "survey.h"

#include "settings.h"

enum { BITRATE_SECONDS = 20, LONGEST_SAMPLE_SECONDS = 120, WARM_UP_SECONDS = 3 };
constexpr int LONGEST_DELAY = 4096; /* of any encoder, in samples */
/* After this many blocks of speech, the noise estimate has forgotten what came before. */
constexpr int ENOUGH_SPEECH = 8;
constexpr float MOST_SPEECH_IN_NOISE = 0.75f; /* blocks */
/* The quietest half second is a pause only if it is this far under the mean power. */
constexpr double PAUSE_RATIO = 0.05;
constexpr double QUIET_RATIO = 0.02;
constexpr double QUIET_POWER = 1e-5;

typedef struct {
  Decoder *decoder;
  Survey *survey;
  float *samples, *scratch;
  size_t block_length, length;
  int64_t position;

  Enh *detector, *learner;
  Pitches *pitches;
  Gate gate;
  int speech_blocks;
  float speech_in_noise;
  double first_speech_in_noise;

  float *last_blocks, *quietest; /* two blocks each */
  double last_power, least_power, power_sum, block_count;
} Scan;

bool needs_profile(const EnhSettings *settings) {
  return settings->params.noise_estimator == ENH_NOISE_PROFILE && !settings->params.profile;
}

bool seeks_speech(const Options *options) {
  const EnhSettings *s = &options->settings;
  return !options->everywhere && !s->controls.bypass && s->controls.max_attenuation_db > 0 &&
         s->params.noise_estimator != ENH_NOISE_PROFILE && uses_network(s);
}

static double power_of(const float *samples, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; i++)
    sum += isfinite(samples[i]) ? (double)samples[i] * samples[i] : 0;
  return sum / (double)FFMAX(count, 1);
}

static void measure_opening(const Scan *s) {
  const size_t channels = s->decoder->channels;
  const double limit = fmax(QUIET_RATIO * power_of(s->samples, s->length * channels), QUIET_POWER);
  double sum = 0;
  for (size_t i = 0; i < FFMIN(s->length, LONGEST_DELAY); i++) {
    sum += power_of(s->samples + i * channels, channels);
    if (sum <= limit * (double)(i + 1))
      s->survey->quiet_opening = (int)i + 1;
  }
}

static void detect_speech(Scan *s, bool is_in_noise_range) {
  const size_t hop = enh_hop(s->detector), channels = s->decoder->channels;
  Heard heard = {};
  for (size_t at = 0; at < s->length; at += hop) {
    enh_process(s->detector, s->samples + at * channels, s->scratch + at * channels,
                FFMIN(hop, s->length - at));
    hear_hop(&heard, s->detector, (float)FFMIN(hop, s->length - at) / (float)s->block_length);
  }
  heard.holding = pitches_measure(s->pitches, s->samples, s->scratch, s->length);
  gate_add(&s->gate, heard);
  s->speech_blocks += gate_learn(&s->gate, s->gate.count, false);
  if (is_in_noise_range && s->speech_in_noise < MOST_SPEECH_IN_NOISE) {
    s->speech_in_noise += speech_in(&heard);
    s->first_speech_in_noise = (double)(s->decoder->start + s->position) / s->decoder->rate;
  }
}

static void learn_noise(Scan *s, int64_t from, int64_t to) {
  from = FFMAX(from - s->position, 0);
  to = FFMIN(to - s->position, (int64_t)s->length);
  if (from < to)
    enh_process(s->learner, s->samples + from * s->decoder->channels, s->scratch, to - from);
}

static void seek_pause(Scan *s) {
  const size_t count = s->block_length * s->decoder->channels;
  const double power = power_of(s->samples, count), pair = (power + s->last_power) / 2;
  memcpy(s->last_blocks, s->last_blocks + count, count * sizeof(float));
  memcpy(s->last_blocks + count, s->samples, count * sizeof(float));
  if (power > 0 && s->last_power > 0 && (s->least_power == 0 || pair < s->least_power)) {
    s->least_power = pair;
    memcpy(s->quietest, s->last_blocks, 2 * count * sizeof(float));
  }
  s->last_power = power;
  s->power_sum += power;
  s->block_count++;
}

static bool read_block(Scan *s) {
  s->position = s->decoder->position;
  s->length = decoder_read(s->decoder, s->samples, s->block_length);
  if (s->position == 0)
    measure_opening(s);
  return s->length > 0;
}

static bool create_handles(Scan *s, bool learns) {
  const Decoder *d = s->decoder;
  EnhSettings detection;
  enh_settings_init(&detection, d->rate, d->channels); /* the small model, which is quick */
  s->pitches = pitches_new(d->rate, d->channels, &detection.controls);
  EnhSettings learning = d->job->options->settings;
  learning.config.rate = d->rate;
  learning.config.channels = d->channels;
  learning.params.noise_estimator = ENH_NOISE_PROFILE;
  learning.params.profile = nullptr;
  learning.params.profile_size = 0;
  learning.controls.learn_noise = true;
  EnhError error;
  return (enh_create_from(&detection, &s->detector, &error) == ENH_OK &&
          (!learns || enh_create_from(&learning, &s->learner, &error) == ENH_OK)) ||
         job_fail(d->job, "%s", error.message);
}

static bool scan(Scan *s, bool is_chosen) {
  const Decoder *d = s->decoder;
  Job *job = d->job;
  const Options *options = job->options;
  const bool has_range = is_chosen && options->noise.to > 0;
  const bool seeks_pause = is_chosen && !has_range && needs_profile(&options->settings);
  const bool seeks = is_chosen && seeks_speech(options) && options->preview.to == 0;
  if (!create_handles(s, has_range || seeks_pause))
    return false;
  const int64_t from = FFMAX(decoder_position_of(d, options->noise.from), 0);
  const int64_t to = !has_range ? 0
                                : FFMIN(decoder_position_of(d, options->noise.to),
                                        from + LONGEST_SAMPLE_SECONDS * d->rate);
  const bool states_bitrate = d->bits || d->stream->codecpar->bit_rate > 0;
  const int64_t least = states_bitrate ? 1 : BITRATE_SECONDS * d->rate;
  while ((d->position < FFMAX(least, to) || seeks_pause ||
          (seeks && s->speech_blocks < ENOUGH_SPEECH)) &&
         read_block(s)) {
    const bool nears_range = s->position < to && s->position > from - WARM_UP_SECONDS * d->rate;
    /* Whole blocks only, so that a range may end where the speech begins. */
    if (nears_range || (seeks && s->speech_blocks < ENOUGH_SPEECH))
      detect_speech(s, s->position >= from && d->position <= to);
    if (has_range)
      learn_noise(s, from, to);
    if (seeks_pause && s->length == s->block_length)
      seek_pause(s);
  }
  s->speech_blocks += gate_learn(&s->gate, s->gate.count, true);
  s->survey->talk = s->gate.talk;
  s->survey->has_speech = !seeks || s->speech_blocks > 0 || gate_is_in_doubt(&s->gate);
  s->survey->bitrate =
      av_clipl_int32(states_bitrate ? d->stream->codecpar->bit_rate
                                    : av_rescale(8 * d->coded_bytes, d->rate, d->position + 1));
  if (has_range && FFMIN(d->position, to) - from < d->rate / 5 - 1)
    return job_fail(job, "the --noise range lies outside the audio, which runs from %s to %s",
                    clock_of((double)d->start / d->rate).text,
                    clock_of((double)(d->start + d->position) / d->rate).text);
  if (s->speech_in_noise >= MOST_SPEECH_IN_NOISE)
    return job_fail(job, "the --noise range holds speech at %s; choose a range with noise alone",
                    clock_of(s->first_speech_in_noise).text);
  if (seeks_pause && s->least_power > 0 &&
      s->least_power * s->block_count < PAUSE_RATIO * s->power_sum) {
    enh_process(s->learner, s->quietest, s->quietest, 2 * s->block_length);
    job_note(job, "the noise was learned from the quietest half second; --noise chooses the place");
  } else if (seeks_pause) {
    job_note(job, "there is no pause to learn the noise from; give one with --noise");
  }
  if (s->learner && (s->survey->profile_size = enh_save_profile(s->learner, nullptr, 0))) {
    s->survey->profile = NEW(uint8_t, s->survey->profile_size);
    enh_save_profile(s->learner, s->survey->profile, s->survey->profile_size);
  }
  return job_goes_on(job);
}

bool survey_track(const Demuxer *input, int stream, bool is_chosen, Survey *survey) {
  Demuxer *demuxer = demuxer_open_again(input);
  if (!demuxer)
    return false;
  demuxer_want(demuxer, stream, true);
  Scan s = {.decoder = decoder_open(demuxer, stream), .survey = survey};
  if (s.decoder) {
    s.decoder->is_quiet = true;
    s.block_length = (size_t)(BLOCK_SECONDS * s.decoder->rate);
    const size_t count = s.block_length * s.decoder->channels;
    FREED float *memory = s.samples = NEW(float, 6 * count);
    s.scratch = memory + count;
    s.last_blocks = memory + 2 * count;
    s.quietest = memory + 4 * count;
    scan(&s, is_chosen);
  }
  enh_destroy(s.detector);
  enh_destroy(s.learner);
  pitches_free(s.pitches);
  free(s.gate.heard);
  decoder_close(s.decoder);
  demuxer_close(demuxer);
  return job_goes_on(input->job);
}

bool fit_prior(Job *job) {
  Source source;
  Demuxer *demuxer = source_open(&source, job, true) ? demuxer_open(job, &source, SOUND) : nullptr;
  int stream = 0;
  while (demuxer && stream < demuxer->stream_count && !is_audio(demuxer->format->streams[stream]))
    stream++;
  Decoder *d = nullptr;
  if (demuxer && (stream < demuxer->stream_count || job_fail(job, "it has no audio"))) {
    demuxer_want(demuxer, stream, true);
    d = decoder_open(demuxer, stream);
  }
  if (d) {
    const size_t most = LONGEST_SAMPLE_SECONDS * d->rate;
    FREED float *speech = NEW(float, most + d->channels);
    size_t count = 0;
    /* Each sample's other channels are overwritten by the next. */
    while (count < most && decoder_read(d, speech + count, 1))
      count++;
    EnhParams params;
    enh_params_init(&params);
    EnhError error;
    if (enh_fit_speech_prior(speech, count, d->rate, &params, &error) != ENH_OK)
      job_fail(job, "%s", error.message);
    if (job_goes_on(job))
      printf("estimator=robust-mmse robust-prior=fitted robust-level=%.1f robust-deviation=%.1f\n",
             params.robust_level_db, params.robust_deviation_db);
  }
  decoder_close(d);
  demuxer_close(demuxer);
  source_close(&source);
  return job_goes_on(job);
}
