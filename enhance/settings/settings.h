#pragma once

#include "enhance.h"

/* The window that runs for these settings; never auto. */
EnhWindow enh_active_window(const EnhConfig *config, const EnhParams *params);
/* The window that needs the most room among those that any parameters could bring. */
EnhWindow enh_longest_window(const EnhConfig *config);
/* Ranges and the estimator's domain, but not the files. */
EnhStatus enh_check_values(const EnhConfig *config, const EnhParams *params, EnhError *error);
