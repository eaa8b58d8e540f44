#include "meter.h"

#include <math.h>

void meter_add(Meter *meter, const Enh *enh, GstClockTime time, GstClockTime duration) {
  EnhLevels levels;
  enh_get_levels(enh, &levels);
  if (meter->hops++ == 0)
    meter->start = time;
  meter->duration += duration;
  meter->sum.input_power += levels.input_power;
  meter->sum.output_power += levels.output_power;
  meter->sum.noise_power += levels.noise_power;
  meter->sum.speech_probability += levels.speech_probability;
}

/* Silence reads -200 dB, so that every field is finite. */
static double decibels(double power) { return 10 * log10(fmax(power, 1e-20)); }

void meter_post(Meter *meter, GstElement *element, const GstSegment *segment) {
  const Meter m = *meter;
  *meter = (Meter){0};
  if (m.hops == 0)
    return;
  const gboolean timed = segment->format == GST_FORMAT_TIME;
  const double input = m.sum.input_power / m.hops, noise = m.sum.noise_power / m.hops;
  /* clang-format off */
  GstStructure *fields = gst_structure_new("speechenhance",
      "timestamp", G_TYPE_UINT64, m.start,
      "stream-time", G_TYPE_UINT64, timed ? gst_segment_to_stream_time(segment, GST_FORMAT_TIME, m.start) : GST_CLOCK_TIME_NONE,
      "running-time", G_TYPE_UINT64, timed ? gst_segment_to_running_time(segment, GST_FORMAT_TIME, m.start) : GST_CLOCK_TIME_NONE,
      "duration", G_TYPE_UINT64, m.duration,
      "speech-probability", G_TYPE_DOUBLE, m.sum.speech_probability / m.hops,
      "noise-level", G_TYPE_DOUBLE, decibels(noise),
      "snr", G_TYPE_DOUBLE, decibels(fmax(input - noise, noise / 100)) - decibels(noise),
      "attenuation", G_TYPE_DOUBLE, decibels(input) - decibels(m.sum.output_power / m.hops),
      NULL);
  /* clang-format on */
  gst_element_post_message(element, gst_message_new_element(GST_OBJECT(element), fields));
}
