/* Listens to a track before it is cleaned, for no longer than it must. */
#pragma once

#include "decoder.h"
#include "gate.h"

typedef struct {
  bool has_speech; /* true unless the whole track was heard to have none */
  Talk talk;       /* the first speech, as in Gate */
  int bitrate;
  int quiet_opening; /* this many first samples hold next to nothing */
  uint8_t *profile;  /* of the --noise range or the quietest pause; the caller frees it */
  size_t profile_size;
} Survey;

/* Whether the settings use a noise profile that the recording itself must give. */
bool needs_profile(const EnhSettings *settings);
/* Whether the options leave audio with no speech alone. */
bool seeks_speech(const Options *options);
bool survey_track(const Demuxer *input, int stream, bool is_chosen, Survey *survey);
/* Prints the settings of robust-mmse that fit the job's input. */
bool fit_prior(Job *job);
