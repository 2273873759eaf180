"""Each large step is taken for exactly one jump, and each small step for none: the estimate, and the bias of that."""

import math
from collections.abc import Callable

import numpy as np

from pyuima.arrays import Array
from pyuima.doubts import Doubt, Setting
from pyuima.errors import DiscretisationWarning, ModelError
from pyuima.estimation.contrasts.contrast import Contrast, Positions
from pyuima.estimation.contrasts.gaussian import GaussianContrast
from pyuima.estimation.contrasts.recipes import euler
from pyuima.estimation.fit import Estimate
from pyuima.estimation.problem import Problem
from pyuima.estimation.stages import FINER, notable, notable_shifts
from pyuima.families.jumps.contrasts import CountedJumps, MixedJumps, PooledJumps, Total, can_be_summed
from pyuima.families.jumps.estimates import climbed, jump_stage
from pyuima.families.jumps.moves import law_at
from pyuima.laws.families.classical import Constant

#: One scoring step may fall this many times short of the whole shift.
MARGIN = 2.0


def poisson_estimate(problem: Problem, is_jump: np.ndarray, is_exact: bool) -> tuple[Contrast, Estimate]:
    """For a process that moves only by jumps: one in each step that moves or, if `is_exact`, any number."""
    counted = CountedJumps(problem.model, problem.increments, is_jump)
    found = jump_stage(problem, counted, problem.start, problem.free)
    if isinstance(law := law_at(problem.model, found.theta), Constant):
        return counted, found
    if (pooled := any_number(problem, is_jump, found.theta)) is None:
        if is_exact:
            raise ModelError(f"moments='exact' needs the law of a sum of jumps, unknown for the {law.name} law.")
        return counted, found._replace(cautions=crowding_doubts(counted.jumps.n, len(is_jump)))
    if is_exact:
        return pooled, climbed(problem, pooled, found.theta)
    remedy = Setting("estimator", "exact", 'moments="exact"')
    doubts = counting_doubts(
        problem, found, problem.free, pooled, remedy, lambda: climbed(problem, pooled, found.theta)
    )
    return counted, found._replace(cautions=doubts)


def any_number(problem: Problem, is_jump: np.ndarray, theta: Array) -> Contrast | None:
    """The likelihood in which a step may hold any number of jumps, where that is known."""
    model, increments = problem.model, problem.increments
    if model.is_poisson:
        law = law_at(model, theta)
        return PooledJumps(model, increments, is_jump) if can_be_summed(law) and not isinstance(law, Constant) else None
    if model.equation_number > 1:
        return None
    gaussian = GaussianContrast(euler, model, increments.take(~is_jump))
    return Total([gaussian, MixedJumps(model, increments, is_jump, theta)])


def counting_bias(problem: Problem, is_jump: np.ndarray, theta: Array) -> Array:
    """The distance of an estimate from that likelihood's maximum. One step with two jumps can make it notable."""
    found = (fuller := any_number(problem, is_jump, theta)) and climbed(problem, fuller, theta)
    return (theta - (found.theta if found and found.converged else theta))[list(problem.free)]


@np.errstate(all="ignore")
def counting_doubts(
    problem: Problem,
    found: Estimate,
    checked: Positions,
    fuller: Contrast,
    remedy: str | Setting,
    refit: Callable[[], Estimate],
) -> tuple[Doubt, ...]:
    """Set the estimate against `refit`, the maximum of a `fuller` likelihood that the user gets by `remedy`.

    One scoring step shows cheaply whether the two may differ.
    """
    if not checked:
        return ()
    index, errors = list(problem.free), np.sqrt(found.covariance.diagonal())
    olds, is_checked = found.theta[index], np.isin(index, checked)
    step = np.nan_to_num(found.covariance) @ fuller.scores(found.theta, problem.free).sum(axis=1)
    if not notable(MARGIN * step * is_checked, errors).any():
        return ()
    news = np.where(is_checked, refit().theta[index], olds)
    shifts = notable_shifts(problem.names(problem.free), olds, news, errors)
    fault = "The sampling step is too long to see each jump alone, which biases the estimates."
    advice = remedy, f" gives {', '.join(shifts.values())}."
    return (Doubt(fault, DiscretisationWarning, advice, tuple(shifts)),) if shifts else ()


def crowding_doubts(struck: int, steps: int) -> tuple[Doubt, ...]:
    """Where the law of a sum of jumps is not known, say if the steps that are `struck` hold notably more than one."""
    more = -steps * math.log1p(-struck / (steps + 1)) - struck
    if not notable(np.array(more), np.sqrt(struck)):
        return ()
    message = (
        f"The sampling step is so long that the {struck} steps with a jump hold about {more / struck:.0%} more jumps "
        "than that, which biases the estimates of their rate and size."
    )
    return (Doubt(message, DiscretisationWarning, FINER),)
