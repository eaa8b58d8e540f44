/* Sounds that must be kept, and conditions that must not weaken the cleaning. */
#include <string.h>

#include "paths.h"

static float part[COUNT(in)], copy[COUNT(in)];

static float *cleared(float array[static COUNT(in)]) { return memset(array, 0, sizeof in); }

static const float *kept_copy(const float *out, size_t count) {
  return memcpy(copy, out, count * sizeof *out);
}

/* How much of `part` is left beside the speech, which lies from 0 on. */
static double left_under_speech_db(const float *out, size_t start) {
  for (size_t i = start; i < SPEECH_SAMPLES; i++)
    copy[i] = out[i] - speech[i];
  return kept_db(copy + start, part + start, SPEECH_SAMPLES - start);
}

static double speech_snr_db(const float *out) {
  return SPEECH_DB - difference_db(out, speech, SPEECH_SAMPLES);
}

static const double low_keys[] = {697, 770, 852, 941}, high_keys[] = {1209, 1336, 1477, 1633};

static void keypad_digits_of_40_ms_are_kept(void) {
  const unsigned rates[] = {8000, 16000, 44100};
  Random random = {1};
  for (size_t r = 0; r < COUNT(rates); r++) {
    const unsigned rate = rates[r];
    const size_t length = rate / 25, step = rate / 7, total = rate + 17 * step;
    start_with_noise(total, SPEECH_DB - 20);
    cleared(part);
    for (size_t key = 0; key < 16; key++) {
      float *digit = part + rate + key * step;
      add_tone(digit, length, rate, low_keys[key / 4] * uniform(&random, 0.99, 1.01), -22);
      add_tone(digit, length, rate, high_keys[key % 4] * uniform(&random, 0.99, 1.01),
               uniform(&random, -25, -19));
    }
    add(in, part, total);
    const float *out = run(rate, total);
    for (size_t key = 0, at = rate; key < 16; key++, at += step)
      CHECK_RANGE(kept_db(out + at, part + at, length), -1.5, 0.5);
  }
}

/* In loud noise a digit takes a while to be sure of, but the next ones pass from their start. */
static void dialling_in_loud_noise_is_kept(void) {
  const size_t length = SECOND / 10, step = SECOND / 4, total = 4 * SECOND;
  start_with_noise(total, -25);
  cleared(part);
  for (size_t at = SECOND; at < total; at += step) {
    add_tone(part + at, length, SECOND, 770, -25);
    add_tone(part + at, length, SECOND, 1477, -25);
  }
  add(in, part, total);
  const float *out = run(SECOND, total);
  for (size_t at = SECOND + step; at < total; at += step)
    CHECK_RANGE(kept_db(out + at, part + at, length) - kept_db(in + at, part + at, length), -0.7,
                0.1);
}

/* Also by the large model, whose complex filter comes after the gain. */
static void a_kept_tone_passes_unchanged(void) {
  start_with_noise(2 * SECOND, -80);
  add_tone(in + SECOND, SECOND, SECOND, 2100, -20);
  const size_t at = 3 * SECOND / 2;
  CHECK_RANGE(difference_db(run(SECOND, 2 * SECOND) + at, in + at, SECOND / 4), -100, -50);
}

static void busy_ringing_and_fax_tones_are_kept(void) {
  static const struct {
    double hz[2], on, off;
  } tones[] = {{{480, 620}, 0.5, 0.5}, {{425}, 0.5, 0.5}, {{440, 480}, 2, 4},
               {{400, 450}, 0.4, 0.2}, {{425}, 1, 4},     {{1100}, 0.5, 3},
               {{2100}, 3.3, 1}};
  for (size_t i = 0; i < 2 * COUNT(tones); i++) {
    const unsigned rate = i % 2 ? 8000 : 16000;
    const size_t total = 8 * (size_t)rate, on = (size_t)(tones[i / 2].on * rate);
    start_with_noise(total, SPEECH_DB - 20);
    cleared(part);
    /* Every other one opens the stream. */
    for (size_t at = i % 2 * rate; at + on <= total; at += on + (size_t)(tones[i / 2].off * rate))
      for (size_t line = 0; line < 2 && tones[i / 2].hz[line] > 0; line++)
        add_tone(part + at, on, rate, tones[i / 2].hz[line], -22);
    add(in, part, total);
    CHECK_RANGE(kept_db(run(rate, total), part, total), -1.5, 0.5);
  }
}

