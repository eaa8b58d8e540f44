/* What each stage promises, where the sound as a whole would not show a fault. */
#include <string.h>

#include "engine/handle.h"
#include "paths.h"

constexpr size_t HOP = SECOND / 100;
static float out[COUNT(in)];

static Enh *create(unsigned channels, const EnhParams *params) {
  const EnhConfig config = path_config(SECOND, channels);
  return must_create(&config, params, 30);
}

static double noise_db(const Enh *enh) {
  EnhLevels levels;
  enh_get_levels(enh, &levels);
  return 10 * log10(levels.noise_power);
}

static double mean_gain_db(const Enh *enh, double low_hz, double high_hz) {
  const double per_hz = 2 * (double)(enh_bins(enh) - 1) / SECOND;
  const size_t first = (size_t)(low_hz * per_hz);
  return level_db(enh_gains(enh, 0) + first, (size_t)(high_hz * per_hz) - first);
}

static void bypass_fades_in_over_20_ms(void) {
  start_with_noise(3 * SECOND, -30);
  const EnhParams params = path_params();
  Enh *enh = create(1, &params);
  enh_process_hops(enh, in, out, 200);
  enh_set_controls(enh, &(EnhControls){.max_attenuation_db = 30, .bypass = true});
  enh_process_hops(enh, in + 2 * SECOND, out, 3);
  const float *dry = in + 2 * SECOND - (enh_latency(enh) - HOP);
  CHECK_RANGE(kept_db(out, dry, HOP / 4), -30, -12);
  CHECK_NEAR(kept_db(out + HOP * 3 / 4, dry + HOP * 3 / 4, HOP / 2), -6, 1.5);
  CHECK_RANGE(difference_db(out + 2 * HOP, dry + 2 * HOP, HOP), -400, -140);
  enh_destroy(enh);
}

/* Every rule that needs it gets the noise's level from the network, also as it changes. */
static void the_noise_estimate_follows_the_noise(void) {
  const EnhEstimator estimators[] = {ENH_ESTIMATOR_WBETA_SA, ENH_ESTIMATOR_SPECTRAL_SUBTRACTION};
  start_with_noise(8 * SECOND, -50);
  add_white_noise(in + 2 * SECOND, 3 * SECOND, -35, 2);
  for (size_t i = 0; i < COUNT(estimators); i++) {
    EnhParams params = path_params();
    params.estimator = estimators[i];
    Enh *enh = create(1, &params);
    enh_process(enh, in, out, 5 * SECOND);
    CHECK_NEAR(noise_db(enh), -35, 2.5);
    enh_process(enh, in + 5 * SECOND, out, 3 * SECOND);
    CHECK_NEAR(noise_db(enh), -50, 2.5);
    enh_destroy(enh);
  }
}

static void the_meters_count_what_the_guards_subtract(void) {
  start_with_noise(SECOND, -50);
  for (size_t i = 0; i < SECOND; i++)
    in[i] += 0.1f;
  const EnhParams params = path_params();
  Enh *enh = create(1, &params);
  enh_process(enh, in, out, SECOND);
  EnhLevels levels;
  enh_get_levels(enh, &levels);
  CHECK_NEAR(10 * log10(levels.input_power), -20, 0.2);
  CHECK_NEAR(10 * log10(levels.noise_power), -20, 0.2);
  CHECK_NEAR(10 * log10(levels.output_power), level_db(out + SECOND - HOP, HOP), 1);
  enh_destroy(enh);
}

static void an_offset_that_begins_in_the_sound_passes(void) {
  start_with_noise(5 * SECOND, -50);
  for (size_t i = 2 * SECOND; i < 5 * SECOND; i++)
    in[i] += 0.05f;
  CHECK_NEAR(level_db(run(SECOND, 5 * SECOND) + 4 * SECOND, SECOND / 2), 20 * log10(0.05), 0.5);
}

/* The two paths have transforms of different sizes. */
static void the_noise_estimate_survives_a_change_of_path(void) {
  start_with_noise(3 * SECOND, -60);
  add_band_noise(in, 3 * SECOND, SECOND, 3000, 4000, -30);
  EnhParams params = path_params();
  Enh *enh = create(1, &params);
  enh_process(enh, in, out, 2 * SECOND);
  params.snr_estimator = path == STATISTICAL ? ENH_SNR_LEARNED : ENH_SNR_DECISION_DIRECTED;
  CHECK(enh_set_params(enh, &params, nullptr) == ENH_OK);
  enh_process(enh, in + 2 * SECOND, out, SECOND / 4);
  CHECK_NEAR(noise_db(enh), -30, 2.5);
  if (path != STATISTICAL)
    CHECK_RANGE(level_db(out + SECOND / 10, SECOND / 10), -62, -42);
  enh_destroy(enh);
}

