/* The built-in presets, beside those that users save. They are in the plugin and not in a file,
 * which GStreamer would not find under another prefix. */
#pragma once

#include <gst/gst.h>

void presets_interface_init(gpointer interface, gpointer unused);
