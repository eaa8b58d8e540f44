#include "cleaner.h"

#include <pthread.h>

#include "settings.h"

/* In blocks. */
enum { CHUNK = 64, WARM_UP = 4, SHORTEST_CHUNK = 24, SERIAL_CHUNK = 16, OPENING = 12 };
constexpr double MEMORY_BYTES = 80e6;
constexpr double SEAM_SECONDS = 0.04;
constexpr double KEEP_FADE_SECONDS = 0.05;

typedef struct {
  Cleaner *cleaner;
  pthread_t thread;
  bool is_running;
  Enh *enh;
  int64_t first, last; /* it cleans the blocks from `first` to before `last` */
  int64_t fed, end;    /* in samples: where the handle is, and how far the input has been read */
  float *scratch;      /* a block; in the end, the samples after `last`, for the seam */
} Worker;

struct Cleaner {
  Cleaning plan;
  Decoder *decoder;
  int64_t first_position; /* the decoder's, when we began */
  size_t channels, hop, block_length, seam_length;
  int64_t chunk, lookahead, ring_size;
  bool is_serial; /* one handle runs through the whole track */
  Block *ring;
  Worker *workers;
  float *seam;
  int64_t samples, read, started, finished, given; /* samples read; then counts of blocks */
  bool is_read, was_cleaning;
  Pitches *pitches;
  Gate gate;
  Range *left_alone;
  size_t left_count;
};

static Block *block_at(const Cleaner *c, int64_t index) { return &c->ring[index % c->ring_size]; }

static void feed(Worker *w, float *out, size_t count) {
  const Cleaner *c = w->cleaner;
  for (size_t part; count > 0; count -= part, out += part * c->channels, w->fed += (int64_t)part) {
    const size_t offset = w->fed % c->block_length;
    const bool has_input = w->fed < w->end;
    part = has_input ? FFMIN3(count, c->block_length - offset, (size_t)(w->end - w->fed)) : count;
    const Block *block = block_at(c, w->fed / (int64_t)c->block_length);
    enh_process(w->enh, has_input ? block->dry + offset * c->channels : nullptr, out, part);
  }
}

/* The noise tracker would take a first word for noise, so it first hears the opening backwards.
 * The networks need no such help, and reversed speech misleads them. */
static void hear_opening_backwards(Worker *w) {
  const Cleaner *c = w->cleaner;
  const size_t length = c->block_length;
  size_t left = FFMIN(OPENING * length, (size_t)w->end) / c->hop * c->hop;
  while (left > 0) {
    for (size_t i = 0; i < c->hop; i++, left--)
      memcpy(w->scratch + i * c->channels,
             block_at(c, (int64_t)((left - 1) / length))->dry + (left - 1) % length * c->channels,
             c->channels * sizeof(float));
    enh_process(w->enh, w->scratch, w->scratch, c->hop);
  }
}

static void warm_up(Worker *w) {
  const int64_t length = (int64_t)w->cleaner->block_length;
  enh_reset(w->enh, ENH_RESET_ALL);
  w->fed = FFMAX(w->first - WARM_UP, 0) * length;
  if (w->first == 0 && !uses_network(w->cleaner->plan.settings))
    hear_opening_backwards(w);
  while (w->fed < w->first * length)
    feed(w, w->scratch, length);
  feed(w, w->scratch, enh_latency(w->enh));
}

static void *clean_chunk(void *worker) {
  Worker *w = worker;
  const Cleaner *c = w->cleaner;
  if (w->first == 0 || !c->is_serial)
    warm_up(w);
  for (int64_t i = w->first; i < w->last && !interrupted; i++) {
    Block *block = block_at(c, i);
    for (size_t at = 0; at < block->length; at += c->hop) {
      feed(w, block->wet + at * c->channels, c->hop);
      if (c->plan.is_gated)
        hear_hop(&block->heard, w->enh, (float)c->hop / (float)c->block_length);
    }
  }
  feed(w, w->scratch, c->seam_length);
  return nullptr;
}

static void read_blocks(Cleaner *c, int64_t until) {
  const size_t size = c->block_length * c->channels * sizeof(float);
  while (c->read < until && !c->is_read) {
    Block *block = block_at(c, c->read);
    *block = (Block){.dry = need(malloc(size)), .wet = need(malloc(size))};
    const size_t wanted = FFMIN((int64_t)c->block_length, c->plan.length - c->samples);
    block->length = decoder_read(c->decoder, block->dry, wanted);
    c->samples += (int64_t)block->length;
    c->is_read = block->length < c->block_length;
    c->read += block->length > 0;
  }
}

