"""A model whose Euler steps cannot run away.

Where a coefficient grows faster than the state, as x^2 does, one rare path reaches the region in which a step
overshoots, and then grows without end although the process itself comes back. That path alone would make a forecast's
mean astronomical.
"""

import functools
import math
from dataclasses import replace

import sympy

from pyuima.arrays import Array
from pyuima.model.model import Model

#: The standard deviation of a step is at most this share of the state's size plus the range of the data.
LARGEST_SHARE = 1 / 3


def tamed(model: Model, ranges: Array, step: float) -> Model:
    """The model with its nonlinear coefficients capped, which changes it only far outside data with these `ranges`."""
    # Powers of two let like fits share a model, and so its compiled loop.
    return _capped(model, tuple(2.0 ** math.frexp(size)[1] for size in ranges), 2.0 ** (math.frexp(step)[1] - 1))


@functools.lru_cache(maxsize=64)
def _capped(model: Model, ranges: tuple[float, ...], step: float) -> Model:
    def capped(entries: sympy.ImmutableMatrix, factor: float) -> sympy.ImmutableMatrix:
        def entry_at(row: int, column: int) -> sympy.Expr:
            entry, limit = entries[row, column], (abs(model.states[row]) + ranges[row]) * factor
            if not any(entry.diff(state).has(*model.states) for state in model.states):
                return entry
            return sympy.Max(sympy.Min(entry, limit, evaluate=False), -limit, evaluate=False)

        return sympy.ImmutableMatrix(*entries.shape, entry_at)

    return replace(
        model, drift=capped(model.drift, 1 / step), diffusion=capped(model.diffusion, LARGEST_SHARE / step**0.5)
    )
