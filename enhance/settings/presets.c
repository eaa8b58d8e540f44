#include <stdio.h>

#include "settings/table.h"
#include "settings/text.h"
#include "support/error.h"

/* Both papers: 32 ms frames, 75 % overlap, no synthesis window, and nothing after the gain rule. */
#define AS_PUBLISHED                                                                               \
  "frame-length=32 overlap=75 window=raised-cosine snr-estimator=decision-directed raw-gains=true"

/* clang-format off */
static const EnhPresetInfo presets[] = {
  {"voip", "Calls: a trace of the room remains, so the line never sounds dead",
   "max-attenuation=24"},
  {"low-latency", "Monitoring: 8 ms of latency, on the statistical path",
   "frame-length=8 window=asymmetric snr-estimator=decision-directed max-attenuation=15"},
  {"broadcast", "Better sound at 20 ms of latency, for twice the CPU time",
   "overlap=75 max-attenuation=35"},
  {"studio", "The best sound: the large model and silent pauses, with 40 ms of latency",
   "model=large max-attenuation=60 snr-floor=-60"},
  {"music", "Music and ambience: removes only what a noise profile holds",
   "noise-estimator=profile snr-estimator=decision-directed estimator=lsa frame-length=64 overlap=75 max-attenuation=15"},
  {"speech-recognition", "Gentle, because recognisers mind distortion more than noise",
   "max-attenuation=9"},
  /* The thesis's smoothing of 0.98 is per hop of 8 ms; ours is per 10 ms. */
  {"plourde", "Research: the weighted beta-order estimator as in Plourde's thesis",
   AS_PUBLISHED " zero-padding=true noise-estimator=vad smoothing=0.975063 snr-floor=-25"},
  {"enzner", "Research: the robust MMSE filter as in Enzner and Thuene's paper",
   AS_PUBLISHED " estimator=robust-mmse robust-prior=fitted robust-deviation=18"},
};
/* clang-format on */

const EnhPresetInfo *enh_preset_at(size_t index) {
  return index < sizeof presets / sizeof *presets ? &presets[index] : nullptr;
}

const EnhPresetInfo *enh_preset_find(const char *name) {
  for (size_t i = 0; enh_preset_at(i); i++)
    if (enh_same_name(presets[i].name, name))
      return &presets[i];
  return nullptr;
}

static EnhStatus refuse_name(const char *name, EnhError *error) {
  enh_fail(error, ENH_ERR_ARGUMENT, "there is no preset named \"%.40s\"", name);
  for (size_t i = 0; error && enh_preset_at(i); i++)
    enh_append(error, i == 0 ? "; the presets are " : ", ", presets[i].name);
  return ENH_ERR_ARGUMENT;
}

EnhStatus enh_settings_apply_preset(EnhSettings *settings, const char *name, EnhError *error) {
  const EnhPresetInfo *preset = enh_preset_find(name);
  if (!preset)
    return refuse_name(name, error);
  for (const EnhSetting *setting = enh_table; setting->info.name; setting++)
    if (!setting->info.kept_by_presets)
      enh_store(settings, setting, setting->info.default_value);
  EnhStatus status = ENH_OK;
  char setting[32], value[32];
  int length = 0;
  for (const char *rest = preset->values;
       status == ENH_OK && sscanf(rest, " %31[^=]=%31s%n", setting, value, &length) == 2;
       rest += length)
    status = enh_settings_set_text(settings, setting, value, error);
  return status;
}
