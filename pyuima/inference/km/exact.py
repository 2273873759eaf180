"""Estimates from the conditional moments at every observation."""

import math
from typing import Any

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import DataError, FitWarning, ModelError
from pyuima.inference.covariance import covariance_from
from pyuima.inference.fit import Doubt
from pyuima.inference.km.contrasts import ExactContrast, MomentContrast, WeightedContrast, independent, steps_of
from pyuima.inference.newton import Optimum, climb
from pyuima.inference.problem import Problem
from pyuima.inference.stages import Estimate, euler_estimate
from pyuima.moments.conditional import in_domain, moment_method
from pyuima.simulation.linear import is_gaussian

#: Efficient weights need the fourth moments, whose number grows with the fourth power of the number of equations.
MOST_WEIGHTED_EQUATIONS = 4
#: The accuracy that is enough for moments that serve only as weights.
WEIGHT_TOLERANCE = 1e-3
#: A climb that is still going after this much of a method's effort has no maximum to reach.
EFFORT = 100


def exact_estimate(problem: Problem, method: str = "auto", grid: Any = None) -> tuple[ExactContrast, Estimate]:
    """The exact-moment quasi-likelihood of a problem, and the estimate from it.

    Over a long step the increments are normal only in a linear model. For any other, the covariance is a sandwich.
    """
    contrast = ExactContrast(problem.model, problem.increments, method, grid)
    optimum = search(problem, contrast, euler_start(problem))
    return contrast, conclude(problem, contrast, optimum, robust=not is_gaussian(problem.model))


def efficient_estimate(problem: Problem, contrast: ExactContrast) -> tuple[MomentContrast, Estimate]:
    """Match two moments at each observation, weighted by the inverse of their covariance at a first estimate.

    One scoring step from there has the full efficiency. More would follow the outliers of an ill-fitting model to where
    the weights no longer hold. Where the covariance cannot be had, the first estimate stands.
    """
    first = search(problem, contrast, euler_start(problem))
    if (weighted := _efficiently_weighted(contrast, first.theta)) is None:
        return contrast, conclude(problem, contrast, first)
    second = climb(weighted, first.theta, problem.free, problem.box, most_steps=1) if problem.free else first
    return weighted, conclude(problem, weighted, second._replace(converged=first.converged))


def euler_start(problem: Problem) -> Array:
    """Euler's estimate, whose wide search costs next to nothing; or the problem's own start if there is none."""
    try:
        return problem.start if problem.is_near else euler_estimate(problem, joint=True)[1].theta
    except DataError:
        # A diffusion of zero at an observation stops Euler's likelihood alone. One that is undefined stops all.
        if not in_domain(problem.model, problem.start, steps_of(problem.increments)).all():
            raise
    except ModelError:
        pass  # The diffusion is singular, but the covariance over a whole step need not be.
    return problem.start


def search(problem: Problem, contrast: MomentContrast, near: Array) -> Optimum:
    """Climb from a first estimate, then if need be from the start. The wide search is costly here, and comes last."""
    if not problem.free:
        return problem.maximise(contrast)
    best = contrast.climb(near, problem.free, problem.box, EFFORT)
    if not best.is_interior and near is not problem.start:
        other = contrast.climb(problem.start, problem.free, problem.box, EFFORT / 2)
        best = max(best, other, key=lambda found: (found.value, found.converged))
    if best.value > -math.inf:
        return best
    if near is not problem.start:
        contrast.solver.checked_error(near)
    return problem.maximise(contrast)


def conclude(problem: Problem, contrast: MomentContrast, optimum: Optimum, robust: bool = True) -> Estimate:
    value, standardised, slopes = contrast.linearise(optimum.theta, problem.free)
    information = np.tensordot(slopes, slopes, axes=([1, 2], [1, 2]))
    scores = np.einsum("pct,ct->pt", slopes, standardised)
    covariance = sandwich(information, scores @ scores.T if robust else information)
    return Estimate(optimum.theta, covariance, value, optimum.converged, inaccuracy(problem, contrast, optimum.theta))


def sandwich(bread: Array, meat: Array) -> Array:
    """bread^-1 meat bread^-1, with NaN for the parameters that `bread` does not determine."""
    sizes = np.sqrt(np.where(meat.diagonal() > 0, meat.diagonal(), 1.0))
    half = bread / sizes
    information = half @ np.linalg.pinv(np.nan_to_num(meat / np.outer(sizes, sizes)), hermitian=True) @ half.T
    return covariance_from(information, information)[0]


def inaccuracy(problem: Problem, contrast: MomentContrast, theta: Array) -> tuple[Doubt, ...]:
    """A doubt if the error in the model's moments could move an estimate by about a standard error."""
    error = contrast.solver.checked_error(theta)
    if error * math.sqrt(problem.increments.n) < 1:
        return ()
    message = (
        f'The method "{contrast.solver.name}" gives the moments only to about {error:.0e}, which may bias the fit.'
    )
    return (Doubt(message, FitWarning),)


def _efficiently_weighted(contrast: ExactContrast, theta: Array) -> WeightedContrast | None:
    if contrast.model.equation_number > MOST_WEIGHTED_EQUATIONS:
        return None
    try:
        solver = moment_method(contrast.model, contrast.steps, 4, contrast.method, contrast.grid)
        solver.tolerance = WEIGHT_TOLERANCE
        solver.checked_error(theta)
    except ModelError:
        return None
    moments, matched = solver(theta), np.array(contrast.solver.powers)
    products = [[solver.powers.index(tuple(left + right)) for right in matched] for left in matched]
    means = moments[: len(matched)]
    covariance = moments[products] - means[:, None] * means
    with np.errstate(all="ignore"):
        is_positive = (independent(0 * means, covariance.copy())[1] > 0).all()
    return WeightedContrast(contrast, covariance) if is_positive else None
