"""The climb to the nearest maximum in a box: Fisher scoring, then Newton's method. Neither depends on units."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyuima.arrays import Array
from pyuima.estimation.contrast import Contrast, Expansion, Positions
from pyuima.estimation.covariance import inverse, solve_positive
from pyuima.estimation.parameter_space import Box

#: Gains are measured as gradient . step: the squared length of the step in standard errors.
#: Below the first, Newton's step takes over from scoring; below the second, one more step ends the climb; below the
#: third, that step is too short to change the curvature.
NEAR_GAIN, LAST_GAIN, UNSEEN_GAIN = 30.0, 1e-6, 1e-10
MOST_STEPS = 100
#: The share of a contrast's value that rounding may account for.
ROUNDING = 1e-11


class Optimum(NamedTuple):
    theta: Array
    value: float
    converged: bool
    #: Whether the contrast is strictly concave there, and no free parameter is on a bound.
    is_interior: bool
    #: The expansion there, if the climb has one to hand.
    point: Expansion | None = None


@np.errstate(all="ignore")
def climb(contrast: Contrast, theta: Array, free: Positions, box: Box, most_steps: int = MOST_STEPS) -> Optimum:
    index = np.array(free)
    lower, upper = box.lower[index], box.upper[index]

    def moved(point: Expansion, step: Array) -> Array:
        result = point.theta.copy()
        result[index] = np.minimum(np.maximum(result[index] + step, lower), upper)
        return result

    def step_from(point: Expansion, matrix: Array) -> tuple[Array, bool] | None:
        here = point.theta[index]
        return _step_in_box(matrix, point.gradient, lower - here, upper - here)

    def advance(point: Expansion, step: Array) -> Expansion:
        return contrast.expand(moved(point, step), free)

    def scoring(point: Expansion) -> Array:
        found = step_from(point, point.information) or step_from(point, _damped(point.information))
        return found[0] if found else np.zeros(len(free))

    point = contrast.expand(theta, free)
    for count in range(most_steps):
        if point.value == -math.inf:
            break
        step = scoring(point)
        gain = point.gradient.dot(step)
        newton = step_from(point, point.curvature()) if gain < NEAR_GAIN or count > MOST_STEPS // 4 else None
        if newton and (newton_gain := point.gradient.dot(newton[0])) < LAST_GAIN:
            is_interior = not newton[1] and inverse(point.information) is not None
            last = point if newton_gain < UNSEEN_GAIN else None
            return Optimum(moved(point, newton[0]), point.value + newton_gain / 2, True, is_interior, last)
        if gain < LAST_GAIN**2:
            return Optimum(point.theta, point.value, True, False)
        higher = _search(point, newton[0], advance, scoring, 3) if newton else None
        if not (higher := higher or _search(point, step, advance, scoring, 40)):
            # At a kink, or at the limit of rounding, no step helps although the gradient is not quite zero.
            return Optimum(point.theta, point.value, gain < 1e-3, False)
        point = higher
    return Optimum(point.theta, point.value, False, False)


def _search(
    point: Expansion,
    step: Array,
    advance: Callable[[Expansion, Array], Expansion],
    scoring: Callable[[Expansion], Array],
    tries: int,
) -> Expansion | None:
    """A point above `point`, along `step` or a part of it."""
    gain, slack = point.gradient.dot(step), ROUNDING * abs(point.value)
    for count in range(tries):
        share = 0.3**count
        # A whole step is taken on trust when its gain is too small to be seen. A part of one must show a gain.
        needed = point.value + 1e-4 * share * gain + (slack if count else -slack)
        trial = advance(point, share * step)
        if trial.value > needed:
            return trial
        # In a curved valley, such as that of kappa*(level-x), a whole step lands on the far wall, and the next one
        # lands far further down the valley than short steps would get.
        if not count and trial.value > -math.inf and (second := advance(trial, scoring(trial))).value > needed:
            return second
    return None


def _step_in_box(matrix: Array, gradient: Array, least: Array, most: Array) -> tuple[Array, bool] | None:
    """A step that raises the quadratic model within its limits, and whether any holds it; None if it has no maximum."""
    step = solve_positive(matrix, gradient)
    if step is not None and not np.count_nonzero((step <= least) | (step >= most)):
        return step, False
    step, loose = np.zeros_like(gradient), ~(((least >= 0) & (gradient <= 0)) | ((most <= 0) & (gradient >= 0)))
    while loose.any():
        onward = solve_positive(matrix[loose][:, loose], (gradient - matrix @ step)[loose])
        if onward is None:
            return None
        limit = np.where(onward > 0, most[loose], least[loose])
        room = np.divide(limit - step[loose], onward, out=np.full_like(onward, np.inf), where=onward != 0)
        first = room.argmin()
        step[loose] += min(room[first], 1.0) * onward
        if room[first] > 1:
            break
        blocked = np.flatnonzero(loose)[first]
        # Slightly past the limit, so that clipping leaves the parameter exactly on its bound.
        step[blocked], loose[blocked] = limit[first] * (1 + 1e-15), False
    return step, not loose.all()


def _damped(information: Array) -> Array:
    """A singular information made positive definite. Steps then leave alone what the data do not determine."""
    diagonal = information.diagonal()
    return information + np.diag(np.where(diagonal > 0, 1e-9 * diagonal, 1.0))
