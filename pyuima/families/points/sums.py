"""Sums of w(s) f(t - s) over the past events s < t, for shapes f that are no exponentials.

Like `Timeline.exponential_sums`, each function fills `out` and returns the integrals up to `times[first:]`.
"""

import functools
import math
from collections.abc import Callable, Iterator

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import ModelError
from pyuima.families.points.events import Rows
from pyuima.families.points.integrals import Functions, octaves, running_integrals
from pyuima.families.points.recursion import Timeline
from pyuima.numerics.quadrature import legendre_rule

#: At any lag u, the error of a fitted sum of exponentials, times u, is at most this share of the greatest u f(u).
TOLERANCE = 1e-8
#: The step between the logarithms of that sum's rates, and between those of the lags at which it is fitted and checked.
RATE_STEP, LAG_STEP = 0.4, 0.02
#: Pairs of events that are summed one by one: the most in all, which take some seconds, and the most at a time.
MOST_PAIRS, PAIRS_AT_ONCE = 2 * 10**8, 1 << 15


class TooManyPairsError(ModelError):
    def __init__(self, pairs: int) -> None:
        super().__init__(
            f"The kernel must be summed over {pairs:.2g} pairs of events, and the limit is {MOST_PAIRS:.0e}. Use fewer "
            "events, or a kernel that is a smooth function of t - s times a function of the past event."
        )


def smooth_sums(functions: Functions, line: Timeline, weights: Array, out: Array, first: int) -> Array:
    """For any functions of the lag. Near pairs are summed exactly, and the others by a fitted sum of exponentials.

    A heavy tail is such a sum from the shortest lags on. A light one is negligible after a few events.
    """
    sources, times, gaps = line.sources, line.times, np.diff(line.sources[: 1 << 16])
    reach, amplitudes, rates = _tail(functions, float(np.median(gaps)) if gaps.any() else 0.0, times[-1] or 1.0)
    delayed = line.delayed(reach)
    integrals, far = delayed.mixture_sums(amplitudes, rates, weights, out, first), delayed.sources.searchsorted(times)

    def areas(lags: Array) -> Array:
        return running_integrals(functions, octaves(reach), lags)

    totals = np.append(0, weights.cumsum())[far[first:]] if len(weights) else far[first:]
    integrals += areas(np.array([reach])) * totals
    _add_pairs(lambda lags, _: functions(lags), sources, weights, times, far, out)
    _add_pairs(lambda lags, _: areas(lags), sources, weights, times[first:], far[first:], integrals)
    return integrals


def pair_sums(
    functions: Callable[[Array, Rows], Array], line: Timeline, weights: Array, out: Array, first: int
) -> Array:
    """For functions of the lag and of the past event together, which take every pair."""
    sources, times, rule, edges = line.sources, line.times, legendre_rule(8), octaves(1.0, 30)

    def areas(lags: Array, events: Rows) -> Array:
        panels = (
            functions(lags * (low + width * (rule.nodes[:, None] + 1) / 2), events).swapaxes(1, 2)
            @ rule.weights
            * width
            for low, width in zip(edges, np.diff(edges), strict=False)
        )
        return functools.reduce(np.add, panels) * lags / 2

    out[:], none, integrals = 0, np.zeros(len(times), np.intp), np.zeros((len(out), len(times) - first))
    _add_pairs(functions, sources, weights, times, none, out)
    _add_pairs(areas, sources, weights, times[first:], none[first:], integrals)
    return integrals


def _tail(functions: Functions, gap: float, span: float) -> tuple[float, Array, Array]:
    """The least lag, from about `gap` on, beyond which exponentials fit; their amplitudes there; and their rates."""
    most = int(np.clip(math.ceil(math.log2(span / gap)), 0, 50)) if gap else 30
    near = span / 2.0**most * np.geomspace(1e-9, 1, 100)
    peak = abs(functions(near) * near).max(axis=1, keepdims=True)
    for doublings in range(most, 0, -1):
        reach, (lags, rates, basis, projection) = span / 2.0**doublings, _exponentials(doublings)
        values = functions(reach * lags) * lags
        peak = np.fmax(peak, reach * abs(values).max(axis=1, keepdims=True))
        if not (reach * abs(values) > TOLERANCE * peak).any() and np.isfinite(values).all():
            return reach, np.empty((len(peak), 0)), np.empty(0)
        amplitudes = values @ projection[0] @ projection[1]
        # A kernel that is undefined passes, and makes the sums undefined too.
        if not (reach * abs(amplitudes @ basis - values) > TOLERANCE * peak).any():
            return reach, amplitudes, rates / reach
    return span, np.empty((len(peak), 0)), np.empty(0)


@functools.cache
def _exponentials(doublings: int) -> tuple[Array, Array, Array, tuple[Array, Array]]:
    """For lags from 1 to 2^doublings: those lags, the rates, the weighted basis, and the factors of its inverse."""
    length = doublings * math.log(2)
    lags = np.exp(np.linspace(0, length, math.ceil(length / LAG_STEP) + 100))
    rates = np.exp(np.arange(-length - 3, 3.5, RATE_STEP))
    basis = lags * np.exp(-rates[:, None] * (lags - 1))
    sizes = abs(basis).max(axis=1)
    left, strengths, right = np.linalg.svd(basis / sizes[:, None], full_matrices=False)
    kept = strengths > 1e-12 * strengths[0]
    return lags, rates, basis, (right[kept].T, (left[:, kept] / strengths[kept]).T / sizes)


def _add_pairs(
    functions: Callable[[Array, Rows], Array], sources: Array, weights: Array, times: Array, earliest: Rows, out: Array
) -> None:
    """Add the terms of each time's past events from `earliest` on."""
    counts = (sources.searchsorted(times) - earliest).clip(min=0)
    for part in _batches(counts):
        owners = np.arange(part.stop - part.start).repeat(own := counts[part])
        events = np.arange(len(owners)) + (earliest[part] - own.cumsum() + own)[owners]
        values = functions(times[part][owners] - sources[events], events)
        for row, terms in zip(out, values * weights[events] if len(weights) else values, strict=True):
            row[part] += np.bincount(owners, terms, len(own))


def _batches(counts: Rows) -> Iterator[slice]:
    running = counts.cumsum()
    if len(running) and running[-1] > MOST_PAIRS:
        raise TooManyPairsError(running[-1])
    ends = np.unique(running.searchsorted(np.arange(0, running.max(initial=0), PAIRS_AT_ONCE), "right")).tolist()
    return (slice(*pair) for pair in zip(ends, [*ends[1:], len(counts)], strict=False))
