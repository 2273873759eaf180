"""The numbers that users give, checked to be finite."""

import math
from typing import Any

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import InputError, ParameterError


def floats_or_nan(given: Any) -> Array:
    """What is not numeric gives one NaN, which the caller's check for finite numbers then refuses."""
    try:
        return np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        return np.array(np.nan)


def finite_array(given: Any, argument: str) -> Array:
    if not np.isfinite(values := floats_or_nan(given)).all():
        raise ParameterError(f"{argument} must be finite numbers, not {given!r:.80}.")
    return values


def finite_number(value: Any, argument: str, positive: bool = False) -> float:
    try:
        number = math.nan if isinstance(value, str) else float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number) or (positive and number <= 0):
        raise InputError(f"{argument} must be a {'positive' if positive else 'finite'} number, not {value!r}.")
    return number
