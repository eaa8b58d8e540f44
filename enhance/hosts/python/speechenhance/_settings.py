"""The library's table of settings, as Python keywords."""

import difflib
import itertools
import numbers
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Literal, TypeAlias, TypeVar

import numpy as np

from . import _native

Value: TypeAlias = float | bool | str | bytes | os.PathLike[str]
Row = TypeVar("Row")


@dataclass(frozen=True)
class Setting:
    """Describes one keyword."""

    type: Literal["number", "integer", "boolean", "choice", "file"]
    default: float | bool | str | None
    minimum: float
    maximum: float
    choices: tuple[str, ...]
    unit: str
    help: str
    live: bool
    """Whether Enhancer.set() can change it."""


def _rows(row_at: Callable[[int], Row | None]) -> Iterator[Row]:
    for index in itertools.count():
        if (row := row_at(index)) is None:
            return
        yield row


def _read_table() -> Iterator[tuple[str, Setting]]:
    for name, kind, unit, text, low, high, number, choices, live in _rows(_native.setting_at):
        defaults: dict[str, float | str | None] = {
            "number": "auto" if number == _native.UNSET else number,
            "integer": int(number),
            "boolean": bool(number),
            "choice": next((choice for choice, value in choices.items() if value == number), None),
            "file": None,
        }
        yield (
            name.replace("-", "_"),
            Setting(kind, defaults[kind], low, high, tuple(choices), unit, text, live),
        )


SETTINGS: Mapping[str, Setting] = MappingProxyType(dict(_read_table()))
"""Each setting, by its keyword."""
PRESETS: Mapping[str, str] = MappingProxyType(dict(_rows(_native.preset_at)))
"""What each preset is for, by its name."""


def _convert(name: str, value: object) -> str | float | bytes:
    if name not in SETTINGS:
        hint = "".join(f"; did you mean {near}?" for near in difflib.get_close_matches(name, SETTINGS, 1))
        raise TypeError(f"there is no setting named {name}{hint}")
    setting = SETTINGS[name]
    if setting.type == "file":
        if isinstance(value, bytes):
            return value
        if isinstance(value, str | os.PathLike):
            with open(value, "rb") as file:
                return file.read(_native.MAX_FILE_SIZE + 1)
    elif isinstance(value, str):
        return value
    elif isinstance(value, bool | np.bool_):
        if setting.type == "boolean":
            return float(value)
    elif isinstance(value, numbers.Real) and (setting.type != "choice" or str(value) in setting.choices):
        return float(value)
    wanted = {"file": "a path or bytes", "boolean": "True or False", "choice": f"one of {setting.choices}"}
    raise TypeError(f"{name} must be {wanted.get(setting.type, 'a number')}, not {value!r}")


def for_library(settings: Mapping[str, object]) -> dict[str, str | float | bytes]:
    """Checks the names and types, and reads the files. The library checks the values."""
    return {name: _convert(name, value) for name, value in settings.items()}
