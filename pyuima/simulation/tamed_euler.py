"""A model whose Euler steps cannot run away.

Where a coefficient grows faster than the state, as x^2 does, one rare path reaches the region in which a step
overshoots, and then grows without end although the process itself comes back. That path alone would make a forecast's
mean astronomical. So coefficients are capped there. A path with less noise would linger, and fatten the tail; a pull
back, which keeps the stationary density of the uncapped process, makes up for that.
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
    return _tamed(model, tuple(2.0 ** math.frexp(size)[1] for size in ranges), 2.0 ** (math.frexp(step)[1] - 1))


@functools.lru_cache(maxsize=64)
def _tamed(model: Model, ranges: tuple[float, ...], step: float) -> Model:
    def is_linear(entry: sympy.Expr) -> bool:
        return not any(entry.diff(state).has(*model.states) for state in model.states)

    drift, diffusion = list(model.drift), model.diffusion.as_mutable()
    for row, (state, extent) in enumerate(zip(model.states, ranges, strict=True)):
        size, pulls = abs(state) + extent, []
        for column, entry in enumerate(model.diffusion[row, :]):
            if not is_linear(entry):
                limit = size * LARGEST_SHARE / step**0.5
                diffusion[row, column] = _capped(entry, limit)
                pulls.append(_pull(entry, limit, state))
        if pulls or not is_linear(drift[row]):
            drift[row] = _capped(sympy.Add(drift[row], *pulls), size / step)
    return replace(model, drift=sympy.ImmutableMatrix(drift), diffusion=diffusion.as_immutable())


def _capped(entry: sympy.Expr, limit: sympy.Expr) -> sympy.Expr:
    return sympy.Max(sympy.Min(entry, limit, evaluate=False), -limit, evaluate=False)


def _pull(noise: sympy.Expr, limit: sympy.Expr, state: sympy.Symbol) -> sympy.Expr:
    """The drift limit^2 d/dx log(limit / noise), wherever the noise is capped."""
    # What sympy leaves underived is a staircase such as floor(x), which is flat almost everywhere.
    rise = noise.diff(state).replace(
        lambda part: isinstance(part, sympy.Derivative | sympy.Subs), lambda _: sympy.S.Zero
    )
    slope = limit.diff(state) / limit - rise / noise
    return sympy.Piecewise((limit**2 * slope, abs(noise) > limit), (0, True))
