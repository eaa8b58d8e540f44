/* speechenhance: single-microphone speech enhancement.
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * Threads. One thread at a time may use a handle, except that enh_set_params() may be called from
 * any thread at any time. Calls that take no handle may be made from any thread. Calls marked
 * "real-time" never allocate, lock or do I/O. No call opens a file.
 *
 * Errors. A call that fails changes nothing, unless it says otherwise. Pointers must not be NULL,
 * unless the call says otherwise.
 *
 * Growth. New fields take the place of `reserved`, and enums gain values at their ends. Fill each
 * struct with its _init call before you change it, and your program keeps working with later
 * releases of the library. */
#ifndef ENH_ENHANCE_H
#define ENH_ENHANCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Programs define nothing, whether they link the shared or the static library. */
#if defined(_WIN32) && defined(ENH_BUILDING_DLL)
#define ENH_API __declspec(dllexport)
#elif !defined(_WIN32) && defined(__GNUC__)
#define ENH_API __attribute__((visibility("default")))
#else
#define ENH_API
#endif

#define ENH_VERSION_MAJOR 0
#define ENH_VERSION_MINOR 2
#define ENH_VERSION_PATCH 0
#define ENH_MAKE_VERSION(major, minor, patch) (10000 * (major) + 100 * (minor) + (patch))
#define ENH_VERSION ENH_MAKE_VERSION(ENH_VERSION_MAJOR, ENH_VERSION_MINOR, ENH_VERSION_PATCH)

#define ENH_MIN_RATE 8000
#define ENH_MAX_RATE 192000
#define ENH_MAX_CHANNELS 64
#define ENH_MIN_FRAME_MS 4
#define ENH_MAX_FRAME_MS 128
#define ENH_MAX_ROBUST_FRAMES 32
/* No profile or model is larger than this many bytes. */
#define ENH_MAX_FILE_SIZE 4194304
/* For alpha, beta, eta and exponent: use the estimator's own value. */
#define ENH_UNSET (-100.0)

typedef struct Enh Enh;

typedef enum {
  ENH_OK,
  ENH_ERR_ARGUMENT, /* a name is unknown, or a value is out of range */
  ENH_ERR_DOMAIN,   /* the estimator has no real gain for these parameters */
  ENH_ERR_FILE,     /* a model or profile is damaged, or from a newer release */
  ENH_ERR_MEMORY,
} EnhStatus;

/* Filled on failure. Every function that takes one also accepts NULL. */
typedef struct {
  char message[200];
} EnhError;

typedef enum { ENH_FORMAT_F32, ENH_FORMAT_S16 } EnhFormat;

typedef enum {
  ENH_WINDOW_AUTO,          /* asymmetric for the learned SNR, otherwise square-root Hann */
  ENH_WINDOW_SQRT_HANN,     /* for analysis and for synthesis */
  ENH_WINDOW_RAISED_COSINE, /* for analysis alone, as in Plourde 2009 */
  ENH_WINDOW_ASYMMETRIC,    /* analyses at least 32 ms, at the latency of the frame */
} EnhWindow;

/* The widest kernels to use. On AArch64, all but the baseline allow the dot-product extension. */
typedef enum { ENH_ISA_BEST, ENH_ISA_BASELINE, ENH_ISA_SSE4, ENH_ISA_AVX2, ENH_ISA_AVX512 } EnhIsa;

typedef enum {
  ENH_MODEL_SMALL, /* for live use: 20 ms of latency */
  ENH_MODEL_LARGE, /* for files and studios: 40 ms, and it also shortens reverberation */
} EnhBuiltInModel;

/* Fixed for the life of a handle, but for the format. Start from enh_config_init(). */
typedef struct {
  unsigned rate;
  unsigned channels;
  EnhFormat format; /* interleaved, native byte order; floats have full scale 1 */
  double frame_ms;
  unsigned overlap; /* per cent: 50 or 75 */
  EnhWindow window;
  bool zero_padding;
  EnhIsa max_isa;    /* the widest instruction set to use, if the CPU has it */
  const void *model; /* a model file's bytes, copied; NULL for the built-in model */
  size_t model_size;
  EnhBuiltInModel built_in_model; /* runs unless there is a model file */
  uint64_t reserved[16];
} EnhConfig;

typedef enum {
  ENH_ESTIMATOR_WIENER,
  ENH_ESTIMATOR_MMSE_STSA,
  ENH_ESTIMATOR_LSA,
  ENH_ESTIMATOR_WBETA_SA,
  ENH_ESTIMATOR_BETA_SA,
  ENH_ESTIMATOR_WE,
  ENH_ESTIMATOR_COSH,
  ENH_ESTIMATOR_WCOSH,
  ENH_ESTIMATOR_GWSA,
  ENH_ESTIMATOR_MULTIDIM,
  ENH_ESTIMATOR_ROBUST_MMSE,
  ENH_ESTIMATOR_SPECTRAL_SUBTRACTION,
} EnhEstimator;

