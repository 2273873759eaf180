"""Time stepping for stiff linear equations: implicit Euler steps, extrapolated to a step of zero."""

from collections.abc import Callable

import numpy as np

from pyuima.arrays import Array

#: Time is crossed in 1, 2, ... this many Euler steps for each stage, which is the order of the result. Extrapolating
#: only at the end keeps the large weights from compounding the errors in fast modes.
ORDER = 5


def march(euler_step: Callable[[Array, float, float], Array], start: Array, stages: int) -> Array:
    """The solution at time 1. `euler_step(w, s, h)` takes w from the time s - h to s."""
    counts = np.arange(1, ORDER + 1)
    weights = np.linalg.solve(np.vander(1 / counts, increasing=True).T, np.eye(ORDER)[0])
    ends = []
    for count in counts * stages:
        end = start
        for done in range(1, count + 1):
            end = euler_step(end, done / count, 1 / count)
        ends.append(end)
    return np.tensordot(weights, ends, axes=1)
