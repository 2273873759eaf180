"""The maximum of the marginal likelihood, with as many nodes as it needs."""

import itertools
import math
from dataclasses import replace

import numpy as np

from pyuima.arrays import Array
from pyuima.doubts import Doubt
from pyuima.errors import FitWarning
from pyuima.estimation.fit import Estimate, Fit
from pyuima.estimation.mixed.marginal import Marginal
from pyuima.estimation.mixed.subjects import SubjectLikelihoods
from pyuima.estimation.parameter_space import Box
from pyuima.estimation.problem import Problem
from pyuima.estimation.stages import joint_estimate
from pyuima.rlang.numbers import format_number

#: The numbers of nodes for each effect that are tried in turn, while their grid has at most so many.
NODE_COUNTS, MOST_NODES = (1, 3, 5, 9, 15, 25), 750
#: The error in the log-likelihood that is aimed at, and the one that is reported.
TOLERANCE, NOTABLE_ERROR = 2e-3, 0.1
#: A spread is zero if that loses no more of the log-likelihood than this.
NO_LOSS = 1e-4


def mixed_estimate(
    problem: Problem, pooled: Fit, likelihoods: SubjectLikelihoods, nodes: int | None
) -> tuple[Marginal, Estimate]:
    """From the fit in which all the subjects are alike."""
    count = len(likelihoods.effects)
    theta, errors = _start(problem, pooled, likelihoods)
    least = theta[-count:] / 10 + errors[-count:] / 10
    counts = [nodes] if nodes else [own for own in NODE_COUNTS if own**count <= MOST_NODES]
    # Three nodes cost no more than Laplace's one, which takes a second step to the mode.
    first = 3 if 3 in counts and count < 3 else counts[0]
    contrast = Marginal(likelihoods.for_spreads(theta[-count:].clip(min=least)), first, errors)
    found, error = _climb(problem, contrast, theta), 0.0
    for _ in counts:
        own = likelihoods.for_spreads(found.theta[-count:].clip(min=least))
        rules = [Marginal(own, nodes, contrast.widths) for nodes in counts if nodes >= contrast.nodes]
        finer, value, error = _accurate_rule(rules, found.theta)
        if finer.nodes == contrast.nodes and abs(value - found.value) < TOLERANCE:
            break
        contrast, found = finer, _climb(problem, finer, found.theta)
    if error > NOTABLE_ERROR:
        fault = f"The integral over the random effects is inexact, by about {format_number(error, 2)} in the logarithm."
        found = found._replace(cautions=(*found.cautions, Doubt(fault, FitWarning, "Give a larger number of nodes.")))
    return contrast, found


def _start(problem: Problem, pooled: Fit, likelihoods: SubjectLikelihoods) -> tuple[Array, Array]:
    """A start and rough standard errors. A spread starts at about the error of one subject's own estimate."""
    effects, errors = likelihoods.effects, np.zeros(len(pooled.theta))
    errors[list(pooled.problem.free)] = np.nan_to_num(pooled.errors)
    sizes, own = abs(pooled.theta[list(effects.positions)]), errors[list(effects.positions)] * likelihoods.count**0.5
    sizes = np.where(sizes > 0, sizes, 1.0)
    own = np.where(own > 0, own, 0.3 * sizes)
    # A parameter that must be positive, and is hardly determined by one subject, would leave its range.
    is_positive = pooled.problem.space.ranges.lower[list(effects.positions)] >= 0
    spreads = np.where(
        effects.is_lognormal, (own / sizes).clip(0.05, 0.5), own.clip(max=np.where(is_positive, sizes / 4, np.inf))
    )
    theta = np.append(pooled.theta, spreads).clip(*problem.box)
    given = [p for p in range(len(pooled.theta), len(theta)) if p not in problem.guessed and problem.start[p]]
    theta[given] = problem.start[given]
    return theta, np.append(errors, spreads / likelihoods.count**0.5)


def _accurate_rule(rules: list[Marginal], theta: Array) -> tuple[Marginal, float, float]:
    """The first that agrees with the next, or else the last; its value; and an estimate of its error."""
    value, error = rules[0].value(theta), 0.0
    for rule, finer in itertools.pairwise(rules):
        if (error := abs((better := finer.value(theta)) - value)) < TOLERANCE:
            return rule, value, error
        value = better
    return rules[-1], value, error if math.isfinite(error) else math.inf


def _climb(problem: Problem, contrast: Marginal, theta: Array) -> Estimate:
    """The likelihood is even in a spread, and so flat at zero. A climb would stick to a bound there, so it has none."""
    spreads, (lower, upper) = list(problem.block("random")), problem.box
    mirrored = lower.copy()
    mirrored[spreads] = np.where(lower[spreads] > 0, lower[spreads], -upper[spreads])
    space = replace(problem.space, box=Box(mirrored, upper))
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
