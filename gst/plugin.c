#include "gstspeechenhance.h"

#define PACKAGE "speechenhance"

static gboolean plugin_init(GstPlugin *plugin) {
  return GST_ELEMENT_REGISTER(speechenhance, plugin);
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, speechenhance,
                  "Single-microphone speech enhancement", plugin_init, VERSION, LICENSE, PACKAGE,
                  "The speechenhance project")
