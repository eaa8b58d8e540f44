/* The element in live use, at the defaults and 16 kHz: bench-live [start|tail|calls|day]... */
#include <gst/audio/audio.h>
#include <malloc.h>
#include <math.h>
#include <stdio.h>

#include "clock.h"
#include "gstspeechenhance.h"
#include "signals.h"

#define PACKET_TIME (10 * GST_MSECOND)
enum {
  RATE = 16000,
  PACKET = RATE / 100,
  LOOP_PACKETS = 6000,
  CALLS = 500,
  THREADS = 2,
  TICKS = 2000
};

static float *audio;

typedef struct {
  GstElement *element;
  GstPad *in, *out;
  guint64 sent, received, misplaced;
  float *last_loop; /* if set, keeps the output */
} Call;

static GstFlowReturn receive(GstPad *pad, GstObject *parent G_GNUC_UNUSED, GstBuffer *buffer) {
  Call *call = gst_pad_get_element_private(pad);
  call->misplaced += GST_BUFFER_PTS(buffer) != call->received * PACKET_TIME;
  if (call->last_loop)
    gst_buffer_extract(buffer, 0, call->last_loop + call->received % LOOP_PACKETS * PACKET,
                       PACKET * sizeof(float));
  call->received++;
  gst_buffer_unref(buffer);
  return GST_FLOW_OK;
}

static void open_call(Call *call) {
  *call = (Call){.element = gst_element_factory_make("speechenhance", NULL),
                 .in = gst_pad_new(NULL, GST_PAD_SRC),
                 .out = gst_pad_new(NULL, GST_PAD_SINK)};
  gst_pad_set_chain_function(call->out, receive);
  gst_pad_set_element_private(call->out, call);
  gst_pad_link(call->in, GST_BASE_TRANSFORM_SINK_PAD(call->element));
  gst_pad_link(GST_BASE_TRANSFORM_SRC_PAD(call->element), call->out);
  gst_pad_set_active(call->in, TRUE);
  gst_pad_set_active(call->out, TRUE);
  gst_element_set_state(call->element, GST_STATE_PLAYING);
  GstAudioInfo info;
  gst_audio_info_set_format(&info, GST_AUDIO_FORMAT_F32, RATE, 1, NULL);
  g_autoptr(GstCaps) caps = gst_audio_info_to_caps(&info);
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  gst_pad_push_event(call->in, gst_event_new_stream_start("call"));
  gst_pad_push_event(call->in, gst_event_new_caps(caps));
  gst_pad_push_event(call->in, gst_event_new_segment(&segment));
}

static void close_call(Call *call) {
  gst_element_set_state(call->element, GST_STATE_NULL);
  gst_object_unref(call->element);
  gst_object_unref(call->in);
  gst_object_unref(call->out);
}

static void send_packet(Call *call) {
  GstBuffer *buffer =
      gst_buffer_new_memdup(audio + call->sent % LOOP_PACKETS * PACKET, PACKET * sizeof(float));
  GST_BUFFER_PTS(buffer) = call->sent++ * PACKET_TIME;
  GST_BUFFER_DURATION(buffer) = PACKET_TIME;
  gst_pad_push(call->in, buffer);
}

static double heap_kb(void) { return (double)(mallinfo2().uordblks + mallinfo2().hblkhd) / 1000; }

static void measure_start(void) {
  double times[50];
  for (gsize i = 0; i < G_N_ELEMENTS(times); i++) {
    Call call;
    const double start = wall_seconds();
    for (open_call(&call); call.received == 0;)
      send_packet(&call);
    times[i] = (wall_seconds() - start) * 1000;
    close_call(&call);
  }
  printf("creation to first output: %.2f ms cold, ", times[0]);
  printf("%.2f ms warm\n", percentile(times, G_N_ELEMENTS(times), 50));
}

static gint changing = 1;

