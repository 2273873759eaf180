"""Honisch and Friedrich's weighted least squares, on kernel estimates at chosen points and lags."""

import numpy as np
from numpy.polynomial.chebyshev import chebpts1

from pyuima.arrays import Array
from pyuima.errors import DataError, DataWarning, ModelError, warn
from pyuima.estimation.covariance import sandwich
from pyuima.estimation.fit import Estimate
from pyuima.estimation.problem import Problem
from pyuima.families.diffusion.moment_matching.contrasts import AverageContrast
from pyuima.families.diffusion.moment_matching.exact import inaccuracy
from pyuima.families.diffusion.moment_matching.kernel import Smoother, Window, overlapping_covariance
from pyuima.inputs import Vector
from pyuima.transitions.moments.generator import generator
from pyuima.transitions.moments.steps import Steps

#: Within a window, the model's moments are interpolated from this many states.
NODES = 4


def window_estimate(
    problem: Problem, smoother: Smoother, near: Array, method: str, grid: Vector | None
) -> tuple[AverageContrast, Estimate]:
    """Minimise the sum of (estimated moment - model's moment)^2 / standard error^2 over points, lags and two orders.

    The model's moments are smoothed with the data's own kernel weights, so the bandwidth causes no bias.
    """
    from scipy.sparse import block_diag, coo_array

    if problem.model.equation_number > 1:
        raise ModelError("x0, lag and bandwidth cover one equation only. Without them, kmFit covers any number.")
    windows = _usable([window for lag in smoother.lags for window in smoother.windows(lag)])
    powers = [smoother.powers(window) for window in windows]
    influences = [window.influence(own) for window, own in zip(windows, powers, strict=True)]
    targets = np.transpose([own @ window.weights for window, own in zip(windows, powers, strict=True)])
    variances = np.transpose([window.errors(own) ** 2 for window, own in zip(windows, influences, strict=True)])
    if not variances.all():
        raise DataError(f"The increments near x0 = {windows[variances.min(axis=0).argmin()].x0:g} do not vary.")

    by_state_alone = problem.increments.regular and not generator(problem.model).depends_on_time
    steps = {lag: smoother.steps(lag) for lag in smoother.lags}
    parts, weights = zip(*(_model_rule(window, steps[window.lag], by_state_alone) for window in windows), strict=True)
    matrix = block_diag([coo_array(own[None]) for own in weights * 2], format="csr")
    contrast = AverageContrast(
        problem.model, Steps.joined(parts), matrix, targets.ravel(), variances.ravel(), method, grid
    )
    theta, value, converged, *_ = problem.maximise(contrast, start=near)

    slopes = contrast.linearise(theta, problem.free)[2][:, 0]
    pulls = slopes.reshape(len(slopes), *variances.shape) / np.sqrt(variances)
    scores = np.zeros((len(slopes), len(smoother.observations.values)))
    for i, (window, influence) in enumerate(zip(windows, influences, strict=True)):
        scores[:, window.rows] += pulls[:, :, i] @ influence
    meat = overlapping_covariance(scores, np.arange(scores.shape[1]), max(smoother.lags))
    cautions = inaccuracy(problem, contrast, theta)
    return contrast, Estimate(theta, sandwich(slopes @ slopes.T, meat), value, converged, cautions)


def _usable(windows: list[Window]) -> list[Window]:
    thin = ", ".join(dict.fromkeys(f"{window.x0:.4g}" for window in windows if window.is_thin))
    if not (usable := [window for window in windows if not window.is_thin]):
        raise DataError(f"The data are too thin at every x0 ({thin:.200}). Give other points, or a wider bandwidth.")
    if thin:
        warn(f"The data are too thin at x0 = {thin}; the fit leaves them out there.", DataWarning)
    return usable


def _model_rule(window: Window, steps: Steps, by_state_alone: bool) -> tuple[Steps, Array]:
    """Steps, and weights on the model's moments over them that smooth those as the window smooths the data."""
    if not by_state_alone:
        return steps.take(window.rows), window.weights
    middle, half, nodes = (window.states.max() + window.states.min()) / 2, np.ptp(window.states) / 2, chebpts1(NODES)
    sums = window.weights @ np.vander((window.states - middle) / (half or 1.0), NODES)
    rule = Steps.of((middle + half * nodes)[:, None], 0.0, steps.lengths[0])
    return rule, np.linalg.solve(np.vander(nodes).T, sums)
