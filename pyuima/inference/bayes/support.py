"""Cuts in the box without which a posterior would have no mean, or a meaningless one."""

import functools
import itertools
import math

import numpy as np

from pyuima.errors import ParameterError
from pyuima.inference.bayes.priors import Priors
from pyuima.inference.contrast import Contrast
from pyuima.inference.newton import Box, climb
from pyuima.inference.problem import Problem
from pyuima.inference.stages import Estimate

#: In standard errors from the estimate: where a ridge is cut off, and the probes of an open side of the box.
RIDGE_END, NEAR, FAR = 20.0, 30.0, 90.0
#: Falls in log-likelihood. A ridge above the first decides the posterior mean; one below the second is never reached.
HIGH_RIDGE, LOW_RIDGE = 8.0, 45.0


def with_one_sign(problem: Problem, contrast: Contrast, start: Estimate) -> Box:
    """A parameter whose sign the model ignores keeps that of its estimate. Else its posterior mean would be zero."""
    lower, upper = (bound.copy() for bound in problem.box)
    scales, errors = problem.block("diffusion"), np.zeros_like(start.theta)
    errors[list(problem.free)] = np.nan_to_num(np.sqrt(start.covariance.diagonal()))
    # Off the estimate, since a parameter that is estimated at zero looks the same in a mirror.
    point = start.theta + 0.1 * np.copysign(errors, start.theta)

    def scaled(positions: list[int], factor: float) -> float:
        theta = point.copy()
        theta[positions] *= factor
        return contrast.value(theta)

    def is_mirrored(positions: list[int]) -> bool:
        same = [math.isclose(scaled(positions, f), scaled(positions, 1), rel_tol=1e-10) for f in (-1, 0)]
        return same == [True, False]

    def keep_sign(position: int) -> None:
        (lower if start.theta[position] >= 0 else upper)[position] = 0.0

    for position in problem.free:
        # A diffusion matrix that is singular at zero has a mirror image beyond it, if only with other signs changed.
        if lower[position] < 0 < upper[position] and (
            is_mirrored([position]) or (position in scales and scaled([position], 0) == -math.inf)
        ):
            keep_sign(position)
    if len(scales) > 1 and all(lower[p] < 0 < upper[p] for p in scales) and is_mirrored(list(scales)):
        keep_sign(min(scales, key=lambda position: errors[position] / (abs(point[position]) or 1)))
    return Box(lower, upper)


def without_endless_ridges(problem: Problem, priors: Priors, contrast: Contrast, start: Estimate) -> Box:
    """Close each open side of a flat prior towards which the likelihood levels off, or refuse if the cut would matter.

    In kappa*(level-x) any level fits about as well as no drift, with a small enough kappa.
    """
    cut = Box(*(bound.copy() for bound in problem.box))
    errors = zip(problem.free, np.sqrt(start.covariance.diagonal()), strict=True)
    for (position, error), (side, sign) in itertools.product(errors, enumerate((-1, 1))):
        if position in priors or math.isfinite(problem.box[side][position]):
            continue
        estimate = start.theta[position]
        unit = sign * (error if math.isfinite(error) else max(abs(estimate), 1.0))
        fall_at = functools.partial(_fall, problem, priors, contrast, start, position)
        if (near := fall_at(NEAR * unit)) > LOW_RIDGE:
            continue
        if (far := fall_at(FAR * unit)) < HIGH_RIDGE:
            raise ParameterError(
                f"The data do not rule out values of '{problem.model.names[position]}' as far as "
                f"{estimate + FAR * unit:.3g}, so under a flat prior it has no posterior mean. "
                "Give it lower and upper bounds, or a prior."
            )
        # A density that falls faster than the third power has a variance as it stands.
        if far - near < 3.5 * math.log(FAR / NEAR):
            cut[side][position] = estimate + RIDGE_END * unit
    return cut


def _fall(problem: Problem, priors: Priors, contrast: Contrast, start: Estimate, position: int, shift: float) -> float:
    """The loss of log-likelihood from a shift in one parameter, when all others with flat priors make up for it."""
    theta, pinned = start.theta.copy(), np.isin(np.arange(len(start.theta)), [position, *priors])
    theta[position] += shift
    box = Box(*(np.where(pinned, theta, bound) for bound in problem.box))
    return start.value - climb(contrast, theta, problem.free, box).value
