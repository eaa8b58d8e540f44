"""Removes noise from speech in NumPy arrays.

    clean = speechenhance.enhance(noisy, rate)

For live audio, use Enhancer. SETTINGS and PRESETS describe the keywords that both take.
"""

from . import _native
from ._enhancer import Enhancer, enhance
from ._settings import PRESETS, SETTINGS, Setting, Value

__all__ = ["PRESETS", "SETTINGS", "Enhancer", "Setting", "Value", "enhance"]
__version__: str = _native.VERSION
