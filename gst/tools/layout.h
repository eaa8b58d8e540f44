/* Keeps each channel's samples in that channel. Where an encoder lacks the input's speaker layout,
 * audioconvert would mix them, and they may be separate microphones. */
#pragma once

#include "pipeline.h"

/* Gives audio of more than two channels a layout out of those that are allowed: its own if that is
 * one, and otherwise another, in name alone. */
GstPad *branch_add_layout(Pipeline *pipeline, GstPad *end, const GstAudioInfo *info,
                          GstCaps *allowed);
