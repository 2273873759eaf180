"""The maximum of the marginal likelihood, with as many nodes as it needs."""

import itertools
import math
from dataclasses import replace

import numpy as np

from pyuima.arrays import Array
from pyuima.doubts import Doubt
from pyuima.errors import FitWarning
from pyuima.estimation.fit import Estimate
from pyuima.estimation.mixed.marginal import Marginal
from pyuima.estimation.mixed.subjects import SubjectLikelihoods
from pyuima.estimation.parameter_space import Box
from pyuima.estimation.problem import Problem
from pyuima.estimation.stages import joint_estimate
from pyuima.rlang.numbers import format_number

#: The numbers of nodes for each effect that are tried in turn, while their grid has at most so many.
NODE_COUNTS, MOST_NODES = (1, 3, 5, 9, 15, 25), 750
#: The error in the log-likelihood that is aimed at, in all and for each subject. So many times that is reported.
TOLERANCE, SUBJECT_TOLERANCE, NOTABLE_ERROR = 2e-3, 1e-4, 25
#: A spread is zero if that loses no more of the log-likelihood than this.
NO_LOSS = 1e-4


def mixed_estimate(
    problem: Problem, likelihoods: SubjectLikelihoods, starts: list[Array], errors: Array, nodes: int | None
) -> tuple[Marginal, Estimate]:
    """From the best of `starts` and, until a climb ends cleanly, from the others. `errors` are the pooled fit's."""
    count, tolerance = len(likelihoods.effects), TOLERANCE + SUBJECT_TOLERANCE * likelihoods.count
    counts = [nodes] if nodes else [own for own in NODE_COUNTS if own**count <= MOST_NODES]

    def marginal(theta: Array) -> Marginal:
        widths = np.append(errors, theta[-count:] / likelihoods.count**0.5)
        return Marginal(likelihoods.for_spreads(theta[-count:]), counts[0], widths)

    climbs: list[tuple[Marginal, Estimate]] = []
    for contrast, theta in sorted(((marginal(own), own) for own in starts), key=lambda pair: -pair[0].value(pair[1])):
        if climbs and contrast.value(theta) == -math.inf:
            break
        climbs.append((contrast, found := _climb(problem, contrast, theta)))
        # A climb may stick to a bound at which it began, as at a standard deviation of zero.
        is_stuck = np.equal(found.theta, problem.box)[:, [p for p in problem.free if p < len(errors)]].any()
        if found.converged and not (found.cautions or is_stuck):
            break
    (contrast, found), error = max(climbs, key=lambda climb: climb[1].value), 0.0
    least = np.min(starts, axis=0)[-count:] / 10
    for _ in counts:
        own = likelihoods.for_spreads(found.theta[-count:].clip(min=least))
        rules = [Marginal(own, nodes, contrast.widths) for nodes in counts if nodes >= contrast.nodes]
        finer, value, error = _accurate_rule(rules, found.theta, tolerance)
        if finer.nodes == contrast.nodes and abs(value - found.value) < tolerance:
            break
        contrast, found = finer, _climb(problem, finer, found.theta)
    if error > NOTABLE_ERROR * tolerance:
        fault = f"The integral over the random effects is inexact, by about {format_number(error, 2)} in the logarithm."
        found = found._replace(cautions=(*found.cautions, Doubt(fault, FitWarning, "Give a larger number of nodes.")))
    return contrast, found


def _accurate_rule(rules: list[Marginal], theta: Array, tolerance: float) -> tuple[Marginal, float, float]:
    """The first that agrees with the next, or else the last; its value; and an estimate of its error."""
    value, error = rules[0].value(theta), 0.0
    for rule, finer in itertools.pairwise(rules):
        if (error := abs((better := finer.value(theta)) - value)) < tolerance:
            return rule, value, error
        value = better
    return rules[-1], value, error if math.isfinite(error) else math.inf


def _climb(problem: Problem, contrast: Marginal, theta: Array) -> Estimate:
    """The likelihood is even in a spread, and so flat at zero. A climb would stick to a bound there, so it has none."""
    spreads, (lower, upper) = list(problem.block("random")), problem.box
    mirrored = lower.copy()
    mirrored[spreads] = np.where(lower[spreads] > 0, lower[spreads], -upper[spreads])
    effects = contrast.likelihoods.effects
    # A lognormal parameter cannot pass through zero.
    signed = [position for position, is_log in zip(effects.positions, effects.is_lognormal, strict=True) if is_log]
    constraints = (lambda thetas, start=theta: (thetas * start > 0)[:, signed].all(axis=1),) if signed else ()
    space = replace(problem.space, box=Box(mirrored, upper), constraints=constraints)
    found = joint_estimate(replace(problem, space=space).holding(theta, problem.free), contrast)
    theta, signs = found.theta.copy(), np.ones(len(found.theta))
    signs[spreads] = np.where(theta[spreads] < 0, -1, 1)
    theta, own = theta * signs, signs[list(problem.free)]
    found = found._replace(theta=theta, covariance=found.covariance * np.outer(own, own))
    for position in spreads:
        without = np.where(np.arange(len(theta)) == position, lower, found.theta)
        is_slight = not theta[position] > found.covariance.diagonal()[problem.free.index(position)] ** 0.5
        if is_slight and (value := contrast.value(without)) > found.value - NO_LOSS:
            found = found._replace(theta=without, value=value)
    return found