/* From 1 to 2 s. A Wiener gain stays under 1, so a gain of 1 is a guard's. */
static double seconds_kept_as_a_signal(void) {
  const EnhConfig config = path_config(SECOND, 1);
  EnhParams params = path_params();
  params.estimator = ENH_ESTIMATOR_WIENER;
  Enh *enh = must_create(&config, &params, 15);
  size_t kept = 0;
  for (size_t at = 0; at < 2 * SECOND; at += enh_hop(enh)) {
    enh_process_hops(enh, in + at, copy, 1);
    bool any = false;
    for (size_t k = 0; k < enh_bins(enh); k++)
      any |= enh_gains(enh, 0)[k] == 1;
    kept += any && at >= SECOND ? enh_hop(enh) : 0;
  }
  enh_destroy(enh);
  return (double)kept / SECOND;
}

static void two_lines_are_a_digit_only_if_both_are_in_tune(void) {
  Random random = {2};
  for (size_t trial = 0; trial < 90; trial++) {
    double hz[] = {low_keys[below(&random, 4)], high_keys[below(&random, 4)]};
    const size_t detuned = trial % 3; /* 2 for neither */
    start_with_noise(2 * SECOND, uniform(&random, -55, -38));
    for (size_t i = 0; i < 2; i++) {
      const double error =
          i == detuned ? uniform(&random, 0.035, 0.05) : uniform(&random, 0, 0.015);
      hz[i] *= below(&random, 2) ? 1 + error : 1 - error;
      add_tone(in + SECOND, SECOND / 5, SECOND, hz[i], -25);
    }
    CHECK_NEAR(seconds_kept_as_a_signal(), detuned == 2 ? 0.21 : 0, 0.03);
  }
}

/* As a thump or a vowel can make. */
static void a_moment_at_the_pitch_of_a_call_tone_is_not_kept(void) {
  start_with_noise(2 * SECOND, -38);
  add_tone(in + SECOND, SECOND / 33, SECOND, 425, -25);
  CHECK_NEAR(seconds_kept_as_a_signal(), 0, 0);
}

static void a_tune_is_not_kept_once_its_pitch_moves(void) {
  start_with_noise(2 * SECOND, -50);
  add_tone(in + SECOND, SECOND / 5, SECOND, 440, -25);
  add_tone(in + 6 * SECOND / 5, SECOND / 2, SECOND, 370, -25);
  CHECK_RANGE(seconds_kept_as_a_signal(), 0.17, 0.28);
}

static void a_whine_goes_even_at_the_pitch_of_a_call_tone(void) {
  const double pitches[] = {1100, 2100, 3000};
  for (size_t i = 0; i < COUNT(pitches); i++) {
    start_with_noise(7 * SECOND, SPEECH_DB - 30);
    add(in + SECOND / 2, speech, SPEECH_SAMPLES);
    add_tone(cleared(part), 7 * SECOND, SECOND, pitches[i], SPEECH_DB - 10);
    add(in + SECOND / 2, part, 7 * SECOND);
    for (size_t n = 0; n < SECOND / 2; n++) /* a whole number of cycles */
      in[n] += part[n];
    CHECK_RANGE(left_under_speech_db(run(SECOND, 7 * SECOND) + SECOND / 2, 2 * SECOND), -100, -10);
  }
}

static void a_whine_that_sets_in_later_goes_too(void) {
  const struct {
    double hz;
    size_t seconds;
  } cases[] = {{3000, 3}, {2100, 8}, {700, 9}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    const size_t end = (cases[i].seconds + 2) * SECOND;
    start_with_noise(end, SPEECH_DB - 30);
    add_tone(in + SECOND, end - SECOND, SECOND, cases[i].hz, SPEECH_DB - 10);
    CHECK_RANGE(suppression_db(run(SECOND, end), end - SECOND, SECOND), 10, 31);
  }
}

/* With this floor the model itself takes 6 dB at most, so the rest is the guard's doing. */
static void only_a_single_line_counts_as_a_whine(void) {
  for (int lines = 1; lines <= 2; lines++) {
    start_with_noise(SPEECH_SAMPLES, SPEECH_DB - 30);
    add(in, speech, SPEECH_SAMPLES);
    for (int line = 1; line <= lines; line++)
      add_tone(in, SPEECH_SAMPLES, SECOND, 875 * line, SPEECH_DB - 10);
    EnhParams params = path_params();
    params.estimator = ENH_ESTIMATOR_WIENER;
    params.snr_floor_db = 0;
    add_tone(cleared(part), SPEECH_SAMPLES, SECOND, 875, SPEECH_DB - 10);
    const float *out = run_with(path_config(SECOND, 1), params, 30, SPEECH_SAMPLES);
    CHECK_RANGE(left_under_speech_db(out, 3 * SECOND), lines == 1 ? -100 : -7,
                lines == 1 ? -15 : 1);
  }
}

