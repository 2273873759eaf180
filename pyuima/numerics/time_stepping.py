"""Differential equations in time. They need NumPy alone: importing `scipy.integrate` takes longer than their jobs."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.numerics.quadrature import closed_rule

#: The order of `march`.
MARCH_ORDER = 5
#: Picard's iterations on one panel, and the panels that one equation may try.
MOST_ITERATIONS, MOST_PANELS = 60, 5000

#: From times and values (unknown, time) to the terms (term, time) whose sums are the rates.
Terms = Callable[[Array, Array], Array]


def march(euler_step: Callable[[Array, float, float], Array], start: Array, stages: int) -> Array:
    """A stiff linear equation's solution at time 1, where the implicit `euler_step(w, s, h)` goes from s - h to s.

    Time is crossed in 1, 2, ... steps for each stage, and the ends are extrapolated to a step of zero. Doing that only
    at the end keeps the large weights from compounding the errors in fast modes.
    """
    counts = np.arange(1, MARCH_ORDER + 1)
    weights = np.linalg.solve(np.vander(1 / counts, increasing=True).T, np.eye(MARCH_ORDER)[0])
    ends = []
    for count in counts * stages:
        end = start
        for done in range(1, count + 1):
            end = euler_step(end, done / count, 1 / count)
        ends.append(end)
    return np.tensordot(weights, ends, axes=1)


@np.errstate(all="ignore")
def solve_ode(
    terms: Terms, firsts: NDArray[np.intp], values: Array, start: float, end: float, tolerance: float
) -> Array | None:
    """The values at `end`, by Picard's iteration on each panel; None if they explode or the equation is too stiff.

    The rate of unknown i is the sum of the terms from position `firsts[i]` up to the next unknown's. The terms' sizes
    are the scale of its error, so units do not matter, and neither does an unknown that cancels to zero.
    """
    rule = closed_rule(24)
    shares, running = (rule.nodes + 1) / 2, rule.running / 2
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
        if not (is_settled and (rule.roughness(rates) <= tolerance * sizes).all()):
            width, may_grow = width / 2, False
            if time + width == time:
                return None
            continue
        if width == end - time:
            return path[:, -1]
        time, values, sizes = time + width, path[:, -1], np.zeros(len(values))
        width, may_grow = width * (1.5 if may_grow else 1), True
    return None
