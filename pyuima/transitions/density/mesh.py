"""Where the paths of some steps can go, cut into elements on each of which their density is nearly a polynomial."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, replace

import numpy as np

from pyuima.arrays import Array
from pyuima.model.covariates import steady, within
from pyuima.model.model import Model
from pyuima.numerics.quadrature import legendre_rule
from pyuima.transitions.moments.generator import generator
from pyuima.transitions.moments.joints import joints
from pyuima.transitions.moments.state_space import state_space
from pyuima.transitions.moments.steps import Steps

#: At level 0 an element spans this many standard deviations of a step, or else this much of the coordinate. Each
#: level divides that by the last number.
DEVIATIONS, LONGEST, REFINEMENT = 2.8, 5.0, 1.35
#: A margin ends where a path at this many standard deviations could not go and return, or where the stationary density
#: has fallen by this much in the logarithm, or so far along the coordinate towards a boundary that is near in time.
REACH, FALL, DEPTH = 6.5, 24.0, 16.0
#: An element is halved, at most so often, until a polynomial gives the coefficients on it this closely.
HALVINGS, ROUGHNESS = 6, 1e-6
#: Closer than this share of its size to a boundary that is not zero, a state has too few digits of its distance.
LEAST_GAP = 3e-9
MARGIN_STRETCH, MOST_ELEMENTS = 2.5, 56


@dataclass(frozen=True)
class Coordinate:
    """A map of the line onto the state space, under which powers of the distance from an end are exponentials."""

    lower: float
    upper: float
    #: These serve only if there is no end.
    centre: float
    width: float

    @np.errstate(all="ignore")
    def of(self, x: Array) -> Array:
        if np.isinf([self.lower, self.upper]).all():
            return np.arcsinh((x - self.centre) / self.width)
        below, above = (np.log(gap) for gap in (x - self.lower, self.upper - x))
        return np.where(np.isfinite(self.lower), below, 0) - np.where(np.isfinite(self.upper), above, 0)

    def state(self, s: Array) -> tuple[Array, Array, Array | float]:
        """x, its slope x', and x'' / x'."""
        if np.isinf([self.lower, self.upper]).all():
            return self.centre + self.width * np.sinh(s), self.width * np.cosh(s), np.tanh(s)
        if np.isinf(self.upper):
            return self.lower + np.exp(s), np.exp(s), 1.0
        if np.isinf(self.lower):
            return self.upper - np.exp(-s), np.exp(-s), -1.0
        below, above, span = 1 / (1 + np.exp(-s)), 1 / (1 + np.exp(s)), self.upper - self.lower
        return self.lower + span * below, span * below * above, above - below

    @np.errstate(all="ignore")
    def coefficients(self, model: Model, theta: Array, s: Array, time: Array | float) -> tuple[Array, Array]:
        """b and w, such that the generator in this coordinate is (f'' + b f') / w."""
        x, slope, bend = self.state(s)
        drift, variance = generator(model).evaluate([x], [time], theta)
        return 2 * drift * slope / variance - bend, 2 * slope**2 / variance


@dataclass(frozen=True, eq=False)
class Mesh:
    coordinate: Coordinate
    edges: Array
    #: The edges at which the coefficients have a kink.
    joints: Array
    level: int

    def following(self, model: Model, theta: Array, time: float) -> Mesh:
        """The same mesh for parameters close by, which may have moved the boundaries and the kinks."""
        middle = float(self.coordinate.state(self.edges[len(self.edges) // 2])[0])
        lower, upper = state_space(model, theta, middle, time)
        moved = replace(self, coordinate=replace(self.coordinate, lower=lower, upper=upper))
        if (np.isinf([lower, upper]) != np.isinf([self.coordinate.lower, self.coordinate.upper])).any():
            moved = self
        if not len(self.joints):
            return moved
        found = _joints(model, theta, moved.coordinate, (self.edges[1:] + self.edges[:-1]) / 2, time)
        if len(found) != len(self.joints):
            return moved
        return replace(moved, edges=self.edges + np.interp(self.edges, self.joints, found - self.joints))


def varies(model: Model, steps: Steps) -> bool:
    """Whether the coefficients change within the steps. A covariate that is held does not make them."""
    return generator(model).depends_on_time and not steady(model, steps.times, steps.lengths)


@np.errstate(all="ignore")
def mesh_for(
    model: Model, theta: Array, space: tuple[float, float], steps: Steps, ends: Array | None, level: int
) -> Mesh | None:
    """A mesh for the paths that join the steps' starts to `ends`, or for all paths. None if it would be too large."""
    points = np.append(steps.states, [] if ends is None else ends)
    # A start on a boundary is infinitely far along the coordinate, and is taken just inside.
    push = generator(model).evaluate([points], [steps.times[0]], theta)[0]
    points = points + np.where(np.isin(points, space), 1e-7 * steps.lengths.min() * push, 0)
    times = within(steps.times[0], steps.longest, np.linspace(0, 1, 7 if varies(model, steps) else 1)[:, None])
    extremes, fineness = np.array([points.min(), points.max()]), REFINEMENT**level
    spread = np.sqrt(generator(model).evaluate([extremes], [times], theta)[1].max(axis=0) * steps.lengths.min())
    coordinate = Coordinate(*space, extremes.mean(), np.ptp(extremes) + 4 * spread.min())
    window = coordinate.of(extremes)
    if not (nearest := np.min(spread / coordinate.state(window)[1], initial=1)) > 1e-12:
        return None
    offsets = np.geomspace(1e-3 * nearest, 4 * DEPTH, 200)
    inside = np.linspace(window[0], window[1], 100) if np.ptp(window) > offsets[0] else window[:1]
    s = np.concatenate([inside[0] - offsets[::-1], inside, inside[-1] + offsets])
    tilt, weight = coordinate.coefficients(model, theta, s, times)
    noise = np.sqrt(2 / weight)
    # The drift after Lamperti's transform. Its slope narrows a step's law, as mean reversion does.
    drift = (tilt * noise - np.gradient(noise, s, axis=1)) / 2
    precision = np.sqrt(1 / steps.lengths.min() + 2 * abs(np.gradient(drift, s, axis=1) * noise)) / noise
    density = np.hypot(precision.max(axis=0) / DEVIATIONS, 1 / LONGEST) * fineness
    x, slope, _ = coordinate.state(s)
    is_blurred = slope < LEAST_GAP * abs(x) * np.isfinite(space).any()
    reflects = np.isfinite(space) & (generator(model).evaluate([space], [times[0, 0]], theta)[0] * [1, -1] > 0)

    def margin(way: slice) -> int:
        """How many probes outwards are needed."""
        speed = noise[:, way] * (abs(drift[:, way]) + (REACH + level / 2) / np.sqrt(steps.longest))
        is_far = abs(_running(1 / speed.max(axis=0), s[way])) > steps.longest / (1 if ends is None else 2)
        mass = _running(tilt[:, way], s[way]) + np.log(weight[:, way])
        is_empty = (mass < np.maximum.accumulate(mass, axis=1) - FALL - level).all(axis=0)
        depth, haste = abs(s[way] - s[way][0]), noise[0, way] ** 2 * steps.lengths.min()
        # Near a boundary that reflects the law is flat, and going deeper would only add rounding.
        is_flat = reflects[int(way.step is None)] & (depth > 1) & (haste > 1e7 * 2**level)
        is_deep = is_flat | (depth > DEPTH + 2 * level) & (noise[0, way] ** 2 * steps.longest > 1e4)
        is_last = np.append(~np.isfinite(density[way][1:]) | is_blurred[way][1:], True)
        # Against a drift that points outwards all the way, as before an explosion, no path returns.
        is_outward = ~np.logical_or.accumulate(((way.step or 1) * tilt[:, way] < 0)[:, ::-1], axis=1)[:, ::-1]
        is_lost = (_running(tilt[:, way] * is_outward, s[way]) > FALL + level).all(axis=0) & (ends is not None)
        return int((is_far | is_lost | is_empty | is_deep | is_last).argmax())

    first, last = len(offsets), len(s) - len(offsets) - 1
    kept = slice(first - margin(slice(first, None, -1)), last + margin(slice(last, None)) + 1)
    # Few paths go far into a margin, so its elements can be longer.
    counts = _running(np.nan_to_num(density, posinf=0).clip(max=density[kept].max()), s)
    beyond = abs(counts - counts.clip(counts[first], counts[last])) / fineness * (ends is not None)
    s, counts = s[kept], _running((density / np.minimum(1 + beyond / 2, MARGIN_STRETCH))[kept], s[kept])
    if not 0 < counts[-1] < MOST_ELEMENTS:
        return None
    kinks = _joints(model, theta, coordinate, s, times[0, 0])
    marks = np.interp([s[0], *kinks, s[-1]], s, counts)
    between = [np.linspace(a, b, int(b - a) + 2)[1:-1] for a, b in itertools.pairwise(marks)]
    edges = np.unique([s[0], *kinks, s[-1], *np.interp(np.concatenate(between), counts, s)])
    rule = legendre_rule(16)
    for _ in range(HALVINGS + 2 * level):
        halves = np.diff(edges)[:, None] / 2
        tilt, weight = coordinate.coefficients(model, theta, rule.nodes_between(edges), times[0, 0])
        sizes = [abs(part @ rule.last).sum(axis=1) for part in (tilt * halves, np.log(weight))]
        if not 0 < (is_rough := np.maximum(*sizes) > ROUGHNESS).sum() <= MOST_ELEMENTS - len(edges):
            break
        edges = np.union1d(edges, (edges[:-1] + halves[:, 0])[is_rough])
    return Mesh(coordinate, edges, kinks, level)


@np.errstate(all="ignore")
def far_tail(model: Model, theta: Array, space: tuple[float, float], steps: Steps, ends: Array) -> tuple[Array, Array]:
    """Roughly an upper bound on the log-density: its exponent, and the rest. It is the series without a potential."""
    starts, times, rule = steps.states[:, 0], steps.times + steps.lengths / 2, legendre_rule(24)
    variances = generator(model).evaluate([np.array([starts, ends])], [times], theta)[1] * steps.lengths
    coordinate = Coordinate(*space, np.median(starts), np.ptp([starts, ends]))
    first, halves = coordinate.of(starts), (coordinate.of(ends) - coordinate.of(starts)) / 2
    x, slope, _ = coordinate.state(first + np.outer(1 + rule.nodes, halves))
    drift, variance = generator(model).evaluate([x], [times], theta)
    distance, climb = (rule.weights @ (part * slope * halves) for part in (variance**-0.5, drift / variance))
    rest = np.log(variances[0]) / 4 - 3 * np.log(variances[1]) / 4 - np.log(2 * np.pi) / 2
    return climb - distance**2 / (2 * steps.lengths), rest


def _joints(model: Model, theta: Array, coordinate: Coordinate, probes: Array, time: float) -> Array:
    return coordinate.of(np.array(joints(model, theta, coordinate.state(probes)[0], time)))


def _running(values: Array, s: Array) -> Array:
    """The integral from the first point, by the trapezoidal rule."""
    pieces = (values[..., 1:] + values[..., :-1]) / 2 * np.diff(s)
    return np.concatenate([np.zeros_like(values[..., :1]), pieces.cumsum(axis=-1)], axis=-1)
