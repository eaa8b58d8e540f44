#include "pitches.h"

#include <libavutil/common.h>
#include <libavutil/tx.h>

/* Frames of 64 ms at about 8 kHz, and their bins from 60 Hz to 3 kHz. */
enum { RATE = 8000, FRAME = 512, FRAMES_IN_BLOCK = 4, FIRST_BIN = 4, BINS = 194 };
/* The main lobe of a steady partial reaches this many bins either way. */
constexpr int LOBE = 2;
constexpr int HUM_FRAMES = 32;

struct Pitches {
  AVTXContext *transform;
  av_tx_fn run;
  size_t channels, step; /* `step` samples are summed into one */
  float from_input, from_output;
  int frames;
  /* One complex transform serves both: the input is the real part, and the speech the imaginary. */
  alignas(64) AVComplexFloat frame[FRAME], bins[FRAME];
  float window[FRAME], hum[BINS], last_input[BINS], last_speech[2][BINS];
};

typedef struct {
  float common, all;
} Likeness;

Pitches *pitches_new(int rate, int channels, const EnhControls *controls) {
  Pitches *p = memset(need(aligned_alloc(64, sizeof *p)), 0, sizeof *p);
  p->channels = channels;
  p->step = (rate + RATE / 2) / RATE;
  /* The speech is the output, less the noise that the controls leave in it. */
  const float left = fminf((float)pow(10, -controls->max_attenuation_db / 20), 0.99f);
  p->from_output = (controls->residual ? -1.0f : 1.0f) / (1 - left);
  p->from_input = ((float)controls->residual - left) / (1 - left);
  for (int i = 0; i < FRAME; i++)
    p->window[i] = (float)(0.5 - 0.5 * cos(2 * M_PI * i / FRAME));
  av_tx_init(&p->transform, &p->run, AV_TX_FLOAT_FFT, 0, FRAME, &(float){1}, 0);
  need(p->transform);
  return p;
}

void pitches_free(Pitches *p) {
  if (p)
    av_tx_uninit(&p->transform);
  free(p);
}

static void fill_frame(Pitches *p, const float *input, const float *output, size_t from,
                       size_t length) {
  for (int i = 0; i < FRAME; i++, from += p->step) {
    float in = 0, out = 0;
    for (size_t k = from * p->channels; k < FFMIN(from + p->step, length) * p->channels; k++) {
      in += input[k];
      out += output[k];
    }
    const float weight = p->window[i], speech = p->from_input * in + p->from_output * out;
    p->frame[i] = fabsf(in) + fabsf(out) < 1e8f ? (AVComplexFloat){weight * in, weight * speech}
                                                : (AVComplexFloat){};
  }
}

/* By how much each bin stands out from those around it. The sign picks the real or the imaginary
 * part's spectrum. Returns its power. */
static float find_peaks(const Pitches *p, float sign, float peaks[BINS]) {
  float sizes[BINS + 2 * LOBE], sum = 0;
  for (int i = 0, k = FIRST_BIN - LOBE; i < BINS + 2 * LOBE; i++, k++) {
    const float re = p->bins[k].re + sign * p->bins[FRAME - k].re;
    const float im = p->bins[k].im - sign * p->bins[FRAME - k].im;
    sum += re * re + im * im;
    sizes[i] = sqrtf(sqrtf(re * re + im * im));
  }
  for (int i = 0; i < BINS; i++)
    peaks[i] = sizes[i + LOBE] - (sizes[i] + sizes[i + 2 * LOBE]) / 2;
  return sum;
}

/* The peaks then take the place of the earlier ones. */
static void compare(Likeness *likeness, const float peaks[BINS], float earlier[BINS]) {
  for (int i = 0; i < BINS; i++) {
    likeness->common += peaks[i] * earlier[i];
    likeness->all += (peaks[i] * peaks[i] + earlier[i] * earlier[i]) / 2;
    earlier[i] = peaks[i];
  }
}

static float share(Likeness likeness) { return likeness.common / (likeness.all + 1e-20f); }

/* Only as far as it is there. In a sudden silence, its absence would seem to hold. */
static void remove_hum(Pitches *p, float peaks[BINS]) {
  Likeness present = {};
  p->frames = FFMIN(p->frames + 1, HUM_FRAMES);
  for (int i = 0; i < BINS; i++) {
    p->hum[i] += (peaks[i] - p->hum[i]) / (float)p->frames;
    present.common += peaks[i] * p->hum[i];
    present.all += p->hum[i] * p->hum[i];
  }
  const float amount = av_clipf(share(present), 0, 1);
  for (int i = 0; i < BINS; i++)
    peaks[i] -= amount * p->hum[i];
}

Holding pitches_measure(Pitches *p, const float *input, const float *output, size_t length) {
  Likeness notes = {}, held = {}, kept = {};
  const size_t slack = length - FFMIN(FRAME * p->step, length);
  for (int frame = 0; frame < FRAMES_IN_BLOCK; frame++) {
    fill_frame(p, input, output, frame * slack / (FRAMES_IN_BLOCK - 1), length);
    p->run(p->transform, p->bins, p->frame, sizeof(AVComplexFloat));
    float peaks[BINS];
    kept.all += find_peaks(p, 1, peaks);
    remove_hum(p, peaks);
    compare(&notes, peaks, p->last_input);
    kept.common += find_peaks(p, -1, peaks);
    compare(&held, peaks, p->last_speech[frame % 2]); /* a vowel may hold for one frame */
  }
  return (Holding){share(notes), share(held), share(kept)};
}
