/* How it sounds: the faults that users report of other suppressors. */
#include <string.h>

#include "paths.h"

static void zeros_stay_zeros_and_poison_nothing(void) {
  const size_t starts[] = {3 * SECOND + 37, 12 * SECOND + 101}, length = 4 * SECOND;
  start_with_noise(0, 0);
  for (int i = 0; i < 2; i++) {
    add_white_noise(in + starts[i], length, SPEECH_DB - 10, 2);
    add(in + starts[i] + SECOND, speech, length - SECOND);
  }
  const float *out = run(SECOND, 17 * SECOND);
  CHECK_RANGE(level_db(out, starts[0]), -400, -399);
  CHECK_RANGE(level_db(out + starts[0] + length, starts[1] - starts[0] - length), -400, -399);
  for (int i = 0; i < 2; i++)
    CHECK_RANGE(suppression_db(out, starts[i] + SECOND / 4, SECOND / 4), 9, 31);
}

static void first_words_are_kept(void) {
  start_with_noise(14 * SECOND, SPEECH_DB - 15);
  add(in, speech, 2 * SECOND);
  add(in + 12 * SECOND, speech, 2 * SECOND);
  const float *out = run(SECOND, 14 * SECOND);
  CHECK_RANGE(kept_db(out, speech, SECOND / 10), -3, 1);
  CHECK_RANGE(kept_db(out + 12 * SECOND, speech, SECOND / 10), -3, 1);
}

static void check_burst(unsigned rate, double low_hz, double high_hz) {
  static float burst[48000];
  const size_t length = rate * 12 / 100;
  memset(burst, 0, sizeof burst);
  add_band_noise(burst, length, rate, low_hz, high_hz, SPEECH_DB);
  start_with_noise(3 * (size_t)rate, SPEECH_DB - 15);
  add(in + 2 * (size_t)rate, burst, length);
  add_vowel(in + 2 * (size_t)rate + length, rate / 2, rate, 120, SPEECH_DB, rate / 10);
  CHECK_RANGE(kept_db(run(rate, 3 * (size_t)rate) + 2 * (size_t)rate, burst, length), -3, 1);
}

static void an_initial_s_is_kept(void) {
  check_burst(16000, 4000, 8000);
  check_burst(48000, 4000, 8000);
  check_burst(48000, 5000, 14000);
}

static void a_fading_vowel_has_no_step(void) {
  static float vowel[SECOND];
  const size_t block = SECOND / 50;
  memset(vowel, 0, sizeof vowel);
  add_vowel(vowel, SECOND, SECOND, 130, SPEECH_DB, SECOND * 4 / 10);
  start_with_noise(3 * SECOND, SPEECH_DB - 15);
  add(in + SECOND, vowel, SECOND);
  const float *out = run(SECOND, 3 * SECOND) + SECOND;
  /* Until the vowel is well under the noise. */
  for (size_t at = SECOND / 2; at + 4 * block <= SECOND; at += block)
    CHECK_NEAR(kept_db(out + at + block, vowel + at + block, block) -
                   kept_db(out + at, vowel + at, block),
               0, 3);
}

static void held_notes_are_kept(void) {
  static float note[4 * SECOND];
  const double pitches[] = {70, 100, 120, 220, 330, 520, 880, 1100};
  for (size_t i = 0; i < 2 * COUNT(pitches); i++) {
    const size_t start = i % 2 * SECOND;
    memset(note, 0, sizeof note);
    add_vowel(note, COUNT(note), SECOND, pitches[i / 2], SPEECH_DB, SECOND / 10);
    start_with_noise(5 * SECOND, SPEECH_DB - 20);
    add(in + start, note, COUNT(note));
    const float *out = run(SECOND, 5 * SECOND) + start;
    for (size_t at = 0; at < COUNT(note); at += SECOND)
      CHECK_RANGE(kept_db(out + at, note + at, SECOND), -3, 0.5);
  }
}

