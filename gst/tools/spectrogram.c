#include "spectrogram.h"

#include <gst/fft/gstfftf32.h>
#include <gst/video/video.h>
#include <math.h>

enum {
  ROWS = 256,
  WIDTH = 1000,
  MOST_COLUMNS = 2 * WIDTH,
  DIVIDER = 8,
  TOP_HZ = 8000,
  RANGE_DB = 75
};

struct Spectrogram {
  GstFFTF32 *fft;
  int length, filled, top_bin;
  float *frame, *windowed;
  GstFFTF32Complex *bins;
  guint64 frames, frames_per_column;
  float power[MOST_COLUMNS][ROWS];
};

Spectrogram *spectrogram_new(int rate) {
  Spectrogram *s = g_new0(Spectrogram, 1);
  s->length = gst_fft_next_fast_length(rate * 32 / 1000);
  s->top_bin = MIN(s->length / 2, s->length * TOP_HZ / rate);
  s->fft = gst_fft_f32_new(s->length, FALSE);
  s->frame = g_new(float, s->length);
  s->windowed = g_new(float, s->length);
  s->bins = g_new(GstFFTF32Complex, s->length / 2 + 1);
  s->frames_per_column = 1;
  return s;
}

void spectrogram_free(Spectrogram *s) {
  if (!s)
    return;
  gst_fft_f32_free(s->fft);
  g_free(s->frame);
  g_free(s->windowed);
  g_free(s->bins);
  g_free(s);
}

static void merge_columns(Spectrogram *s) {
  for (gsize column = 0; column < MOST_COLUMNS; column++)
    for (int row = 0; row < ROWS; row++)
      s->power[column][row] =
          column < WIDTH ? s->power[2 * column][row] + s->power[2 * column + 1][row] : 0;
  s->frames_per_column *= 2;
}

static void add_frame(Spectrogram *s) {
  if (s->frames / s->frames_per_column == MOST_COLUMNS)
    merge_columns(s);
  memcpy(s->windowed, s->frame, s->length * sizeof(float));
  gst_fft_f32_window(s->fft, s->windowed, GST_FFT_WINDOW_HANN);
  gst_fft_f32_fft(s->fft, s->windowed, s->bins);
  float *column = s->power[s->frames++ / s->frames_per_column];
  for (int row = 0; row < ROWS; row++) {
    const GstFFTF32Complex bin = s->bins[row * s->top_bin / ROWS];
    const float power = bin.r * bin.r + bin.i * bin.i;
    column[row] += isfinite(power) ? power : 0;
  }
}

void spectrogram_add(Spectrogram *s, const float *samples, gsize count, int channels) {
  for (gsize i = 0; i < count; i++) {
    s->frame[s->filled++] = samples[i * channels];
    if (s->filled == s->length) {
      add_frame(s);
      s->filled = s->length * 3 / 4;
      memmove(s->frame, s->frame + s->length - s->filled, s->filled * sizeof(float));
    }
  }
}

static void draw(guint8 *pixels, const Spectrogram *s, float peak) {
  static const float palette[][3] = {
      {0, 0, 10}, {70, 15, 110}, {185, 55, 85}, {250, 140, 20}, {255, 255, 190}};
  const guint64 columns = s->frames / s->frames_per_column;
  for (int y = 0; y < ROWS; y++) {
    for (guint64 x = 0; x < WIDTH; x++, pixels += 3) {
      const float level =
          1 + 10 * log10f(s->power[x * columns / WIDTH][ROWS - 1 - y] / peak + 1e-20f) / RANGE_DB;
      const float place = CLAMP(level, 0, 0.999f) * 4;
      const int stop = (int)place;
      for (int c = 0; c < 3; c++)
        pixels[c] = (guint8)(palette[stop][c] +
                             (palette[stop + 1][c] - palette[stop][c]) * (place - (float)stop));
    }
  }
}

gboolean spectrogram_save(Job *job, const Spectrogram *before, const Spectrogram *after,
                          const char *path) {
  float peak = 1e-20f;
  for (int column = 0; column < MOST_COLUMNS; column++)
    for (int row = 0; row < ROWS; row++)
      peak = MAX(peak, before->power[column][row]);
  const gsize stride = 3 * WIDTH, size = stride * (2 * ROWS + DIVIDER);
  guint8 *pixels = memset(g_malloc(size), 255, size);
  draw(pixels, before, peak);
  draw(pixels + stride * (ROWS + DIVIDER), after, peak);

  GstVideoInfo info;
  gst_video_info_set_format(&info, GST_VIDEO_FORMAT_RGB, WIDTH, 2 * ROWS + DIVIDER);
  g_autoptr(GstCaps) raw = gst_video_info_to_caps(&info);
  g_autoptr(GstCaps) png = gst_caps_new_empty_simple("image/png");
  g_autoptr(GstBuffer) buffer = gst_buffer_new_wrapped(pixels, size);
  g_autoptr(GstSample) picture = gst_sample_new(buffer, raw, NULL, NULL);
  g_autoptr(GError) error = NULL;
  g_autoptr(GstSample) encoded =
      gst_video_convert_sample(picture, png, GST_CLOCK_TIME_NONE, &error);
  g_autofree gpointer bytes = NULL;
  gsize length = 0;
  if (encoded)
    gst_buffer_extract_dup(gst_sample_get_buffer(encoded), 0, G_MAXSSIZE, &bytes, &length);
  return (encoded && g_file_set_contents(path, bytes, (gssize)length, &error)) ||
         job_fail(job, "cannot draw the spectrogram with pngenc: %s", error->message);
}
