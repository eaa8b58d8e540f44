/* The LADSPA plugins speechenhance_mono and speechenhance_stereo. */
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "ports.h"

enum { MODELS = ENH_MODEL_LARGE + 1, SNR_ESTIMATORS = ENH_SNR_LEARNED + 1, CHUNK = 512 };

typedef struct {
  const Ports *ports;
  LADSPA_Data *connected[MAX_PORTS];
  LADSPA_Data seen[MAX_PORTS]; /* each control's value when it was last read */
  EnhSettings settings;
  Enh *ready[MODELS][SNR_ESTIMATORS], *active; /* so that switching allocates nothing */
  float interleaved[CHUNK * MAX_CHANNELS];
} Instance;

static void cleanup(LADSPA_Handle handle) {
  Instance *self = handle;
  if (!self) /* ffmpeg cleans up after a failed instantiate() too */
    return;
  for (int model = 0; model < MODELS; model++)
    for (int snr = 0; snr < SNR_ESTIMATORS; snr++)
      enh_destroy(self->ready[model][snr]);
  free(self);
}

static bool prepare_handles(Instance *self, EnhError *error) {
  EnhSettings settings = self->settings;
  for (int model = 0; model < MODELS; model++)
    for (int snr = 0; snr < SNR_ESTIMATORS; snr++) {
      settings.config.built_in_model = model;
      settings.params.snr_estimator = snr;
      if (enh_create_from(&settings, &self->ready[model][snr], error) != ENH_OK)
        return false;
    }
  return true;
}

static LADSPA_Handle instantiate(const LADSPA_Descriptor *descriptor, unsigned long rate) {
  Instance *self = calloc(1, sizeof *self);
  if (!self)
    return nullptr;
  self->ports = descriptor->ImplementationData;
  enh_settings_init(&self->settings, (unsigned)fmin((double)rate, UINT_MAX), self->ports->channels);
  EnhError error;
  if (!prepare_handles(self, &error)) {
    /* LADSPA has no other way to say why. */
    fprintf(stderr, "speechenhance: %s\n", error.message);
    cleanup(self);
    return nullptr;
  }
  for (unsigned port = 0; port < MAX_PORTS; port++)
    self->seen[port] = NAN;
  return self;
}

static void connect_port(LADSPA_Handle handle, unsigned long port, LADSPA_Data *location) {
  Instance *self = handle;
  if (port < self->ports->count)
    self->connected[port] = location;
}

static void activate(LADSPA_Handle handle) { ((Instance *)handle)->active = nullptr; }

static void follow_controls(Instance *self) {
  const Ports *ports = self->ports;
  bool changed = false;
  for (unsigned port = 2 * ports->channels; port < latency_port(ports); port++) {
    if (self->connected[port] && *self->connected[port] != self->seen[port]) {
      const EnhSettingInfo *setting = ports->settings[port];
      self->seen[port] = *self->connected[port];
      enh_settings_set_number(&self->settings, setting->name, port_value(setting, self->seen[port]),
                              nullptr);
      changed = true;
    }
  }
  Enh *wanted =
      self->ready[self->settings.config.built_in_model][self->settings.params.snr_estimator];
  if (changed || wanted != self->active)
    enh_set_controls(wanted, &self->settings.controls);
  if (wanted != self->active)
    enh_reset(wanted, ENH_RESET_ALL);
  self->active = wanted;
}

static void run_stereo(Instance *self, size_t samples) {
  LADSPA_Data *const *in = self->connected, *const *out = self->connected + 2;
  for (size_t done = 0; done < samples; done += CHUNK) {
    const size_t count = samples - done < CHUNK ? samples - done : CHUNK;
    for (size_t i = 0; i < count; i++) {
      self->interleaved[2 * i] = in[0][done + i];
      self->interleaved[2 * i + 1] = in[1][done + i];
    }
    enh_process(self->active, self->interleaved, self->interleaved, count);
    for (size_t i = 0; i < count; i++) {
      out[0][done + i] = self->interleaved[2 * i];
      out[1][done + i] = self->interleaved[2 * i + 1];
    }
  }
}

static void run(LADSPA_Handle handle, unsigned long samples) {
  Instance *self = handle;
  follow_controls(self);
  if (self->ports->channels == 1)
    enh_process(self->active, self->connected[0], self->connected[1], samples);
  else
    run_stereo(self, samples);
  LADSPA_Data *latency = self->connected[latency_port(self->ports)];
  if (latency)
    *latency = (LADSPA_Data)enh_latency(self->active);
}

static Ports all_ports[MAX_CHANNELS];
static LADSPA_Descriptor descriptors[MAX_CHANNELS];

[[gnu::constructor]] static void describe(void) {
  enum { FIRST_ID = 0x5EE401 }; /* not registered; hosts may save it, so it must never change */
  for (unsigned i = 0; i < MAX_CHANNELS; i++) {
    Ports *ports = &all_ports[i];
    ports_describe(ports, i + 1);
    descriptors[i] = (LADSPA_Descriptor){
        .UniqueID = FIRST_ID + i,
        .Label = i == 0 ? "speechenhance_mono" : "speechenhance_stereo",
        .Name = i == 0 ? "Speech enhancer (mono)" : "Speech enhancer (stereo)",
        .Maker = "speechenhance",
        .Copyright = LICENCE,
        .Properties = LADSPA_PROPERTY_HARD_RT_CAPABLE,
        .PortCount = ports->count,
        .PortDescriptors = ports->kinds,
        .PortNames = ports->names,
        .PortRangeHints = ports->hints,
        .ImplementationData = ports,
        .instantiate = instantiate,
        .connect_port = connect_port,
        .activate = activate,
        .run = run,
        .cleanup = cleanup,
    };
  }
}

[[gnu::visibility("default")]] const LADSPA_Descriptor *ladspa_descriptor(unsigned long index) {
  return index < MAX_CHANNELS ? &descriptors[index] : nullptr;
}
