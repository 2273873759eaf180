"""The search for the maximum of a contrast whose moments may be costly, with a bound on its effort."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyuima.arrays import Array
from pyuima.display.progress import progress_bar
from pyuima.errors import DataError, ModelError
from pyuima.estimation.contrast import Contrast, Expansion, Positions, undefined
from pyuima.estimation.newton import Box, Optimum, climb
from pyuima.estimation.problem import Problem
from pyuima.estimation.stages import euler_estimate
from pyuima.families.diffusion.moment_matching.contrasts import MomentContrast, steps_of
from pyuima.transitions.moments.conditional import in_domain
from pyuima.transitions.moments.generator import generator

#: A climb that is still going after this much of a method's effort has no maximum to reach.
EFFORT = 100
#: Values on different grids differ by about this much, so a climb that converged is preferred within it.
TIE = 0.01
#: At first a parameter keeps this share of its distance from a bound.
CLEARANCE = 0.05
#: A climb whose last so many rises have each been this small is at the top. Scoring never says so where a maximum has
#: no information, as for d = 0 in sqrt(d^2 + x^2).
STALLS, SMALL_RISE = 4, 1e-4


def euler_start(problem: Problem, rcpp: bool | None) -> Array:
    """Euler's estimate, whose wide search costs next to nothing; or the problem's own start if there is none."""
    try:
        return problem.start if problem.is_near else euler_estimate(problem, True, rcpp)[1].theta
    except DataError:
        # A diffusion of zero at an observation stops Euler's likelihood alone. One that is undefined stops all.
        if not in_domain(problem.model, problem.start, steps_of(problem.increments)).all():
            raise
    except ModelError:
        # The diffusion is singular, but the covariance over a whole step need not be, if there is any noise.
        if not any(problem.model.diffusion):
            raise
    return problem.start


def search(problem: Problem, contrast: MomentContrast, near: Array) -> Optimum:
    """Climb from a first estimate, then if need be from the start. The wide search is costly here, and comes last."""
    if not problem.free:
        return problem.maximise(contrast)
    with progress_bar(None, "Fitting exact moments") as bar:
        best = rationed_climb(contrast, near, problem.free, problem.box, EFFORT, bar.update)
        if not best.is_interior and near is not problem.start:
            other = rationed_climb(contrast, problem.start, problem.free, problem.box, EFFORT, bar.update)
            best = max(best, other, key=lambda found: found.value + TIE * found.converged)
    if best.value > -math.inf:
        return _with_signs_of_start(problem, best)
    if near is not problem.start:
        contrast.solver.checked_error(near)
    return problem.maximise(contrast)


def rationed_climb(
    contrast: MomentContrast, theta: Array, free: Positions, box: Box, effort: float, report: Callable[[], Any] = int
) -> Optimum:
    """A climb that stops, unconverged, once it has cost this much of the solver's effort.

    A step may overshoot to absurd values, so none gets a much finer grid than the start needed. It may also land on a
    bound at which the contrast is flat, such as d = 0 in sqrt(d^2 + x^2), so the bounds are kept off at first. A second
    climb follows where either limit was felt. The result's `point`, if any, is a last short step from its `theta`.
    """
    rationed, solver = _Rationed(contrast, effort, report), contrast.solver
    for limits in (Box(*(bound + CLEARANCE * np.nan_to_num(theta - bound) for bound in box)), box):
        solver.error(theta)
        contrast.solver = solver.for_survey()
        optimum = climb(rationed, theta, free, limits)
        if optimum.is_interior and contrast.solver.error(optimum.theta) <= solver.tolerance:
            return optimum._replace(point=rationed.last)
        theta = optimum.theta
        if rationed.effort <= 0:
            break
    contrast.solver = solver
    is_held_off = np.any(np.equal(theta, limits) & np.not_equal(theta, box))
    is_at_top = optimum.is_interior or rationed.stalls >= STALLS or (optimum.converged and rationed.effort > 0)
    return optimum._replace(converged=bool(is_at_top and not is_held_off))


@dataclass
class _Rationed(Contrast):
    """A contrast that is undefined once `effort` is spent, and calls `report` for each expansion until then."""

    contrast: MomentContrast
    effort: float
    report: Callable[[], Any]
    last: Expansion | None = None
    highest: float = -math.inf
    stalls: int = 0

    def terms(self, theta: Array) -> Array:
        return self.contrast.terms(theta)

    def expand(self, theta: Array, free: Positions) -> Expansion:
        if self.effort <= 0:
            return undefined(theta, free)
        self.last = self.contrast.expand(theta, free)
        self.effort -= self.contrast.solver.effort
        if (rise := self.last.value - self.highest) > 0:
            self.highest, self.stalls = self.last.value, self.stalls + 1 if rise < SMALL_RISE else 0
        self.report()
        return self.last


def _with_signs_of_start(problem: Problem, optimum: Optimum) -> Optimum:
    """A mirror image leaves the coefficients as they are. They show that exactly, where moments on a grid do not."""
    judge = _Coefficients(problem)
    judged = optimum._replace(value=judge.value(optimum.theta))
    return problem.with_signs_of(problem.start, judge, judged, problem.free)._replace(value=optimum.value)


class _Coefficients(Contrast):
    """A digest of the drift and the squared diffusion along the data, which no change of units makes small."""

    def __init__(self, problem: Problem) -> None:
        self.generator, self.nonlinear = generator(problem.model), frozenset(problem.free)
        self.steps = steps_of(problem.increments).take(slice(0, None, problem.increments.n // 64 + 1))

    def terms(self, theta: Array) -> Array:
        values = self.generator.evaluate(self.steps.states.T, [self.steps.times], theta)
        return np.nan_to_num(np.arcsinh(1e100 * values)) * np.cos(np.arange(values.size)).reshape(values.shape)