static gpointer change_properties(gpointer element) {
  Random random = {1};
  for (; g_atomic_int_get(&changing); g_usleep(500))
    g_object_set(element, "estimator", (int)below(&random, 12), "snr-estimator",
                 (int)below(&random, 3), "beta", uniform(&random, 0.1, 1), "max-attenuation",
                 uniform(&random, 0, 60), NULL);
  return NULL;
}

static void measure_tail(void) {
  static double times[500000];
  Call call;
  open_call(&call);
  GThread *changer = g_thread_new(NULL, change_properties, call.element);
  for (gsize i = 0; i < G_N_ELEMENTS(times); i++) {
    const double start = wall_seconds();
    send_packet(&call);
    times[i] = (wall_seconds() - start) * 1000;
  }
  g_atomic_int_set(&changing, 0);
  g_thread_join(changer);
  close_call(&call);
  printf("a 10 ms buffer with properties changing: %.4f ms at the 99.9th percentile\n",
         percentile(times, G_N_ELEMENTS(times), 99.9));
}

/* A packet is late if it is not done when the next one is due. */
static gpointer serve_calls(gpointer first_call) {
  const double start = wall_seconds();
  gsize late = 0;
  for (int tick = 0; tick < TICKS; tick++) {
    const double due = start + tick / 100.0;
    g_usleep((gulong)fmax((due - wall_seconds()) * 1e6, 0));
    for (int i = 0; i < CALLS / THREADS; i++) {
      send_packet((Call *)first_call + i);
      late += wall_seconds() > due + 0.01;
    }
  }
  return GSIZE_TO_POINTER(late);
}

static void measure_calls(void) {
  static Call calls[CALLS];
  const double heap = heap_kb();
  for (int i = 0; i < CALLS; i++)
    open_call(&calls[i]);
  const double cpu = cpu_seconds();
  GThread *threads[THREADS];
  gsize late = 0;
  for (gsize i = 0; i < THREADS; i++)
    threads[i] = g_thread_new(NULL, serve_calls, calls + i * CALLS / THREADS);
  for (gsize i = 0; i < THREADS; i++)
    late += GPOINTER_TO_SIZE(g_thread_join(threads[i]));
  printf("%d calls: %zu of %d packets late; each takes %.3f %% of a core and %.0f kB\n", CALLS,
         late, CALLS * TICKS, (cpu_seconds() - cpu) / (TICKS / 100.0) / CALLS * 100,
         (heap_kb() - heap) / CALLS);
  for (int i = 0; i < CALLS; i++)
    close_call(&calls[i]);
}

/* One minute over and over. The noise is seeded, so taking it out again gives the clean speech. */
static void measure_day(void) {
  enum { SAMPLES = LOOP_PACKETS * PACKET };
  static float output[SAMPLES], clean[SAMPLES];
  add_white_noise(clean, SAMPLES, -38, 1);
  for (gsize i = 0; i < SAMPLES; i++)
    clean[i] = audio[i] - clean[i];
  Call call;
  open_call(&call);
  call.last_loop = output;
  for (guint64 minute = 1; minute <= 24 * 60; minute++) {
    while (call.received < minute * LOOP_PACKETS)
      send_packet(&call);
    if (minute == 1 || minute == 24 * 60)
      printf("minute %4u: SNR %.2f dB, heap %.0f kB, %u buffers off their time\n", (guint)minute,
             level_db(clean, SAMPLES) - difference_db(output, clean, SAMPLES), heap_kb(),
             (guint)call.misplaced);
  }
  close_call(&call);
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } measures[] = {{"start", measure_start},
                  {"tail", measure_tail},
                  {"calls", measure_calls},
                  {"day", measure_day}};
  gst_init(&argc, &argv);
  GST_ELEMENT_REGISTER(speechenhance, NULL);
  audio = noisy_syllables((gsize)LOOP_PACKETS * PACKET, RATE, 1);
  for (gsize i = 0; i < G_N_ELEMENTS(measures); i++)
    if (argc == 1 || g_strv_contains((const char *const *)argv, measures[i].name))
      measures[i].run();
  return EXIT_SUCCESS;
}
