#include "spectrogram.h"

#include <libavcodec/avcodec.h>
#include <libavutil/tx.h>

enum { ROWS = 256, WIDTH = 1000, DIVIDER = 8, RANGE_DB = 75, LONGEST_FRAME = 8192 };

struct Spectrogram {
  AVTXContext *transform;
  av_tx_fn run;
  int length, filled;
  int64_t frames, frames_per_column;
  /* One complex transform serves both: before is the real part, and after the imaginary. */
  alignas(64) AVComplexFloat frame[LONGEST_FRAME], windowed[LONGEST_FRAME], bins[LONGEST_FRAME];
  float window[LONGEST_FRAME], power[2 * WIDTH][2][ROWS];
};

Spectrogram *spectrogram_new(int rate) {
  Spectrogram *s = memset(need(aligned_alloc(64, sizeof *s)), 0, sizeof *s);
  s->length = FFMAX(2 * ROWS, 2 << av_log2(rate / 50));
  s->frames_per_column = 1;
  for (int i = 0; i < s->length; i++)
    s->window[i] = (float)(0.5 - 0.5 * cos(2 * M_PI * i / s->length));
  av_tx_init(&s->transform, &s->run, AV_TX_FLOAT_FFT, 0, s->length, &(float){1}, 0);
  need(s->transform);
  return s;
}

void spectrogram_free(Spectrogram *s) {
  if (s)
    av_tx_uninit(&s->transform);
  free(s);
}

static void add_frame(Spectrogram *s) {
  if (s->frames / s->frames_per_column == 2 * WIDTH) {
    for (int x = 0; x < 2 * WIDTH; x++)
      for (int half = 0; half < 2; half++)
        for (int row = 0; row < ROWS; row++)
          s->power[x][half][row] =
              x < WIDTH ? s->power[2 * x][half][row] + s->power[2 * x + 1][half][row] : 0;
    s->frames_per_column *= 2;
  }
  for (int i = 0; i < s->length; i++)
    s->windowed[i] = (AVComplexFloat){s->frame[i].re * s->window[i], s->frame[i].im * s->window[i]};
  s->run(s->transform, s->bins, s->windowed, sizeof(AVComplexFloat));
  float (*column)[ROWS] = s->power[s->frames++ / s->frames_per_column];
  for (int k = 1; k < s->length / 2; k++) {
    const AVComplexFloat a = s->bins[k], b = s->bins[s->length - k];
    const float powers[] = {(a.re + b.re) * (a.re + b.re) + (a.im - b.im) * (a.im - b.im),
                            (a.re - b.re) * (a.re - b.re) + (a.im + b.im) * (a.im + b.im)};
    for (int half = 0; half < 2; half++)
      column[half][k * 2 * ROWS / s->length] += isfinite(powers[half]) ? powers[half] : 0;
  }
}

void spectrogram_add(Spectrogram *s, const float *before, const float *after, size_t count,
                     int channels) {
  for (size_t i = 0; i < count; i++) {
    s->frame[s->filled++] = (AVComplexFloat){before[i * channels], after[i * channels]};
    if (s->filled == s->length) {
      add_frame(s);
      s->filled = s->length * 3 / 4;
      memmove(s->frame, s->frame + s->length / 4, s->filled * sizeof *s->frame);
    }
  }
}

static void paint(uint8_t *pixel, float share_of_peak) {
  static const float palette[][3] = {
      {0, 0, 10}, {70, 15, 110}, {185, 55, 85}, {250, 140, 20}, {255, 255, 190}};
  const float place = 4 * fminf(fmaxf(1 + 10 * log10f(share_of_peak) / RANGE_DB, 0), 0.999f);
  const float *stop = palette[(int)place], *next = palette[(int)place + 1];
  for (int c = 0; c < 3; c++)
    pixel[c] = (uint8_t)(stop[c] + (next[c] - stop[c]) * (place - floorf(place)));
}

bool spectrogram_draw(const Spectrogram *s, Job *job, AVPacket *png) {
  float peak = 1e-20f;
  for (int x = 0; x < 2 * WIDTH; x++)
    for (int row = 0; row < ROWS; row++)
      peak = fmaxf(peak, s->power[x][0][row]);
  AVCodecContext *codec = need(avcodec_alloc_context3(avcodec_find_encoder(AV_CODEC_ID_PNG)));
  AVFrame *picture = need(av_frame_alloc());
  picture->width = codec->width = WIDTH;
  picture->height = codec->height = 2 * ROWS + DIVIDER;
  picture->format = codec->pix_fmt = AV_PIX_FMT_RGB24;
  codec->time_base = (AVRational){1, 1};
  need(av_frame_get_buffer(picture, 0) < 0 ? nullptr : picture);
  memset(picture->data[0], 255, (size_t)picture->linesize[0] * picture->height);
  for (int half = 0; half < 2; half++)
    for (int y = 0; y < ROWS; y++)
      for (int x = 0; x < WIDTH; x++)
        paint(picture->data[0] + (half * (ROWS + DIVIDER) + y) * picture->linesize[0] + 3 * x,
              s->power[x * (s->frames / s->frames_per_column) / WIDTH][half][ROWS - 1 - y] / peak);
  const char *what = "cannot draw the spectrogram";
  const bool drawn = job_check(job, avcodec_open2(codec, nullptr, nullptr), what) &&
                     job_check(job, avcodec_send_frame(codec, picture), what) &&
                     job_check(job, avcodec_receive_packet(codec, png), what);
  av_frame_free(&picture);
  avcodec_free_context(&codec);
  return drawn;
}