/* A second of four rough harmonics and some breath, which swells and then stays. */
static void make_scream(float *to, double pitch_hz) {
  Random random = {3};
  double phase = 0, flutter = 0;
  add_band_noise(to, SECOND, SECOND, 1000, 5000, SPEECH_DB - 15);
  for (size_t i = 0; i < SECOND; i++) {
    const double swell = fmin((double)i / (0.12 * SECOND), 1);
    flutter += (uniform(&random, -0.25, 0.25) - flutter) * 0.03;
    phase += 2 * M_PI * pitch_hz * (0.8 + 0.2 * swell + flutter) / SECOND;
    for (int order = 1; order <= 4; order++)
      to[i] += (float)((order <= 2 ? 0.07 : 0.007) * swell * sin(order * phase));
    to[i] *= (float)swell;
  }
}

static void screams_are_kept_even_if_they_open_the_stream(void) {
  static float scream[SECOND];
  const double pitches[] = {1000, 1400, 1700, 1950};
  for (size_t i = 0; i < 2 * COUNT(pitches); i++) {
    const size_t start = i % 2 * SECOND;
    memset(scream, 0, sizeof scream);
    make_scream(scream, pitches[i / 2]);
    start_with_noise(2 * SECOND, SPEECH_DB - 35);
    add(in + start, scream, SECOND);
    CHECK_RANGE(kept_db(run(SECOND, 2 * SECOND) + start, scream, SECOND), -3, 0.5);
  }
}

static void clean_speech_is_unharmed(void) {
  start_with_noise(SECOND / 2, SPEECH_DB - 40);
  add(in + SECOND / 2, speech, SPEECH_SAMPLES);
  const float *out = run(SECOND, SPEECH_SAMPLES + SECOND / 2) + SECOND / 2;
  CHECK_NEAR(level_db(out, SPEECH_SAMPLES), SPEECH_DB, 0.5);
  CHECK_RANGE(difference_db(out, speech, SPEECH_SAMPLES) - SPEECH_DB, -100, -20);
}

static void inaudible_rumble_stays_in_clean_speech_and_hum_goes(void) {
  for (int hum = 0; hum <= 1; hum++) {
    start_with_noise(8 * SECOND, SPEECH_DB - 60);
    add(in + SECOND, speech, SPEECH_SAMPLES);
    add_band_noise(in, 8 * SECOND, SECOND, hum ? 50 : 5, hum ? 50 : 30, SPEECH_DB - 15);
    const float *out = run(SECOND, 8 * SECOND);
    if (hum)
      CHECK_RANGE(suppression_db(out, 7 * SECOND + SECOND / 4, SECOND / 2), 15, 31);
    else
      CHECK_RANGE(difference_db(out + 3 * SECOND, in + 3 * SECOND, 4 * SECOND) - SPEECH_DB, -100,
                  -20);
  }
}

static void every_estimator_improves_noisy_speech(void) {
  start_with_noise(7 * SECOND, SPEECH_DB - 5);
  add(in + SECOND, speech, SPEECH_SAMPLES);
  EnhParams params = path_params();
  for (int i = 0; i < 3 * (ENH_ESTIMATOR_SPECTRAL_SUBTRACTION + 1); i++) {
    params.estimator = (EnhEstimator)(i / 3);
    if (path == STATISTICAL) {
      params.noise_estimator = (EnhNoiseEstimator)(i % 3);
      params.snr_estimator = i % 2 ? ENH_SNR_TWO_STEP : ENH_SNR_DECISION_DIRECTED;
    }
    params.beta_mode = i % 3 == 2 ? ENH_MODE_ADAPTIVE : ENH_MODE_AUTO;
    const float *out = run_with(path_config(SECOND, 1), params, 20, 7 * SECOND);
    CHECK_RANGE(SPEECH_DB - difference_db(out + SECOND, speech, SPEECH_SAMPLES), 10, 20);
  }
}