/* The second channel's own estimates are long out of date by then. */
static void channels_that_part_keep_what_they_learned_together(void) {
  start_with_noise(SECOND, -70);
  add_white_noise(in + SECOND, 4 * SECOND, -40, 2);
  for (size_t i = 5 * SECOND; i-- > 0;)
    in[2 * i] = in[2 * i + 1] = in[i];
  EnhParams params = path_params();
  Enh *enh = create(2, &params);
  enh_process(enh, in, out, 4 * SECOND);
  CHECK(enh_gains(enh, 0) == enh_gains(enh, 1));
  params.link_channels = false;
  CHECK(enh_set_params(enh, &params, nullptr) == ENH_OK);
  enh_process(enh, in + 8 * SECOND, out, 3 * HOP);
  CHECK(enh_gains(enh, 0) != enh_gains(enh, 1));
  CHECK_RANGE(difference_db(enh_gains(enh, 0), enh_gains(enh, 1), enh_bins(enh)), -400, -100);
  enh_destroy(enh);
}

static void channels_part_when_each_gets_its_own_talker(void) {
  start_with_noise(2 * SPEECH_SAMPLES, SPEECH_DB - 25);
  for (size_t i = 0; i < SPEECH_SAMPLES; i++) {
    in[2 * i] += speech[i];
    in[2 * i + 1] += speech[i < 2 * SECOND ? i : i - 2 * SECOND];
  }
  const EnhParams params = path_params();
  Enh *enh = create(2, &params);
  enh_process(enh, in, out, 2 * SECOND);
  CHECK(enh_gains(enh, 0) == enh_gains(enh, 1));
  enh_process(enh, in + 4 * SECOND, out, 3 * SECOND);
  CHECK(enh_gains(enh, 0) != enh_gains(enh, 1));
  enh_destroy(enh);
}

static void subtraction_ends_when_the_offset_does(void) {
  start_with_noise(3 * SECOND, -50);
  for (size_t i = 0; i < SECOND; i++)
    in[i] += 0.05f;
  const EnhParams params = path_params();
  Enh *enh = create(1, &params);
  enh_process(enh, in, out, SECOND);
  CHECK(enh->channels[0].removal_left > 0);
  enh_process(enh, in + SECOND, out, 2 * SECOND);
  CHECK(enh->channels[0].removal_left == 0);
  enh_destroy(enh);
}

static void what_the_guards_subtract_follows_a_new_limit_without_a_click(void) {
  start_with_noise(2 * SECOND, -70);
  for (size_t i = 0; i < 2 * SECOND; i++)
    in[i] += 0.4f;
  const EnhParams params = path_params();
  Enh *enh = create(1, &params);
  enh_process(enh, in, out, SECOND);
  enh_set_controls(enh, &(EnhControls){.max_attenuation_db = 6});
  enh_process(enh, in + SECOND, out + SECOND, SECOND / 10);
  for (size_t i = SECOND - HOP; i < SECOND + SECOND / 10; i++)
    CHECK_NEAR(out[i], out[i - 1], 0.005);
  CHECK_NEAR(out[SECOND + SECOND / 10 - 1], 0.2, 0.005);
  enh_destroy(enh);
}

static void setting_the_same_values_changes_nothing(void) {
  const EnhEstimator with_memory[] = {ENH_ESTIMATOR_MULTIDIM, ENH_ESTIMATOR_ROBUST_MMSE};
  start_with_noise(SECOND, SPEECH_DB - 10);
  add(in, speech, SECOND);
  for (size_t i = 0; i < 2 * COUNT(with_memory); i++) {
    EnhParams params = path_params();
    params.estimator = with_memory[i / 2];
    Enh *enh = create(1, &params);
    float *to = out + i % 2 * SECOND;
    enh_process(enh, in, to, SECOND / 2);
    CHECK(i % 2 == 0 || enh_set_params(enh, &params, nullptr) == ENH_OK);
    enh_process(enh, in + SECOND / 2, to + SECOND / 2, SECOND / 2);
    CHECK(i % 2 == 0 || difference_db(out, to, SECOND) < -399);
    enh_destroy(enh);
  }
}

