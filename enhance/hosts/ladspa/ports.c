#include "ports.h"

#include <math.h>
#include <string.h>

/* LADSPA changes ports in the audio thread, so a port's setting must need no allocation. Two
 * qualify because the plugin prepares a handle for each of their values. A learned profile could
 * not be used or saved. */
static bool has_port(const EnhSettingInfo *setting) {
  if (strcmp(setting->name, "model") == 0 || strcmp(setting->name, "snr-estimator") == 0)
    return true;
  return setting->scope == ENH_SCOPE_CONTROLS && !setting->for_research &&
         strcmp(setting->name, "learn-noise") != 0;
}

/* LADSPA can place a default only at a quarter mark of the range. If ours lies between two, the
 * range is stretched until it fits. */
static LADSPA_PortRangeHint hint_for(const EnhSettingInfo *setting) {
  static const LADSPA_PortRangeHintDescriptor quarter_marks[] = {
      LADSPA_HINT_DEFAULT_MINIMUM, LADSPA_HINT_DEFAULT_LOW, LADSPA_HINT_DEFAULT_MIDDLE,
      LADSPA_HINT_DEFAULT_HIGH, LADSPA_HINT_DEFAULT_MAXIMUM};
  if (setting->type == ENH_TYPE_BOOLEAN)
    return (LADSPA_PortRangeHint){
        LADSPA_HINT_TOGGLED |
            (setting->default_value ? LADSPA_HINT_DEFAULT_1 : LADSPA_HINT_DEFAULT_0),
        0, 1};

  const double rise = setting->default_value - setting->minimum;
  const double mark =
      rise > 0 ? fmax(floor(4 * rise / (setting->maximum - setting->minimum)), 1) : 0;
  return (LADSPA_PortRangeHint){
      LADSPA_HINT_BOUNDED_BELOW | LADSPA_HINT_BOUNDED_ABOVE | quarter_marks[(int)mark] |
          (setting->type == ENH_TYPE_NUMBER ? 0 : LADSPA_HINT_INTEGER),
      (LADSPA_Data)setting->minimum,
      (LADSPA_Data)(mark > 0 ? setting->minimum + 4 * rise / mark : setting->maximum)};
}

static unsigned add(Ports *ports, LADSPA_PortDescriptor kind, const char *name) {
  ports->kinds[ports->count] = kind;
  ports->names[ports->count] = name;
  return ports->count++;
}

void ports_describe(Ports *ports, unsigned channels) {
  static const char *const audio_names[MAX_CHANNELS][2 * MAX_CHANNELS] = {
      {"Audio In", "Audio Out"}, {"Left In", "Right In", "Left Out", "Right Out"}};
  *ports = (Ports){.channels = channels};
  for (unsigned i = 0; i < 2 * channels; i++)
    add(ports, LADSPA_PORT_AUDIO | (i < channels ? LADSPA_PORT_INPUT : LADSPA_PORT_OUTPUT),
        audio_names[channels - 1][i]);

  for (size_t i = 0; i < enh_setting_count() && ports->count < MAX_PORTS - 1; i++) {
    const EnhSettingInfo *setting = enh_setting_at(i);
    if (has_port(setting)) {
      const unsigned port = add(ports, LADSPA_PORT_CONTROL | LADSPA_PORT_INPUT, setting->name);
      ports->settings[port] = setting;
      ports->hints[port] = hint_for(setting);
    }
  }
  const unsigned latency = add(ports, LADSPA_PORT_CONTROL | LADSPA_PORT_OUTPUT, "latency");
  ports->hints[latency].HintDescriptor = LADSPA_HINT_DEFAULT_0; /* or sox asks for a value */
}

double port_value(const EnhSettingInfo *setting, LADSPA_Data given) {
  if (isnan(given))
    return setting->default_value;
  if (setting->type == ENH_TYPE_BOOLEAN)
    return given > 0;
  const double value = fmin(fmax(given, setting->minimum), setting->maximum);
  return setting->type == ENH_TYPE_NUMBER ? value : round(value);
}