static void the_limit_is_met_on_steady_noise(void) {
  const unsigned rates[] = {8000, 16000, 44100, 96000};
  for (size_t i = 0; i < COUNT(rates); i++) {
    start_with_noise(4 * (size_t)rates[i], -35);
    /* Every other one is a rumble. */
    for (size_t n = 1; n < 4 * (size_t)rates[i] && i % 2; n++)
      in[n] = 0.97f * in[n - 1] + 0.2f * in[n];
    for (int limit = 5; limit <= by_path(25, 15); limit += 10) {
      const float *out =
          run_with(path_config(rates[i], 1), path_params(), limit, 4 * (size_t)rates[i]);
      CHECK_RANGE(suppression_db(out, 2 * (size_t)rates[i], rates[i]), limit - 1, limit + 0.01);
    }
  }
}

static void a_rise_in_the_noise_is_followed(void) {
  static const struct {
    unsigned rate;
    double frame_ms;
  } cases[] = {{8000, 20}, {16000, 20}, {48000, 20}, {16000, 8}, {44100, 32}, {16000, 64}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    const size_t rate = cases[i].rate;
    EnhConfig config = path_config(cases[i].rate, 1);
    config.frame_ms = cases[i].frame_ms;
    start_with_noise(2 * rate, -50);
    add_white_noise(in + 2 * rate, 6 * rate, -30, 2);
    const float *out = run_with(config, path_params(), by_path(30, 15), 8 * rate);
    CHECK_NEAR(suppression_db(out, (size_t)(by_path(4, 3.5) * (double)rate), rate / 4),
               suppression_db(out, 7 * rate, rate), 3);
  }
}

static void it_recovers_from_hostile_samples_within_a_second(void) {
  static float expected[SECOND];
  const float hostile[] = {NAN, INFINITY, 1e38f, 1e-42f};
  for (size_t i = 0; i < COUNT(hostile); i++) {
    start_with_noise(6 * SECOND, SPEECH_DB - 10);
    add(in + SECOND, speech, 5 * SECOND);
    memcpy(expected, run(SECOND, 6 * SECOND) + 4 * SECOND, sizeof expected);
    for (size_t at = 2 * SECOND; at < 3 * SECOND; at++)
      in[at] = hostile[i];
    CHECK_RANGE(difference_db(run(SECOND, 6 * SECOND) + 4 * SECOND, expected, SECOND) - SPEECH_DB,
                -400, -20);
  }
}

static void a_panned_voice_keeps_its_balance(void) {
  const float pans[] = {0.25f, 0, -1};
  static float channels[2][SPEECH_SAMPLES];
  for (size_t p = 0; p < COUNT(pans); p++) {
    start_with_noise(2 * (size_t)SPEECH_SAMPLES, SPEECH_DB - 15);
    for (size_t i = 0; i < SPEECH_SAMPLES; i++) {
      in[2 * i] += speech[i];
      in[2 * i + 1] = pans[p] == 0 ? 0 : in[2 * i + 1] + pans[p] * speech[i];
    }
    const float *out = run_with(path_config(SECOND, 2), path_params(), 30, SPEECH_SAMPLES);
    for (size_t i = 0; i < 2 * (size_t)SPEECH_SAMPLES; i++)
      channels[i % 2][i / 2] = out[i];
    const double left = kept_db(channels[0], speech, SPEECH_SAMPLES);
    CHECK_RANGE(left, by_path(-1, -4), 0.1);
    if (pans[p] == 0)
      CHECK_RANGE(level_db(channels[1], SPEECH_SAMPLES), -400, -399);
    else
      CHECK_NEAR(kept_db(channels[1], speech, SPEECH_SAMPLES) - left, 20 * log10f(fabsf(pans[p])),
                 0.5);
  }
}

static void unlinked_channels_ignore_each_other(void) {
  static float alone[SPEECH_SAMPLES];
  start_with_noise(SPEECH_SAMPLES, -40);
  memcpy(alone, run_with(path_config(SECOND, 1), path_params(), 30, SPEECH_SAMPLES), sizeof alone);
  for (size_t i = SPEECH_SAMPLES; i-- > 0;) {
    in[2 * i + 1] = in[i];
    in[2 * i] = speech[i];
  }
  EnhParams params = path_params();
  params.link_channels = false;
  const float *out = run_with(path_config(SECOND, 2), params, 30, SPEECH_SAMPLES);
  size_t different = 0;
  for (size_t i = 0; i < SPEECH_SAMPLES; i++)
    different += out[2 * i + 1] != alone[i];
  CHECK(different == 0);
}

