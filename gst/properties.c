#include "properties.h"

#define ENUM_TYPE(function, type_name, ...)                                                        \
  GType function(void) {                                                                           \
    static const GEnumValue values[] = {__VA_ARGS__, {0, NULL, NULL}};                             \
    static gsize type;                                                                             \
    if (g_once_init_enter(&type)) {                                                                \
      const GType registered = g_enum_register_static("GstSpeechEnhance" type_name, values);       \
      gst_type_mark_as_plugin_api(registered, 0);                                                  \
      g_once_init_leave(&type, registered);                                                        \
    }                                                                                              \
    return type;                                                                                   \
  }

/* clang-format off */
static ENUM_TYPE(estimator_type, "Estimator",
  {ENH_ESTIMATOR_WIENER, "Wiener filter", "wiener"},
  {ENH_ESTIMATOR_MMSE_STSA, "MMSE spectral amplitude", "mmse-stsa"},
  {ENH_ESTIMATOR_LSA, "MMSE log-spectral amplitude", "lsa"},
  {ENH_ESTIMATOR_WBETA_SA, "Weighted beta-order amplitude", "wbeta-sa"},
  {ENH_ESTIMATOR_BETA_SA, "Beta-order amplitude", "beta-sa"},
  {ENH_ESTIMATOR_WE, "Weighted Euclidean", "we"},
  {ENH_ESTIMATOR_COSH, "COSH", "cosh"},
  {ENH_ESTIMATOR_WCOSH, "Weighted COSH", "wcosh"},
  {ENH_ESTIMATOR_GWSA, "Generalised weighted amplitude", "gwsa"},
  {ENH_ESTIMATOR_MULTIDIM, "Multi-dimensional, with correlated bins", "multidim"},
  {ENH_ESTIMATOR_ROBUST_MMSE, "Robust MMSE filter", "robust-mmse"},
  {ENH_ESTIMATOR_SPECTRAL_SUBTRACTION, "Spectral subtraction", "spectral-subtraction"})
static ENUM_TYPE(noise_estimator_type, "NoiseEstimator",
  {ENH_NOISE_TRACKING, "Follow the noise all the time", "tracking"},
  {ENH_NOISE_VAD, "Update in speech pauses", "vad"},
  {ENH_NOISE_INITIAL, "Hold the first 100 ms", "initial"},
  {ENH_NOISE_PROFILE, "Hold a learned or loaded profile", "profile"})
ENUM_TYPE(snr_estimator_get_type, "SnrEstimator",
  {ENH_SNR_DECISION_DIRECTED, "Decision-directed", "decision-directed"},
  {ENH_SNR_TWO_STEP, "Decision-directed, refined in a second step", "two-step"},
  {ENH_SNR_LEARNED, "A small neural network", "learned"})
static ENUM_TYPE(output_type, "Output",
  {false, "The enhanced speech", "speech"},
  {true, "What was removed", "residual"})
static ENUM_TYPE(alpha_mode_type, "AlphaMode",
  {ENH_MODE_AUTO, "Alpha if it is set, otherwise the estimator's own", "auto"},
  {ENH_MODE_FIXED, "One value for all frequencies", "fixed"},
  {ENH_MODE_AUDITORY, "Rises with frequency, as masking does", "auditory"})
static ENUM_TYPE(beta_mode_type, "BetaMode",
  {ENH_MODE_AUTO, "Beta if it is set, otherwise the estimator's own", "auto"},
  {ENH_MODE_FIXED, "One value for all frequencies", "fixed"},
  {ENH_MODE_AUDITORY, "Follows the cochlea's compression", "auditory"},
  {ENH_MODE_ADAPTIVE, "Follows frame SNR and masking threshold", "adaptive"})
static ENUM_TYPE(robust_prior_type, "RobustPrior",
  {ENH_PRIOR_TRACKED, "Follows the long-term SNR", "tracked"},
  {ENH_PRIOR_FIXED, "robust-mean above the noise", "fixed"},
  {ENH_PRIOR_FITTED, "robust-level, fitted to clean speech", "fitted"})
