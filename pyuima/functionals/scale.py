"""The moments of an exit time and the side of the exit, from the scale and speed measures of one equation.

With P the integral of 2 a / S, the scale density is exp(-P) and the speed density 2 exp(P) / S. Both may span hundreds
of decades, so everything is held as a logarithm, on panels that are cut until each density varies little within them.
"""

import math
from typing import NamedTuple

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import ConvergenceWarning, ModelError, warn
from pyuima.model.model import Model
from pyuima.numerics.quadrature import legendre_rule
from pyuima.transitions.moments.generator import generator
from pyuima.transitions.moments.state_space import state_space
from pyuima.transitions.stationary import LARGEST_END_SHARE, MOST_ROUNDS, NODES, edges_towards, running_integral

#: A panel is cut while a log-density varies by more than this within it, or has a greater error than the second.
STEEPEST, TOLERANCE = 4.0, 1e-10
#: Towards an end of the state space, panels are dropped once the logarithm of their measure has fallen by this.
NEGLIGIBLE = 80.0
MOST_PANELS = 100_000


class Exit(NamedTuple):
    mean: float
    sd: float
    p_lower: float
    p_upper: float


class Side(NamedTuple):
    """The way from the start to a barrier, or to an end of the state space. Arrays are (panel, node), outwards."""

    #: The logarithms of each density times half its panel's length.
    scale: Array
    speed: Array
    #: Whether the process can end up there, for good. Otherwise it always comes back.
    attracts: bool
    #: Whether reaching it is an exit.
    is_exit: bool
    #: Whether the panels stop short of an end of the state space, where an integral may diverge.
    is_cut: bool


@np.errstate(all="ignore")
def exit_moments(model: Model, theta: Array, x0: float, barriers: tuple[float, float]) -> Exit:
    """E T^n = n G(E T^(n-1)), where G is the Green operator of the interval."""
    space = state_space(model, theta, x0)
    if space[0] == space[1]:
        # From an end of the state space, the drift leads inside.
        nudge = (
            1e-9 * min(np.abs(np.subtract(barriers, x0))) * np.sign(generator(model).evaluate([x0], [0.0], theta)[0])
        )
        space = state_space(model, theta, x0 := x0 + nudge)
    if space[0] == space[1] or not generator(model).evaluate([x0], [0.0], theta)[1] > 0:
        raise ModelError(f"exitTime needs a diffusion that is not zero at x0 = {x0:g}.")
    below, above = (_side(model, theta, x0, *pair) for pair in zip(barriers, space, strict=True))
    scale, speed = (np.vstack([np.flip(below[i]), above[i]]) for i in (0, 1))
    # The solutions of L u = 0 that vanish at each end, or are constant if the process comes back from it.
    rising = _running(scale) if below.attracts else np.zeros_like(scale)
    falling = np.flip(_running(np.flip(scale))) if above.attracts else np.zeros_like(scale)
    rising_at_start, falling_at_start = (_total(side.scale) if side.attracts else 0.0 for side in (below, above))
    wronskian = _total(scale) if below.attracts and above.attracts else 0.0
    p_lower = math.exp(falling_at_start - wronskian) if below.attracts and above.attracts else float(below.attracts)
    p_upper = math.exp(rising_at_start - wronskian) if below.attracts and above.attracts else float(above.attracts)
    moments, source, start = [math.inf, math.inf], speed, len(below.scale)
    if (below.attracts or above.attracts) and all(side.is_exit for side in (below, above) if side.attracts):
        for n in (1, 2):
            left, right = (rising + source)[:start], (falling + source)[start:]
            if (below.is_cut and _diverges(np.flip(left))) or (above.is_cut and _diverges(right)):
                break
            total = np.logaddexp(falling_at_start + _total(left), rising_at_start + _total(right))
            moments[n - 1] = math.log(n) + total - wronskian
            onward = np.flip(_running(np.flip(falling + source)))
            source = speed + np.logaddexp(falling + _running(rising + source), rising + onward) - wronskian
    mean, sd = np.exp(moments[0]), np.exp(moments[1] / 2) * np.sqrt(max(-np.expm1(2 * moments[0] - moments[1]), 0))
    return Exit(
        float(mean), float(sd) if moments[1] < math.inf else math.inf, p_lower * below.is_exit, p_upper * above.is_exit
    )


