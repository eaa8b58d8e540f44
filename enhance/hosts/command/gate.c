#include "gate.h"

#include <libavutil/common.h>

/* Speech needs this many blocks' worth within two blocks either way. Less is a passing likeness. */
constexpr float LEAST_SPEECH = 0.8f;
/* A block is mere background if this share of it is steady, and it is at most this much louder than
 * the noise behind the speech. */
constexpr float STEADY_SHARE = 0.5f;
constexpr float BACKGROUND_MARGIN = 4;

void hear_hop(Heard *heard, const Enh *enh, float share) {
  EnhLevels levels;
  enh_get_levels(enh, &levels);

  heard->speech += levels.speech_probability > 0.5 && levels.input_power > 0 ? share : 0;
  heard->power += share * (float)levels.input_power;
  heard->noise += share * (float)levels.noise_power;
}

void gate_add(Gate *gate, Heard heard) {
  if (gate->count == gate->capacity)
    gate->heard = need(reallocarray(gate->heard, gate->capacity += 4096, sizeof heard));
  gate->heard[gate->count++] = heard;
}

bool gate_hears_speech(const Gate *gate, int64_t block, int64_t horizon) {
  float sum = 0;
  for (int64_t i = FFMAX(block - 2, 0); i < FFMIN(block + 3, horizon); i++)
    sum += gate->heard[i].speech;
  return gate->heard[block].speech > 0 && sum >= LEAST_SPEECH;
}

static float background_share(const Gate *gate, int64_t from, int64_t to) {
  float count = 0;
  for (const Heard *heard = gate->heard + from; heard < gate->heard + to; heard++)
    if (heard->noise >= STEADY_SHARE * heard->power &&
        (gate->background == 0 || heard->power <= BACKGROUND_MARGIN * gate->background))
      count++;
  return count / (float)(to - from);
}

bool gate_cleans(Gate *gate, int64_t block, int64_t lookahead) {
  /* More may be known, but how much depends on the number of cores. */
  const int64_t horizon = FFMIN(gate->count, block + lookahead + 1);
  int64_t speech = block;
  while (speech < horizon && !gate_hears_speech(gate, speech, horizon))
    speech++;
  if (speech == block) {
    gate->quiet_from = block + 1;
    gate->background += (gate->heard[block].noise - gate->background) *
                        (gate->background == 0 ? 1 : 1.0f / LONG_STRETCH);
  }
  const bool opens = gate->quiet_from == 0;
  const bool closes = speech == horizon && horizon <= block + lookahead;
  const bool is_long = speech - gate->quiet_from >= LONG_STRETCH / (opens || closes ? 2 : 1);
  const bool touches_speech =
      (!opens && block <= gate->quiet_from) || (speech < horizon && speech <= block + 1);
  /* A pause that holds only the noise behind the speech is cleaned, however long it is. The two
   * thresholds keep a doubtful stretch from going back and forth. */
  gate->is_leaving = is_long && !touches_speech &&
                     background_share(gate, FFMAX(gate->quiet_from, speech - LONG_STRETCH),
                                      speech) < (gate->is_leaving ? 0.8f : 0.5f);
  return !gate->is_leaving;
}
