#include "prior/corrections.h"

#include <math.h>

#include "prior/bands.h"

enum { FIRST_VOICE_BAND = 5 };
#define CLEAN_MEMORY_SHARE 0.01f
#define CLEAN_SHARE 3e-5f

#define OFFSET_MEMORY_SHARE 0.03f
#define OFFSET_SHARE 0.9f

#define DOUBT_BOOST 5.0f
#define DOUBT_FADE_FRAMES 6.0f
#define DOUBT_END_FRAMES 17.0f

/* Until it has heard some noise the network can only guess, and a lost first word is the worse
 * mistake. Sure noise stays suppressed. */
static void favour_speech_at_first(float *wiener, float frames) {
  if (frames >= DOUBT_END_FRAMES)
    return;
  const float boost = powf(DOUBT_BOOST, fminf((DOUBT_END_FRAMES - frames) / DOUBT_FADE_FRAMES, 1));
  for (int b = 0; b < ENH_BANDS; b++)
    wiener[b] = fminf(boost * wiener[b] / (1 + (boost - 1) * wiener[b]), fmaxf(wiener[b], 0.999f));
}

/* Many clean recordings have a rumble too low to hear. Where nothing else needs removing it stays,
 * so that they come back as they were. Mains hum lies higher, and still goes. */
static void spare_clean_recordings(float *wiener, const EnhFrame *frame) {
  EnhMemory *memory = frame->memory;
  const float *power = frame->bins->power;
  const double bins_per_band = ENH_LINEAR_BAND_HZ / enh_bin_hz(frame->framing);
  float heard = 0, removed = 0;
  for (int b = FIRST_VOICE_BAND; b < ENH_LINEAR_BANDS; b += 2) {
    const float value = power[(size_t)(b * bins_per_band)], share = 1 - wiener[b];
    heard += value;
    removed += value * share * share * share * share;
  }
  memory->heard += CLEAN_MEMORY_SHARE * (heard - memory->heard);
  memory->removed += CLEAN_MEMORY_SHARE * (removed - memory->removed);
  memory->rumble += CLEAN_MEMORY_SHARE * (power[0] - power[2] - memory->rumble);
  if (memory->removed < CLEAN_SHARE * memory->heard && memory->rumble > 0)
    wiener[0] = wiener[1] = 0.99f;
}

/* The network leaves a DC offset alone, and so is slow to remove deep rumble. Unless the lowest bin
 * does hold an offset, the bands under the voice open only as far as the voice's own do. */
static void remove_rumble_in_pauses(float *wiener, const EnhFrame *frame) {
  EnhMemory *memory = frame->memory;
  const float lowest = frame->spectra[0].re[0];
  memory->offset += OFFSET_MEMORY_SHARE * (lowest - memory->offset);
  memory->offset_size += OFFSET_MEMORY_SHARE * (fabsf(lowest) - memory->offset_size);
  if (fabsf(memory->offset) > OFFSET_SHARE * memory->offset_size)
    return;
  float voice = 0;
  for (int b = FIRST_VOICE_BAND; b < ENH_LINEAR_BANDS; b += 2)
    voice = wiener[b] > voice ? wiener[b] : voice;
  const float most = voice * voice;
  for (int b = 0; b < FIRST_VOICE_BAND - 1; b++)
    wiener[b] = wiener[b] < most ? wiener[b] : most;
}

void enh_correct_network(float *wiener, const EnhFrame *frame, float frames) {
  remove_rumble_in_pauses(wiener, frame);
  favour_speech_at_first(wiener, frames);
  spare_clean_recordings(wiener, frame);
}
