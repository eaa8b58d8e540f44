/* The ports of a LADSPA plugin, described from the library's table of settings. */
#pragma once

#include <ladspa.h>

#include "enhance.h"

enum { MAX_CHANNELS = 2, MAX_CONTROLS = 16, MAX_PORTS = 2 * MAX_CHANNELS + 1 + MAX_CONTROLS };

/* In order: the audio inputs, the audio outputs, the controls, and the latency. That comes last
 * because sox, without -l, gives it one of the user's values as if it were a control. */
typedef struct {
  unsigned channels, count;
  LADSPA_PortDescriptor kinds[MAX_PORTS];
  const char *names[MAX_PORTS];
  LADSPA_PortRangeHint hints[MAX_PORTS];
  const EnhSettingInfo *settings[MAX_PORTS]; /* for the controls */
} Ports;

void ports_describe(Ports *ports, unsigned channels);

static inline unsigned latency_port(const Ports *ports) { return ports->count - 1; }

/* The valid value of the setting that is nearest to what the host gave. */
double port_value(const EnhSettingInfo *setting, LADSPA_Data given);
