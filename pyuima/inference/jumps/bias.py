"""The bias from taking each large step for exactly one jump, and each small step for none."""

import math

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import DiscretisationWarning
from pyuima.inference.contrast import Contrast
from pyuima.inference.fit import Doubt
from pyuima.inference.newton import climb
from pyuima.inference.problem import Problem
from pyuima.inference.stages import Estimate, notable
from pyuima.rlang.numbers import format_number

#: One scoring step may fall this many times short of the whole shift.
MARGIN = 2.0
MOST_STEPS = 25


@np.errstate(all="ignore")
def counting_doubts(problem: Problem, fuller: Contrast, found: Estimate, remedy: str) -> tuple[Doubt, ...]:
    """Set the estimate against the maximum of a likelihood that does not count so, which `remedy` asks for."""
    if not problem.free:
        return ()
    index, errors = list(problem.free), np.sqrt(found.covariance.diagonal())
    step = np.nan_to_num(found.covariance) @ fuller.expand(found.theta, problem.free).gradient
    olds = found.theta[index]
    if not notable(MARGIN * step, olds, errors).any():
        return ()
    news = climb(fuller, found.theta, problem.free, problem.box, MOST_STEPS).theta[index]
    shifts = [
        f"{name} = {format_number(new, 3)} for {format_number(old, 3)}"
        for name, old, new, matters in zip(
            problem.names(problem.free), olds, news, notable(news - olds, olds, errors), strict=True
        )
        if matters
    ]
    message = "The sampling step is too long to see each jump alone, which biases the estimates."
    return (Doubt(f"{message} {remedy} gives {', '.join(shifts)}.", DiscretisationWarning),) if shifts else ()


def crowding_doubts(is_jump: Array) -> tuple[Doubt, ...]:
    """Where the law of a sum of jumps is not known, say how many steps hold several, if that matters."""
    seen = int(is_jump.sum())
    hidden = -len(is_jump) * math.log1p(-seen / (len(is_jump) + 1)) - seen
    if not notable(np.array(hidden), np.array(seen), np.sqrt(seen)):
        return ()
    message = (
        f"The sampling step is so long that the {seen} steps with a jump hold about {hidden / seen:.0%} more jumps "
        "than that, which biases the estimates of their rate and size. Finer sampling reduces it."
    )
    return (Doubt(message, DiscretisationWarning),)
