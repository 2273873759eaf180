"""Cuts in the box without which a posterior would have no mean, or a meaningless one."""

import functools
import itertools
import math

import numpy as np

from pyuima.errors import IdentifiabilityWarning, ParameterError, quoted
from pyuima.estimation.bayes.priors import Priors
from pyuima.estimation.contrast import Contrast
from pyuima.estimation.fit import Doubt
from pyuima.estimation.newton import Box, climb
from pyuima.estimation.problem import Problem
from pyuima.estimation.stages import Estimate

#: In standard errors from the estimate: where a high and a low ridge are cut off, and the probes of an open side.
HIGH_RIDGE_END, LOW_RIDGE_END, NEAR, FAR = 5.0, 20.0, 30.0, 90.0
#: Falls in log-likelihood. A ridge above the first decides the posterior mean; one below the second is never reached.
HIGH_RIDGE, LOW_RIDGE = 8.0, 45.0


def with_one_sign(problem: Problem, contrast: Contrast, start: Estimate) -> Box:
    """A parameter whose sign the model ignores keeps that of its estimate. Else its posterior mean would be zero."""
    lower, upper = (bound.copy() for bound in problem.box)
    scales, errors = problem.block("diffusion"), np.zeros_like(start.theta)
    errors[list(problem.free)] = np.nan_to_num(np.sqrt(start.covariance.diagonal()))
    # Off the estimate, since a parameter that is estimated at zero looks the same in a mirror.
    point = start.theta + 0.1 * np.copysign(errors, start.theta)

    is_same = functools.partial(math.isclose, contrast.value(point), rel_tol=1e-10)

    def scaled(positions: list[int], factor: float) -> float:
        theta = point.copy()
        theta[positions] *= factor
        return contrast.value(theta)

    def is_mirrored(positions: list[int]) -> bool:
        return is_same(scaled(positions, -1)) and not is_same(scaled(positions, 0))

    def keep_sign(position: int) -> None:
        (lower if start.theta[position] >= 0 else upper)[position] = 0.0

    for position in problem.free:
        # A diffusion matrix that is singular at zero has a mirror image beyond it, if only with other signs changed.
        if lower[position] < 0 < upper[position] and (
            is_mirrored([position]) or (position in scales and scaled([position], 0) == -math.inf)
        ):
            keep_sign(position)
    # Signs may also cancel, as in a*tanh(k*x). Then it is enough to keep the best known of them.
    pairs = (pair for pair in itertools.combinations(problem.free, 2) if not contrast.nonlinear.isdisjoint(pair))
    for group in (scales, *pairs):
        if len(group) > 1 and all(lower[p] < 0 < upper[p] for p in group) and is_mirrored(list(group)):
            keep_sign(min(group, key=lambda position: errors[position] / (abs(point[position]) or 1)))
    return Box(lower, upper)


def without_endless_ridges(
    problem: Problem, priors: Priors, contrast: Contrast, start: Estimate
) -> tuple[Box, list[Doubt]]:
    """Close each open side of a flat prior towards which the likelihood levels off, and say so if the cut matters.

    In kappa*(level-x) any level fits about as well as no drift, with a small enough kappa.
    """
    cut = Box(*(bound.copy() for bound in problem.box))
    telling: dict[str, dict[str, float]] = {"lower": {}, "upper": {}}
    errors = zip(problem.free, np.sqrt(start.covariance.diagonal()), strict=True)
    for (position, error), (side, sign) in itertools.product(errors, enumerate((-1, 1))):
        if position in priors or math.isfinite(problem.box[side][position]):
            continue
        name, estimate = problem.model.names[position], start.theta[position]
        unit = sign * (error if math.isfinite(error) else max(abs(estimate), 1.0))
        fall_at = functools.partial(_fall, problem, priors, contrast, start, position)
        if (near := fall_at(NEAR * unit)) > LOW_RIDGE:
            continue
        if (far := fall_at(FAR * unit)) < HIGH_RIDGE:
            if not math.isfinite(error):
                raise ParameterError(f"The data do not determine '{name}'. Fix it, or give it bounds or a prior.")
            # Rounded, so that the bound in the message is the bound that was used.
            bound = round(float(estimate + HIGH_RIDGE_END * unit), 1 - math.floor(math.log10(error)))
            cut[side][position] = telling[Box._fields[side]][name] = bound
        # A density that falls faster than the third power has a variance as it stands.
        elif far - near < 3.5 * math.log(FAR / NEAR):
            cut[side][position] = estimate + LOW_RIDGE_END * unit
    return cut, [_chosen_bounds(telling)] if any(telling.values()) else []


def _chosen_bounds(bounds: dict[str, dict[str, float]]) -> Doubt:
    names = quoted(bounds["lower"] | bounds["upper"])
    arguments = ", ".join(f"{side}={values}" for side, values in bounds.items() if values)
    return Doubt(
        f"The data hardly limit {names}, so bounds were set {HIGH_RIDGE_END:g} standard errors from qmle's estimate: "
        f"{arguments}. The posterior depends on them: give bounds or a prior of your own.",
        IdentifiabilityWarning,
    )


def _fall(problem: Problem, priors: Priors, contrast: Contrast, start: Estimate, position: int, shift: float) -> float:
    """The loss of log-likelihood from a shift in one parameter, when all others with flat priors make up for it."""
    theta, pinned = start.theta.copy(), np.isin(np.arange(len(start.theta)), [position, *priors])
    theta[position] += shift
    box = Box(*(np.where(pinned, theta, bound) for bound in problem.box))
    if contrast.value(theta) == -math.inf:
        # A level below zero is undefined for a square-root process, but only until its rate changes sign too.
        mirrors = (theta * (1 - 1.01 * np.eye(len(theta))[list(problem.free)])).clip(*box)
        theta = mirrors[contrast.values(mirrors).argmax()]
    return start.value - climb(contrast, theta, problem.free, box).value
