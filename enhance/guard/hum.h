/* Mains hum and buzz. Its lines lie closer together than a gain can resolve, so its waveform is
 * tracked and subtracted before the analysis. Until a pause repeats itself at 50 or 60 Hz, this
 * only listens. */
#pragma once

#include "guard/hop.h"

typedef struct EnhHumState EnhHumState;

size_t enh_hum_state_size(void);
/* The channel's hop_power must be set. */
void enh_remove_hum(EnhHumState *state, const EnhHop *hop);
/* For a hop that is not heard, after which the phase is unknown. */
void enh_lose_hum(EnhHumState *state);
