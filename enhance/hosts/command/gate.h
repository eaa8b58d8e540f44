/* Finds the long stretches that hold no speech, such as music, so that they can be left alone. */
#pragma once

#include "pitches.h"

/* Audio is judged in blocks of about this length. */
constexpr double BLOCK_SECONDS = 0.25;
/* A stretch of this many blocks is long. The gate looks as far ahead, if memory allows. */
constexpr int64_t LONG_STRETCH = 40;

/* What was heard in a block. */
typedef struct {
  float speech;       /* the model's mean probability */
  float power, noise; /* of the input, and of the noise in it */
  Holding holding;
} Heard;

/* Running means over the blocks with speech. */
typedef struct {
  float blocks, power, noise;
} Talk;

typedef struct {
  Heard *heard;
  int64_t count, capacity;
  int64_t learned; /* `talk` has the blocks before this one */
  Talk talk;
  int64_t quiet_from; /* the block after the last speech */
  bool is_leaving;
} Gate;

/* Adds the handle's last hop, which is `share` of the block. */
void hear_hop(Heard *heard, const Enh *enh, float share);
/* How much a block sounds like speech, from 0 to 1, if no music is near. */
float speech_in(const Heard *heard);
void gate_add(Gate *gate, Heard heard);
/* Adds to `talk` the blocks that can be judged before `horizon`, and counts those with speech. */
int gate_learn(Gate *gate, int64_t horizon, bool is_end);
/* Whether all that was heard is too short to be left alone, and is not plainly music. */
bool gate_is_in_doubt(const Gate *gate);
/* Call for each block in turn, once the gate has `lookahead` more blocks or all that there are. */
bool gate_cleans(Gate *gate, int64_t block, int64_t lookahead);
