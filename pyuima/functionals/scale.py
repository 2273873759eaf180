"""The moments of an exit time and the side of the exit, from the scale and speed measures of one equation.

With P the integral of 2 a / S, the scale density is exp(-P) and the speed density 2 exp(P) / S. Both may span hundreds
of decades, so everything is held as a logarithm, on panels that are halved until each varies little within them. The
panels lie in the coordinate that unfolds the state space, in which the exit time is the same.
"""

import math
from typing import NamedTuple

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import ModelError
from pyuima.model.model import Model
from pyuima.numerics.panels import Panels, refined
from pyuima.numerics.quadrature import legendre_rule
from pyuima.transitions.moments.generator import generator
from pyuima.transitions.moments.state_space import StateSpace, state_space
from pyuima.transitions.stationary import LARGEST_END_SHARE, NODES, TOLERANCE, outward, running_integral

#: A panel is halved while a log-density varies by more than this within it.
STEEPEST = 8.0
#: Towards an end of the state space, panels are dropped once the logarithm of their measure has fallen by this.
NEGLIGIBLE = 80.0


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
    below, above = (_side(model, theta, space, x0, barrier) for barrier in barriers)
    scale, speed = (np.vstack([np.flip(below[i]), above[i]]) for i in (0, 1))
    # The solutions of L u = 0 that vanish at each end, or are constant if the process comes back from it.
    rising = _running(scale) if below.attracts else np.zeros_like(scale)
    falling = _onward(scale) if above.attracts else np.zeros_like(scale)
    rising_at_start, falling_at_start = (_total(side.scale) if side.attracts else 0.0 for side in (below, above))
    has_two_ways = below.attracts and above.attracts
    wronskian = _total(scale) if has_two_ways else 0.0
    chances = (
        np.exp([falling_at_start - wronskian, rising_at_start - wronskian]).tolist() if has_two_ways else [1.0, 1.0]
    )
    p_lower, p_upper = (own * side.attracts * side.is_exit for own, side in zip(chances, (below, above), strict=True))
    moments, source, start = [math.inf, math.inf], speed, len(below.scale)
    if (below.attracts or above.attracts) and all(side.is_exit for side in (below, above) if side.attracts):
        for n in (1, 2):
            left, right = (rising + source)[:start], (falling + source)[start:]
            if (below.is_cut and _diverges(np.flip(left))) or (above.is_cut and _diverges(right)):
                break
            total = np.logaddexp(falling_at_start + _total(left), rising_at_start + _total(right))
            moments[n - 1] = math.log(n) + total - wronskian
            onward = _onward(falling + source)
            source = speed + np.logaddexp(falling + _running(rising + source), rising + onward) - wronskian
    mean, sd = np.exp(moments[0]), np.exp(moments[1] / 2) * np.sqrt(max(-np.expm1(2 * moments[0] - moments[1]), 0))
    return Exit(float(mean), float(sd) if moments[1] < math.inf else math.inf, p_lower, p_upper)


def _side(model: Model, theta: Array, space: StateSpace, x0: float, barrier: float) -> Side:
    def own_motion(x: Array) -> Array:
        return generator(model).evaluate([x], [0.0], theta)

    rule, motion, (start, stop) = (
        legendre_rule(NODES),
        space.unfolded(own_motion, x0),
        space.coordinate(np.r_[x0, barrier]),
    )
    sign, end, is_cut = np.sign(barrier - x0), space[int(barrier > x0)], math.isinf(stop)
    # A process that reaches an end leaves it by its drift, or stays if there is none.
    pushes_back = np.isfinite(end) and barrier != end and sign * own_motion(np.array(end))[0] < 0

    def assess(panels: Panels, coefficients: Array) -> tuple[tuple[Array, Array, bool], np.ndarray]:
        (drift, variance), widths = coefficients, panels.widths[:, None]
        exponent = running_integral(slopes := sign * drift / variance * widths, 0)
        scale, speed = np.log(widths / 2) - exponent, np.log(widths / variance) + exponent
        # Far out, the coefficients overflow.
        count, attracts = int(np.isfinite(speed).all(axis=1).cumprod().sum()), True
        if is_cut:
            attracts = not _diverges(scale[:count]) and (not pushes_back or _diverges(speed[:count]))
            peaks = (scale if attracts else speed)[:count].max(axis=1)
            count = min(count, int(np.flatnonzero(peaks > peaks.max() - NEGLIGIBLE)[-1]) + 2)
        shares = panels.widths / (panels.starts + panels.widths - sign * start)
        errors = rule.roughness(slopes) + rule.roughness(np.log(variance)) * shares / 100
        is_rough = errors > TOLERANCE * (1 + np.abs(slopes).max(axis=1))
        is_rough |= np.ptp([scale, speed], axis=2).max(axis=0) > STEEPEST
        is_rough[count:] = False
        return (scale[:count], speed[:count], attracts), is_rough

    panels = Panels.between(sign * start + (outward(space, start) if is_cut else np.array([0, abs(stop - start)])))
    (scale, speed, attracts), is_resolved = refined(panels, lambda own: motion(sign * own.nodes(rule)), assess)
    if not is_resolved:
        raise ModelError("The noise is too slight beside the drift for exitTime. Simulate the model instead.")
    # Feller's test: an end that attracts may still take for ever to reach.
    is_reached = barrier == end and math.isfinite(end) and not _diverges(_onward(scale) + speed)
    return Side(scale, speed, attracts, is_reached or not is_cut, is_cut)


def _panel_totals(logs: Array) -> Array:
    peaks = logs.max(axis=1)
    return np.nan_to_num(
        peaks + np.log(np.exp(logs - peaks[:, None]) @ legendre_rule(NODES).weights), nan=-np.inf, neginf=-np.inf
    )


def _total(logs: Array) -> float:
    return float(np.logaddexp.reduce(_panel_totals(logs)))


def _diverges(logs: Array) -> bool:
    return bool(_panel_totals(logs[-1:])[0] - _total(logs) > math.log(LARGEST_END_SHARE))


def _onward(logs: Array) -> Array:
    """The logarithm of the integral from each node to the last edge."""
    return np.flip(_running(np.flip(logs)))


def _running(logs: Array) -> Array:
    """The logarithm of the integral from the first edge to each node."""
    peaks = logs.max(axis=1, keepdims=True)
    within = peaks + np.log((np.exp(logs - peaks) @ legendre_rule(NODES).running).clip(min=1e-300))
    return np.logaddexp(np.append(-np.inf, np.logaddexp.accumulate(_panel_totals(logs))[:-1])[:, None], within)
