#pragma once

#include <gst/gst.h>

/* Demuxers turn plain subtitles into Pango markup, which no muxer takes. If these caps are such,
 * this turns the pad's stream back, and returns the caps that it then has. */
GstCaps *subtitles_restore(GstPad *pad, GstCaps *caps);
