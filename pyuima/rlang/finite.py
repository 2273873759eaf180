"""The numbers that users give, as arrays of floats."""

from typing import Any

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import ParameterError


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
