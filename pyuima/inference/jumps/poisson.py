"""Estimates for models with compound Poisson jumps, which `qmle` and `quasilogl` hand over."""

import functools
import math
from dataclasses import replace
from typing import Any

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import DataError, ModelError
from pyuima.inference.contrast import Contrast, Positions
from pyuima.inference.covariance import covariance_from
from pyuima.inference.gaussian import GaussianContrast, euler
from pyuima.inference.increments import Increments
from pyuima.inference.jumps.bias import counting_doubts, crowding_doubts
from pyuima.inference.jumps.brownian import continuous_part, euler_bias, without_jumps
from pyuima.inference.jumps.contrasts import CountedJumps, MixedJumps, PooledJumps, Total, can_be_summed
from pyuima.inference.jumps.edges import edge_estimates
from pyuima.inference.jumps.fit import JumpFit
from pyuima.inference.jumps.moves import expected_jumps, law_at, require_one_size_each
from pyuima.inference.jumps.thresholds import Split, chosen_split, given_split, on_small_steps
from pyuima.inference.newton import climb
from pyuima.inference.problem import Problem
from pyuima.inference.stages import Estimate, euler_estimate
from pyuima.laws.families.classical import Constant
from pyuima.model.model import Model
from pyuima.rlang.calls import RecordedCall

TITLE = "Quasi-Maximum likelihood estimation"
#: The law of the jumps gets its start from at least this many of the largest steps.
FEWEST_JUMPS = 8


def jump_fit(
    call: RecordedCall, problem: Problem, threshold: Any, joint: bool, rcpp: bool | None, moments: str
) -> JumpFit:
    """`qmle` of a model with jumps. The caller gives the warnings."""
    model = problem.model
    _require_poisson_jumps(model, "qmle")
    if model.is_poisson:
        split = given_split(problem.increments, 0 if threshold is None else threshold)
        contrast, found = _poisson_estimate(problem, split.is_jump, moments != "euler")
    elif moments != "euler":
        raise ModelError(f"moments={moments!r} does not cover jump diffusions. Leave it out, and threshold too.")
    elif threshold is not None:
        split = given_split(problem.increments, threshold)
        contrast, found = _threshold_estimate(problem, split.is_jump, joint, rcpp)
    else:
        split, contrast, found = _default_estimate(problem, rcpp)
    return JumpFit(TITLE, call, problem, contrast, *found[:4], cautions=found.cautions, split=split)


def jump_likelihood(model: Model, increments: Increments, theta: Array, rcpp: bool | None) -> Contrast:
    """`quasilogl` of a model with jumps: the contrast that `qmle` maximises without a threshold."""
    _require_poisson_jumps(model, "quasilogl")
    law_at(model, theta)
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


def _poisson_estimate(problem: Problem, is_jump: Array, is_exact: bool) -> tuple[Contrast, Estimate]:
    """One jump in each step that moves or, if `is_exact`, any number."""
    counted = CountedJumps(problem.model, problem.increments, is_jump)
    found = _jump_stage(problem, counted, problem.start, problem.free)
    pooled, law = PooledJumps(problem.model, problem.increments, is_jump), law_at(problem.model, found.theta)
    if isinstance(law, Constant):
        return counted, found
    if not can_be_summed(law):
        if is_exact:
            raise ModelError(f"moments='exact' needs the law of a sum of jumps, unknown for the {law.name} law.")
        return counted, found._replace(cautions=crowding_doubts(is_jump))
    refit = functools.partial(_climbed, problem, pooled, found.theta)
    if is_exact:
        return pooled, refit()
    doubts = counting_doubts(problem, found, problem.free, pooled, 'moments="exact"', refit)
    return counted, found._replace(cautions=doubts)


def _threshold_estimate(problem: Problem, is_jump: Array, joint: bool, rcpp: bool | None) -> tuple[Contrast, Estimate]:
    """The diffusion and the drift from the small steps, and then the jumps from the large ones."""
    model, small = problem.model, on_small_steps(_own_continuous_part(problem), is_jump)
    gaussian, first = euler_estimate(small, joint, rcpp)
    counted, rest = CountedJumps(model, problem.increments, is_jump), _others(problem, small)
    second, contrast = _jump_stage(problem, counted, first.theta, rest), Total([gaussian, counted])
    if set(problem.block("diffusion", "drift")).isdisjoint(problem.block("measure", "jump")):
        covariance, count = np.zeros((len(problem.free),) * 2), len(small.free)
        covariance[:count, :count], covariance[count:, count:] = first.covariance, second.covariance
        converged = first.converged and second.converged
        found = Estimate(second.theta, covariance, first.value + second.value, converged, first.cautions)
    else:
        found = _climbed(problem, contrast, second.theta)
    if model.equation_number == 1:
        mixture = Total([gaussian, MixedJumps(model, problem.increments, is_jump, found.theta)])
        # If the first stage has its own doubt, that already says what is wrong with its estimates.
        checked = rest if first.cautions else problem.free
        doubts = counting_doubts(
            problem, found, checked, mixture, "Leaving threshold out", lambda: _default_estimate(problem, rcpp)[2]
        )
    else:
        doubts = crowding_doubts(is_jump)
    doubts = found.cautions + doubts or euler_bias(problem, without_jumps(model), *found[:2], joint)
    return contrast, found._replace(cautions=doubts)


