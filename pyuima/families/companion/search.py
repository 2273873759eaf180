"""The highest maximum of a filter's likelihood, from candidates that the family draws inside its stationary region."""

import math

import numpy as np

from pyuima.arrays import Array
from pyuima.estimation.contrast import Contrast
from pyuima.estimation.fit import Estimate
from pyuima.estimation.newton import Optimum, climb
from pyuima.estimation.problem import Problem
from pyuima.estimation.stages import joint_estimate

#: The rows of a long series on which candidates are ranked and climbed.
SAMPLE_ROWS = 5000
#: While the best climb has not ended cleanly, this many further candidates are tried.
SPARE_CLIMBS = 3


def highest_estimate(problem: Problem, contrast: Contrast, ranked: Array, climbs: int) -> Estimate:
    """Climb from the user's start and from the first `climbs` rows of `ranked`, which hold the best candidates."""
    if not problem.free or problem.is_near:
        return joint_estimate(problem, contrast)
    starts = ranked[: climbs + SPARE_CLIMBS]
    if given := [position for position in problem.free if position not in problem.guessed]:
        own = ranked[0].copy()
        own[given] = problem.start[given]
        starts, climbs = np.vstack([own, starts]), climbs + 1
    sample = contrast.sample(SAMPLE_ROWS)
    optima = _climbed(problem, sample, starts, climbs)
    if optima and sample is not contrast:
        ends = np.array([optimum.theta for optimum in optima])
        ends = ends[np.argsort(-contrast.values(ends))[:1]] if len(ends) > 1 else ends
        optima = _climbed(problem, contrast, np.vstack([ends, starts]), 1)
    if not optima:
        # Bounds or fixed values have moved every candidate out of the region.
        return joint_estimate(problem, contrast)
    return joint_estimate(problem.holding(optima[0].theta, problem.free), contrast)


def _climbed(problem: Problem, contrast: Contrast, starts: Array, climbs: int) -> list[Optimum]:
    """The ends of the climbs, the highest first."""
    optima: list[Optimum] = []
    for count, start in enumerate(starts):
        if count >= climbs and optima and optima[0].is_interior:
            break
        optimum = climb(contrast, start, problem.free, problem.box, space=problem.space)
        if optimum.value > -math.inf:
            optima = sorted([*optima, optimum], key=lambda end: -end.value - contrast.resolution * end.is_interior)
    return optima


def with_sandwich(problem: Problem, contrast: Contrast, found: Estimate) -> Estimate:
    """With the covariance that holds although the noise is not normal."""
    if not problem.free:
        return found
    influences = np.nan_to_num(found.covariance) @ contrast.scores(found.theta, problem.free)
    return found._replace(covariance=np.vecdot(influences[:, None], influences) + 0 * found.covariance)
