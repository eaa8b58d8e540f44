/* Where a track comes from, and when it starts afresh. Real-time. */
#include "engine/handle.h"

static bool shares_voice(Enh *enh, size_t c) {
  const EnhFraming *f = &enh->plan->stft.framing;
  EnhLinkState *state = enh->guards[c].link;
  if (!enh_has_sound(f, enh->channels[c - 1].audible | enh->channels[c].audible, f->lookahead))
    return state->linked;
  return enh_carry_one_voice(&enh->plan->link, state, enh->kernels, enh->spectra + c - 1);
}

void enh_link_channels(Enh *enh) {
  uint64_t linked = 0;
  for (size_t c = 1, old_track = 0; c < enh->config.channels; c++) {
    const bool links =
        enh->plan->params.link_channels && (!enh_is_guarded(enh) || shares_voice(enh, c));
    linked |= (uint64_t)links << c;
    if (!(enh->linked >> c & 1)) {
      old_track = c;
    } else if (!links) {
      memcpy(enh->tracks[c].memory, enh->tracks[old_track].memory, enh->track_size);
      memcpy(enh_rule_state(enh, c), enh_rule_state(enh, old_track), enh->plan->rule.state_size);
    }
  }
  enh->linked = linked;
}

uint64_t enh_follow_mutes(Enh *enh, size_t t, size_t width) {
  const EnhTrack *track = &enh->tracks[t];
  float power = 0;
  for (size_t c = t; c < t + width; c++)
    power += enh->channels[c].hop_power;
  if (enh_watch_for_mute(&enh->plan->mute, track->mute, power / (float)width)) {
    const EnhMuteState mute = *track->mute;
    memset(track->memory, 0, enh->track_size);
    memset(enh_rule_state(enh, t), 0, width * enh->plan->rule.state_size);
    *track->mute = mute;
  }
  return track->mute->muted;
}