typedef enum {
  ENH_NOISE_TRACKING,
  ENH_NOISE_VAD,
  ENH_NOISE_INITIAL,
  ENH_NOISE_PROFILE,
} EnhNoiseEstimator;

typedef enum { ENH_SNR_DECISION_DIRECTED, ENH_SNR_TWO_STEP, ENH_SNR_LEARNED } EnhSnrEstimator;

typedef enum {
  ENH_MODE_AUTO, /* the value if it is set, otherwise the estimator's own choice */
  ENH_MODE_FIXED,
  ENH_MODE_AUDITORY,
  ENH_MODE_ADAPTIVE, /* beta only */
} EnhMode;

typedef enum { ENH_PRIOR_TRACKED, ENH_PRIOR_FIXED, ENH_PRIOR_FITTED } EnhRobustPrior;

/* The method. It may change while running. Start from enh_params_init(). */
typedef struct {
  EnhEstimator estimator;
  EnhNoiseEstimator noise_estimator;
  EnhSnrEstimator snr_estimator;
  bool link_channels;  /* channels that carry the same voice get one gain */
  double smoothing;    /* decision-directed weight per 10 ms, 0 to 0.999 */
  double snr_floor_db; /* -80 to 0 */

  double alpha, beta, eta, exponent; /* -20 to 20, or ENH_UNSET */
  EnhMode alpha_mode, beta_mode;
  double auditory_alpha_low, auditory_alpha_high; /* up to 2 kHz, and from 8 kHz */
  double auditory_beta_low, auditory_beta_high;   /* at 0 Hz, and from 8 kHz */

  double multidim_blend;    /* 0 is the lower bound, 1 the upper */
  double multidim_coupling; /* 0 to 1, scales the correlation between bins; the thesis has 1 */
  bool multidim_voicing;
  bool multidim_complex; /* the complex MMSE estimate, in place of an amplitude */

  unsigned robust_frames; /* Q, also for spectral subtraction */
  EnhRobustPrior robust_prior;
  double robust_mean_db;      /* fixed prior: relative to the noise, -60 to 30 */
  double robust_level_db;     /* fitted prior: from enh_fit_speech_prior(), -160 to 40 */
  double robust_deviation_db; /* 5 to 30 */

  const void *profile; /* from enh_save_profile(), copied; NULL keeps the handle's profile */
  size_t profile_size;
  uint64_t reserved[32];
} EnhParams;

/* What may change at every hop at no cost. Start from enh_controls_init(). */
typedef struct {
  double max_attenuation_db; /* 0 returns the input; INFINITY also allows gains above 1 */
  bool bypass;               /* crossfade to the equally delayed input */
  bool residual;             /* output what was removed */
  bool learn_noise;          /* average the input into the profile; each stretch starts afresh */
  bool raw_gains;            /* apply the estimator's gains as they are, as INFINITY above does */
  uint64_t reserved[6];
} EnhControls;

/* Powers are mean squares, with full scale 1. */
typedef struct {
  double input_power, output_power, noise_power;
  double speech_probability; /* 0 to 1; take more than 0.5 as speech */
  uint64_t reserved[8];
} EnhLevels;

typedef enum {
  ENH_RESET_SIGNAL, /* drop held audio, keep the estimates */
  ENH_RESET_ALL,    /* keep only the settings and the profile */
} EnhReset;

/* Every setting. Copy it by assignment; it owns no memory. Start from enh_settings_init(). */
typedef struct {
  EnhConfig config;
  EnhParams params;
  EnhControls controls;
} EnhSettings;

typedef enum {
  ENH_TYPE_NUMBER,
  ENH_TYPE_INTEGER,
  ENH_TYPE_BOOLEAN, /* as a number, 0 or 1 */
  ENH_TYPE_CHOICE,  /* as a number, the choice's value */
  ENH_TYPE_FILE,    /* the user names a file; you read it and call enh_settings_set_file() */
} EnhType;

/* The part of EnhSettings that holds a setting, and so when it may change. */
typedef enum {
  ENH_SCOPE_CONFIG,   /* only before the handle is created */
  ENH_SCOPE_PARAMS,   /* at any time, through enh_set_params() */
  ENH_SCOPE_CONTROLS, /* at any hop, through enh_set_controls() */
} EnhScope;

typedef struct {
  int value;
  const char *name, *help;
} EnhChoice;

