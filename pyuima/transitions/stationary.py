"""The stationary law of one equation, whose density is proportional to exp(integral of 2 a / S) / S.

The density is itself an integral, and may be a narrow peak anywhere, heavy-tailed or singular at an end. So
Gauss-Legendre panels first span every scale, and are then cut wherever they do not resolve it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import ConvergenceWarning, ModelError, ParameterError, warn
from pyuima.model.model import Model
from pyuima.numerics.quadrature import legendre_rule
from pyuima.transitions.moments.generator import generator
from pyuima.transitions.moments.state_space import state_space

#: From points x to an array of rows: 2 a / S, then S, then each function whose mean is wanted.
Integrands = Callable[[Array], Array]

NODES, MOST_ROUNDS, MOST_PANELS = 16, 60, 20_000
#: A panel is cut while its estimated error is above this share of the whole integral.
TOLERANCE = 1e-9
#: An integral diverges if the outermost panel holds more than this share of it.
LARGEST_END_SHARE = 1e-4


class StationaryLaw(NamedTuple):
    """On the interval from `lower` to `upper`, as a quadrature rule."""

    lower: float
    upper: float
    nodes: Array
    probabilities: Array
    log_densities: Array
    #: Of the functions that were asked for; infinite where they diverge.
    means: Array

    @np.errstate(all="ignore")
    def logpdf(self, model: Model, theta: Array, x: Array) -> Array:
        """The exponent is integrated on from the node next to each point."""
        rule, near = legendre_rule(NODES), self.nodes.searchsorted(x).clip(max=len(self.nodes) - 1)
        starts, halves = self.nodes[near], (x - self.nodes[near]) / 2
        places = np.vstack([starts, x, starts + np.outer(1 + rule.nodes, halves)])
        drift, variance = generator(model).evaluate([places], [0.0], theta)
        rises = halves * (rule.weights @ (2 * drift / variance)[2:]) + np.log(variance[0] / variance[1])
        is_inside = (self.lower < x) & (x < self.upper) & ~np.isnan(rises)
        return np.where(is_inside, self.log_densities[near] + rises, -np.inf)


def stationary_law(model: Model, theta: Array, start: float, functions: Callable[[Array], Array]) -> StationaryLaw:
    """Over the state space around `start`. If that is on a boundary, as 0 often is, over the nearest with a law."""

    @np.errstate(all="ignore")
    def integrands(x: Array) -> Array:
        drift, variance = generator(model).evaluate([x], [0.0], theta)
        return np.array([2 * drift / variance, variance, *functions(x[None])])

    offsets = np.outer(1.1 * 10.0 ** np.array([0, -1, 1, -2, 2, -4, 4, -8, 8]), [1, -1]).ravel()
    tried: list[tuple[float, float]] = []
    for point in (start, *(start + offsets)):
        if any(lower < point < upper for lower, upper in tried):
            continue
        lower, upper = state_space(model, theta, point)
        if lower < upper and integrands(np.array(point))[1] > 0:
            if (law := _law_between(integrands, lower, point, upper)) is not None:
                return law
            tried.append((lower, upper))
            if point == start:
                break
    if not tried:
        raise ParameterError("The diffusion is zero or undefined at every state that was tried. Check theta or xinit.")
    spaces = " or ".join(f"({lower:g}, {upper:g})" for lower, upper in tried)
    raise ModelError(f"With these parameters the model has no stationary law on {spaces}.")


@np.errstate(all="ignore")
def _law_between(integrands: Integrands, lower: float, point: float, upper: float) -> StationaryLaw | None:
    """The law on (lower, upper), which holds `point`, or None if there is none."""
    rule, anchor = legendre_rule(NODES), point
    edges = np.unique([*edges_towards(point, lower), point, *edges_towards(point, upper)])
    for _ in range(MOST_ROUNDS):
        halves = np.diff(edges)[:, None] / 2
        x = rule.nodes_between(edges)
        values = integrands(x)
        slopes = values[0] * halves
        logs = running_integral(slopes, int(edges.searchsorted(anchor))) - np.log(values[1])
        # Far out, the coefficients overflow.
        is_usable = np.isfinite(logs).all(axis=1) & np.isfinite(values).all(axis=(0, 2))
        if not is_usable.any():
            return None
        logs[~is_usable] = -np.inf
        log_masses = logs + np.log(halves)
        anchor = edges[log_masses.argmax() // NODES]
        masses = np.exp(log_masses - log_masses.max())
        weighted = np.where(is_usable[:, None], [masses, *(values[2:] * masses)], 0.0)
        sizes = np.abs(weighted) @ rule.weights
        ends = np.flatnonzero(is_usable)[[0, -1]]
        diverges = sizes[:, ends].sum(axis=1) > LARGEST_END_SHARE * sizes.sum(axis=1)
        if diverges[0]:
            return None
        rough = _unresolved(weighted[~diverges], slopes) | _holds_sharp_peak(logs)
        if not rough.any() or len(edges) > MOST_PANELS:
            break
        edges = np.union1d(edges, edges[:-1][rough, None] + halves[rough] * [0.5, 1, 1.5])
    if rough.any():
        warn("The integrals over the stationary law did not reach full accuracy.", ConvergenceWarning)
    totals = (weighted @ rule.weights).sum(axis=1)
    means = np.where(diverges, np.copysign(np.inf, totals), totals / totals[0])[1:]
    rows = x, masses * rule.weights / totals[0], logs - log_masses.max() - np.log(totals[0])
    nodes, probabilities, log_densities = (row[is_usable].ravel() for row in rows)
    return StationaryLaw(lower, upper, nodes, probabilities, log_densities, means)


def edges_towards(point: float, end: float) -> Array:
    """Edges whose distances from the point, or from a finite end, are in the ratio 4."""
    if np.isinf(end):
        return point + np.copysign(abs(point) or 1.0, end) * 4.0 ** np.arange(-20, 80)
    return end + (point - end) * 4.0 ** -np.arange(1, 20 if end else 120)


def running_integral(slopes: Array, first: int) -> Array:
    """From the left edge of the panel `first` outwards, so that the huge values far away cost no digits near it."""
    return np.vstack([-_rightwards(np.flip(slopes[:first]))[::-1, ::-1], _rightwards(slopes[first:])])


def _rightwards(slopes: Array) -> Array:
    rule = legendre_rule(NODES)
    # In a panel that is not resolved, a polynomial overshoots, and could pass for the density's peak.
    limits = (2 * extreme(slopes, axis=1, keepdims=True, initial=0) for extreme in (np.min, np.max))
    return np.append(0.0, (slopes @ rule.weights).cumsum())[:-1, None] + (slopes @ rule.running).clip(*limits)


def _unresolved(weighted: Array, slopes: Array) -> np.ndarray:
    """The panels with too large an error in an integrand, or in the exponent, which shifts all the mass beyond."""
    rule = legendre_rule(NODES)
    sizes = np.abs(weighted) @ rule.weights
    totals = sizes.sum(axis=1, keepdims=True)
    beyond = np.minimum(sizes.cumsum(axis=1), sizes[:, ::-1].cumsum(axis=1)[:, ::-1])
    errors = np.abs(weighted @ rule.last).sum(axis=2) + beyond * np.abs(slopes @ rule.last).sum(axis=1)
    return (errors > TOLERANCE * totals).any(axis=0)


def _holds_sharp_peak(logs: Array) -> np.ndarray:
    """The panels around a local maximum that may hide mass between its nodes."""
    flat = logs.ravel()
    middle, neighbours = flat[1:-1], np.array([flat[:-2], flat[2:]])
    drop = middle - neighbours.min(axis=0)
    is_peak = (middle >= neighbours.max(axis=0)) & (drop > 2) & (drop < np.inf) & (middle + drop > flat.max() - 30)
    return np.isin(np.arange(len(logs)), (np.flatnonzero(is_peak)[:, None] + np.arange(3)) // NODES)
