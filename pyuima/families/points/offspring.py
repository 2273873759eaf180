"""How many events each event causes: the branching matrix and its spectral radius."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.formula import symbol
from pyuima.codegen.source import array_function, numpy_function
from pyuima.families.points.events import Events
from pyuima.families.points.integrals import octaves, running_integrals
from pyuima.families.points.likelihood import with_intensities
from pyuima.families.points.model import LAG, PointProcess
from pyuima.families.points.separation import products

#: A shape that differs from event to event is averaged over this many.
AVERAGED_EVENTS = 200


class Effect(NamedTuple):
    """One product of the kernel by which the counter `source` excites the counter `target`."""

    target: int
    source: int
    #: From the variables of a row and the parameters; None for 1.
    weight: Callable[..., Array] | None
    #: From the lag, those variables and the parameters; None for an exponential.
    shape: Callable[..., Array] | None
    is_mixed: bool


def spectral_radius(matrix: Array) -> float:
    if not np.isfinite(matrix).all():
        return math.inf
    # A counter that only inhibits itself has a negative ratio, which is no sign of growth.
    return float(matrix[0, 0] if len(matrix) == 1 else np.linalg.eigvals(matrix).real.max())


@np.errstate(all="ignore")
def offspring(model: PointProcess, theta: Array, events: Events | None = None) -> Array:
    """The kernels' integrals over all lags, (counter, counter). Marks are averaged over `events`, or else are 0."""
    (effects, constants), count = _effects(model), len(model.intensity.counters)
    matrix, theta = np.zeros((count, count)), theta[: len(model.intensity_names)]
    values, past = iter(constants(theta)), functools.cache(lambda source: _past(model, theta, events, source))
    for effect, factor, rate in zip(effects, values, values, strict=True):
        if not factor:
            continue
        weights, variables = np.ones(1), np.zeros((len(model.row_symbols), 1))
        if effect.weight or effect.is_mixed or not model.intensity.has_unit_jumps:
            variables, weights = past(effect.source)
            weights = weights * effect.weight(variables, theta)[0] if effect.weight else weights
        if effect.shape is None:
            area = weights[0] if len(weights) == 1 else weights.mean()
            area = area / rate if rate > 0 else area * math.inf
        elif effect.is_mixed:
            some = slice(None, None, len(weights) // AVERAGED_EVENTS + 1)
            area = _area(effect.shape, variables[:, some], weights[some], theta)
        else:
            area = _area(effect.shape, variables[:, :1], weights.mean(keepdims=True), theta)
        matrix[effect.target, effect.source] += factor * area
    return matrix


def _area(shape: Callable[..., Array], variables: Array, weights: Array, theta: Array) -> float:
    def mean_shape(lags: Array) -> Array:
        values = shape([lags[..., None]], variables, theta)
        # Far out, a power that overflows meets an exponential that vanishes.
        return np.where(np.isnan(values), 0, values * weights).mean(axis=-1)

    edges = octaves(1e60, 330)
    before, total = running_integrals(mean_shape, edges, edges[-2:])[0]
    return float(total if abs(total - before) <= 1e-3 * abs(total) else math.inf * total)


def _past(model: PointProcess, theta: Array, events: Events | None, counter: int) -> tuple[Array, Array]:
    """The variables at a counter's events, and the events' sizes."""
    if events is None or not events.counts[counter]:
        return np.zeros((len(model.row_symbols), 1)), np.ones(1)
    parts = []
    for history in events.histories:
        times, rows, sizes = history.jumps(events.counters[counter])
        variables = with_intensities(model, theta, history).variables(times, rows, len(events.counters))
        parts.append([*variables, np.ones(len(times)) if sizes is None else sizes])
    table = np.hstack(parts)
    return table[:-1], table[-1]


@functools.lru_cache(maxsize=64)
def _effects(model: PointProcess) -> tuple[list[Effect], Callable[..., list[float]]]:
    """The effects, and a function that gives the factor and the decay rate of each in turn."""
    rule, variables, symbols = model.intensity, model.row_symbols, [*map(symbol, model.intensity_names)]
    effects, constants = [], []
    for (target, column), kernel in np.ndenumerate(np.array(rule.kernel, object)):
        for own in products(kernel, variables) if rule.sources[column] in rule.counters else ():
            weight = None if own.weight == 1 else array_function([variables, symbols], [own.weight])
            shape = array_function([[LAG], variables, symbols], [own.shape]) if own.rate is None else None
            source = rule.counters.index(rule.sources[column])
            effects.append(Effect(target, source, weight, shape, own.shape.has(*variables)))
            constants += [own.factor, own.rate or 0]
    return effects, numpy_function([symbols], constants)
