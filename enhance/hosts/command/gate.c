#include "gate.h"

#include <libavutil/common.h>

/* The model takes some instruments for a voice, so its word counts only from this probability up,
 * and only as far as the pitches glide: it is void when this share of them holds. */
constexpr float UNSURE = 0.5f;
constexpr float MOST_HELD = 0.7f;
/* This much in one block is speech, so that a single word counts. */
constexpr float LEAST_SPEECH = 0.1f;
/* The blocks within reach either way are music if they have this share of notes. */
constexpr int REACH = 8;
constexpr float LEAST_NOTES = 0.3f;
/* In music, speech must glide more, stand out, and fill this share of those blocks. */
constexpr float MOST_HELD_IN_MUSIC = 0.55f;
constexpr float STANDS_OUT = 0.6f;
constexpr float LEAST_SPEECH_IN_MUSIC = 0.06f;
/* Ratios of power to the noise behind the speech: a pause has at most this much, */
constexpr float LOUDEST_PAUSE = 4;
/* and speech at least this much. Music that passed for speech has less, and tells us nothing. */
constexpr float QUIETEST_TALK = 1.5f;

void hear_hop(Heard *heard, const Enh *enh, float share) {
  EnhLevels levels;
  enh_get_levels(enh, &levels);
  heard->speech += share * (float)levels.speech_probability;
  heard->power += share * (float)levels.input_power;
  heard->noise += share * (float)levels.noise_power;
}

void gate_add(Gate *gate, Heard heard) {
  if (gate->count == gate->capacity)
    gate->heard = need(reallocarray(gate->heard, gate->capacity += 4096, sizeof heard));
  gate->heard[gate->count++] = heard;
}

static float gliding_speech(const Heard *heard, float held) {
  return av_clipf((heard->speech - UNSURE) / (1 - UNSURE), 0, 1) * av_clipf(1 - held, 0, 1);
}

float speech_in(const Heard *heard) {
  return gliding_speech(heard, heard->holding.held / MOST_HELD);
}

/* A change of note looks like a glide, so the blocks on either side must agree. */
static float speech_in_music(const Gate *gate, int64_t block, int64_t horizon) {
  float held = 0, kept = 1e-6f;
  for (int64_t i = FFMAX(block - 1, 0); i < FFMIN(block + 2, horizon); i++) {
    held += gate->heard[i].holding.kept * gate->heard[i].holding.held;
    kept += gate->heard[i].holding.kept;
  }
  return gliding_speech(&gate->heard[block], held / kept / MOST_HELD_IN_MUSIC) *
         fminf(gate->heard[block].holding.kept / STANDS_OUT, 1);
}

static bool hears_speech(const Gate *gate, int64_t block, int64_t horizon) {
  if (speech_in(&gate->heard[block]) < LEAST_SPEECH)
    return false;
  float count = 0, notes = 0, speech = 0;
  for (int64_t i = FFMAX(block - REACH, 0); i < FFMIN(block + REACH + 1, horizon); i++) {
    count++;
    notes += gate->heard[i].holding.notes;
    speech += speech_in_music(gate, i, horizon);
  }
  return notes < LEAST_NOTES * count || (speech_in_music(gate, block, horizon) >= LEAST_SPEECH &&
                                         speech >= LEAST_SPEECH_IN_MUSIC * count);
}

bool gate_is_in_doubt(const Gate *gate) {
  float holding = 0;
  for (const Heard *heard = gate->heard; heard < gate->heard + gate->count; heard++)
    holding += fmaxf(heard->holding.notes, heard->holding.held);
  return gate->count < REACH ||
         (gate->count < LONG_STRETCH / 2 && holding <= LEAST_NOTES * (float)gate->count);
}

int gate_learn(Gate *gate, int64_t horizon, bool is_end) {
  int count = 0;
  for (Talk *talk = &gate->talk; gate->learned < horizon - (is_end ? 0 : REACH); gate->learned++)
    if (hears_speech(gate, gate->learned, horizon)) {
      const Heard *heard = &gate->heard[gate->learned];
      talk->blocks = FFMIN(talk->blocks + 1, LONG_STRETCH);
      talk->power += (heard->power - talk->power) / talk->blocks;
      talk->noise += (heard->noise - talk->noise) / talk->blocks;
      count++;
    }
  return count;
}

/* The share of the blocks that are no music, and no louder than the noise behind the speech. */
static float pause_share(const Gate *gate, int64_t from, int64_t to) {
  const float noise = gate->talk.power >= QUIETEST_TALK * gate->talk.noise ? gate->talk.noise : 0;
  float count = 0;
  for (const Heard *heard = gate->heard + from; heard < gate->heard + to; heard++)
    count += (float)(heard->power <= LOUDEST_PAUSE * noise && heard->holding.notes < LEAST_NOTES);
  return count / (float)(to - from);
}

bool gate_cleans(Gate *gate, int64_t block, int64_t lookahead) {
  /* More may be known, but how much depends on the number of cores. */
  const int64_t horizon = FFMIN(gate->count, block + lookahead + 1);
  const bool sees_end = horizon <= block + lookahead;
  gate_learn(gate, horizon, sees_end);
  int64_t speech = block;
  while (speech < horizon && !hears_speech(gate, speech, horizon))
    speech++;
  if (speech == block)
    gate->quiet_from = block + 1;
  const bool opens = gate->quiet_from == 0, closes = speech == horizon && sees_end;
  const bool is_long = speech - gate->quiet_from >= LONG_STRETCH / (opens || closes ? 2 : 1);
  const bool touches_speech =
      (!opens && block <= gate->quiet_from) || (speech < horizon && speech <= block + 1);
  /* A pause is cleaned, however long it is. The two thresholds keep a doubtful stretch from going
   * back and forth. */
  gate->is_leaving = is_long && !touches_speech &&
                     pause_share(gate, FFMAX(gate->quiet_from, speech - LONG_STRETCH), speech) <
                         (gate->is_leaving ? 0.8f : 0.5f);
  return !gate->is_leaving;
}