static Worker *worker_at(const Cleaner *c, int64_t block) {
  return &c->workers[block / c->chunk % c->plan.threads];
}

static void start_chunks(Cleaner *c) {
  while (c->started - c->finished < c->plan.threads * c->chunk) {
    read_blocks(c, c->started + c->chunk + 1); /* one more, for the latency and the seam */
    Worker *w = worker_at(c, c->started);
    if (c->started == c->read)
      return;
    if (!w->enh)
      enh_create_from(c->plan.settings, &w->enh, nullptr); /* the first had the same settings */
    need(w->enh);
    w->first = c->started;
    w->last = c->started = FFMIN(c->started + c->chunk, c->read);
    w->end = c->samples;
    w->is_running = pthread_create(&w->thread, nullptr, clean_chunk, w) == 0;
    if (!w->is_running)
      clean_chunk(w);
  }
}

static void join(Worker *w) {
  if (w->is_running)
    pthread_join(w->thread, nullptr);
  w->is_running = false;
}

static void finish_chunk(Cleaner *c) {
  Worker *w = worker_at(c, c->finished);
  join(w);
  const Block *first = block_at(c, w->first);
  for (size_t i = 0; w->first > 0 && i < FFMIN(c->seam_length, first->length); i++)
    for (size_t k = i * c->channels; k < (i + 1) * c->channels; k++)
      first->wet[k] = c->seam[k] + (first->wet[k] - c->seam[k]) * (float)i / (float)c->seam_length;
  memcpy(c->seam, w->scratch, c->seam_length * c->channels * sizeof(float));
  for (int64_t i = w->first; i < w->last && c->plan.is_gated; i++) {
    Block *block = block_at(c, i);
    block->heard.holding = pitches_measure(c->pitches, block->dry, block->wet, block->length);
    gate_add(&c->gate, block->heard);
  }
  c->finished = w->last;
}

/* Moves a sample towards what it is when left alone: itself, or no residual at all. */
static void blend(const Cleaner *c, const Block *block, size_t sample, float cleaned) {
  const bool is_residual = c->plan.settings->controls.residual;
  for (size_t k = sample * c->channels; k < (sample + 1) * c->channels; k++) {
    const float alone = is_residual ? 0 : block->dry[k];
    block->wet[k] = cleaned <= 0 ? alone : alone + cleaned * (block->wet[k] - alone);
  }
}

static void apply_gate(Cleaner *c, const Block *block, double seconds) {
  const bool cleans = gate_cleans(&c->gate, c->given, c->lookahead);
  const float from = (float)(c->given == 0 ? cleans : c->was_cleaning), to = cleans;
  for (size_t i = 0; from + to < 2 && i < block->length; i++)
    blend(c, block, i, from + (to - from) * (float)i / (float)c->block_length);
  if (!cleans && (c->was_cleaning || c->given == 0))
    APPEND(c->left_alone, c->left_count, (Range){seconds, seconds});
  if (!cleans)
    c->left_alone[c->left_count - 1].to = seconds + (double)block->length / c->decoder->rate;
  c->was_cleaning = cleans;
}

/* The fades lie outside the range, so that all of it is untouched. */
static void keep_range(const Cleaner *c, const Block *block, int64_t position, Range range) {
  const int64_t fade = lround(KEEP_FADE_SECONDS * c->decoder->rate);
  const int64_t from = decoder_position_of(c->decoder, range.from) - position;
  const int64_t to = decoder_position_of(c->decoder, range.to) - position;
  for (int64_t i = FFMAX(from - fade, 0); i < FFMIN(to + fade, (int64_t)block->length); i++)
    blend(c, block, i, (float)FFMAX(from - i, i - to) / (float)fade);
}

static void release(Block *block) {
  free(block->dry);
  free(block->wet);
  *block = (Block){};
}

