"""The Python peers that several areas are timed against."""

import contextlib
import io

import numpy as np

from pyuima.arrays import Array


def pymle_fit(model: str, path: Array, step: float, start: list[float], bounds: list[tuple[float, float]]) -> Array:
    """pymle's Euler fit, with its default optimiser."""
    from pymle import models
    from pymle.core.TransitionDensity import EulerDensity
    from pymle.fit.AnalyticalMLE import AnalyticalMLE

    estimator = AnalyticalMLE(path, bounds, step, EulerDensity(getattr(models, model)()))
    with contextlib.redirect_stdout(io.StringIO()):
        return estimator.estimate_params(np.array(start)).params
