/* Finds the long stretches that hold no speech, such as music, so that they can be left alone. */
#pragma once

#include "job.h"

/* Audio is judged in blocks of about this length. */
constexpr double BLOCK_SECONDS = 0.25;
/* A stretch of this many blocks is long. The gate looks as far ahead, if memory allows. */
constexpr int64_t LONG_STRETCH = 40;

/* What the model heard in a block. */
typedef struct {
  float speech;       /* the share of its time */
  float power, noise; /* of the input, and of the steady sound in it */
} Heard;

typedef struct {
  Heard *heard;
  int64_t count, capacity;
  int64_t quiet_from; /* the block after the last speech */
  float background;   /* the power of the noise behind the speech; 0 until it is known */
  bool is_leaving;
} Gate;

/* Adds the handle's last hop, which is `share` of the block. */
void hear_hop(Heard *heard, const Enh *enh, float share);
void gate_add(Gate *gate, Heard heard);
/* Judged by the blocks before `horizon`. */
bool gate_hears_speech(const Gate *gate, int64_t block, int64_t horizon);
/* Call for each block in turn, once the gate has `lookahead` more blocks or all that there are. */
bool gate_cleans(Gate *gate, int64_t block, int64_t lookahead);
