/* Every setting. To add one, give it a field in enhance.h and a row here, and read it in its stage.
 * The hosts and the presets follow. tests/system/element_tables.py writes the manual's tables. */
#include "settings/table.h"

#include "net/model.h"
#include "noise/profile.h"
#include "support/shared.h"

static EnhStatus check_model(const EnhSettings *settings, EnhError *error) {
  EnhStatus status = ENH_OK;
  if (settings->config.model)
    enh_shared_release(enh_model_acquire(&settings->config, &status, error));
  return status;
}

static EnhStatus check_profile(const EnhSettings *settings, EnhError *error) {
  const EnhParams *params = &settings->params;
  return params->profile ? enh_profile_check(params->profile, params->profile_size, error) : ENH_OK;
}

/* clang-format off */
static const EnhChoice models[] = {
  {ENH_MODEL_SMALL, "small", "For live use: 20 ms of latency"},
  {ENH_MODEL_LARGE, "large", "For files and studios: better sound, 40 ms of latency"},
  {}};
static const EnhChoice outputs[] = {
  {false, "speech", "The enhanced speech"},
  {true, "residual", "What was removed"},
  {}};
static const EnhChoice noise_estimators[] = {
  {ENH_NOISE_TRACKING, "tracking", "Follow the noise all the time"},
  {ENH_NOISE_VAD, "vad", "Update in speech pauses"},
  {ENH_NOISE_INITIAL, "initial", "Hold the first 100 ms"},
  {ENH_NOISE_PROFILE, "profile", "Hold a learned or loaded profile"},
  {}};
static const EnhChoice estimators[] = {
  {ENH_ESTIMATOR_WIENER, "wiener", "Wiener filter"},
  {ENH_ESTIMATOR_MMSE_STSA, "mmse-stsa", "MMSE spectral amplitude"},
  {ENH_ESTIMATOR_LSA, "lsa", "MMSE log-spectral amplitude"},
  {ENH_ESTIMATOR_WBETA_SA, "wbeta-sa", "Weighted beta-order amplitude"},
  {ENH_ESTIMATOR_BETA_SA, "beta-sa", "Beta-order amplitude"},
  {ENH_ESTIMATOR_WE, "we", "Weighted Euclidean"},
  {ENH_ESTIMATOR_COSH, "cosh", "COSH"},
  {ENH_ESTIMATOR_WCOSH, "wcosh", "Weighted COSH"},
  {ENH_ESTIMATOR_GWSA, "gwsa", "Generalised weighted amplitude"},
  {ENH_ESTIMATOR_MULTIDIM, "multidim", "Multi-dimensional, with correlated bins"},
  {ENH_ESTIMATOR_ROBUST_MMSE, "robust-mmse", "Robust MMSE filter"},
  {ENH_ESTIMATOR_SPECTRAL_SUBTRACTION, "spectral-subtraction", "Spectral subtraction"},
  {}};
static const EnhChoice snr_estimators[] = {
  {ENH_SNR_DECISION_DIRECTED, "decision-directed", "Decision-directed"},
  {ENH_SNR_TWO_STEP, "two-step", "Decision-directed, refined in a second step"},
  {ENH_SNR_LEARNED, "learned", "A neural network"},
  {}};
static const EnhChoice alpha_modes[] = {
  {ENH_MODE_AUTO, "auto", "Alpha if it is set, otherwise the estimator's own"},
  {ENH_MODE_FIXED, "fixed", "One value for all frequencies"},
  {ENH_MODE_AUDITORY, "auditory", "Rises with frequency, as masking does"},
  {}};
static const EnhChoice beta_modes[] = {
  {ENH_MODE_AUTO, "auto", "Beta if it is set, otherwise the estimator's own"},
  {ENH_MODE_FIXED, "fixed", "One value for all frequencies"},
  {ENH_MODE_AUDITORY, "auditory", "Follows the cochlea's compression"},
  {ENH_MODE_ADAPTIVE, "adaptive", "Follows frame SNR and masking threshold"},
  {}};
