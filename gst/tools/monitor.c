#include "monitor.h"

#include <math.h>

void monitor_init(Monitor *monitor, Job *job, const Track *track) {
  Tap *const taps[] = {&monitor->before, &monitor->after};
  for (gsize i = 0; i < G_N_ELEMENTS(taps); i++)
    *taps[i] =
        (Tap){.job = job,
              .track = track,
              .info = track->info,
              .energies = g_array_new(FALSE, TRUE, sizeof(float)),
              .spectrogram = job->options->spectrogram ? spectrogram_new(track->info.rate) : NULL};
}

void monitor_clear(Monitor *monitor) {
  g_array_unref(monitor->before.energies);
  g_array_unref(monitor->after.energies);
  spectrogram_free(monitor->before.spectrogram);
  spectrogram_free(monitor->after.spectrogram);
}

static GstPadProbeReturn on_audio(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *probe,
                                  gpointer data) {
  /* Every seventh sample gives a level as well, and still visits every channel. */
  enum { STRIDE = 7 };
  Tap *tap = data;
  const GstAudioInfo *info = &tap->info;
  GstMapInfo map;
  if (!gst_buffer_map(probe->data, &map, GST_MAP_READ))
    return GST_PAD_PROBE_OK;
  const float *samples = (const float *)map.data;
  const gsize count = map.size / sizeof(float) / info->channels, block = info->rate / 10;
  g_array_set_size(tap->energies, (tap->samples + count) / block + 1);
  for (gsize done = 0, length; done < count; done += length, tap->samples += length) {
    length = MIN(count - done, block - tap->samples % block);
    float energy = 0;
    for (gsize i = STRIDE - 1 - tap->samples * info->channels % STRIDE; i < length * info->channels;
         i += STRIDE)
      energy += samples[done * info->channels + i] * samples[done * info->channels + i];
    g_array_index(tap->energies, float, tap->samples / block) += isfinite(energy) ? energy : 0;
  }
  if (tap->spectrogram)
    spectrogram_add(tap->spectrogram, samples, count, info->channels);
  gst_buffer_unmap(probe->data, &map);
  tap->seconds += (double)count / info->rate;
  if (GST_CLOCK_TIME_IS_VALID(tap->track->duration))
    g_atomic_int_set(&tap->job->permille,
                     (int)MIN(1e12 * tap->seconds / (double)(tap->track->duration + 1), 999));
  return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn on_event(GstPad *pad G_GNUC_UNUSED, GstPadProbeInfo *probe,
                                  gpointer data) {
  if (GST_EVENT_TYPE(probe->data) != GST_EVENT_CAPS)
    return GST_PAD_PROBE_OK;
  Tap *tap = data;
  const GstAudioInfo *first = &tap->track->info;
  GstCaps *caps;
  gst_event_parse_caps(probe->data, &caps);
  if (gst_audio_info_from_caps(&tap->info, caps) &&
      (tap->info.rate != first->rate || tap->info.channels != first->channels))
    job_note(tap->job, "a part with %d channels at %d Hz was converted to match the start",
             tap->info.channels, tap->info.rate);
  return GST_PAD_PROBE_OK;
}

static void attach(Tap *tap, GstPad *pad) {
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, on_audio, tap, NULL);
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, on_event, tap, NULL);
}

void monitor_attach(Monitor *monitor, GstPad *before, GstPad *after) {
  attach(&monitor->before, before);
  attach(&monitor->after, after);
}

/* Parsers skip what they cannot read without a word. Beside video, sound may rightly end early. */
static void note_shortfall(const Tap *tap) {
  if (tap->job->trims->len > 1 || !GST_CLOCK_TIME_IS_VALID(tap->track->duration))
    return;
  const double stated = (double)tap->track->duration / GST_SECOND;
  if (tap->seconds < 0.95 * stated - 0.5)
    job_note(tap->job, "its header or size suggests %.1f s, but only %.1f s could be decoded",
             stated, tap->seconds);
}

static int compare(gconstpointer a, gconstpointer b) {
  const float x = *(const float *)a, y = *(const float *)b;
  return (x > y) - (x < y);
}

/* The energy that a tenth of the blocks stay under, digital silence aside; 0 if there is none. */
static double background(GArray *energies) {
  g_array_sort(energies, compare);
  guint first = 0;
  while (first < energies->len && g_array_index(energies, float, first) == 0)
    first++;
  return first < energies->len
             ? g_array_index(energies, float, first + (energies->len - first) / 10)
             : 0;
}

gboolean monitor_finish(Monitor *monitor, guint tracks, double seconds_taken) {
  Job *job = monitor->before.job;
  const GstAudioInfo *info = &monitor->before.track->info;
  note_shortfall(&monitor->before);
  GString *summary = g_string_new("");
  g_string_printf(summary, "%.1f s, %d Hz, %d channel%s", monitor->before.seconds, info->rate,
                  info->channels, info->channels > 1 ? "s" : "");
  if (tracks > 1)
    g_string_append_printf(summary, ", %u audio tracks", tracks);
  const double before = background(monitor->before.energies),
               after = background(monitor->after.energies);
  if (before > 0 && after > 0)
    g_string_append_printf(summary, "; background %.0f dB lower",
                           fmax(10 * log10(before / after), 0));
  g_string_append_printf(summary, "; took %.2f s", seconds_taken);
  job->summary = g_string_free(summary, FALSE);
  return !job->options->spectrogram ||
         spectrogram_save(job, monitor->before.spectrogram, monitor->after.spectrogram,
                          job->options->spectrogram);
}
