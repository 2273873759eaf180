"""Estimates from a likelihood of jumps, with their covariance."""

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import DataError
from pyuima.estimation.contrast import Contrast, Positions
from pyuima.estimation.covariance import covariance_from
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
    optimum = problem.maximise(contrast, smooth, theta)
    covariance = np.diag([edge_variances.get(position, 0.0) for position in free])
    if smooth:
        point, inner = contrast.expand(optimum.theta, smooth), [free.index(position) for position in smooth]
        covariance[np.ix_(inner, inner)] = covariance_from(point.curvature(), point.information)[0]
    return Estimate(optimum.theta, covariance, float(optimum.value), optimum.converged)


def climbed(problem: Problem, contrast: Contrast, theta: Array) -> Estimate:
    """The maximum next to an earlier estimate."""
    optimum = problem.holding(theta, free := problem.free).maximise(contrast)
    if not free:
        return Estimate(theta, np.empty((0, 0)), optimum.value, True)
    point = optimum.point or contrast.expand(optimum.theta, free)
    covariance, is_concave = covariance_from(point.curvature(), point.information)
    if not (is_concave and optimum.converged):
        # As for data without jumps. The scores' outer product, which stands in for the curvature, would overstate.
        unknown = np.isin(free, problem.block("measure", "jump"))
        covariance[unknown], covariance[:, unknown] = np.nan, np.nan
    return Estimate(optimum.theta, covariance, contrast.value(optimum.theta), optimum.converged)
