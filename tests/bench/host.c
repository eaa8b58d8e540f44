/* Prints the CPU seconds of a host's first, empty stream, which builds the tables that streams
 * share, and then those of a stream that cleans a file of raw floats:
 * bench-host library|element|plugin FILE RATE CHANNELS BLOCK [NAME=VALUE...] */
#include <ladspa.h>
#include <stdio.h>

#include "call.h"
#include "clock.h"
#include "enhance.h"
#include "gstspeechenhance.h"

enum { MOST_PORTS = 32 };

typedef struct {
  float *audio, *output;
  size_t samples, block;
  unsigned rate, channels;
  char **texts;
  EnhSettings settings;
} Job;

static void run_library(const Job *job) {
  Enh *enh;
  if (enh_create_from(&job->settings, &enh, nullptr) != ENH_OK)
    g_error("the settings are refused");
  for (size_t at = 0; at < job->samples; at += job->block)
    enh_process(enh, job->audio + at * job->channels, job->output,
                MIN(job->block, job->samples - at));
  enh_destroy(enh);
}

static void run_element(const Job *job) {
  Call call;
  call_open(&call, (int)job->rate, (int)job->channels, job->texts);
  for (size_t at = 0; at < job->samples; at += job->block)
    call_send(&call, job->audio + at * job->channels, MIN(job->block, job->samples - at));
  call_close(&call);
}

/* Beyond two channels, each has a mono plugin of its own, as in ffmpeg and PipeWire. */
static void run_plugin(const Job *job) {
  const unsigned width = job->channels == 2 ? 2 : 1, count = job->channels / width;
  const LADSPA_Descriptor *plugin = ladspa_descriptor(width - 1);
  LADSPA_Handle handles[ENH_MAX_CHANNELS];
  LADSPA_Data controls[MOST_PORTS];
  for (unsigned i = 0; i < count; i++) {
    handles[i] = plugin->instantiate(plugin, job->rate);
    for (unsigned port = 2 * width; port < plugin->PortCount; port++) {
      double value = 0;
      enh_settings_get_number(&job->settings, plugin->PortNames[port], &value, nullptr);
      controls[port] = (LADSPA_Data)value;
      plugin->connect_port(handles[i], port, &controls[port]);
    }
    plugin->activate(handles[i]);
  }
  for (size_t at = 0; at < job->samples; at += job->block)
    for (unsigned i = 0; i < count; i++) {
      for (unsigned c = 0; c < width; c++) {
        plugin->connect_port(handles[i], c, job->audio + (i + c) * job->samples + at);
        plugin->connect_port(handles[i], width + c, job->output + c * job->block);
      }
      plugin->run(handles[i], MIN(job->block, job->samples - at));
    }
  for (unsigned i = 0; i < count; i++)
    plugin->cleanup(handles[i]);
}

static void make_planar(Job *job) {
  g_autofree float *interleaved = job->audio;
  job->audio = g_new(float, job->samples * job->channels);
  for (size_t i = 0; i < job->samples * job->channels; i++)
    job->audio[i % job->channels * job->samples + i / job->channels] = interleaved[i];
}

static Job read_job(char **argv) {
  Job job = {.rate = (unsigned)strtoul(argv[3], nullptr, 10),
             .channels = (unsigned)strtoul(argv[4], nullptr, 10),
             .block = strtoul(argv[5], nullptr, 10),
             .texts = argv + 6};
  gsize bytes;
  if (!g_file_get_contents(argv[2], (char **)&job.audio, &bytes, nullptr) || job.block == 0 ||
      job.channels == 0 || job.channels > ENH_MAX_CHANNELS)
    g_error("the file, the channels or the block size is wrong");
  job.samples = bytes / sizeof(float) / job.channels;
  job.output = g_memdup2(job.audio, bytes);
  job.block = MIN(job.block, job.samples);
  enh_settings_init(&job.settings, job.rate, job.channels);
  for (char **text = job.texts; *text; text++) {
    g_auto(GStrv) pair = g_strsplit(*text, "=", 2);
    EnhError error;
    if (enh_settings_set_text(&job.settings, pair[0], pair[1] ? pair[1] : "", &error) != ENH_OK)
      g_error("%s", error.message);
  }
  return job;
}

int main(int argc, char **argv) {
  gst_init(&argc, &argv);
  GST_ELEMENT_REGISTER(speechenhance, nullptr);
  void (*const run)(const Job *) = argc < 6                          ? nullptr
                                   : g_str_equal(argv[1], "library") ? run_library
                                   : g_str_equal(argv[1], "element") ? run_element
                                   : g_str_equal(argv[1], "plugin")  ? run_plugin
                                                                     : nullptr;
  if (!run) {
    fputs("usage: bench-host library|element|plugin FILE RATE CHANNELS BLOCK [NAME=VALUE...]\n",
          stderr);
    return EXIT_FAILURE;
  }
  Job job = read_job(argv);
  if (run == run_plugin)
    make_planar(&job);
  Job empty = job;
  empty.samples = 0;
  const double start = cpu_seconds();
  run(&empty);
  const double ready = cpu_seconds();
  run(&job);
  printf("%.6f %.6f\n", ready - start, cpu_seconds() - ready);
  g_free(job.audio);
  g_free(job.output);
  return EXIT_SUCCESS;
}
