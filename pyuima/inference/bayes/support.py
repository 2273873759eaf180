"""Cuts in the box without which a posterior would have no mean, or a meaningless one."""

import itertools
import math

import numpy as np

from pyuima.errors import ParameterError
from pyuima.inference.bayes.priors import Priors
from pyuima.inference.contrast import Contrast
from pyuima.inference.newton import Box, climb
from pyuima.inference.problem import Problem
from pyuima.inference.stages import Estimate

#: In standard errors from the estimate: where an open side of the box is probed, and where a ridge is cut off.
PROBE, RIDGE_END = 1000.0, 20.0
#: Falls in log-likelihood. A ridge above the first decides the posterior mean; one below the second is never reached.
HIGH_RIDGE, LOW_RIDGE = 8.0, 100.0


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
        far, pinned = start.theta.copy(), np.isin(np.arange(len(start.theta)), [position, *priors])
        far[position] += sign * PROBE * (error if math.isfinite(error) else max(abs(far[position]), 1.0))
        box = Box(*(np.where(pinned, far, bound) for bound in problem.box))
        fall = start.value - climb(contrast, far, problem.free, box).value
        if fall < HIGH_RIDGE:
            raise ParameterError(
                f"The data do not rule out values of '{problem.model.names[position]}' as far as {far[position]:.3g}, "
                "so under a flat prior it has no posterior mean. Give it lower and upper bounds, or a prior."
            )
        if fall < LOW_RIDGE and math.isfinite(error):
            cut[side][position] = start.theta[position] + sign * RIDGE_END * error
    return cut
