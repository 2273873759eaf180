"""Sums over past events, sum of w(s) f(t - s) for s < t, in a time that is linear in the events.

Each function fills `out`, (function, time), at the sorted `times`. It returns the integrals of those sums from the
start of the window to each of `times[first:]`.
"""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.codegen.jit import kernel
from pyuima.errors import ModelError
from pyuima.families.points.events import Rows
from pyuima.families.points.integrals import Functions, octaves, running_integrals
from pyuima.numerics.quadrature import legendre_rule

#: In place of weights that are all 1.
UNWEIGHTED = np.empty(0)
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


@functools.partial(kernel, fastmath={"contract"})
def _recursion(sources: Array, weights: Array, times: Array, rate: Any, out: Any, integrals: Any) -> None:
    zero, scale, first = rate * 0.0, 1 / rate, len(times) - integrals.shape[1]
    s0, s1, s2, total, source, now = zero, zero, zero, 0.0, 0, min(times[0], sources[0]) if len(sources) else times[0]
    for k in range(len(times)):
        while True:
            is_source = source < len(sources) and sources[source] < times[k]
            then = sources[source] if is_source else times[k]
            if then > now:
                gap, now = then - now, then
                decay = np.exp(-rate * gap)
                s0, s1, s2 = decay * s0, decay * (s1 + gap * s0), decay * (s2 + gap * (2 * s1 + gap * s0))
            if not is_source:
                break
            weight = weights[source] if len(weights) else 1.0
            s0, total, source = s0 + weight, total + weight, source + 1
        out[0, k] = s0
        if len(out) > 1:
            out[1, k], out[2, k] = s1, s2
        if k >= first:
            integrals[0, k - first] = area = (total - s0) * scale
            if len(out) > 1:
                integrals[1, k - first] = area = (area - s1) * scale
                integrals[2, k - first] = (2 * area - s2) * scale


def exponential_sums(rate: complex, sources: Array, weights: Array, times: Array, out: Any, first: int) -> Any:
    """For exp(-rate u) and, if `out` has three rows, for its products with u and u^2."""
    integrals = np.empty((len(out), len(times) - first), out.dtype)
    # The integrals divide by the rate. One that is too slow to act within the window is as good as this.
    least = 1e-8 / (times[-1] or 1.0)
    _recursion(sources, weights, times, rate if abs(rate) > least else type(rate)(least), out, integrals)
    return integrals


def mixture_sums(
    amplitudes: NDArray[Any], rates: NDArray[Any], sources: Array, weights: Array, times: Array, out: Array, first: int
) -> Array:
    """For sums of exponentials, real or complex, with `amplitudes` (function, rate)."""
    modes, integrals = np.empty((min(len(rates), 8), len(times)), rates.dtype), np.zeros((len(out), len(times) - first))
    out[:] = 0
    for start in range(0, len(rates), 8):
        own, pairs = amplitudes[:, start : start + 8], zip(rates[start : start + 8].tolist(), modes, strict=False)
        areas = np.vstack([exponential_sums(rate, sources, weights, times, row[None], first) for rate, row in pairs])
        out += (own @ modes[: len(areas)]).real
        integrals += (own @ areas).real
    return integrals


def smooth_sums(functions: Functions, sources: Array, weights: Array, times: Array, out: Array, first: int) -> Array:
    """For any functions of the lag. Near pairs are summed exactly, and the others by a fitted sum of exponentials.

    A heavy tail is such a sum from the shortest lags on. A light one is negligible after a few events.
    """
    gaps = np.diff(sources[: 1 << 16])
    reach, amplitudes, rates = _tail(functions, float(np.median(gaps)) if gaps.any() else 0.0, times[-1] or 1.0)
    delayed = sources + reach
    integrals, far = mixture_sums(amplitudes, rates, delayed, weights, times, out, first), delayed.searchsorted(times)

    def areas(lags: Array) -> Array:
        return running_integrals(functions, octaves(reach), lags)

    totals = np.append(0, weights.cumsum())[far[first:]] if len(weights) else far[first:]
    integrals += areas(np.array([reach])) * totals
    _add_pairs(lambda lags, _: functions(lags), sources, weights, times, far, out)
    _add_pairs(lambda lags, _: areas(lags), sources, weights, times[first:], far[first:], integrals)
    return integrals


def pair_sums(
    functions: Callable[[Array, Rows], Array], sources: Array, weights: Array, times: Array, out: Array, first: int
) -> Array:
    """For functions of the lag and of the past event together, which take every pair."""
    rule, edges = legendre_rule(8), octaves(1.0, 30)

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