static const EnhChoice robust_priors[] = {
  {ENH_PRIOR_TRACKED, "tracked", "Follows the long-term SNR"},
  {ENH_PRIOR_FIXED, "fixed", "robust-mean above the noise"},
  {ENH_PRIOR_FITTED, "fitted", "robust-level, fitted to clean speech"},
  {}};
static const EnhChoice overlaps[] = {
  {50, "50", "Half a frame"},
  {75, "75", "Three quarters of a frame"},
  {}};
static const EnhChoice windows[] = {
  {ENH_WINDOW_AUTO, "auto", "Asymmetric for the learned SNR, otherwise square-root Hann"},
  {ENH_WINDOW_SQRT_HANN, "sqrt-hann", "Square-root Hann"},
  {ENH_WINDOW_RAISED_COSINE, "raised-cosine", "Raised cosine, with no synthesis window"},
  {ENH_WINDOW_ASYMMETRIC, "asymmetric", "Analyses 32 ms at the latency of the frame"},
  {}};

#define FIELD(member) \
  .offset = offsetof(EnhSettings, member), \
  .field = _Generic((EnhSettings){}.member, double: ENH_FIELD_DOUBLE, bool: ENH_FIELD_BOOL, \
                    default: ENH_FIELD_UNSIGNED), \
  SCOPE_OF(member)
#define SCOPE_OF(member) \
  .info.scope = ((offsetof(EnhSettings, member) >= offsetof(EnhSettings, params)) + \
                 (offsetof(EnhSettings, member) >= offsetof(EnhSettings, controls)))
#define RANGE(kind, low, high, initial, its_unit) \
  .info.type = (kind), .info.minimum = (low), .info.maximum = (high), \
  .info.default_value = (initial), .info.unit = (its_unit)

#define NAME(its_name, its_label) .info.name = (its_name), .info.label = (its_label)
#define HELP(text) .info.help = (text)
#define NUMBER(member, low, high, initial, unit) FIELD(member), RANGE(ENH_TYPE_NUMBER, low, high, initial, unit)
#define INTEGER(member, low, high, initial) FIELD(member), RANGE(ENH_TYPE_INTEGER, low, high, initial, "")
#define BOOLEAN(member, initial) FIELD(member), RANGE(ENH_TYPE_BOOLEAN, 0, 1, initial, "")
#define EXPONENT(member, initial) NUMBER(member, -20, 20, initial, ""), .info.optional = (initial) == ENH_UNSET
#define CHOICE(member, list, initial) \
  FIELD(member), RANGE(ENH_TYPE_CHOICE, 0, (int)(sizeof(list) / sizeof *(list)) - 2, initial, ""), .info.choices = (list)