def _default_estimate(problem: Problem, rcpp: bool | None) -> tuple[Split, Contrast, Estimate]:
    """From a chosen threshold to the maximum of the likelihood in which any step may hold jumps, seen or not.

    In several equations few jumps are small in all, so there the threshold has the last word.
    """
    model, increments, continuous = problem.model, problem.increments, _own_continuous_part(problem)
    split, theta, distances = chosen_split(continuous, rcpp)
    if model.equation_number > 1:
        return split, *_threshold_estimate(replace(problem, start=theta), split.is_jump, True, rcpp)
    gaussian = GaussianContrast(euler, model, increments.take(~split.is_jump), rcpp)
    contrast = Total([gaussian, MixedJumps(model, increments, split.is_jump, theta)])

    def from_largest(count: int) -> Estimate:
        is_large = distances >= np.partition(distances, -count)[-count]
        counted, rest = CountedJumps(model, increments, is_large, lenient=True), _others(problem, continuous)
        return _climbed(problem, contrast, _jump_stage(problem, counted, theta, rest).theta)

    seen, many = int(split.is_jump.sum()), increments.n // 4 + 1
    found = from_largest(max(seen, min(FEWEST_JUMPS, many)))
    # Where few of the jumps stand out, many small ones may explain the data better still.
    expected = expected_jumps(model, found.theta, increments).mean() * increments.n
    if seen < max(FEWEST_JUMPS, expected / 2) or not found.converged:
        found = max(found, from_largest(many), key=lambda each: each.value)
    doubts = () if can_be_summed(law_at(model, found.theta)) else crowding_doubts(split.is_jump)
    doubts += euler_bias(problem, without_jumps(model), *found[:2], True)
    return split, contrast, found._replace(cautions=doubts)


def _others(problem: Problem, part: Problem) -> Positions:
    return tuple(position for position in problem.free if position not in part.free)


def _own_continuous_part(problem: Problem) -> Problem:
    """A parameter of the jumps that also enters the drift, as in a compensator, waits for the jumps' stage."""
    waiting = set(problem.block("measure", "jump")) - set(problem.block("diffusion"))
    continuous = continuous_part(problem, "qmle")
    return replace(continuous, free=tuple(position for position in continuous.free if position not in waiting))


def _jump_stage(problem: Problem, contrast: CountedJumps, theta: Array, free: Positions) -> Estimate:
    if free and not contrast.jumps.n:
        raise DataError(
            "No step is above the threshold, so there are no jumps to fit. Lower threshold, or leave it out."
        )
    theta, edge_variances = edge_estimates(problem, contrast, theta, free)
    smooth = tuple(position for position in free if position not in edge_variances)
    guessed = [position for position in smooth if position in problem.guessed]
    optimum = problem.maximise(contrast, smooth, _on_scale(problem, contrast, theta, guessed))
    covariance = np.diag([edge_variances.get(position, 0.0) for position in free])
    if smooth:
        point, inner = contrast.expand(optimum.theta, smooth), [free.index(position) for position in smooth]
        covariance[np.ix_(inner, inner)] = covariance_from(point.curvature(), point.information)[0]
    return Estimate(optimum.theta, covariance, optimum.value, optimum.converged)


def _on_scale(problem: Problem, contrast: Contrast, theta: Array, guessed: list[int]) -> Array:
    """Move each parameter that has no start to the landmark that suits it, if any does."""
    landmarks = contrast.landmarks() if guessed else np.empty(0)
    for position in reversed(guessed * 2):
        trials = np.tile(theta, (len(landmarks) + 1, 1))
        trials[1:, position] = landmarks
        trials = trials[(trials == trials.clip(*problem.box)).all(axis=1)]
        theta = trials[contrast.values(trials).argmax()]
    return theta


def _climbed(problem: Problem, contrast: Contrast, theta: Array) -> Estimate:
    """The nearest maximum. A wider search could find the spike that a mixture has where its diffusion vanishes."""
    if (value := contrast.value(theta)) == -math.inf:
        raise contrast.refusal(theta)
    if not (free := problem.free):
        return Estimate(theta, np.empty((0, 0)), value, True)
    optimum = climb(contrast, theta, free, problem.box)
    point = optimum.point or contrast.expand(optimum.theta, free)
    covariance, is_concave = covariance_from(point.curvature(), point.information)
    if not (is_concave and optimum.converged):
        # As for data without jumps. The scores' outer product, which stands in for the curvature, would overstate.
        unknown = np.isin(free, problem.block("measure", "jump"))
        covariance[unknown], covariance[:, unknown] = np.nan, np.nan
    return Estimate(optimum.theta, covariance, contrast.value(optimum.theta), optimum.converged)
