/* The multi-dimensional family (Plourde 2009, chapter 7), with the speech correlation matrix
 * reduced to its diagonal and the rank-one term from the last frame. */
#include <math.h>

#include "gain/rules.h"
#include "support/error.h"

/* Sec. 8.5.1: speech is voiced below the first rate of zero crossings and unvoiced above the
 * second. */
constexpr float VOICED_CROSSINGS = 3500.0f;
constexpr float UNVOICED_CROSSINGS = 6000.0f;
constexpr double CROSSING_BAND_HZ = 8000.0;
constexpr float ACTIVE_POWER_RATIO = 1.5f;

/* The autocorrelation must not wrap around, so it takes a transform of twice the size. */
typedef struct {
  float *lag_window, *cosine, *in_band;
  float *frame, *packed, *periodogram, *diagonal, *share, *last_power;
  EnhSpectrum spectrum;
} Work;

static void lay_out(Work *work, EnhArena *arena, const EnhFraming *f) {
  const size_t long_bins = enh_padded(f->size + 1);
  enh_take(arena, sizeof *work);
  work->lag_window = enh_take_floats(arena, f->size);
  work->frame = enh_take_floats(arena, 2 * f->size + ENH_BLOCK);
  work->packed = enh_take_floats(arena, 2 * f->size + ENH_BLOCK);
  float **const long_arrays[] = {&work->spectrum.re, &work->spectrum.im, &work->periodogram};
  for (size_t i = 0; i < sizeof long_arrays / sizeof *long_arrays; i++)
    *long_arrays[i] = enh_take_floats(arena, long_bins);
  float **const arrays[] = {&work->cosine, &work->in_band, &work->diagonal, &work->share,
                            &work->last_power};
  for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
    *arrays[i] = enh_take_floats(arena, f->padded);
}

static EnhStatus prepare(EnhRulePlan *plan, const EnhFraming *f, EnhError *error) {
  EnhArena arena = {0};
  lay_out(&(Work){0}, &arena, f);
  Work *work = plan->work = enh_allocate(arena.used);
  if (!work)
    return enh_out_of_memory(error);
  lay_out(work, &(EnhArena){.base = (char *)work}, f);
  /* Only lags of one sign are kept, so they count twice, and the real part is the result. */
  for (size_t lag = 0; lag < f->analysis; lag++)
    work->lag_window[lag] =
        (float)((lag ? 2 : 1) * (1 - (double)lag / (double)f->analysis) / (2.0 * (double)f->size));
  for (size_t k = 0; k < f->bins && (double)k * enh_bin_hz(f) <= CROSSING_BAND_HZ; k++) {
    work->cosine[k] = (float)cos(M_PI * (double)k * enh_bin_hz(f) / CROSSING_BAND_HZ);
    work->in_band[k] = 1;
  }
  plan->state_size = 2 * f->padded * sizeof(float);
  EnhStatus status = ENH_OK;
  plan->table = enh_fft_acquire(2 * f->size, &status, error);
  return status;
}

/* The diagonal of F Toeplitz(r) F^H (eq. 7.45) is the transform of r under a triangular window. */
static void find_diagonal(const EnhFrame *frame, const Work *work, const EnhFft *long_fft) {
  const EnhKernels *kernels = frame->kernels;
  const size_t size = frame->framing->size, long_bins = enh_padded(size + 1);
  for (size_t c = 0; c < frame->channel_count; c++) {
    enh_channel_window(&frame->channels[c], kernels, frame->stft, frame->framing->lookahead,
                       work->frame);
    enh_clear(work->frame + size, size);
    enh_fft_forward(long_fft, kernels, work->frame, work->packed, work->spectrum);
    kernels->spectrum->add_power(work->periodogram, work->spectrum, c ? 1 : 0,
                                 1 / (float)frame->channel_count, long_bins);
  }
  for (size_t k = 0; k < long_bins; k++)
    work->spectrum.re[k] = 1;
  enh_clear(work->spectrum.im, long_bins);
  enh_fft_inverse(long_fft, kernels, work->spectrum, work->periodogram, work->packed, work->frame);
  kernels->samples->multiply(work->frame, work->frame, work->lag_window, size);
  enh_fft_forward(frame->stft->fft, kernels, work->frame, work->packed,
                  (EnhSpectrum){work->diagonal, work->spectrum.im});
}

/* How far the bins are taken to be correlated. The crossing rate comes from the spectrum, so that
 * it means the same at any sample rate. */
static float voicing(const EnhFrame *frame, const Work *work) {
  const EnhSpectrumKernels *kernels = frame->kernels->spectrum;
  const size_t bins = enh_bins_up_to(frame->framing, CROSSING_BAND_HZ);
  const float power = kernels->dot(frame->bins->power, work->in_band, bins);
  if (!(power > ACTIVE_POWER_RATIO * kernels->dot(frame->bins->noise, work->in_band, bins)))
    return 1;
  const float correlation = kernels->dot(frame->bins->power, work->cosine, bins) / power;
  const float crossings =
      (float)(2 * CROSSING_BAND_HZ / M_PI) * acosf(fmaxf(fminf(correlation, 1), -1));
  return fmaxf(fminf((UNVOICED_CROSSINGS - crossings) / (UNVOICED_CROSSINGS - VOICED_CROSSINGS), 1),
               0);
}

static void apply(const EnhRulePlan *plan, void *state, const EnhFrame *frame) {
  const EnhParams *p = plan->params;
  const Work *work = plan->work;
  find_diagonal(frame, work, plan->table);
  const EnhMultidimFrame settings = {
      .smoothing = plan->smoothing,
      .delta = (float)p->multidim_coupling * (p->multidim_voicing ? voicing(frame, work) : 1),
      .blend = (float)p->multidim_blend,
      .floor = frame->least_gain,
      .complex_output = p->multidim_complex,
      .diagonal = work->diagonal,
      .share = work->share,
      .last_power = work->last_power,
      .last_bin = frame->framing->bins - 1,
  };
  frame->kernels->gain->multidim(frame->bins, &settings, frame->spectra, state,
                                 frame->channel_count, frame->framing->padded);
}

const EnhRule enh_multidim_rule = {.prepare = prepare, .apply = apply};
