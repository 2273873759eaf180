"""Searches for the maximum of a likelihood of jumps, with the covariance there."""

import math

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import DataError
from pyuima.estimation.contrast import Contrast, Positions
from pyuima.estimation.covariance import covariance_from
from pyuima.estimation.newton import climb
from pyuima.estimation.problem import Problem
from pyuima.estimation.stages import Estimate
from pyuima.families.jumps.contrasts import CountedJumps
from pyuima.families.jumps.edges import edge_estimates


def jump_stage(problem: Problem, contrast: CountedJumps, theta: Array, free: Positions) -> Estimate:
    if free and not contrast.jumps.n:
        raise DataError(
            "No step is above the threshold, so there are no jumps to fit. Lower threshold, or leave it out."
        )
    theta, edge_variances = edge_estimates(problem, contrast, theta, free)
    smooth = tuple(position for position in free if position not in edge_variances)
    guessed = [position for position in smooth if position in problem.guessed]
    optimum = problem.maximise(contrast, smooth, _on_scale(problem, contrast, theta, guessed))
    covariance = np.diag([edge_variances.get(position, 0.0) for position in free])
    if smooth:
        point, inner = contrast.expand(optimum.theta, smooth), [free.index(position) for position in smooth]
        covariance[np.ix_(inner, inner)] = covariance_from(point.curvature(), point.information)[0]
    return Estimate(optimum.theta, covariance, float(optimum.value), optimum.converged)


def _on_scale(problem: Problem, contrast: Contrast, theta: Array, guessed: list[int]) -> Array:
    """Move each parameter that has no start to the landmark that suits it, if any does."""
    landmarks = contrast.landmarks() if guessed else np.empty(0)
    for position in reversed(guessed * 2):
        trials = np.tile(theta, (len(landmarks) + 1, 1))
        trials[1:, position] = landmarks
        trials = trials[(trials == trials.clip(*problem.box)).all(axis=1)]
        theta = trials[contrast.values(trials).argmax()]
    return theta


def climbed(problem: Problem, contrast: Contrast, theta: Array) -> Estimate:
    """The nearest maximum. A wider search could find the spike that a mixture has where its diffusion vanishes."""
    if (value := contrast.value(theta)) == -math.inf:
        raise contrast.refusal(theta)
    if not (free := problem.free):
        return Estimate(theta, np.empty((0, 0)), value, True)
    optimum = climb(contrast, theta, free, problem.box)
    point = optimum.point or contrast.expand(optimum.theta, free)
    covariance, is_concave = covariance_from(point.curvature(), point.information)
    if not (is_concave and optimum.converged):
        # As for data without jumps. The scores' outer product, which stands in for the curvature, would overstate.
        unknown = np.isin(free, problem.block("measure", "jump"))
        covariance[unknown], covariance[:, unknown] = np.nan, np.nan
    return Estimate(optimum.theta, covariance, contrast.value(optimum.theta), optimum.converged)
