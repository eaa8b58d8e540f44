/* The element in live use at 16 kHz: bench-live [OPTION...] [start|tail|calls|soak]... */
#include <malloc.h>
#include <math.h>
#include <stdio.h>

#include "call.h"
#include "clock.h"
#include "gstspeechenhance.h"
#include "signals.h"

enum { RATE = 16000, PACKET = RATE / 100, MINUTE = 60 * RATE, THREADS = 2, TICKS = 2000 };

static float *audio;
static char **settings;
static int call_count = 500, soak_hours = 24;

static void open_call(Call *call) { call_open(call, RATE, 1, settings); }
static void send_packet(Call *call) { call_send(call, audio + call->sent % MINUTE, PACKET); }

static double heap_kb(void) { return (double)(mallinfo2().uordblks + mallinfo2().hblkhd) / 1000; }

static void measure_start(void) {
  double times[50];
  for (gsize i = 0; i < G_N_ELEMENTS(times); i++) {
    Call call;
    const double start = wall_seconds();
    for (open_call(&call); call.received == 0;)
      send_packet(&call);
    times[i] = (wall_seconds() - start) * 1000;
    call_close(&call);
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
                 uniform(&random, 0, 60), nullptr);
  return nullptr;
}

static void measure_tail(void) {
  static double times[500000];
  Call call;
  open_call(&call);
  GThread *changer = g_thread_new(nullptr, change_properties, call.element);
  for (gsize i = 0; i < G_N_ELEMENTS(times); i++) {
    const double start = wall_seconds();
    send_packet(&call);
    times[i] = (wall_seconds() - start) * 1000;
  }
  g_atomic_int_set(&changing, 0);
  g_thread_join(changer);
  call_close(&call);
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
    for (int i = 0; i < call_count / THREADS; i++) {
      send_packet((Call *)first_call + i);
      late += wall_seconds() > due + 0.01;
    }
  }
  return GSIZE_TO_POINTER(late);
}

static void measure_calls(void) {
  call_count -= call_count % THREADS;
  g_autofree Call *calls = g_new(Call, call_count);
  const double heap = heap_kb();
  for (int i = 0; i < call_count; i++)
    open_call(&calls[i]);
  const double cpu = cpu_seconds();
  GThread *threads[THREADS];
  gsize late = 0;
  for (gsize i = 0; i < THREADS; i++)
    threads[i] = g_thread_new(nullptr, serve_calls, calls + i * call_count / THREADS);
  for (gsize i = 0; i < THREADS; i++)
    late += GPOINTER_TO_SIZE(g_thread_join(threads[i]));
  printf("%d calls: %zu of %d packets late; each takes %.3f %% of a core and %.0f kB\n", call_count,
         late, call_count * TICKS, (cpu_seconds() - cpu) / (TICKS / 100.0) / call_count * 100,
         (heap_kb() - heap) / call_count);
  for (int i = 0; i < call_count; i++)
    call_close(&calls[i]);
}

/* One minute over and over. The noise is seeded, so taking it out again gives the clean speech. */
static void measure_soak(void) {
  static float output[MINUTE], clean[MINUTE];
  add_white_noise(clean, MINUTE, -38, 1);
  for (gsize i = 0; i < MINUTE; i++)
    clean[i] = audio[i] - clean[i];
  Call call;
  open_call(&call);
  call.ring = output;
  call.ring_samples = MINUTE;
  const guint64 last = (guint64)soak_hours * 60;
  for (guint64 minute = 1; minute <= last; minute++) {
    while (call.received < minute * MINUTE)
      send_packet(&call);
    if (minute == 1 || minute == last)
      printf("minute %4u: SNR %.2f dB, heap %.0f kB, %u buffers off their time\n", (guint)minute,
             level_db(clean, MINUTE) - difference_db(output, clean, MINUTE), heap_kb(),
             (guint)call.misplaced);
  }
  call_close(&call);
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } measures[] = {{"start", measure_start},
                  {"tail", measure_tail},
                  {"calls", measure_calls},
                  {"soak", measure_soak}};
  const GOptionEntry options[] = {
      {"set", 's', 0, G_OPTION_ARG_STRING_ARRAY, &settings, "Set a property", "NAME=VALUE"},
      {"calls", 0, 0, G_OPTION_ARG_INT, &call_count, "Calls at once (500)", "N"},
      {"hours", 0, 0, G_OPTION_ARG_INT, &soak_hours, "Hours of audio in the soak (24)", "N"},
      {}};
  g_autoptr(GOptionContext) context = g_option_context_new("[start|tail|calls|soak]...");
  g_option_context_add_main_entries(context, options, nullptr);
  g_option_context_add_group(context, gst_init_get_option_group());
  g_autoptr(GError) error = nullptr;
  if (!g_option_context_parse(context, &argc, &argv, &error) || call_count < THREADS ||
      soak_hours < 1) {
    g_printerr("%s\n", error ? error->message : "There must be two calls, and an hour");
    return EXIT_FAILURE;
  }
  GST_ELEMENT_REGISTER(speechenhance, nullptr);
  audio = noisy_syllables(MINUTE, RATE, 1);
  for (gsize i = 0; i < G_N_ELEMENTS(measures); i++)
    if (argc == 1 || g_strv_contains((const char *const *)argv, measures[i].name))
      measures[i].run();
  return EXIT_SUCCESS;
}