def _side(model: Model, theta: Array, x0: float, barrier: float, end: float) -> Side:
    rule, sign = legendre_rule(NODES), math.copysign(1, end - x0)
    is_cut = sign * barrier >= sign * end
    edges = np.unique(sign * np.array([x0, *edges_towards(x0, end)] if is_cut else [x0, barrier]))
    for _ in range(MOST_ROUNDS):
        halves = np.diff(edges)[:, None] / 2
        drift, variance = generator(model).evaluate([sign * rule.nodes_between(edges)], [0.0], theta)
        slopes = 2 * sign * drift / variance * halves
        exponent = running_integral(slopes, 0)
        scale, speed = np.log(halves) - exponent, np.log(2 * halves / variance) + exponent
        # Far out, the coefficients overflow.
        count = int(np.isfinite(speed).all(axis=1).cumprod().sum())
        attracts = not (is_cut and _diverges(scale[:count]))
        if is_cut:
            peaks = (scale if attracts else speed)[:count].max(axis=1)
            pushes_back = np.isfinite(end) and barrier != end and _pushes_back(model, theta, end, x0)
            if attracts and pushes_back and not _diverges(speed[:count]):
                attracts, peaks = False, speed[:count].max(axis=1)
            count = min(count, int(np.flatnonzero(peaks > peaks.max() - NEGLIGIBLE)[-1]) + 2)
        variation = np.maximum(np.ptp(scale, axis=1), np.ptp(speed, axis=1))
        errors = np.abs(slopes @ rule.last).sum(axis=1) + np.abs(np.log(variance) @ rule.last).sum(axis=1) * 1e-3
        is_rough = ((variation > STEEPEST) | (errors > TOLERANCE * (1 + np.abs(slopes).max(axis=1))))[:count]
        # Next to an end that is not zero, and at a jump of a coefficient, what is left is rounding.
        is_rough &= (halves[:, 0] > np.where(variation > STEEPEST, 1e-13, 1e-8) * np.abs(edges[1:]))[:count]
        is_rough &= (halves[:, 0] > 1e-12 * abs(barrier - x0))[:count] | is_cut
        if not is_rough.any() or len(edges) > MOST_PANELS:
            break
        rough = np.flatnonzero(is_rough)
        edges = np.union1d(edges, edges[rough, None] + halves[rough] * [0.5, 1, 1.5])
    if is_rough.any():
        warn("The integrals of the exit time did not reach full accuracy: the noise is too slight.", ConvergenceWarning)
    # Feller's test: an end that attracts may still take for ever to reach.
    is_reached = not is_cut or not _diverges(np.flip(_running(np.flip(scale[:count]))) + speed[:count])
    is_exit = not is_cut or (barrier == end and bool(np.isfinite(end)) and is_reached)
    return Side(scale[:count], speed[:count], attracts, is_exit, is_cut)


def _pushes_back(model: Model, theta: Array, end: float, x0: float) -> bool:
    """A process that reaches an end leaves it by its drift, or stays if there is none."""
    return bool(generator(model).evaluate([end], [0.0], theta)[0] * (x0 - end) > 0)


def _panel_totals(logs: Array) -> Array:
    peaks = logs.max(axis=1)
    return np.nan_to_num(
        peaks + np.log(np.exp(logs - peaks[:, None]) @ legendre_rule(NODES).weights), nan=-np.inf, neginf=-np.inf
    )


def _total(logs: Array) -> float:
    return float(np.logaddexp.reduce(_panel_totals(logs)))


def _diverges(logs: Array) -> bool:
    return bool(_panel_totals(logs[-1:])[0] - _total(logs) > math.log(LARGEST_END_SHARE))


def _running(logs: Array) -> Array:
    """The logarithm of the integral from the first edge to each node."""
    peaks = logs.max(axis=1, keepdims=True)
    within = peaks + np.log((np.exp(logs - peaks) @ legendre_rule(NODES).running).clip(min=1e-300))
    return np.logaddexp(np.append(-np.inf, np.logaddexp.accumulate(_panel_totals(logs))[:-1])[:, None], within)
