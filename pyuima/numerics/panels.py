"""Integrals and differential equations on Chebyshev panels, which are halved until each is resolved.

Both call their function once for all the points of a round, and need NumPy alone. Importing `scipy.integrate` takes
many times longer than the jobs that they do.
"""

import functools
from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray

from pyuima.arrays import Array

#: The first panels of each integral, and how often a panel may be halved.
FIRST_PANELS, MOST_HALVINGS = 6, 45
#: Picard's iterations on one panel, and the panels that one equation may try.
MOST_ITERATIONS, MOST_PANELS = 60, 5000

#: From the first coordinates of some points, (axis, point), to the limits of the next coordinate at each.
Limits = Callable[[Array], tuple[Array, Array]]
#: From times and values (unknown, time) to the terms (term, time) whose sums are the rates.
Terms = Callable[[Array, Array], Array]


@functools.cache
def _rule(size: int) -> tuple[Array, Array, Array]:
    """Points of [0, 1], and matrices from values there to running integrals and to the last Chebyshev coefficients.

    The points reach the ends, or a jump near one would go unseen, but do not touch them, where there may be a pole.
    """
    points = chebyshev.chebpts2(size) * (1 - 1e-13)
    series = np.linalg.inv(chebyshev.chebvander(points, size - 1))
    running = chebyshev.chebvander(points, size) @ chebyshev.chebint(series, lbnd=-1) / 2
    return (points + 1) / 2, running.T, series[-3:].T.astype(float)


def nested_integral(
    function: Callable[[Array], Array], limits: Limits, dimension: int, tolerance: float
) -> tuple[Array, Array]:
    """The integrals of a function from points (axis, point) to values (component, point), and bounds on their errors.

    One axis is taken inside another, so that a kink or a jump costs a few more panels along each line.
    """
    shares, running, last = _rule(17)

    def along(outer: Array) -> tuple[Array, Array]:
        if len(outer) == dimension:
            values = function(outer)
            return values, np.zeros_like(values)
        lower, upper = limits(outer)
        owners = np.arange(outer.shape[1]).repeat(FIRST_PANELS)
        widths = np.maximum(upper - lower, 0)[owners] / FIRST_PANELS
        starts = lower[owners] + widths * (np.arange(len(owners)) % FIRST_PANELS)
        found, scale = [], None
        for halvings in range(MOST_HALVINGS + 1):
            points = np.vstack([outer[:, owners].repeat(len(shares), 1), (starts + np.outer(shares, widths)).T.ravel()])
            values, inner_errors = (part.reshape(len(part), len(owners), -1) for part in along(points))
            areas, errors = values @ running[:, -1] * widths, abs(values @ last).max(axis=-1) * widths
            scale = abs(values) @ running[:, -1] * widths if scale is None else scale
            split = (errors > tolerance * scale.max(axis=1, keepdims=True)).any(axis=0) & (halvings < MOST_HALVINGS)
            errors += inner_errors @ running[:, -1] * widths
            found.append((owners[~split], areas[:, ~split], errors[:, ~split]))
            if not split.any():
                break
            owners, widths = np.tile(owners[split], 2), np.tile(widths[split] / 2, 2)
            starts = np.tile(starts[split], 2) + widths * (np.arange(len(widths)) >= split.sum())
        owners, areas, errors = (np.concatenate(parts, axis=-1) for parts in zip(*found, strict=True))
        totals = np.array([[np.bincount(owners, row) for row in part] for part in (areas, errors)], float)
        return totals[0], totals[1]

    integrals, errors = along(np.empty((0, 1)))
    return integrals[:, 0], errors[:, 0]


@np.errstate(all="ignore")
def solve_ode(
    terms: Terms, firsts: NDArray[np.intp], values: Array, start: float, end: float, tolerance: float
) -> Array | None:
    """The values at `end`, by Picard's iteration on each panel; None if they explode or the equation is too stiff.

    The rate of unknown i is the sum of the terms from position `firsts[i]` up to the next unknown's. The terms' sizes
    are the scale of its error, so units do not matter, and neither does an unknown that cancels to zero.
    """
    shares, running, last = _rule(24)
    time, width, sizes, may_grow = start, end - start, np.zeros(len(values)), True
    for _ in range(MOST_PANELS):
        width = min(width, end - time)
        times, path, is_settled = time + width * shares, values[:, None].repeat(len(shares), 1), False
        for _ in range(MOST_ITERATIONS):
            parts = terms(times, path)
            rates = np.add.reduceat(parts, firsts) * width
            path, before = values[:, None] + rates @ running, path
            scale = abs(values) + np.add.reduceat(abs(parts).max(axis=1), firsts) * width
            change = abs(path - before).max(axis=1)
            if not np.isfinite(change).all() or (is_settled := bool((change <= tolerance * scale).all())):
                break
        # An unknown that starts as a high power of the time is judged by its size on the wider panel that failed.
        sizes = np.maximum(sizes, scale) if is_settled else sizes
        if not (is_settled and (abs(rates @ last).max(axis=1) <= tolerance * sizes).all()):
            width, may_grow = width / 2, False
            if time + width == time:
                return None
            continue
        if width == end - time:
            return path[:, -1]
        time, values, sizes = time + width, path[:, -1], np.zeros(len(values))
        width, may_grow = width * (1.5 if may_grow else 1), True
    return None
