/* The second stage in its learned form. The engine sees the network only through this header. */
#pragma once

#include "net/model.h"
#include "stft/frame.h"

/* Whether the models work on this configuration's frames. */
bool enh_learned_serves(const EnhConfig *config);
/* In steps of 10 ms. It holds for the life of a handle, whichever SNR stage runs. */
size_t enh_learned_lookahead(const EnhConfig *config);
/* If so, the network sets xi and gamma in every bin, and no statistical stage runs before it. */
bool enh_learned_is_full_band(const EnhModel *model);

typedef struct {
  const EnhModel *model;
  const EnhBands *bands;
  float snr_floor;
} EnhLearnedPlan;

/* Not real-time. The model must outlive the plan. */
[[nodiscard]] EnhStatus enh_plan_learned(EnhLearnedPlan *plan, const EnhModel *model,
                                         const EnhFraming *framing, float snr_floor,
                                         EnhError *error);
/* Also accepts a plan of zeros. */
void enh_release_learned(EnhLearnedPlan *plan);

/* The network's memory. Both parts start as zeros, are aligned for any vector, and must hold no
 * pointers: a track's part is copied when its channels go separate ways. The channels' part is
 * for held audio, and is cleared along with it. */
typedef struct EnhLearnedState EnhLearnedState;
typedef struct {
  EnhLearnedState *track;
  void *channels; /* enh_learned_channel_size() bytes for each channel of the frame */
} EnhLearnedMemory;

/* In bytes. A channel's size is a multiple of ENH_ALIGNMENT, or zero. */
size_t enh_learned_track_size(const EnhModel *model, const EnhFraming *framing);
size_t enh_learned_channel_size(const EnhModel *model, const EnhFraming *framing);

/* Steps the network, and sets xi and gamma for the delayed frame. It is called on every hop in
 * which that frame or the newest has sound. */
void enh_learned_estimate(const EnhLearnedPlan *plan, EnhLearnedMemory memory,
                          const EnhFrame *frame);

/* With look-ahead, this is called just before synthesis for each channel that has sound in any
 * frame of its ring. gained is the delayed frame times bins->applied, and it may add to that. What
 * it adds must vanish as frame->least_gain nears 1. */
void enh_learned_correct(const EnhLearnedPlan *plan, EnhLearnedMemory memory, const EnhFrame *frame,
                         size_t channel, EnhSpectrum gained);

/* Of the last frame that it answered for; negative if the model does not give one. */
float enh_learned_speech_probability(const EnhLearnedPlan *plan, const EnhLearnedState *state);
