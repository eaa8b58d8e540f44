#pragma once

#include "engine/stage.h"

/* Checks the parameters, and prepares all that a hop will need of them. */
EnhStatus enh_plan_create(const EnhConfig *config, const EnhParams *params, EnhPlan **out,
                          EnhError *error);
/* Also destroys the plans retired before it. Accepts NULL. */
void enh_plan_destroy(EnhPlan *plan);
