"""The stages of a quasi-Bayes estimator, and the power to which each one's posterior is raised."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyuima.errors import DataError, InputError
from pyuima.estimation.contrasts.contrast import Positions
from pyuima.estimation.covariance import inverse_where_known
from pyuima.estimation.fit import Fit
from pyuima.estimation.problem import Problem


class Stages(NamedTuple):
    """What a family gives `adaBayes`."""

    #: A point estimate with a likelihood. The posterior inherits its `cautions`.
    fit: Fit
    #: The parameters of each stage in turn. A stage holds those of earlier ones at their posterior means.
    blocks: Sequence[Positions]


def scale_then_drift(problem: Problem) -> list[Positions]:
    scales = problem.block("diffusion", "jump")
    return [scales, tuple(position for position in problem.free if position not in scales)]


def with_one_sign(fit: Fit) -> Problem:
    """The fit's problem without mirror images of its estimate, over which a posterior mean would be zero.

    A scale also keeps its sign if the likelihood is undefined at zero: a quasi-likelihood may not see a sign that
    matters to the model.
    """
    problem, contrast = fit.problem, fit.contrast.stand_in
    box = problem.space.one_sided(fit.theta, fit.errors).box
    for position in problem.block("diffusion", "jump"):
        at_zero = np.where(np.arange(len(fit.theta)) == position, 0, fit.theta)
        if box.lower[position] < 0 < box.upper[position] and contrast.value(at_zero) == -math.inf:
            (box.lower if fit.theta[position] > 0 else box.upper)[position] = 0.0
    return problem.within(box)


def calibrating_power(fit: Fit, block: Positions) -> float:
    """For a likelihood that takes the wrong law, the largest power at which no interval is too narrow.

    The variances to match are the sandwich's. A few large scores may make up most of one, so it is widened as Student's
    95% interval would be, with Satterthwaite's degrees of freedom.
    """
    if not fit.require_likelihood("adaBayes").terms.is_misspecified:
        return 1.0
    from scipy.special import ndtri, stdtrit

    squares = fit.contrast.scores(fit.theta, block) ** 2
    widening = stdtrit(2 * squares.sum(axis=1) ** 2 / (squares**2).sum(axis=1), 0.975) / ndtri(0.975)
    errors = widening * fit.errors[[fit.problem.free.index(position) for position in block]]
    ratios = inverse_where_known(fit.contrast.expand(fit.theta, block).information).diagonal() / errors**2
    return float(min(ratios[np.isfinite(ratios)], default=1.0))


def reduced(problem: Problem, rate: float) -> Problem:
    """For R's `rate`, the problem on the first floor(N^rate) of its N observations."""
    if not isinstance(rate, int | float | np.number) or not 0 < rate <= 1:
        raise InputError(f"rate must be above 0 and at most 1, not {rate!r}.")
    if rate == 1:
        return problem
    points = math.floor((problem.increments.n + 1) ** rate)
    if points <= len(problem.free) + 2:
        raise DataError(f"rate={rate} keeps {points} observation(s): too few for {len(problem.free)} parameter(s).")
    return problem.on(problem.increments.take(slice(points - 1)))


def reduced_power(stage: Problem, rate: float) -> float:
    """For R's `rate`, the power from the size of the reduced sample: its steps, or for a drift its time."""
    if rate == 1:
        return 1.0
    step, points = float(np.mean(stage.increments.steps)), stage.increments.n + 1
    # The least p with N h^p < 0.1.
    order = math.floor(math.log(0.1 / (stage.increments.observations.n + 1), step)) + 1 if step < 1 else 0
    size = points if stage.block("diffusion", "jump") else points * step
    return size ** (2 / max(order * rate, 2) - 1)
