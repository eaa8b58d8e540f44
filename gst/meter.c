#include "meter.h"

#include <math.h>

constexpr double SPEECH_THRESHOLD = 0.5;
/* With no past to compare it to, any sound is as likely speech as not. */
constexpr double OPENING_THRESHOLD = 0.9;
constexpr GstClockTime OPENING = 100'000'000;

typedef struct {
  GstClockTime stream, running;
} Times;

static Times times_of(const Meter *meter, GstClockTime time) {
  const GstSegment *segment = &meter->outbox.element->segment;
  if (segment->format != GST_FORMAT_TIME || !GST_CLOCK_TIME_IS_VALID(time))
    return (Times){GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE};
  /* Rounding can put the end of the last hop past that of the segment. */
  const GstClockTime inside = MIN(time, segment->stop);
  return (Times){gst_segment_to_stream_time(segment, GST_FORMAT_TIME, inside),
                 gst_segment_to_running_time(segment, GST_FORMAT_TIME, inside)};
}

#define TIME_FIELDS(time, times)                                                                   \
  "timestamp", G_TYPE_UINT64, (time), "stream-time", G_TYPE_UINT64, (times).stream,                \
      "running-time", G_TYPE_UINT64, (times).running

/* Silence reads -200 dB, so that every field is finite. */
static double decibels(double power) { return 10 * log10(fmax(power, 1e-20)); }

static void end_interval(Meter *meter) {
  const Interval m = meter->interval;
  meter->interval = (Interval){};
  const double input = m.sum.input_power / m.hops, noise = m.sum.noise_power / m.hops;
  const Times times = times_of(meter, m.start);
  /* clang-format off */
  GstStructure *fields = gst_structure_new("speechenhance", TIME_FIELDS(m.start, times),
      "duration", G_TYPE_UINT64, m.duration,
      "speech-probability", G_TYPE_DOUBLE, m.sum.speech_probability / m.hops,
      "noise-level", G_TYPE_DOUBLE, decibels(noise),
      "snr", G_TYPE_DOUBLE, decibels(fmax(input - noise, noise / 100)) - decibels(noise),
      "attenuation", G_TYPE_DOUBLE, decibels(input) - decibels(m.sum.output_power / m.hops),
      nullptr);
  /* clang-format on */
  outbox_add(&meter->outbox, fields, times.running);
}

void meter_post_levels(Meter *meter) {
  if (meter->interval.hops > 0)
    end_interval(meter);
  outbox_flush(&meter->outbox);
}

static void set_speaking(Meter *meter, gboolean speaking, GstClockTime time) {
  if (speaking == meter->speaking)
    return;
  meter->speaking = speaking;
  const Times times = times_of(meter, time);
  outbox_post(&meter->outbox, gst_structure_new("speechenhance-speech", TIME_FIELDS(time, times),
                                                "speaking", G_TYPE_BOOLEAN, speaking, nullptr));
}

void meter_reset(Meter *meter) {
  meter->heard = 0;
  meter->interval = (Interval){};
  meter_end_speech(meter);
  outbox_flush(&meter->outbox);
}

void meter_end_speech(Meter *meter) { set_speaking(meter, FALSE, meter->end); }

static GstClockTime later(GstClockTime time, GstClockTime by) {
  return GST_CLOCK_TIME_IS_VALID(time) ? time + by : GST_CLOCK_TIME_NONE;
}

static GstClockTime hangover_left(const Meter *meter, GstClockTime hangover) {
  return hangover - MIN(hangover, meter->pause);
}

GstClockTime meter_stop_time(const Meter *meter, GstClockTime hangover) {
  return later(meter->end, hangover_left(meter, hangover));
}

void meter_end_hangover(Meter *meter, GstClockTime hangover) {
  set_speaking(meter, FALSE, meter_stop_time(meter, hangover));
}

void meter_add_pause(Meter *meter, GstClockTime hangover, GstClockTime time,
                     GstClockTime duration) {
  const GstClockTime left = hangover_left(meter, hangover);
  if (duration >= left)
    set_speaking(meter, FALSE, later(time, left));
  meter->pause += duration;
  meter->end = later(time, duration);
}

static void add_levels(Interval *interval, const EnhLevels *levels, GstClockTime time,
                       GstClockTime duration) {
  if (interval->hops++ == 0)
    interval->start = time;
  interval->duration += duration;
  interval->sum.input_power += levels->input_power;
  interval->sum.output_power += levels->output_power;
  interval->sum.noise_power += levels->noise_power;
  interval->sum.speech_probability += levels->speech_probability;
}

void meter_add(Meter *meter, const MessageSettings *settings, const EnhLevels *levels,
               GstClockTime time, GstClockTime duration) {
  const double threshold =
      meter->heard < OPENING && !meter->speaking ? OPENING_THRESHOLD : SPEECH_THRESHOLD;
  meter->heard += levels->input_power > 0 ? duration : 0;
  if (!settings->post_speech) {
    meter_end_speech(meter);
  } else if (levels->speech_probability > threshold) {
    set_speaking(meter, TRUE, time);
    meter->pause = 0;
    meter->end = later(time, duration);
  } else {
    meter_add_pause(meter, settings->hangover, time, duration);
  }

  if (settings->post_levels) {
    add_levels(&meter->interval, levels, time, duration);
    if (meter->interval.duration >= settings->interval)
      end_interval(meter);
  } else {
    meter->interval = (Interval){};
    outbox_flush(&meter->outbox);
  }
}