static void a_machine_with_a_pitch_goes_once_no_singer_could_last(void) {
  start_with_noise(21 * SECOND, SPEECH_DB - 30);
  for (int harmonic = 1; harmonic <= 6; harmonic++)
    add_tone(in + SECOND, 20 * SECOND, SECOND, 173 * harmonic, SPEECH_DB - 15);
  const float *out = run(SECOND, 21 * SECOND);
  CHECK_RANGE(suppression_db(out, 12 * SECOND, SECOND), 0, 1);
  CHECK_RANGE(suppression_db(out, 20 * SECOND, SECOND), 10, 31);
}

/* Half a second of noise, then speech in that noise. */
constexpr size_t SENTENCE = SECOND / 2 + SPEECH_SAMPLES;

static void add_noisy_sentence(float *to) {
  add_white_noise(to, SENTENCE, SPEECH_DB - 8, 3);
  add(to + SECOND / 2, speech, SPEECH_SAMPLES);
}

static void a_mute_does_not_weaken_the_cleaning(void) {
  add_noisy_sentence(cleared(in));
  const double cold = speech_snr_db(run(SECOND, SENTENCE) + SECOND / 2);
  Random random = {2};
  for (size_t before = 0; before <= 2 * SECOND; before += 2 * SECOND) {
    const size_t end = before + 6 * SECOND + 77;
    start_with_noise(before, SPEECH_DB - 8);
    for (size_t i = before; i < end; i++)
      in[i] = (float)round(uniform(&random, -0.5, 0.5) + uniform(&random, -0.5, 0.5)) / 32768;
    add_noisy_sentence(in + end);
    const float *out = run(SECOND, end + SENTENCE);
    CHECK_RANGE(speech_snr_db(out + end + SECOND / 2) - cold, -0.4, 1);
    CHECK_RANGE(suppression_db(out, end + SECOND / 4, SECOND / 5), 10, 31);
  }
}

/* Only a long one, since the noise may have changed by then. */
static void a_mute_makes_the_estimates_start_afresh(void) {
  Random random = {3};
  add_noisy_sentence(cleared(in));
  const float *cold = kept_copy(run(SECOND, 2 * SECOND), SECOND);
  for (size_t seconds = 1; seconds <= 4; seconds += 3) {
    const size_t end = (2 + seconds) * SECOND;
    start_with_noise(2 * SECOND, SPEECH_DB - 30);
    for (size_t i = 2 * SECOND; i < end; i++)
      in[i] = (float)round(uniform(&random, -0.5, 0.5) + uniform(&random, -0.5, 0.5)) / 32768;
    add_noisy_sentence(in + end);
    const double error =
        difference_db(run(SECOND, end + 2 * SECOND) + end, cold, SECOND) - SPEECH_DB;
    CHECK_RANGE(error, seconds > 1 ? -400 : -40, seconds > 1 ? -40 : 0);
  }
}

static void an_offset_does_not_weaken_the_cleaning(void) {
  const float offsets[] = {0.01f, -0.05f, 0.4f};
  add_noisy_sentence(cleared(in));
  const float *plain = kept_copy(run(SECOND, SENTENCE), SENTENCE);
  for (size_t i = 0; i < COUNT(offsets); i++) {
    add_noisy_sentence(cleared(in));
    for (size_t n = 0; n < SENTENCE; n++)
      in[n] += offsets[i];
    const float *out = run(SECOND, SENTENCE);
    /* The offset itself is lowered like any noise. */
    for (size_t n = 0; n < SENTENCE; n++)
      part[n] = out[n] - offsets[i] * (float)pow(10, -by_path(30, 15) / 20);
    CHECK_RANGE(difference_db(part, plain, SENTENCE) - SPEECH_DB, -200, -25);
  }
}

static void add_buzz(float *to, size_t count, unsigned rate, double hz, int step, double level) {
  for (int line = 1; line <= 30; line += step)
    add_tone(to, count, rate, line * hz, level - 6 - 10 * log10(line));
}

