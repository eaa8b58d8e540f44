#include "loudness.h"

#include <ebur128.h>

/* The gain is set once a step, and glides in between. It falls and recovers by at most these
 * factors a step. */
constexpr int STEP_MS = 20;
constexpr float ATTACK = 1.4f;
constexpr float RELEASE = 1.12f;
/* More limiting than this would spoil the speech. */
constexpr double MOST_EXTRA_DB = 6;

typedef struct {
  float peak, energy, gain; /* the gain is that at the step's start */
} Step;

struct Loudness {
  ebur128_state *meter;
  size_t channels, step_length, position, count, capacity;
  Step *steps;
};

Loudness *loudness_new(const Decoder *d) {
  Loudness *l = NEW(Loudness, 1);
  *l = (Loudness){.channels = d->channels, .step_length = d->rate * STEP_MS / 1000};
  l->meter = need(ebur128_init(d->channels, d->rate,
                               EBUR128_MODE_I | EBUR128_MODE_TRUE_PEAK | EBUR128_MODE_HISTOGRAM));
  for (int i = 0; i < d->channels; i++) {
    const enum AVChannel channel = av_channel_layout_channel_from_index(&d->layout, i);
    const bool is_surround = channel == AV_CHAN_BACK_LEFT || channel == AV_CHAN_BACK_RIGHT ||
                             channel == AV_CHAN_SIDE_LEFT || channel == AV_CHAN_SIDE_RIGHT;
    ebur128_set_channel(l->meter, i,
                        channel == AV_CHAN_LOW_FREQUENCY ? EBUR128_UNUSED
                        : is_surround                    ? EBUR128_LEFT_SURROUND
                                                         : EBUR128_CENTER);
  }
  return l;
}

void loudness_free(Loudness *l) {
  if (!l)
    return;
  ebur128_destroy(&l->meter);
  free(l->steps);
  free(l);
}

void loudness_measure(Loudness *l, const float *samples, size_t count) {
  for (size_t part; count > 0; count -= part, samples += part * l->channels, l->position += part) {
    if (l->count + 1 >= l->capacity)
      l->steps = need(reallocarray(l->steps, l->capacity += 1 << 16, sizeof(Step)));
    if (l->position % l->step_length == 0)
      l->steps[l->count++] = (Step){};
    Step *step = &l->steps[l->count - 1];
    part = FFMIN(count, l->step_length - l->position % l->step_length);
    ebur128_add_frames_float(l->meter, samples, part);
    double value = 0;
    for (unsigned c = 0; c < l->channels; c++)
      if (ebur128_prev_true_peak(l->meter, c, &value) == EBUR128_SUCCESS)
        step->peak = fmaxf(step->peak, (float)value);
    if (ebur128_loudness_window(l->meter, STEP_MS, &value) == EBUR128_SUCCESS)
      step->energy = (float)pow(10, value / 10);
  }
}

/* Sets each step's gain, and returns by how many dB that raises the loudness. */
static double limit(Loudness *l, double gain_db, double ceiling_db) {
  const float gain = (float)pow(10, gain_db / 20), ceiling = (float)pow(10, ceiling_db / 20);
  Step *steps = l->steps;
  steps[l->count] = (Step){};
  for (size_t i = 0; i <= l->count; i++) {
    const Step *before = &steps[i ? i - 1 : 0];
    /* The meter finds a peak a few samples late, so the next step's counts as well. */
    const float peak = FFMAX3(before->peak, steps[i].peak, steps[FFMIN(i + 1, l->count)].peak);
    steps[i].gain =
        fminf(ceiling / fmaxf(peak, 1e-9f), i ? fminf(gain, before->gain * RELEASE) : gain);
  }
  double before = 0, after = 0;
  for (size_t i = l->count; i-- > 0;) {
    steps[i].gain = fminf(steps[i].gain, steps[i + 1].gain * ATTACK);
    before += steps[i].energy;
    after += steps[i].energy * steps[i].gain * steps[i + 1].gain;
  }
  return 10 * log10(after / before);
}

void loudness_plan(Loudness *l, Job *job, double ceiling) {
  double measured = -INFINITY;
  ebur128_loudness_global(l->meter, &measured);
  l->position = 0;
  if (!isfinite(measured)) {
    job_note(job, "a track is too quiet or too short to have a loudness, so its level was kept");
    l->count = 0;
    return;
  }
  /* Limiting takes some loudness away, which more gain makes up. */
  const double wanted = job->options->loudness - measured;
  double gain = wanted, shortfall = 0;
  for (int round = 0; round < 12; round++) {
    gain = fmin(gain + shortfall, wanted + MOST_EXTRA_DB);
    shortfall = wanted - limit(l, gain, ceiling);
  }
  if (shortfall > 0.5)
    job_note(job, "the loudness is about %.1f LUFS, as more would need too much limiting",
             job->options->loudness - shortfall);
}

void loudness_apply(Loudness *l, float *samples, size_t count) {
  for (size_t i = 0; i < count && l->position / l->step_length < l->count; i++, l->position++) {
    const Step *step = &l->steps[l->position / l->step_length];
    const float along = (float)(l->position % l->step_length) / (float)l->step_length;
    for (size_t c = 0; c < l->channels; c++)
      samples[i * l->channels + c] *= step[0].gain + along * (step[1].gain - step[0].gain);
  }
}
