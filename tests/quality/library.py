"""libspeechenhance through ctypes, for experiments that need its gains or a known noise spectrum."""

import ctypes
from dataclasses import dataclass

import numpy as np

from systems import BUILD, Audio

_library = ctypes.CDLL(str(BUILD / "enhance/libspeechenhance.so"))
_library.enh_gains.restype = ctypes.POINTER(ctypes.c_float)

ESTIMATORS = [
    "wiener",
    "mmse-stsa",
    "lsa",
    "wbeta-sa",
    "beta-sa",
    "we",
    "cosh",
    "wcosh",
    "gwsa",
    "multidim",
    "robust-mmse",
    "spectral-subtraction",
]
_CHOICES = {
    "estimator": ESTIMATORS,
    "noise_estimator": ["tracking", "vad", "initial", "profile"],
    "beta_mode": ["auto", "fixed", "auditory", "adaptive"],
    "robust_prior": ["tracked", "fixed", "fitted"],
}
_TYPES = {"i": ctypes.c_int, "d": ctypes.c_double, "b": ctypes.c_bool, "p": ctypes.c_size_t}

Settings = dict[str, str | float]


def _structure(fields: str) -> type[ctypes.Structure]:
    return type(
        "Structure", (ctypes.Structure,), {"_fields_": [(f[2:], _TYPES[f[0]]) for f in fields.split()]}
    )


# These mirror enhance.h.
_Config = _structure(
    "i:rate i:channels i:format d:frame_ms i:overlap i:window b:zero_padding i:max_isa p:model p:model_size"
)
_Params = _structure("""
    i:estimator i:noise_estimator i:snr_estimator b:link_channels d:smoothing d:snr_floor_db d:alpha d:beta d:eta
    d:exponent i:alpha_mode i:beta_mode d:alpha_low d:alpha_high d:beta_low d:beta_high d:multidim_blend
    d:multidim_coupling b:multidim_voicing b:multidim_complex i:robust_frames i:robust_prior d:robust_mean_db
    d:robust_level_db d:robust_deviation_db p:profile p:profile_size""")
_Controls = _structure("d:max_attenuation_db b:bypass b:residual b:learn_noise")


@dataclass(frozen=True)
class Framing:
    """32 ms raised-cosine frames, as in both papers."""

    rate: int
    overlap: int
    zero_padding: bool = False

    @property
    def hop(self) -> int:
        return self.rate * 32 // 1000 * (100 - self.overlap) // 100


@dataclass(frozen=True)
class Result:
    output: Audio
    gains: Audio  # [hop, bin]


def _address(samples: np.ndarray[tuple[int, ...], np.dtype[np.float32]]) -> ctypes.c_void_p:
    return ctypes.c_void_p(samples.ctypes.data)


def _create(framing: Framing, settings: Settings) -> ctypes.c_void_p:
    config, params, handle, error = _Config(), _Params(), ctypes.c_void_p(), ctypes.create_string_buffer(200)
    _library.enh_config_init(ctypes.byref(config), framing.rate, 1)
    config.frame_ms, config.overlap, config.window, config.zero_padding = (
        32,
        framing.overlap,
        2,
        framing.zero_padding,
    )
    _library.enh_params_init(ctypes.byref(params))
    # The thesis's 0.98 is per hop, and the library's smoothing per 10 ms.
    thesis: Settings = {
        "snr_estimator": 0,
        "smoothing": 0.98 ** (0.01 * framing.rate / framing.hop),
        "snr_floor_db": -25,
        "multidim_coupling": 1,
    }
    for name, value in (thesis | settings).items():
        setattr(params, name, _CHOICES[name].index(value) if isinstance(value, str) else value)
    if _library.enh_create(ctypes.byref(config), ctypes.byref(params), ctypes.byref(handle), error):
        raise ValueError(error.value.decode())
    _library.enh_set_controls(handle, ctypes.byref(_Controls(np.inf)))
    return handle


def enhance(
    noisy: Audio, framing: Framing, settings: Settings, white_noise_power: float | None = None
) -> Result:
    """With no limit on the gain. The noise, if its power is given, is known and not estimated."""
    handle = _create(
        framing, settings if white_noise_power is None else settings | {"noise_estimator": "profile"}
    )
    bins, delay = _library.enh_bins(handle), _library.enh_latency(handle) - framing.hop
    if white_noise_power is not None:
        known = np.full(bins, white_noise_power, np.float32)
        _library.enh_set_noise(handle, _address(known))
    hops = np.pad(noisy, (0, delay + -len(noisy) % framing.hop)).astype(np.float32).reshape(-1, framing.hop)
    gains = np.empty((len(hops), bins))
    latest = np.ctypeslib.as_array(_library.enh_gains(handle, 0), (bins,))
    for index, hop in enumerate(hops):
        _library.enh_process_hops(handle, _address(hop), _address(hop), ctypes.c_size_t(1))
        gains[index] = latest
    _library.enh_destroy(handle)
    return Result(hops.ravel()[delay : delay + len(noisy)].astype(float), gains[: len(noisy) // framing.hop])


def fitted_prior(speech: Audio, rate: int) -> Settings:
    params, samples = _Params(), speech.astype(np.float32)
    if _library.enh_fit_speech_prior(
        _address(samples), ctypes.c_size_t(len(samples)), rate, ctypes.byref(params), None
    ):
        raise ValueError("a speech prior needs at least a second of sound")
    return {
        "robust_prior": "fitted",
        "robust_level_db": params.robust_level_db,
        "robust_deviation_db": params.robust_deviation_db,
    }


def gwsa_gain(alpha: float, beta: float, eta: float, xi: float, gamma: float) -> float:
    _library.enh_gwsa_gain.restype = ctypes.c_double
    return float(_library.enh_gwsa_gain(*map(ctypes.c_double, (alpha, beta, eta, xi, gamma))))