static void mains_buzz_goes_and_the_voice_stays(void) {
  const double mains_hz[] = {50, 49.87, 60, 60.11};
  for (size_t i = 0; i < COUNT(mains_hz); i++) {
    start_with_noise(SPEECH_SAMPLES + SECOND, SPEECH_DB - 45);
    add_buzz(cleared(part), SPEECH_SAMPLES + SECOND, SECOND, mains_hz[i], 1 + (int)i % 2,
             SPEECH_DB - 5);
    add(in, part, SPEECH_SAMPLES + SECOND);
    add(in + SECOND, speech, SPEECH_SAMPLES);
    memmove(part, part + SECOND, SPEECH_SAMPLES * sizeof *part);
    const float *out = run_with(path_config(SECOND, 1), path_params(), 30, SPEECH_SAMPLES + SECOND);
    CHECK_RANGE(left_under_speech_db(out + SECOND, 0), -100, -20);
    CHECK_RANGE(kept_db(out + SECOND, speech, SPEECH_SAMPLES), -0.5, 0.1);
    CHECK_RANGE(speech_snr_db(out + SECOND), 18, 60);
  }
}

/* Its lines could be a held vowel's, until it has gone on under other sound. */
static void a_rectifiers_buzz_goes_once_speech_has_covered_it(void) {
  start_with_noise(SPEECH_SAMPLES + SECOND, SPEECH_DB - 45);
  add_buzz(cleared(part), SPEECH_SAMPLES + SECOND, SECOND, 100.1, 1, SPEECH_DB - 10);
  add(in, part, SPEECH_SAMPLES + SECOND);
  add(in + SECOND, speech, SPEECH_SAMPLES);
  memmove(part, part + SECOND, SPEECH_SAMPLES * sizeof *part);
  const float *out = run_with(path_config(SECOND, 1), path_params(), 30, SPEECH_SAMPLES + SECOND);
  CHECK_RANGE(left_under_speech_db(out + SECOND, SECOND), -100, -20);
}

static void buzz_that_stops_leaves_no_trace(void) {
  const unsigned rates[] = {8000, 48000};
  for (size_t i = 0; i < COUNT(rates); i++) {
    const size_t rate = rates[i];
    start_with_noise(6 * rate, SPEECH_DB - 40);
    add_buzz(in, 4 * rate, rates[i], 50.03, 1, SPEECH_DB);
    const float *out = run_with(path_config(rates[i], 1), path_params(), 30, 6 * rate);
    CHECK_RANGE(suppression_db(out, 3 * rate, rate / 2), 25, 31);
    CHECK_RANGE(suppression_db(out, 4 * rate + rate / 2, rate), 10, 31);
  }
}

static void a_profile_removes_its_noise_and_nothing_else(void) {
  start_with_noise(4 * SECOND, SPEECH_DB - 40);
  add_tone(in, 4 * SECOND, SECOND, 425, SPEECH_DB);
  add_buzz(cleared(part), 3 * SECOND, SECOND, 60, 1, SPEECH_DB);
  add(in + SECOND, part, 3 * SECOND);
  const EnhConfig config = path_config(SECOND, 1);
  EnhParams params = path_params();
  params.noise_estimator = ENH_NOISE_PROFILE;
  Enh *enh = must_create(&config, &params, 30);
  enh_set_controls(enh, &(EnhControls){.max_attenuation_db = 30, .learn_noise = true});
  enh_process(enh, in, copy, SECOND / 2);
  enh_set_controls(enh, &(EnhControls){.max_attenuation_db = 30});
  enh_reset(enh, ENH_RESET_ALL);
  float *out = enhance_all(enh, in, 4 * SECOND, 1);
  CHECK_RANGE(suppression_db(out, SECOND / 4, SECOND / 2), 15, 31);
  CHECK_RANGE(kept_db(out + 3 * SECOND, part + 2 * SECOND, SECOND), -1.5, 0.1);
  free(out);
  enh_destroy(enh);
}

/* Each channel has its own noise. The right one has the speech turned round by so many samples. */
static void make_stereo(float left, float right, size_t turn) {
  start_with_noise(2 * SPEECH_SAMPLES, SPEECH_DB - 15);
  for (size_t i = 0; i < SPEECH_SAMPLES; i++) {
    in[2 * i] += left * speech[i];
    in[2 * i + 1] += part[i] = right * speech[(i + turn) % SPEECH_SAMPLES];
  }
}

static double right_error_db(bool linked) {
  EnhParams params = path_params();
  params.link_channels = linked;
  const float *out = run_with(path_config(SECOND, 2), params, 30, SPEECH_SAMPLES);
  for (size_t i = 0; i < SPEECH_SAMPLES; i++)
    copy[i] = out[2 * i + 1];
  return difference_db(copy, part, SPEECH_SAMPLES);
}