static ENUM_TYPE(overlap_type, "Overlap",
  {50, "Half a frame", "50"},
  {75, "Three quarters of a frame", "75"})
static ENUM_TYPE(window_type, "Window",
  {ENH_WINDOW_AUTO, "Asymmetric for the learned SNR, otherwise square-root Hann", "auto"},
  {ENH_WINDOW_SQRT_HANN, "Square-root Hann", "sqrt-hann"},
  {ENH_WINDOW_RAISED_COSINE, "Raised cosine, with no synthesis window", "raised-cosine"},
  {ENH_WINDOW_ASYMMETRIC, "Analyses 32 ms at the latency of the frame", "asymmetric"})
    /* clang-format on */

    typedef enum {
      DOUBLE,
      UINT,
      UINT64,
      BOOLEAN,
      ENUM,
      TWO_WAY_ENUM,
      STRING
    } Kind;

#define AT_START GST_PARAM_MUTABLE_READY
#define LIVE GST_PARAM_MUTABLE_PLAYING
#define CONTROL (GST_PARAM_MUTABLE_PLAYING | GST_PARAM_CONTROLLABLE)
#define AT(field) offsetof(Settings, field)
#define OWN "; -100 for the estimator's own"

typedef struct {
  const char *name, *nick, *blurb;
  size_t offset;
  int flags;
  Kind kind;
  double low, high;
  GType (*enum_type)(void);
} Property;

