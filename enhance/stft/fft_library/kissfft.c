#include "stft/fft_library/plan.h"

#include <kiss_fft.h>
#include <math.h>

#include "support/memory.h"

/* KISS FFT allocates in each transform whose size has a prime factor above 5. Ours can have this
 * one, so there it transforms that many interleaved parts, and we join them. */
enum { LARGE_FACTOR = 11 };

struct EnhFftPlan {
  size_t points, parts;
  kiss_fft_cfg part;
  kiss_fft_cpx *turns; /* for each part, its weight in each bin */
};

/* KISS FFT is scalar, so our vector kernels take every level that fills whole vectors. */
bool enh_fft_is_faster_in_halves(size_t points) { return points > 64 && points % ENH_BLOCK == 0; }

static void fill_turns(const EnhFftPlan *plan, EnhFftDirection direction) {
  for (size_t part = 0; part < plan->parts; part++)
    for (size_t bin = 0; bin < plan->points; bin++) {
      const double angle = direction * 2 * M_PI * (double)(part * bin) / (double)plan->points;
      plan->turns[part * plan->points + bin] = (kiss_fft_cpx){(float)cos(angle), (float)sin(angle)};
    }
}

EnhFftPlan *enh_fft_plan_create(size_t points, EnhFftDirection direction) {
  const size_t parts = points % LARGE_FACTOR == 0 ? LARGE_FACTOR : 1;
  const int length = (int)(points / parts), backward = direction == ENH_FFT_BACKWARD;
  size_t bytes = 0;
  kiss_fft_alloc(length, backward, nullptr, &bytes);
  EnhFftPlan *plan = enh_allocate(sizeof *plan + parts * points * sizeof *plan->turns + bytes);
  if (!plan)
    return nullptr;
  *plan = (EnhFftPlan){.points = points, .parts = parts, .turns = (kiss_fft_cpx *)(plan + 1)};
  plan->part = kiss_fft_alloc(length, backward, plan->turns + parts * points, &bytes);
  fill_turns(plan, direction);
  return plan;
}

void enh_fft_plan_destroy(EnhFftPlan *plan) { enh_free(plan); }

static void add_turned(kiss_fft_cpx *restrict sums, const kiss_fft_cpx *restrict values,
                       const kiss_fft_cpx *restrict turns, size_t count) {
  for (size_t i = 0; i < count; i++) {
    sums[i].r += values[i].r * turns[i].r - values[i].i * turns[i].i;
    sums[i].i += values[i].r * turns[i].i + values[i].i * turns[i].r;
  }
}

void enh_fft_plan_run(EnhFftPlan *plan, float *from, float *to) {
  kiss_fft_cpx *const in = (kiss_fft_cpx *)from, *const out = (kiss_fft_cpx *)to;
  const size_t length = plan->points / plan->parts;
  for (size_t part = 0; part < plan->parts; part++)
    kiss_fft_stride(plan->part, in + part, out + part * length, (int)plan->parts);
  if (plan->parts == 1)
    return;
  enh_clear(from, 2 * plan->points);
  for (size_t part = 0; part < plan->parts; part++)
    for (size_t bin = 0; bin < plan->points; bin += length)
      add_turned(in + bin, out + part * length, plan->turns + part * plan->points + bin, length);
  enh_copy(to, from, 2 * plan->points);
}
