"""Estimates for models with compound Poisson jumps, which `qmle` and `quasilogl` hand over."""

import functools
from typing import Any

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import ModelError
from pyuima.estimation.contrast import Contrast
from pyuima.estimation.increments import Increments
from pyuima.estimation.problem import Problem
from pyuima.estimation.stages import TITLE, Estimate
from pyuima.families.jumps.bias import counting_doubts, crowding_doubts
from pyuima.families.jumps.brownian import without_jumps
from pyuima.families.jumps.contrasts import CountedJumps, MixedJumps, PooledJumps, can_be_summed
from pyuima.families.jumps.fit import JumpFit
from pyuima.families.jumps.jump_diffusion import default_estimate, threshold_estimate
from pyuima.families.jumps.moves import law_at, require_monotone_move, require_one_size_each
from pyuima.families.jumps.search import climbed, jump_stage
from pyuima.families.jumps.thresholds import given_split
from pyuima.laws.families.classical import Constant
from pyuima.model.model import Model
from pyuima.rlang.calls import RecordedCall


def jump_fit(
    call: RecordedCall, problem: Problem, threshold: Any, joint: bool, rcpp: bool | None, moments: str
) -> JumpFit:
    """`qmle` of a model with jumps. The caller gives the warnings."""
    model = problem.model
    _require_poisson_jumps(model, "qmle")
    require_monotone_move(model, problem.start, problem.increments)
    if model.is_poisson:
        split = given_split(problem.increments, 0 if threshold is None else threshold)
        contrast, found = _poisson_estimate(problem, split.is_jump, moments != "euler")
    elif moments != "euler":
        raise ModelError(f"moments={moments!r} does not cover jump diffusions. Leave it out, and threshold too.")
    elif threshold is not None:
        split = given_split(problem.increments, threshold)
        contrast, found = threshold_estimate(problem, split.is_jump, joint, rcpp)
    else:
        split, contrast, found = default_estimate(problem, rcpp)
    return JumpFit(TITLE, call, problem, contrast, *found[:4], cautions=found.cautions, split=split)


def jump_likelihood(model: Model, increments: Increments, theta: Array, rcpp: bool | None) -> Contrast:
    """`quasilogl` of a model with jumps: the contrast that `qmle` maximises without a threshold."""
    _require_poisson_jumps(model, "quasilogl")
    require_monotone_move(model, theta, increments)
    law_at(model, theta)  # Its error names a parameter that is out of range.
    if model.is_poisson:
        return CountedJumps(model, increments, given_split(increments, 0).is_jump)
    if model.equation_number > 1 or not any(model.diffusion):
        raise ModelError(
            "quasilogl covers jump diffusions in one equation, with a diffusion term. Use logLik of a fit."
        )
    return MixedJumps(model, increments, np.ones(increments.n, bool), theta)


def _require_poisson_jumps(model: Model, method: str) -> None:
    if model.measure_type != "CP":
        raise ModelError(f"{method} covers compound Poisson jumps, and this model's noise is 'code'. Use qmleLevy.")
    without_jumps(model).require_diffusion(method)
    require_one_size_each(model)


def _poisson_estimate(problem: Problem, is_jump: np.ndarray, is_exact: bool) -> tuple[Contrast, Estimate]:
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
    doubts = counting_doubts(problem, found, problem.free, pooled, 'moments="exact"', refit)
    return counted, found._replace(cautions=doubts)
