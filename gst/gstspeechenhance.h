#pragma once

#include <gst/audio/gstaudiofilter.h>

G_BEGIN_DECLS

#define GST_TYPE_SPEECH_ENHANCE (gst_speech_enhance_get_type())
G_DECLARE_FINAL_TYPE(GstSpeechEnhance, gst_speech_enhance, GST, SPEECH_ENHANCE, GstAudioFilter)

GST_ELEMENT_REGISTER_DECLARE(speechenhance);

G_END_DECLS