/* Describes a setting. The library owns these, and later releases may add fields at the end. */
typedef struct {
  const char *name;  /* such as "max-attenuation" */
  const char *label; /* such as "Maximum attenuation" */
  const char *help;  /* a sentence or two */
  const char *unit;  /* such as "dB"; "" if there is none */
  EnhType type;
  EnhScope scope;
  double minimum, maximum, default_value; /* as numbers; all 0 for a file */
  const EnhChoice *choices;               /* for ENH_TYPE_CHOICE; ends with a NULL name */
  bool optional;                          /* ENH_UNSET, or "auto" as text, is also allowed */
  bool for_research;                      /* most users can ignore it */
  bool kept_by_presets;                   /* presets leave it alone */
} EnhSettingInfo;

/* Describes a preset. The library owns these, and later releases may add fields at the end. */
typedef struct {
  const char *name;
  const char *help;
  const char *values; /* how it differs from the defaults, as "name=value name=value" */
} EnhPresetInfo;

/* The text of any setting's value fits in this many bytes. */
#define ENH_MAX_VALUE_TEXT 32

/* ---- Version. Real-time. ---- */

/* The release of the library that is running, such as "0.2.0". */
ENH_API const char *enh_version(void);
/* The same, to compare with ENH_VERSION or ENH_MAKE_VERSION(). */
ENH_API unsigned enh_version_number(void);

/* ---- Defaults. Real-time. The rate and channels are checked when the handle is created. ---- */

ENH_API void enh_settings_init(EnhSettings *settings, unsigned rate, unsigned channels);
ENH_API void enh_config_init(EnhConfig *config, unsigned rate, unsigned channels);
ENH_API void enh_params_init(EnhParams *params);
ENH_API void enh_controls_init(EnhControls *controls);

/* ---- Settings by name ----
 *
 * In the names of settings, choices and presets, '-' and '_' are alike. Each call that returns a
 * status gives ENH_ERR_ARGUMENT for an unknown name, a value out of range or a setting of the wrong
 * type. Values are checked one at a time, so their order does not matter; enh_check() says whether
 * they go together. */

/* The settings are numbered from 0; the order may change between releases. Real-time. */
ENH_API size_t enh_setting_count(void);
/* NULL past the last one. Real-time. */
ENH_API const EnhSettingInfo *enh_setting_at(size_t index);
/* NULL if there is no such setting. Real-time. */
ENH_API const EnhSettingInfo *enh_setting_find(const char *name);

/* For any type but a file. Real-time if it succeeds or error is NULL. */
ENH_API EnhStatus enh_settings_set_number(EnhSettings *settings, const char *name, double value,
                                          EnhError *error);
ENH_API EnhStatus enh_settings_get_number(const EnhSettings *settings, const char *name,
                                          double *value, EnhError *error);
/* For any type but a file. The text is a decimal number with a point, whatever the locale; the name
 * of a choice; or true, false, yes, no, on, off, 1 or 0. */
ENH_API EnhStatus enh_settings_set_text(EnhSettings *settings, const char *name, const char *text,
                                        EnhError *error);
/* Writes what enh_settings_set_text() would read as the same value. */
ENH_API EnhStatus enh_settings_get_text(const EnhSettings *settings, const char *name,
                                        char text[ENH_MAX_VALUE_TEXT], EnhError *error);
/* Points a file setting at a file's contents, or at none if bytes is NULL. They are not copied:
 * keep them for as long as you use the settings. A handle makes its own copy. Read at most
 * ENH_MAX_FILE_SIZE + 1 bytes, and this call refuses a file that is too large.
 * ENH_ERR_FILE: the contents are not such a file. ENH_ERR_MEMORY. */
ENH_API EnhStatus enh_settings_set_file(EnhSettings *settings, const char *name, const void *bytes,
                                        size_t size, EnhError *error);

/* The presets are numbered from 0; NULL past the last one. Real-time. */
ENH_API const EnhPresetInfo *enh_preset_at(size_t index);
/* NULL if there is no such preset. Real-time. */
ENH_API const EnhPresetInfo *enh_preset_find(const char *name);
/* Returns every setting that is not kept_by_presets to its default, then sets the preset's values.
 * So apply a preset first, and your own values after it. */
ENH_API EnhStatus enh_settings_apply_preset(EnhSettings *settings, const char *name,
                                            EnhError *error);

/* ---- Questions about settings ---- */

/* Returns what enh_create() would for these settings, memory allowing. params may be NULL. */
ENH_API EnhStatus enh_check(const EnhConfig *config, const EnhParams *params, EnhError *error);
/* The stage that runs for these settings: decision-directed where the model cannot serve.
 * Real-time. */
