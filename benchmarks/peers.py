"""The Python peers that several areas are timed against."""

import contextlib
import io

import numpy as np

from pyuima.arrays import Array

#: The module to import before pymle is timed.
PYMLE = "pymle.fit.AnalyticalMLE"


def pymle_fit(
    model: str,
    path: Array,
    step: float,
    start: list[float],
    bounds: list[tuple[float, float]],
    density: str = "EulerDensity",
) -> Array:
    """pymle's fit with one of its densities, and with its default optimiser."""
    from pymle import models
    from pymle.core import TransitionDensity
    from pymle.fit.AnalyticalMLE import AnalyticalMLE

    estimator = AnalyticalMLE(path, bounds, step, getattr(TransitionDensity, density)(getattr(models, model)()))
    with contextlib.redirect_stdout(io.StringIO()):
        return estimator.estimate_params(np.array(start)).params