/* clang-format off */
static const Property properties[] = {
  {"max-attenuation", "Maximum attenuation", "The most that noise is lowered, in dB; 0 returns the input",
   AT(live.controls.max_attenuation_db), CONTROL, DOUBLE, 0, 60, NULL},
  {"bypass", "Bypass", "Crossfade to the equally delayed input",
   AT(live.controls.bypass), CONTROL, BOOLEAN, 0, 0, NULL},
  {"output", "Output", "Which part of the input to give",
   AT(live.controls.residual), CONTROL, TWO_WAY_ENUM, 0, 0, output_type},
  {"link-channels", "Link channels", "Give all channels one gain; turn off for separate talkers",
   AT(params.link_channels), LIVE, BOOLEAN, 0, 0, NULL},
  {"estimator", "Estimator", "The rule that turns SNRs into gains",
   AT(params.estimator), LIVE, ENUM, 0, 0, estimator_type},
  {"noise-estimator", "Noise estimator", "How the noise spectrum is found",
   AT(params.noise_estimator), LIVE, ENUM, 0, 0, noise_estimator_type},
  {"snr-estimator", "SNR estimator", "How the a priori SNR is found; see active-snr-estimator",
   AT(params.snr_estimator), LIVE, ENUM, 0, 0, snr_estimator_get_type},
  {"smoothing", "Smoothing", "Weight of the past, per 10 ms, in the decision-directed SNR",
   AT(params.smoothing), LIVE, DOUBLE, 0, 0.999, NULL},
  {"snr-floor", "SNR floor", "The lowest a priori SNR, in dB",
   AT(params.snr_floor_db), LIVE, DOUBLE, -80, 0, NULL},
  {"learn-noise", "Learn noise", "While true, average the input into a new noise profile",
   AT(live.controls.learn_noise), CONTROL, BOOLEAN, 0, 0, NULL},
  {"profile-location", "Profile location", "A noise profile to load, for noise-estimator=profile",
   AT(profile_location), LIVE, STRING, 0, 0, NULL},
  {"model-location", "Model location", "Weights to use in place of the built-in model",
   AT(model_location), AT_START, STRING, 0, 0, NULL},
  {"post-messages", "Post messages", "Post levels on the bus",
   AT(live.post_messages), LIVE, BOOLEAN, 0, 0, NULL},
  {"interval", "Interval", "Time between messages, in nanoseconds",
   AT(live.interval), LIVE, UINT64, 0, 0, NULL},
  {"alpha", "Alpha", "Weight on quiet speech, for wbeta-sa and gwsa" OWN,
   AT(params.alpha), LIVE, DOUBLE, ENH_UNSET, 20, NULL},
  {"beta", "Beta", "Compression, for beta-sa, wbeta-sa and gwsa" OWN,
   AT(params.beta), LIVE, DOUBLE, ENH_UNSET, 20, NULL},
  {"eta", "Eta", "Weight on the estimate, for gwsa" OWN,
   AT(params.eta), LIVE, DOUBLE, ENH_UNSET, 20, NULL},
  {"exponent", "Exponent", "The p of we, and the q of wcosh" OWN,
   AT(params.exponent), LIVE, DOUBLE, ENH_UNSET, 20, NULL},
  {"alpha-mode", "Alpha mode", "How alpha is chosen",
   AT(params.alpha_mode), LIVE, ENUM, 0, 0, alpha_mode_type},
  {"beta-mode", "Beta mode", "How beta is chosen",
   AT(params.beta_mode), LIVE, ENUM, 0, 0, beta_mode_type},
  {"multidim-blend", "Multidim blend", "From the lower bound (0) to the upper bound (1)",
   AT(params.multidim_blend), LIVE, DOUBLE, 0, 1, NULL},
  {"multidim-complex", "Multidim complex", "Give the complex MMSE estimate in place of an amplitude",
   AT(params.multidim_complex), LIVE, BOOLEAN, 0, 0, NULL},
  {"multidim-voicing", "Multidim voicing", "Correlate bins only as far as speech is voiced",
   AT(params.multidim_voicing), LIVE, BOOLEAN, 0, 0, NULL},
  {"multidim-coupling", "Multidim coupling", "Scales the correlation between bins; the thesis has 1",
   AT(params.multidim_coupling), LIVE, DOUBLE, 0, 1, NULL},
  {"robust-frames", "Robust frames", "Frames averaged (Q) by robust-mmse and spectral-subtraction",
   AT(params.robust_frames), LIVE, UINT, 1, ENH_MAX_ROBUST_FRAMES, NULL},
  {"robust-prior", "Robust prior", "Where robust-mmse expects the level of speech",
   AT(params.robust_prior), LIVE, ENUM, 0, 0, robust_prior_type},
  {"robust-mean", "Robust mean", "Mean of the fixed prior, in dB above the noise",
   AT(params.robust_mean_db), LIVE, DOUBLE, -60, 30, NULL},
  {"robust-level", "Robust level", "Mean of the fitted prior, in dBFS",
   AT(params.robust_level_db), LIVE, DOUBLE, -160, 40, NULL},
  {"robust-deviation", "Robust deviation", "Deviation of the prior, in dB",
   AT(params.robust_deviation_db), LIVE, DOUBLE, 5, 30, NULL},
  {"frame-length", "Frame length", "Length of a frame, and so the latency, in ms",
   AT(config.frame_ms), AT_START, DOUBLE, ENH_MIN_FRAME_MS, ENH_MAX_FRAME_MS, NULL},
  {"overlap", "Overlap", "Overlap of frames, in per cent",
   AT(config.overlap), AT_START, ENUM, 0, 0, overlap_type},
  {"window", "Window", "The shape of a frame",
   AT(config.window), AT_START, ENUM, 0, 0, window_type},
  {"zero-padding", "Zero padding", "Pad frames to twice their length",
   AT(config.zero_padding), AT_START, BOOLEAN, 0, 0, NULL},
};
/* clang-format on */

void settings_init(Settings *settings) {
  *settings = (Settings){.live.interval = 100 * GST_MSECOND};
  /* Until there are caps, any valid format will do to judge the settings. */
  enh_config_init(&settings->config, 16000, 1);
  enh_params_init(&settings->params);
  enh_controls_init(&settings->live.controls);
}

