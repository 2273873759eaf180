"""Estimates from the conditional moments at every observation."""

import math

import numpy as np

from pyuima.arrays import Array
from pyuima.doubts import Doubt
from pyuima.errors import DataError, FitWarning, ModelError
from pyuima.estimation.covariance import inverse, sandwich
from pyuima.estimation.fit import Estimate
from pyuima.estimation.problem import Problem
from pyuima.estimation.search.newton import Optimum, climb
from pyuima.estimation.stages import euler_estimate
from pyuima.families.diffusion.moment_matching.contrasts import (
    ExactContrast,
    MomentContrast,
    WeightedContrast,
    independent,
    steps_of,
)
from pyuima.transitions.linear import linear_parts
from pyuima.transitions.moments.conditional import in_domain, moment_method
from pyuima.transitions.moments.generator import generator
from pyuima.transitions.moments.method import USELESS_ERROR

#: Efficient weights need the fourth moments, whose number grows with the fourth power of the number of equations.
MOST_WEIGHTED_EQUATIONS = 4
#: The accuracy that is enough for moments that serve only as weights.
WEIGHT_TOLERANCE = 3e-3
#: A fit is refused once this many steps rest where the model's noise vanishes.
FEWEST_RESTS = 3


def euler_start(problem: Problem, rcpp: bool | None) -> Array:
    """Euler's estimate, whose wide search costs next to nothing; or the problem's own start if there is none."""
    try:
        return problem.start if problem.is_near else euler_estimate(problem, True, rcpp)[1].theta
    except DataError:
        # A diffusion of zero at an observation stops Euler's likelihood alone. One that is undefined stops all.
        if not in_domain(problem.model, problem.start, steps_of(problem.increments)).all():
            raise
    except ModelError:
        # The diffusion is singular, but the covariance over a whole step need not be, if there is any noise.
        if not any(problem.model.diffusion):
            raise
    return problem.start


def exact_estimate(problem: Problem, rcpp: bool | None = None) -> tuple[ExactContrast, Estimate]:
    """The exact-moment quasi-likelihood of a problem, and the estimate from it.

    Over a long step the increments are normal only in a linear model. For any other, the covariance is a sandwich.
    """
    contrast = ExactContrast(problem.model, problem.increments)
    optimum = problem.maximise(contrast, start=euler_start(problem, rcpp))
    return contrast, conclude(problem, contrast, optimum, robust=linear_parts(problem.model) is None)


def efficient_estimate(problem: Problem, contrast: ExactContrast, near: Array) -> tuple[MomentContrast, Estimate]:
    """Match two moments at each observation, weighted by the inverse of their covariance at a first estimate.

    One scoring step from there has the full efficiency. More would follow the outliers of an ill-fitting model to where
    the weights no longer hold. Where the covariance cannot be had, the first estimate stands.
    """
    first = problem.maximise(contrast, start=near)
    if (weighted := _efficiently_weighted(contrast, first.theta)) is None:
        return contrast, conclude(problem, contrast, first)
    # The moments at the first climb's last point are at hand, and it is as good a start.
    second = (
        climb(weighted, (first.point or first).theta, problem.free, problem.box, most_steps=1)
        if problem.free
        else first
    )
    return weighted, conclude(problem, weighted, second._replace(converged=first.converged))


def conclude(problem: Problem, contrast: MomentContrast, optimum: Optimum, robust: bool = True) -> Estimate:
    value, standardised, slopes = contrast.linearise(optimum.theta, problem.free)
    information = np.tensordot(slopes, slopes, axes=([1, 2], [1, 2]))
    scores = np.einsum("pct,ct->pt", slopes, standardised)
    covariance = sandwich(information, scores @ scores.T if robust else information)
    _refuse_clipping(problem, optimum.theta)
    doubts = inaccuracy(problem, contrast, optimum.theta)
    if not optimum.converged and (spread := inverse(information)) is not None:
        onward = optimum.theta + np.eye(len(optimum.theta))[:, problem.free] @ spread @ scores.sum(axis=1)
        if contrast.solver.error(onward) > USELESS_ERROR:
            doubts += (
                Doubt(f"The search stopped where the moments cannot be computed. {contrast.solver.advice}", FitWarning),
            )
    return Estimate(optimum.theta, covariance, value, optimum.converged, doubts)


def inaccuracy(problem: Problem, contrast: MomentContrast, theta: Array) -> tuple[Doubt, ...]:
    """A doubt if the error in the model's moments could move an estimate by about a standard error."""
    error = contrast.solver.checked_error(theta)
    if error * math.sqrt(problem.increments.n) < 1:
        return ()
    message = (
        f'The method "{contrast.solver.name}" gives the moments only to about {error:.0e}, which may bias the fit.'
    )
    return (Doubt(message, FitWarning),)


def _refuse_clipping(problem: Problem, theta: Array) -> None:
    """Steps that rest where there is no noise reward a drift that vanishes there, without limit."""
    model, increments = problem.model, problem.increments
    is_noisy = np.array([model.covariance[i, i] != 0 for i in range(model.equation_number)])
    still = increments.take((increments.changes[is_noisy] == 0).any(axis=0))
    if still.n < FEWEST_RESTS:
        return
    rows, columns = np.triu_indices(model.equation_number)
    variances = generator(model).evaluate(still.states, [still.times], theta)[model.equation_number :][rows == columns]
    count = int(((variances == 0) & (still.changes == 0))[is_noisy].any(axis=0).sum())
    if count < FEWEST_RESTS:
        return
    raise DataError(
        f"In {count:,} of {increments.n:,} steps the data rest at a value where the diffusion is zero, as clipped or "
        "rounded data do. The model does not rest there, so its drift cannot be fitted to them. If the data are "
        'simulated, use method="exact" or a shorter step.'
    )


def _efficiently_weighted(contrast: ExactContrast, theta: Array) -> WeightedContrast | None:
    if contrast.model.equation_number > MOST_WEIGHTED_EQUATIONS:
        return None
    try:
        solver = moment_method(contrast.model, contrast.steps, 4, contrast.method, contrast.grid).for_survey()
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
