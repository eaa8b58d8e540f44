/* The first stage: each estimator keeps bins->noise up to date. */
#pragma once

#include "engine/stage.h"

/* Chooses the estimator and turns its times into hops. */
void enh_prepare_noise(EnhPlan *plan);