static void a_guest_on_the_other_channel_is_cleaned_as_if_alone(void) {
  make_stereo(1, 0.5f, 5 * SECOND / 2);
  CHECK_NEAR(right_error_db(true), right_error_db(false), 0.1);
}

/* A gain for each channel would move the voice between them. */
static void one_voice_on_two_channels_gets_one_gain(void) {
  const size_t block = SECOND / 10;
  make_stereo(1, 0.5f, 8);
  const EnhConfig config = path_config(SECOND, 2);
  const EnhParams params = path_params();
  Enh *enh = must_create(&config, &params, 30);
  for (size_t at = 0; at < SPEECH_SAMPLES; at += block) {
    enh_process(enh, in + 2 * at, copy, block);
    CHECK(at < SECOND ||
          memcmp(enh_gains(enh, 0), enh_gains(enh, 1), enh_bins(enh) * sizeof(float)) == 0);
  }
  enh_destroy(enh);
}

static void speech_on_one_channel_of_two_counts_as_speech(void) {
  const size_t block = SECOND / 100;
  make_stereo(0, 1, 0);
  const EnhConfig config = path_config(SECOND, 2);
  const EnhParams params = path_params();
  Enh *enh = must_create(&config, &params, 30);
  double share = 0;
  for (size_t at = 0; at < SPEECH_SAMPLES; at += block) {
    EnhLevels levels;
    enh_process(enh, in + 2 * at, copy, block);
    enh_get_levels(enh, &levels);
    share += (levels.speech_probability > 0.7) * (double)block / SPEECH_SAMPLES;
  }
  CHECK_RANGE(share, 0.5, 1);
  enh_destroy(enh);
}

/* The room has a T60 of 2 s. What should be heard is the direct sound with its first 50 ms. */
static void a_far_talker_comes_out_no_worse(void) {
  enum { REFLECTIONS = 600 };
  Random random = {4};
  start_with_noise(SPEECH_SAMPLES, SPEECH_DB - 20);
  cleared(part);
  for (size_t i = 0; i < REFLECTIONS; i++) {
    const size_t delay = i == 0 ? 0 : below(&random, 3 * SECOND / 2);
    const float weight =
        i == 0 ? 0.5f
               : (float)(uniform(&random, -0.2, 0.2) * pow(10, -1.5 * (double)delay / SECOND));
    for (size_t n = delay; n < SPEECH_SAMPLES; n++) {
      in[n] += weight * speech[n - delay];
      part[n] += delay < SECOND / 20 ? weight * speech[n - delay] : 0;
    }
  }
  const float *out = run(SECOND, SPEECH_SAMPLES);
  const double kept = kept_db(out, part, SPEECH_SAMPLES) - kept_db(in, part, SPEECH_SAMPLES);
  CHECK_RANGE(kept, -6, 0.5);
  CHECK_RANGE(kept - level_db(out, SPEECH_SAMPLES) + level_db(in, SPEECH_SAMPLES), -0.5, 10);
}

static void run_tests(void) {
  RUN(keypad_digits_of_40_ms_are_kept);
  RUN(dialling_in_loud_noise_is_kept);
  RUN(a_kept_tone_passes_unchanged);
  RUN(busy_ringing_and_fax_tones_are_kept);
  RUN(a_whine_goes_even_at_the_pitch_of_a_call_tone);
  RUN(a_whine_that_sets_in_later_goes_too);
  if (path == STATISTICAL) {
    RUN(two_lines_are_a_digit_only_if_both_are_in_tune);
    RUN(a_moment_at_the_pitch_of_a_call_tone_is_not_kept);
    RUN(a_tune_is_not_kept_once_its_pitch_moves);
    RUN(a_machine_with_a_pitch_goes_once_no_singer_could_last);
  }
  if (path == SMALL_MODEL)
    RUN(only_a_single_line_counts_as_a_whine);
  RUN(a_mute_does_not_weaken_the_cleaning);
  RUN(a_mute_makes_the_estimates_start_afresh);
  RUN(an_offset_does_not_weaken_the_cleaning);
  RUN(mains_buzz_goes_and_the_voice_stays);
  RUN(a_rectifiers_buzz_goes_once_speech_has_covered_it);
  RUN(buzz_that_stops_leaves_no_trace);
  RUN(a_profile_removes_its_noise_and_nothing_else);
  RUN(a_guest_on_the_other_channel_is_cleaned_as_if_alone);
  RUN(one_voice_on_two_channels_gets_one_gain);
  RUN(speech_on_one_channel_of_two_counts_as_speech);
  RUN(a_far_talker_comes_out_no_worse);
}

int main(void) { return run_on_each_path(run_tests); }