/* With a model, it is learned on a longer transform than it is used on. */
static void a_profile_learned_on_any_path_removes_its_noise(void) {
  start_with_noise(2 * SECOND, -70);
  add_band_noise(in, 2 * SECOND, SECOND, 3000, 4000, -30);
  EnhParams params = path_params();
  Enh *enh = create(1, &params);
  enh_set_controls(enh, &(EnhControls){.max_attenuation_db = 30, .learn_noise = true});
  enh_process(enh, in, out, SECOND);
  enh_set_controls(enh, &(EnhControls){.max_attenuation_db = 30});
  params.noise_estimator = ENH_NOISE_PROFILE;
  CHECK(enh_set_params(enh, &params, nullptr) == ENH_OK);
  enh_process(enh, in + SECOND, out + SECOND, SECOND);
  CHECK_RANGE(suppression_db(out, 3 * SECOND / 2, SECOND / 2), 15, 31);
  enh_destroy(enh);
}

static void in_bypass_the_meters_show_no_attenuation(void) {
  start_with_noise(SECOND, -40);
  const EnhParams params = path_params();
  Enh *enh = create(1, &params);
  enh_set_controls(enh, &(EnhControls){.max_attenuation_db = 30, .bypass = true});
  enh_process(enh, in, out, SECOND);
  EnhLevels levels;
  enh_get_levels(enh, &levels);
  CHECK_NEAR(levels.output_power / levels.input_power, 1, 1e-6);
  enh_destroy(enh);
}

static void the_models_get_their_bin_spacing_at_every_usual_rate(void) {
  const unsigned rates[] = {8000, 11025, 16000, 22050, 32000, 44100, 48000, 88200, 96000, 176400};
  for (size_t i = 0; i < COUNT(rates); i++) {
    const EnhConfig config = path_config(rates[i], 1);
    Enh *enh = must_create(&config, nullptr, 30);
    CHECK_NEAR(enh_bin_hz(&enh->plan->stft.framing), 31.25, 0.1);
    enh_destroy(enh);
  }
}

/* The quiet end of a word must not count as noise. */
static void the_detector_waits_100_ms_before_it_calls_a_pause(void) {
  start_with_noise(2 * SECOND, -50);
  add_vowel(in + SECOND / 2, SECOND / 2, SECOND, 150, -30, 1);
  EnhParams params = path_params();
  params.noise_estimator = ENH_NOISE_VAD;
  params.smoothing = 0.5;
  Enh *enh = create(1, &params);
  enh_process(enh, in, out, SECOND);
  const double in_speech = noise_db(enh);
  enh_process(enh, in + SECOND, out, 9 * HOP);
  CHECK_NEAR(noise_db(enh), in_speech, 1e-9);
  enh_process(enh, in + SECOND + 9 * HOP, out, SECOND / 2);
  CHECK(noise_db(enh) != in_speech);
  enh_destroy(enh);
}

/* The rest use known white noise of this power, and the rule's gains as they are. */
constexpr double KNOWN_DB = -40;

static Enh *with_known_noise(EnhConfig config, EnhParams params) {
  static float known[1024];
  for (size_t k = 0; k < COUNT(known); k++)
    known[k] = (float)pow(10, KNOWN_DB / 10);
  params.noise_estimator = ENH_NOISE_PROFILE;
  Enh *enh = must_create(&config, &params, INFINITY);
  CHECK(enh_set_noise(enh, known) == ENH_OK);
  return enh;
}

static void two_step_applies_the_rule_to_its_own_first_result(void) {
  start_with_noise(SECOND, KNOWN_DB + 10);
  EnhParams params = path_params();
  params.estimator = ENH_ESTIMATOR_WIENER;
  params.snr_estimator = ENH_SNR_TWO_STEP;
  params.smoothing = 0;
  Enh *enh = with_known_noise(path_config(SECOND, 1), params);
  enh_process(enh, in, out, SECOND);
  for (size_t k = 0; k < enh_bins(enh); k++) {
    const double gamma = enh->tracks[0].bins.gamma[k], floor = pow(10, params.snr_floor_db / 10);
    const double first = fmax(gamma - 1, floor),
                 xi = fmax(pow(first / (1 + first), 2) * gamma, floor);
    CHECK_NEAR(enh_gains(enh, 0)[k], xi / (1 + xi), 1e-4);
  }
  enh_destroy(enh);
}

static void smoothing_is_for_10_ms_at_any_hop(void) {
  start_with_noise(SECOND, KNOWN_DB + 60);
  EnhParams params = path_params();
  params.estimator = ENH_ESTIMATOR_WIENER;
  params.smoothing = 0.8;
  for (unsigned overlap = 50; overlap <= 75; overlap += 25) {
    EnhConfig config = path_config(SECOND, 1);
    config.overlap = overlap;
    Enh *enh = with_known_noise(config, params);
    const EnhBins *bins = &enh->tracks[0].bins;
    enh_process(enh, in, out, SECOND / 2);
    const double last = bins->clean[40];
    enh_process_hops(enh, in + SECOND / 2, out, 1);
    const double kept = overlap == 50 ? 0.8 : sqrt(0.8);
    CHECK_NEAR(bins->xi[40] / (kept * last + (1 - kept) * (bins->gamma[40] - 1)), 1, 1e-4);
    enh_destroy(enh);
  }
}

