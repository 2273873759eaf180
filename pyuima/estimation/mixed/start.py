"""Starts for the search of a marginal likelihood."""

import numpy as np

from pyuima.arrays import Array
from pyuima.estimation.fit import Fit
from pyuima.estimation.mixed.effects import Effects
from pyuima.estimation.problem import Problem

#: The range of a lognormal effect's spread at the start.
LEAST_SPREAD, MOST_SPREAD = 0.05, 0.5
#: The median absolute deviation of a standard normal variable.
NORMAL_DEVIATION = 0.6745


def from_pooled(problem: Problem, pooled: Fit, effects: Effects, count: int) -> Array:
    """The pooled estimate. A spread is about the error of one subject's own estimate, at which it begins to show."""
    errors = pooled_errors(pooled)[list(effects.positions)] * count**0.5
    return _with_spreads(problem, effects, pooled.theta, errors)


def from_subjects(problem: Problem, estimates: Array, effects: Effects) -> Array:
    """The median of some subjects' own estimates, in rows. Where subjects differ much, the pooled one is far off."""
    centre = np.median(estimates, axis=0)
    deviations = np.median(abs(estimates - centre), axis=0)[list(effects.positions)] / NORMAL_DEVIATION
    return _with_spreads(problem, effects, centre, deviations)


def pooled_errors(pooled: Fit) -> Array:
    """Of every parameter, with 0 for those that have none."""
    errors = np.zeros(len(pooled.theta))
    errors[list(pooled.problem.free)] = np.nan_to_num(np.sqrt(pooled.covariance.diagonal()))
    return errors


def _with_spreads(problem: Problem, effects: Effects, centre: Array, deviations: Array) -> Array:
    index = list(effects.positions)
    sizes = np.where(centre[index] != 0, abs(centre[index]), 1.0)
    deviations = np.where(deviations > 0, deviations, MOST_SPREAD * sizes)
    spreads = np.where(effects.is_lognormal, (deviations / sizes).clip(LEAST_SPREAD, MOST_SPREAD), deviations)
    theta = np.append(centre, spreads).clip(*problem.box)
    given = [p for p in problem.block("random") if p not in problem.guessed and problem.start[p]]
    theta[given] = problem.start[given]
    return theta