void settings_copy(Settings *to, const Settings *from) {
  *to = *from;
  to->model_location = g_strdup(from->model_location);
  to->profile_location = g_strdup(from->profile_location);
}

void settings_clear(Settings *settings) {
  g_clear_pointer(&settings->model_location, g_free);
  g_clear_pointer(&settings->profile_location, g_free);
}

static GParamSpec *make_spec(const Property *p, const void *initial) {
  const GParamFlags flags = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | p->flags;
  switch (p->kind) {
  case DOUBLE:
    return g_param_spec_double(p->name, p->nick, p->blurb, p->low, p->high,
                               *(const double *)initial, flags);
  case UINT:
    return g_param_spec_uint(p->name, p->nick, p->blurb, (guint)p->low, (guint)p->high,
                             *(const guint *)initial, flags);
  case UINT64:
    return g_param_spec_uint64(p->name, p->nick, p->blurb, 1, G_MAXUINT64,
                               *(const guint64 *)initial, flags);
  case BOOLEAN:
    return g_param_spec_boolean(p->name, p->nick, p->blurb, *(const bool *)initial, flags);
  case ENUM:
    return g_param_spec_enum(p->name, p->nick, p->blurb, p->enum_type(), *(const int *)initial,
                             flags);
  case TWO_WAY_ENUM:
    return g_param_spec_enum(p->name, p->nick, p->blurb, p->enum_type(), *(const bool *)initial,
                             flags);
  default:
    return g_param_spec_string(p->name, p->nick, p->blurb, NULL, flags);
  }
}

guint properties_install(GObjectClass *object_class) {
  Settings defaults;
  settings_init(&defaults);
  for (guint i = 0; i < G_N_ELEMENTS(properties); i++)
    g_object_class_install_property(
        object_class, i + 1, make_spec(&properties[i], (char *)&defaults + properties[i].offset));
  return G_N_ELEMENTS(properties) + 1;
}

void properties_set(Settings *settings, guint id, const GValue *value) {
  void *field = (char *)settings + properties[id - 1].offset;
  switch (properties[id - 1].kind) {
  case DOUBLE:
    *(double *)field = g_value_get_double(value);
    break;
  case UINT:
    *(guint *)field = g_value_get_uint(value);
    break;
  case UINT64:
    *(guint64 *)field = g_value_get_uint64(value);
    break;
  case BOOLEAN:
    *(bool *)field = g_value_get_boolean(value);
    break;
  case ENUM:
    *(int *)field = g_value_get_enum(value);
    break;
  case TWO_WAY_ENUM:
    *(bool *)field = g_value_get_enum(value);
    break;
  case STRING:
    g_free(*(char **)field);
    *(char **)field =
        g_strcmp0(g_value_get_string(value), "") == 0 ? NULL : g_value_dup_string(value);
    settings->profile_writes += field == &settings->profile_location;
    break;
  }
}

void properties_get(const Settings *settings, guint id, GValue *value) {
  const void *field = (const char *)settings + properties[id - 1].offset;
  switch (properties[id - 1].kind) {
  case DOUBLE:
    g_value_set_double(value, *(const double *)field);
    break;
  case UINT:
    g_value_set_uint(value, *(const guint *)field);
    break;
  case UINT64:
    g_value_set_uint64(value, *(const guint64 *)field);
    break;
  case BOOLEAN:
    g_value_set_boolean(value, *(const bool *)field);
    break;
  case ENUM:
    g_value_set_enum(value, *(const int *)field);
    break;
  case TWO_WAY_ENUM:
    g_value_set_enum(value, *(const bool *)field);
    break;
  case STRING:
    g_value_set_string(value, *(char *const *)field);
    break;
  }
}

gboolean property_is_method(const GParamSpec *spec) {
  for (const Property *p = properties; p < properties + G_N_ELEMENTS(properties); p++)
    if (strcmp(p->name, spec->name) == 0)
      return p->offset == AT(profile_location) || (p->offset >= AT(params) && p->offset < AT(live));
  return FALSE;
}