ENH_API EnhSnrEstimator enh_active_snr_estimator(const EnhConfig *config, const EnhParams *params);
/* The latency at any rate is at most this. */
ENH_API double enh_nominal_latency_ms(const EnhConfig *config);

/* ---- A handle's life ---- */

/* Makes a handle for one stream, with the default controls. params may be NULL for the defaults.
 * On failure *out is NULL. ENH_ERR_ARGUMENT: a value is out of range. ENH_ERR_DOMAIN: the exponents
 * do not go together. ENH_ERR_FILE: the model or the profile is refused. ENH_ERR_MEMORY. */
ENH_API EnhStatus enh_create(const EnhConfig *config, const EnhParams *params, Enh **out,
                             EnhError *error);
/* enh_create() followed by enh_set_controls(), with the errors of both. */
ENH_API EnhStatus enh_create_from(const EnhSettings *settings, Enh **out, EnhError *error);
/* Accepts NULL. No other thread may be using the handle. */
ENH_API void enh_destroy(Enh *enh);

/* Prepares tables in the calling thread; they take over at the next hop. Not real-time, but it
 * never blocks the thread that processes. The errors are those of enh_create(). */
ENH_API EnhStatus enh_set_params(Enh *enh, const EnhParams *params, EnhError *error);

/* ---- Processing. From here on, every call that takes a handle is real-time. ---- */

/* Takes effect at the next hop. ENH_ERR_ARGUMENT for a negative or NaN attenuation. */
ENH_API EnhStatus enh_set_controls(Enh *enh, const EnhControls *controls);
/* Also resets as ENH_RESET_SIGNAL does. ENH_ERR_ARGUMENT if there is no such format. */
ENH_API EnhStatus enh_set_format(Enh *enh, EnhFormat format);

/* Reads and writes any number of samples per channel; out lags in by enh_latency(). in may equal
 * out, but they must not overlap otherwise. NULL input is silence, which flushes held audio and
 * leaves the estimates alone. Samples that are not finite, or beyond 2^24, count as zero. */
ENH_API void enh_process(Enh *enh, const void *in, void *out, size_t samples);
/* The same for whole hops, where out lags in by only enh_latency() - enh_hop(). Between resets,
 * use one of the two. */
ENH_API void enh_process_hops(Enh *enh, const void *in, void *out, size_t hops);
/* Starts again, as after a seek (ENH_RESET_SIGNAL) or for another recording (ENH_RESET_ALL). */
ENH_API void enh_reset(Enh *enh, EnhReset what);

/* The step between frames, in samples per channel. Fixed for the life of the handle. */
ENH_API size_t enh_hop(const Enh *enh);
/* The delay of enh_process(), in samples per channel. Fixed for the life of the handle. */
ENH_API size_t enh_latency(const Enh *enh);
/* The instruction set in use, such as "avx2". The library owns the text. */
ENH_API const char *enh_isa_name(const Enh *enh);
/* Of the last hop. Powers are means over the channels; the probability is the highest of them. */
ENH_API void enh_get_levels(const Enh *enh, EnhLevels *levels);

/* Returns the size of the profile file, and writes it if it fits; bytes may be NULL if capacity is
 * 0. Returns 0 if there is no profile. */
ENH_API size_t enh_save_profile(const Enh *enh, void *bytes, size_t capacity);
/* Whether a noise profile has been loaded, learned or set. */
ENH_API bool enh_has_profile(const Enh *enh);

/* ---- For experiments ---- */

/* Bins are evenly spaced from 0 Hz to half the rate, and scaled so that white noise of variance 1
 * has power 1 in each. Their number may change when new parameters take over. */
ENH_API size_t enh_bins(const Enh *enh);
/* The last hop's enh_bins() applied gains, which the handle owns and the next hop overwrites; NULL
 * if there is no such channel. */
ENH_API const float *enh_gains(const Enh *enh, unsigned channel);
/* Makes enh_bins() known powers the profile. ENH_ERR_ARGUMENT if one is negative or not finite. */
ENH_API EnhStatus enh_set_noise(Enh *enh, const float *power);

/* The GWSA gain in double precision, for an a priori SNR xi and an a posteriori SNR gamma, both as
 * ratios of powers. NaN outside its domain. */
ENH_API double enh_gwsa_gain(double alpha, double beta, double eta, double xi, double gamma);
/* Fits robust_level_db and robust_deviation_db to clean mono speech at its usual level.
 * ENH_ERR_ARGUMENT: the rate is out of range, or there is less than a second of sound.
 * ENH_ERR_MEMORY. */
ENH_API EnhStatus enh_fit_speech_prior(const float *speech, size_t samples, unsigned rate,
                                       EnhParams *params, EnhError *error);

#ifdef __cplusplus
}
#endif

#endif
