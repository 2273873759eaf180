"""Time stepping for stiff linear equations: implicit Euler steps, extrapolated to a step of zero."""

from collections.abc import Callable

import numpy as np

from pyuima.arrays import Array

#: Each stage is crossed in 1, 2, ... this many Euler steps, which is the order of the result.
ORDER = 5


def march(euler_step: Callable[[Array, float, float], Array], start: Array, stages: int) -> Array:
    """The solution at time 1. `euler_step(w, s, h)` takes w from the time s - h to s."""
    counts = np.arange(1, ORDER + 1)
    weights = np.linalg.solve(np.vander(1 / counts, increasing=True).T, np.eye(ORDER)[0])
    solution = start
    for stage in range(stages):
        ends = []
        for count in counts:
            end = solution
            for done in range(1, count + 1):
                end = euler_step(end, (stage + done / count) / stages, 1 / (count * stages))
            ends.append(end)
        solution = np.tensordot(weights, ends, axes=1)
    return solution
