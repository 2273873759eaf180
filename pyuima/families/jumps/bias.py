"""The bias from taking each large step for exactly one jump, and each small step for none."""

import math
from collections.abc import Callable

import numpy as np

from pyuima.doubts import Doubt, Setting
from pyuima.errors import DiscretisationWarning
from pyuima.estimation.contrast import Contrast, Positions
from pyuima.estimation.fit import Estimate
from pyuima.estimation.problem import Problem
from pyuima.estimation.stages import FINER, notable, notable_shifts

#: One scoring step may fall this many times short of the whole shift.
MARGIN = 2.0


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