#define CONTENTS(member, check) \
  .offset = offsetof(EnhSettings, member##_size), .field = ENH_FIELD_SIZE, SCOPE_OF(member), \
  .bytes_offset = offsetof(EnhSettings, member), .check_file = (check), RANGE(ENH_TYPE_FILE, 0, 0, 0, "")
#define RESEARCH .info.for_research = true
/* For what the application does, as opposed to how the audio should sound. */
#define KEPT .info.kept_by_presets = true

const EnhSetting enh_table[] = {
  {NAME("max-attenuation", "Maximum attenuation"), NUMBER(controls.max_attenuation_db, 0, 60, 30, "dB"),
   HELP("The strength: the most that noise is lowered. 0 returns the input.")},
  {NAME("model", "Model"), CHOICE(config.built_in_model, models, ENH_MODEL_SMALL),
   HELP("The built-in network. The large one sounds better, but takes more CPU time and has 40 ms of latency in place of 20.")},
  {NAME("bypass", "Bypass"), BOOLEAN(controls.bypass, false), KEPT,
   HELP("Fades to the untouched input, at the same latency.")},
  {NAME("output", "Output"), CHOICE(controls.residual, outputs, false), KEPT,
   HELP("Gives the speech, or what was removed. The two add up to the input.")},
  {NAME("link-channels", "Link channels"), BOOLEAN(params.link_channels, true), KEPT,
   HELP("Gives channels that carry the same voice one gain, so that the voice keeps its place.")},
  {NAME("noise-estimator", "Noise estimator"), CHOICE(params.noise_estimator, noise_estimators, ENH_NOISE_TRACKING),
   HELP("How the noise is found: all the time, in pauses, from the first 100 ms, or from a profile. Only tracking uses the network.")},
  {NAME("learn-noise", "Learn noise"), BOOLEAN(controls.learn_noise, false), KEPT,
   HELP("While true, the input is averaged into a new noise profile.")},
  {NAME("profile-location", "Profile location"), CONTENTS(params.profile, check_profile), KEPT,
   HELP("A noise profile to load, for noise-estimator=profile.")},

  {NAME("model-location", "Model location"), CONTENTS(config.model, check_model), KEPT, RESEARCH,
   HELP("A model file to use in place of the built-in network.")},
  {NAME("estimator", "Estimator"), CHOICE(params.estimator, estimators, ENH_ESTIMATOR_WBETA_SA), RESEARCH,
   HELP("The rule that turns signal-to-noise ratios (SNRs) into gains.")},
  {NAME("snr-estimator", "SNR estimator"), CHOICE(params.snr_estimator, snr_estimators, ENH_SNR_LEARNED), RESEARCH,
   HELP("How the a priori SNR is found. Only learned uses the network; the others are the statistical path.")},
  {NAME("smoothing", "Smoothing"), NUMBER(params.smoothing, 0, 0.999, 0.92, ""), RESEARCH,
   HELP("The weight of the past, per 10 ms, in the decision-directed SNR and in multidim.")},
  {NAME("snr-floor", "SNR floor"), NUMBER(params.snr_floor_db, -80, 0, -30, "dB"), RESEARCH,
   HELP("The lowest a priori SNR.")},
  {NAME("raw-gains", "Raw gains"), BOOLEAN(controls.raw_gains, false), RESEARCH,
   HELP("Applies the estimator's gains as they are, with no floor, cap or smoothing. max-attenuation then has no effect.")},
  {NAME("alpha", "Alpha"), EXPONENT(params.alpha, ENH_UNSET), RESEARCH,
   HELP("For wbeta-sa and gwsa. Higher values remove more noise, and more of the quiet speech.")},
  {NAME("beta", "Beta"), EXPONENT(params.beta, ENH_UNSET), RESEARCH,
   HELP("For beta-sa, wbeta-sa and gwsa. Lower values remove more noise.")},
  {NAME("eta", "Eta"), EXPONENT(params.eta, ENH_UNSET), RESEARCH,
   HELP("For gwsa: the weight on the estimate.")},
  {NAME("exponent", "Exponent"), EXPONENT(params.exponent, ENH_UNSET), RESEARCH,
   HELP("The p of we and the q of wcosh. Lower values remove more noise.")},
  {NAME("alpha-mode", "Alpha mode"), CHOICE(params.alpha_mode, alpha_modes, ENH_MODE_AUTO), RESEARCH,
   HELP("How alpha is chosen. With auto it is alpha if that is set, and otherwise the estimator's own choice.")},
  {NAME("beta-mode", "Beta mode"), CHOICE(params.beta_mode, beta_modes, ENH_MODE_AUTO), RESEARCH,
   HELP("How beta is chosen. With adaptive it follows the frame's SNR and masking threshold.")},
  {NAME("auditory-alpha-low", "Low auditory alpha"), EXPONENT(params.auditory_alpha_low, 0.5), RESEARCH,
   HELP("The auditory alpha up to 2 kHz.")},
  {NAME("auditory-alpha-high", "High auditory alpha"), EXPONENT(params.auditory_alpha_high, 0.9), RESEARCH,
   HELP("The auditory alpha from 8 kHz up.")},
  {NAME("auditory-beta-low", "Low auditory beta"), EXPONENT(params.auditory_beta_low, 1), RESEARCH,
   HELP("The auditory beta at 0 Hz.")},
  {NAME("auditory-beta-high", "High auditory beta"), EXPONENT(params.auditory_beta_high, 0.2), RESEARCH,
   HELP("The auditory beta from 8 kHz up.")},
  {NAME("multidim-blend", "Multidim blend"), NUMBER(params.multidim_blend, 0, 1, 0.5, ""), RESEARCH,
   HELP("For multidim: 0 is the lower bound on the amplitude, and 1 the upper.")},
  {NAME("multidim-complex", "Multidim complex"), BOOLEAN(params.multidim_complex, false), RESEARCH,
   HELP("Gives the complex MMSE estimate, which also changes the phase.")},
  {NAME("multidim-voicing", "Multidim voicing"), BOOLEAN(params.multidim_voicing, true), RESEARCH,
   HELP("Takes bins as correlated only as far as the frame is voiced. False is the unstructured form.")},
  {NAME("multidim-coupling", "Multidim coupling"), NUMBER(params.multidim_coupling, 0, 1, 0.7, ""), RESEARCH,
   HELP("Scales the correlation between bins. Plourde's thesis has 1.")},
  {NAME("robust-frames", "Robust frames"), INTEGER(params.robust_frames, 1, ENH_MAX_ROBUST_FRAMES, 5), RESEARCH,
   HELP("Q, the number of frames that robust-mmse and spectral-subtraction average.")},
  {NAME("robust-prior", "Robust prior"), CHOICE(params.robust_prior, robust_priors, ENH_PRIOR_TRACKED), RESEARCH,
   HELP("Where robust-mmse expects speech: near the long-term SNR, at robust-mean, or at robust-level.")},
  {NAME("robust-mean", "Robust mean"), NUMBER(params.robust_mean_db, -60, 30, -30, "dB"), RESEARCH,
   HELP("The mean of the fixed prior, above the noise.")},
  {NAME("robust-level", "Robust level"), NUMBER(params.robust_level_db, -160, 40, -58, "dBFS"), RESEARCH,
   HELP("The mean of the fitted prior, per bin.")},
  {NAME("robust-deviation", "Robust deviation"), NUMBER(params.robust_deviation_db, 5, 30, 15, "dB"), RESEARCH,
   HELP("The deviation of any of the priors.")},
  {NAME("frame-length", "Frame length"), NUMBER(config.frame_ms, ENH_MIN_FRAME_MS, ENH_MAX_FRAME_MS, 20, "ms"), RESEARCH,
   HELP("The length of a frame, and so the latency. The network needs 20.")},
  {NAME("overlap", "Overlap"), FIELD(config.overlap), RANGE(ENH_TYPE_CHOICE, 50, 75, 50, "%"), .info.choices = overlaps, RESEARCH,
   HELP("The overlap of frames. 75 doubles the CPU time.")},
  {NAME("window", "Window"), CHOICE(config.window, windows, ENH_WINDOW_AUTO), RESEARCH,
   HELP("The shape of a frame. With auto it is asymmetric for the network, and otherwise sqrt-hann.")},
  {NAME("zero-padding", "Zero padding"), BOOLEAN(config.zero_padding, false), RESEARCH,
   HELP("Pads frames to twice their length. With raised-cosine this adds half a frame of latency.")},
  {}};
/* clang-format on */

size_t enh_setting_count(void) { return sizeof enh_table / sizeof *enh_table - 1; }

const EnhSettingInfo *enh_setting_at(size_t index) {
  return index < enh_setting_count() ? &enh_table[index].info : nullptr;
}

double enh_load(const EnhSettings *settings, const EnhSetting *setting) {
  const void *field = (const char *)settings + setting->offset;
  switch (setting->field) {
  case ENH_FIELD_UNSIGNED:
    return *(const unsigned *)field;
  case ENH_FIELD_BOOL:
    return *(const bool *)field;
  case ENH_FIELD_SIZE:
    return (double)*(const size_t *)field;
  default:
    return *(const double *)field;
  }
}

void enh_store(EnhSettings *settings, const EnhSetting *setting, double value) {
  void *field = (char *)settings + setting->offset;
  switch (setting->field) {
  case ENH_FIELD_UNSIGNED:
    *(unsigned *)field = (unsigned)value;
    break;
  case ENH_FIELD_BOOL:
    *(bool *)field = value != 0;
    break;
  case ENH_FIELD_SIZE:
    *(size_t *)field = (size_t)value;
    break;
  default:
    *(double *)field = value;
  }
}