/* A vowel that lasts to the very end comes out in place, and in full. */
static void no_sample_is_lost_or_shifted_at_any_rate(void) {
  static float vowel[ENH_MAX_RATE / 2];
  Random random = {5};
  const unsigned rates[] = {ENH_MIN_RATE, 11025, 44100, ENH_MAX_RATE};
  for (size_t i = 0; i < 16; i++) {
    const unsigned rate =
        i < COUNT(rates) ? rates[i] : (unsigned)(ENH_MIN_RATE * pow(24, uniform(&random, 0, 1)));
    const size_t start = rate / 2 + below(&random, rate / 50), length = rate / 4, end = rate / 100;
    memset(vowel, 0, sizeof vowel);
    add_vowel(vowel, length, rate, uniform(&random, 120, 220), SPEECH_DB, 1);
    start_with_noise(start + length, SPEECH_DB - 30);
    add(in + start, vowel, length);
    const float *out = run(rate, start + length) + start;
    const double in_place = difference_db(out, vowel, length - 1);
    CHECK(in_place < difference_db(out - 1, vowel, length - 1));
    CHECK(in_place < difference_db(out + 1, vowel, length - 1));
    CHECK_RANGE(kept_db(out + length - end, vowel + length - end, end), -3, 1);
  }
}

/* The estimator changes four times a second, and every other time the SNR stage does too. */
static void live_changes_neither_click_nor_stop_the_cleaning(void) {
  static float out[SPEECH_SAMPLES + 3 * SECOND];
  const size_t step = SECOND / 4;
  start_with_noise(COUNT(out), SPEECH_DB - 10);
  add(in + SECOND, speech, SPEECH_SAMPLES);
  const EnhConfig config = path_config(SECOND, 1);
  EnhParams params = path_params();
  Enh *enh = must_create(&config, &params, 20);
  for (size_t i = 0; i < COUNT(out) / step; i++) {
    enh_process(enh, in + i * step, out + i * step, step);
    params.estimator = (EnhEstimator)(i % (ENH_ESTIMATOR_SPECTRAL_SUBTRACTION + 1));
    params.snr_estimator = i / 2 % 2 ? ENH_SNR_DECISION_DIRECTED : path_params().snr_estimator;
    CHECK(enh_set_params(enh, &params, nullptr) == ENH_OK);
  }
  const float *aligned = out + enh_latency(enh);
  CHECK_RANGE(SPEECH_DB - difference_db(aligned + SECOND, speech, SPEECH_SAMPLES), 12.5, 25);
  for (size_t at = 7 * SECOND + 2 * step; at < COUNT(out) - step; at += SECOND / 100)
    CHECK_RANGE(suppression_db(aligned, at, SECOND / 100), 5, 21);
  enh_destroy(enh);
}

static void run_tests(void) {
  RUN(zeros_stay_zeros_and_poison_nothing);
  RUN(first_words_are_kept);
  RUN(an_initial_s_is_kept);
  RUN(a_fading_vowel_has_no_step);
  RUN(held_notes_are_kept);
  if (path != STATISTICAL) {
    RUN(screams_are_kept_even_if_they_open_the_stream);
    RUN(inaudible_rumble_stays_in_clean_speech_and_hum_goes);
  }
  RUN(clean_speech_is_unharmed);
  RUN(every_estimator_improves_noisy_speech);
  RUN(the_limit_is_met_on_steady_noise);
  RUN(a_rise_in_the_noise_is_followed);
  RUN(it_recovers_from_hostile_samples_within_a_second);
  RUN(a_panned_voice_keeps_its_balance);
  RUN(unlinked_channels_ignore_each_other);
  RUN(no_sample_is_lost_or_shifted_at_any_rate);
  RUN(live_changes_neither_click_nor_stop_the_cleaning);
}

int main(void) { return run_on_each_path(run_tests); }