const Block *cleaner_read(Cleaner *c) {
  if (c->given > 0)
    release(block_at(c, c->given - 1));
  const Block *block = block_at(c, c->given);
  if (!c->plan.settings) {
    read_blocks(c, c->given + 1);
    if (c->given == c->read)
      return nullptr;
    memcpy(block->wet, block->dry, block->length * c->channels * sizeof(float));
    c->given++;
    return block;
  }
  for (start_chunks(c); c->finished <= c->given + c->lookahead && c->finished < c->started;
       start_chunks(c))
    finish_chunk(c);
  if (c->given == c->finished || !job_goes_on(c->decoder->job))
    return nullptr;
  const int64_t position = c->first_position + c->given * (int64_t)c->block_length;
  if (c->plan.is_gated)
    apply_gate(c, block, (double)(c->decoder->start + position) / c->decoder->rate);
  const Options *options = c->decoder->job->options;
  for (size_t i = 0; i < options->keep_count; i++)
    keep_range(c, block, position, options->keep[i]);
  c->given++;
  return block;
}

/* The more samples a second, the shorter the chunks and the fewer the threads. */
static void share_memory(Cleaner *c) {
  const EnhSettings *settings = c->plan.settings;
  const int64_t blocks =
      (int64_t)(MEMORY_BYTES / (2 * sizeof(float) * BLOCK_SECONDS * c->plan.all_channels_rate));
  c->lookahead = c->plan.is_gated ? FFMIN(LONG_STRETCH, blocks / 2) : 0;
  c->chunk = FFMIN(CHUNK, (blocks - c->lookahead) / 3);
  /* The other methods are fast, and some of them remember the start of the track for ever. */
  c->is_serial = c->chunk < SHORTEST_CHUNK || !settings || !uses_network(settings);
  if (c->is_serial) {
    c->chunk = av_clip64(c->chunk, 1, SERIAL_CHUNK);
    c->plan.threads = 1;
  } else {
    c->lookahead = FFMAX(c->lookahead, WARM_UP); /* so that no block goes while a thread needs it */
    c->plan.threads = FFMIN(c->plan.threads, (blocks - c->lookahead) / c->chunk - 1);
    c->seam_length = lround(SEAM_SECONDS * c->decoder->rate);
  }
  c->ring_size = (c->plan.threads + 2) * c->chunk + c->lookahead + 3;
}

Cleaner *cleaner_open(Decoder *decoder, Cleaning cleaning) {
  Enh *enh = nullptr;
  EnhError error;
  if (cleaning.settings && enh_create_from(cleaning.settings, &enh, &error) != ENH_OK) {
    job_fail(decoder->job, "%s", error.message);
    return nullptr;
  }
  Cleaner *c = NEW(Cleaner, 1);
  *c = (Cleaner){.plan = cleaning, .decoder = decoder, .first_position = decoder->position};
  c->gate.talk = cleaning.talk;
  if (cleaning.is_gated)
    c->pitches = pitches_new(decoder->rate, decoder->channels, &cleaning.settings->controls);
  c->channels = decoder->channels;
  c->hop = enh ? enh_hop(enh) : 1;
  /* Whole hops, so that every chunk has the frames that a single run would have. */
  c->block_length = c->hop * (size_t)ceil(BLOCK_SECONDS * decoder->rate / (double)c->hop);
  share_memory(c);
  c->ring = NEW(Block, c->ring_size);
  c->seam = NEW(float, (c->seam_length + 1) * c->channels);
  c->workers = NEW(Worker, c->plan.threads);
  for (unsigned i = 0; i < c->plan.threads; i++)
    c->workers[i] = (Worker){.cleaner = c,
                             .enh = i == 0 ? enh : nullptr,
                             .scratch = NEW(float, c->block_length * c->channels)};
  return c;
}

void cleaner_close(Cleaner *c) {
  if (!c)
    return;
  for (Worker *w = c->workers; w < c->workers + c->plan.threads; w++) {
    join(w);
    enh_destroy(w->enh);
    free(w->scratch);
  }
  for (int64_t i = 0; i < c->ring_size; i++)
    release(&c->ring[i]);
  pitches_free(c->pitches);
  void *const arrays[] = {c->ring, c->seam, c->workers, c->gate.heard, c->left_alone, c};
  for (size_t i = 0; i < FF_ARRAY_ELEMS(arrays); i++)
    free(arrays[i]);
}

void cleaner_report(const Cleaner *c, const char *track, Range within) {
  for (const Range *range = c->left_alone; range && range < c->left_alone + c->left_count; range++)
    if (range->from < within.to && range->to > within.from)
      job_note(c->decoder->job,
               "%s has no speech from %s to %s, which was left alone; --everywhere cleans it",
               track, clock_of(fmax(range->from, within.from)).text,
               clock_of(fmin(range->to, within.to)).text);
}