static void the_tracked_prior_rises_where_there_has_been_speech(void) {
  start_with_noise(4 * SECOND, KNOWN_DB);
  add_band_noise(in + SECOND, 2 * SECOND, SECOND, 1000, 3000, KNOWN_DB + 20);
  EnhParams params = path_params();
  params.estimator = ENH_ESTIMATOR_ROBUST_MMSE;
  Enh *enh = with_known_noise(path_config(SECOND, 1), params);
  enh_process(enh, in, out, 3 * SECOND + SECOND / 2);
  CHECK_RANGE(mean_gain_db(enh, 1200, 2800) - mean_gain_db(enh, 4000, 7000), 10, 40);
  enh_destroy(enh);
}

/* A bin's power grows with the rate for the same sound, and the prior's level must grow with it. */
static void the_fitted_prior_means_the_same_at_any_rate(void) {
  double kept[2];
  for (int i = 0; i < 2; i++) {
    const unsigned rate = i ? 48000 : 16000;
    EnhParams params = path_params();
    params.estimator = ENH_ESTIMATOR_ROBUST_MMSE;
    params.robust_prior = ENH_PRIOR_FITTED;
    params.robust_deviation_db = 5;
    params.noise_estimator = ENH_NOISE_INITIAL;
    start_with_noise(2 * (size_t)rate, KNOWN_DB + 10 * log10(rate / 16000.0));
    kept[i] = -suppression_db(run_with(path_config(rate, 1), params, INFINITY, 2 * (size_t)rate),
                              rate, rate);
  }
  CHECK_NEAR(kept[1], kept[0], 1.5);
}

/* Voicing leaves a vowel's coupling whole, and takes a hiss's away. */
static void multidim_couples_the_bins_of_voiced_frames_alone(void) {
  for (int voiced = 0; voiced <= 1; voiced++) {
    start_with_noise(SECOND, KNOWN_DB);
    if (voiced)
      add_vowel(in, SECOND, SECOND, 150, KNOWN_DB + 20, 1);
    else
      add_band_noise(in, SECOND, SECOND, 4000, 7000, KNOWN_DB + 20);
    float *results[2];
    for (int voicing = 0; voicing <= 1; voicing++) {
      EnhParams params = path_params();
      params.estimator = ENH_ESTIMATOR_MULTIDIM;
      params.multidim_voicing = voicing;
      params.multidim_coupling = voicing || voiced;
      Enh *enh = with_known_noise(path_config(SECOND, 1), params);
      results[voicing] = enhance_all(enh, in, SECOND, 1);
      enh_destroy(enh);
    }
    CHECK_RANGE(difference_db(results[0] + SECOND / 2, results[1] + SECOND / 2, SECOND / 4), -400,
                -100);
    free(results[0]);
    free(results[1]);
  }
}

static void run_tests(void) {
  RUN(bypass_fades_in_over_20_ms);
  RUN(the_noise_estimate_follows_the_noise);
  RUN(the_meters_count_what_the_guards_subtract);
  RUN(an_offset_that_begins_in_the_sound_passes);
  RUN(the_noise_estimate_survives_a_change_of_path);
  RUN(channels_that_part_keep_what_they_learned_together);
  RUN(channels_part_when_each_gets_its_own_talker);
  RUN(subtraction_ends_when_the_offset_does);
  RUN(what_the_guards_subtract_follows_a_new_limit_without_a_click);
  RUN(setting_the_same_values_changes_nothing);
  RUN(a_profile_learned_on_any_path_removes_its_noise);
  RUN(in_bypass_the_meters_show_no_attenuation);
  RUN(the_models_get_their_bin_spacing_at_every_usual_rate);
  if (path != STATISTICAL)
    return;
  RUN(the_detector_waits_100_ms_before_it_calls_a_pause);
  RUN(the_fitted_prior_means_the_same_at_any_rate);
  RUN(two_step_applies_the_rule_to_its_own_first_result);
  RUN(smoothing_is_for_10_ms_at_any_hop);
  RUN(the_tracked_prior_rises_where_there_has_been_speech);
  RUN(multidim_couples_the_bins_of_voiced_frames_alone);
}

int main(void) { return run_on_each_path(run_tests); }
