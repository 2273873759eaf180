"""The stationary law of one equation, whose density is proportional to exp(integral of 2 a / S) / S.

The density is itself an integral, and may be a narrow peak anywhere, heavy-tailed or singular at an end. So
Gauss-Legendre panels, in the coordinate that unfolds the state space, first span every scale and are then halved.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import ConvergenceWarning, ModelError, ParameterError, warn
from pyuima.model.model import Model
from pyuima.numerics.panels import Panels, refined
from pyuima.numerics.quadrature import legendre_rule
from pyuima.transitions.moments.generator import generator
from pyuima.transitions.moments.state_space import Motion, StateSpace, state_space

NODES = 16
#: A panel is halved while its estimated error is above this share of the whole integral.
TOLERANCE = 1e-9
#: An integral diverges if the outermost panel holds more than this share of it.
LARGEST_END_SHARE = 1e-4


class StationaryLaw(NamedTuple):
    """As a quadrature rule. All but `means` are of the coordinate of `space`."""

    space: StateSpace
    motion: Motion
    nodes: Array
    probabilities: Array
    log_densities: Array
    #: Of the functions that were asked for; infinite where they diverge.
    means: Array

    @np.errstate(all="ignore")
    def logpdf(self, x: Array) -> Array:
        """The exponent is integrated on from the node next to each point."""
        z = self.space.coordinate(x)
        near = self.nodes.searchsorted(z).clip(max=len(self.nodes) - 1)
        rises = log_density_rises(self.motion, self.nodes[near], z) + np.log(self.space.slopes(x)[0])
        return np.where(np.isfinite(z) & ~np.isnan(rises), self.log_densities[near] + rises, -np.inf)


def log_density_rises(motion: Motion, starts: Array, ends: Array, count: int = NODES) -> Array:
    """How much the stationary log-density grows from `starts` to `ends` close by."""
    rule, halves = legendre_rule(count), (ends - starts) / 2
    drift, variance = motion(np.vstack([starts, ends, starts + np.outer(1 + rule.nodes, halves)]))[:2]
    return halves * (rule.weights @ (2 * drift / variance)[2:]) + np.log(variance[0] / variance[1])


def stationary_law(model: Model, theta: Array, start: float, functions: Callable[[Array], Array]) -> StationaryLaw:
    """Over the state space around `start`. If that is on a boundary, as 0 often is, over the nearest with a law."""

    @np.errstate(all="ignore")
    def motion(x: Array) -> Array:
        return np.array([*generator(model).evaluate([x], [0.0], theta), *functions(x[None])])

    offsets = np.outer(1.1 * 10.0 ** np.array([0, -1, 1, -2, 2, -4, 4, -8, 8]), [1, -1]).ravel()
    tried: list[StateSpace] = []
    for point in (start, *(start + offsets)):
        if any(lower < point < upper for lower, upper in tried):
            continue
        space = state_space(model, theta, point)
        if space.lower < space.upper and motion(np.array(point))[1] > 0:
            if (law := _law_on(space, motion, point)) is not None:
                return law
            tried.append(space)
            if point == start:
                break
    if not tried:
        raise ParameterError("The diffusion is zero or undefined at every state that was tried. Check theta or xinit.")
    spaces = " or ".join(f"({lower:g}, {upper:g})" for lower, upper in tried)
    raise ModelError(f"With these parameters the model has no stationary law on {spaces}.")


@np.errstate(all="ignore")
def _law_on(space: StateSpace, motion: Motion, point: float) -> StationaryLaw | None:
    """None if there is none. The rows of `motion` after a and S are the functions whose means are wanted."""
    rule, anchor, motion = legendre_rule(NODES), float(space.coordinate(np.array(point))), space.unfolded(motion, point)

    def assess(panels: Panels, values: Array) -> tuple[StationaryLaw | None, np.ndarray]:
        nonlocal anchor
        slopes = values[0] / values[1] * panels.widths[:, None]
        logs = running_integral(slopes, int(panels.starts.searchsorted(anchor))) - np.log(values[1])
        # Far out, the coefficients overflow.
        is_usable = np.isfinite(logs).all(axis=1) & np.isfinite(values).all(axis=(0, 2))
        if not is_usable.any():
            return None, is_usable
        logs[~is_usable] = -np.inf
        log_masses = logs + np.log(panels.widths / 2)[:, None]
        anchor, masses = panels.starts[log_masses.argmax() // NODES], np.exp(log_masses - log_masses.max())
        weighted = np.where(is_usable[:, None], [masses, *(values[2:] * masses)], 0.0)
        sizes, totals = np.abs(weighted) @ rule.weights, (weighted @ rule.weights).sum(axis=1)
        diverges = sizes[:, np.flatnonzero(is_usable)[[0, -1]]].sum(axis=1) > LARGEST_END_SHARE * sizes.sum(axis=1)
        if diverges[0]:
            return None, np.zeros_like(is_usable)
        means = np.where(diverges, np.copysign(np.inf, totals), totals / totals[0])[1:]
        rows = panels.nodes(rule), masses * rule.weights / totals[0], logs - log_masses.max() - np.log(totals[0])
        nodes, probabilities, log_densities = (row[is_usable].ravel() for row in rows)
        # An error in the exponent shifts all the mass beyond it.
        beyond = np.minimum(sizes.cumsum(axis=1), sizes[:, ::-1].cumsum(axis=1)[:, ::-1])
        errors = (rule.roughness(weighted) + beyond * rule.roughness(slopes)) / sizes.sum(axis=1, keepdims=True)
        is_rough = (errors[~diverges] > TOLERANCE).any(axis=0) | _holds_sharp_peak(logs)
        return StationaryLaw(space, motion, nodes, probabilities, log_densities, means), is_rough

    edges = np.unique(anchor + np.outer([-1, 1], outward(space, anchor)))
    law, is_resolved = refined(Panels.between(edges), lambda panels: motion(panels.nodes(rule)), assess, 20_000)
    if not is_resolved:
        warn("The integrals over the stationary law did not reach full accuracy.", ConvergenceWarning)
    return law


def outward(space: StateSpace, start: float) -> Array:
    """Distances along the coordinate for the first panels, over each of which the state's own grow fourfold."""
    return np.log(4) * np.arange(120) if space.has_end else np.append(0, (abs(start) or 1) * 4.0 ** np.arange(-20, 80))


def running_integral(slopes: Array, first: int) -> Array:
    """From the left edge of the panel `first` outwards, so that the huge values far away cost no digits near it."""
    return np.vstack([-_rightwards(np.flip(slopes[:first]))[::-1, ::-1], _rightwards(slopes[first:])])


def _rightwards(slopes: Array) -> Array:
    rule = legendre_rule(NODES)
    # In a panel that is not resolved, a polynomial overshoots, and could pass for the density's peak.
    limits = (2 * extreme(slopes, axis=1, keepdims=True, initial=0) for extreme in (np.min, np.max))
    return np.append(0.0, (slopes @ rule.weights).cumsum())[:-1, None] + (slopes @ rule.running).clip(*limits)


def _holds_sharp_peak(logs: Array) -> np.ndarray:
    """The panels around a local maximum that may hide mass between its nodes."""
    flat = logs.ravel()
    middle, neighbours = flat[1:-1], np.array([flat[:-2], flat[2:]])
    drop = middle - neighbours.min(axis=0)
    is_peak = (middle >= neighbours.max(axis=0)) & (drop > 2) & (drop < np.inf) & (middle + drop > flat.max() - 30)
    return np.isin(np.arange(len(logs)), (np.flatnonzero(is_peak)[:, None] + np.arange(3)) // NODES)
