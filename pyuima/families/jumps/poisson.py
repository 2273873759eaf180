"""Estimates for a process that moves only by compound Poisson jumps."""

import functools

import numpy as np

from pyuima.doubts import Setting
from pyuima.errors import ModelError
from pyuima.estimation.contrast import Contrast
from pyuima.estimation.fit import Estimate
from pyuima.estimation.problem import Problem
from pyuima.families.jumps.bias import counting_doubts, crowding_doubts
from pyuima.families.jumps.contrasts import CountedJumps, PooledJumps, can_be_summed
from pyuima.families.jumps.estimates import climbed, jump_stage
from pyuima.families.jumps.moves import law_at
from pyuima.laws.families.classical import Constant


def poisson_estimate(problem: Problem, is_jump: np.ndarray, is_exact: bool) -> tuple[Contrast, Estimate]:
    """One jump in each step that moves or, if `is_exact`, any number."""
    counted = CountedJumps(problem.model, problem.increments, is_jump)
    found = jump_stage(problem, counted, problem.start, problem.free)
    pooled, law = PooledJumps(problem.model, problem.increments, is_jump), law_at(problem.model, found.theta)
    if isinstance(law, Constant):
        return counted, found
    if not can_be_summed(law):
        if is_exact:
            raise ModelError(f"moments='exact' needs the law of a sum of jumps, unknown for the {law.name} law.")
        return counted, found._replace(cautions=crowding_doubts(counted.jumps.n, len(is_jump)))
    refit = functools.partial(climbed, problem, pooled, found.theta)
    if is_exact:
        return pooled, refit()
    doubts = counting_doubts(
        problem, found, problem.free, pooled, Setting("estimator", "exact", 'moments="exact"'), refit
    )
    return counted, found._replace(cautions=doubts)
