"""R's `rate`: an estimate from the start of the data, under a posterior that is flattened."""

import math

import numpy as np

from pyuima.errors import DataError, InputError
from pyuima.estimation.problem import Problem

#: n h^p counts as small below this.
SMALL = 0.1


def reduced(problem: Problem, rate: float) -> Problem:
    """The problem on the first floor(N^rate) of its N observations."""
    if not isinstance(rate, int | float | np.number) or not 0 < rate <= 1:
        raise InputError(f"rate must be above 0 and at most 1, not {rate!r}.")
    if rate == 1:
        return problem
    points = math.floor((problem.increments.n + 1) ** rate)
    if points <= len(problem.free) + 2:
        raise DataError(f"rate={rate} keeps {points} observation(s): too few for {len(problem.free)} parameter(s).")
    return problem.on(problem.increments.take(slice(points - 1)))


def power(stage: Problem, rate: float) -> float:
    """The exponent of a stage's posterior, from the size of its reduced sample: steps, or time for a drift."""
    if rate == 1:
        return 1.0
    step, points = float(np.mean(stage.increments.steps)), stage.increments.n + 1
    order = math.floor(math.log(SMALL / (stage.increments.observations.n + 1), step)) + 1 if step < 1 else 0
    size = points if stage.block("diffusion") else points * step
    return size ** (2 / max(order * rate, 2) - 1)
