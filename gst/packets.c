#include "packets.h"

#include <gst/gst.h>

void packets_init(Packets *packets) {
  *packets = (Packets){.ends = g_array_new(FALSE, FALSE, sizeof(guint64))};
}

void packets_clear(Packets *packets) { g_array_unref(packets->ends); }

void packets_set_format(Packets *packets, guint64 rate, guint64 hop, guint64 library_latency) {
  packets->rate = rate;
  packets->hop = hop;
  packets->latency = packets->library_latency = library_latency;
}

void packets_start_run(Packets *packets, guint64 start) {
  g_array_set_size(packets->ends, 0);
  packets->start = packets->due = start;
  packets->trailing = FALSE;
}

/* 20, 30, 40, 50 or 60 ms, as calls use. These are worth a longer wait to keep whole. */
static gboolean is_call_packet(const Packets *packets, guint64 size) {
  return 100 * size % packets->rate == 0 && 50 * size >= packets->rate &&
         100 * size <= 6 * packets->rate;
}

/* For a packet's last sample, in whole packets. */
static guint64 longest_wait(const Packets *packets, guint64 size) {
  const guint64 wait = packets->library_latency -
                       (guint64)gst_util_greatest_common_divisor((int)size, (int)packets->hop);
  return (wait + size - 1) / size * size;
}

static gboolean is_finished(const Packets *packets, guint64 end, guint64 in) {
  const guint64 whole_hops = in - (in - packets->start) % packets->hop;
  return end + packets->library_latency - packets->hop <= whole_hops;
}

void packets_add(Packets *packets, guint64 first, guint64 end) {
  if (end == first)
    return;
  if (!packets->trailing && is_call_packet(packets, end - first))
    packets->latency = MAX(packets->latency, longest_wait(packets, end - first));
  const guint64 due = end - MIN(end - packets->start, packets->latency);
  if (packets->trailing) {
    packets->due = due;
    return;
  }
  /* The first buffer that cannot leave yet must not hold a sample that is due. */
  g_array_append_val(packets->ends, end);
  guint64 leaving = packets->due;
  for (guint i = 0; i < packets->ends->len; i++) {
    if (!is_finished(packets, g_array_index(packets->ends, guint64, i), end))
      break;
    leaving = g_array_index(packets->ends, guint64, i);
  }
  packets->trailing = leaving < due;
  packets->due = MAX(leaving, due);
}

guint64 packets_next_length(Packets *packets, guint64 out, guint64 in, gboolean draining) {
  guint64 end = draining ? in : packets->due;
  if (!packets->trailing) {
    GArray *ends = packets->ends;
    while (ends->len > 0 && g_array_index(ends, guint64, 0) <= out)
      g_array_remove_index(ends, 0);
    end = ends->len > 0 ? MIN(end, g_array_index(ends, guint64, 0)) : end;
  }
  return end > out ? end - out : 0;
}
