"""A diffusion such as s + c*x that crosses zero among the data.

The likelihood then falls to minus infinity wherever the zero meets an observation, so that a climb stays in the gap
between two of them, however much higher the likelihood is with the zero outside the data. Nor can it get from a
negative diffusion to a positive one, which for log(s + c*x^2), say, is not its mirror image.
"""

import functools
from collections.abc import Callable, Iterator

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.codegen.source import array_function
from pyuima.estimation.contrast import Positions
from pyuima.estimation.increments import Increments
from pyuima.estimation.newton import Box
from pyuima.model.model import Model

#: Signs are compared at no more steps than this, to keep memory in proportion to the data.
MOST_POINTS = 100_000
_GROWTH = 10.0 ** np.arange(1, 13)


@functools.lru_cache(maxsize=256)
def _movable_entries(model: Model) -> Callable[..., Array] | None:
    """The diagonal entries whose zero a parameter may move: those that add it to the state or the time."""
    data = (*model.states, model.time)
    entries = [
        entry
        for entry in model.diffusion.diagonal()
        if any(part.has(*data) and part.has(*model.symbols) for part in entry.atoms(sympy.Add))
    ]
    return array_function([model.states, [model.time], model.symbols], entries) if entries else None


def _sign(model: Model, increments: Increments, theta: Array) -> int:
    """0 if an entry crosses zero among the data, -1 if one stays below it, and otherwise 1."""
    if (entries := _movable_entries(model)) is None:
        return 1
    kept = slice(None, None, increments.n // MOST_POINTS + 1)
    values = entries(increments.states[:, kept], [increments.times[kept]], theta)
    dips = values.min(axis=1) < 0
    return 0 if (dips & (values.max(axis=1) > 0)).any() else -1 if dips.any() else 1


def escapes(
    model: Model, increments: Increments, theta: Array, positions: Positions, box: Box
) -> Iterator[tuple[int, Array]]:
    """A position, and `theta` with it shrunk, or grown with either sign, until the diffusion keeps another sign.

    There are none for a diffusion that is positive already.
    """
    if (sign := _sign(model, increments, theta)) == 1:
        return
    for position in positions:
        for factors in (1 / _GROWTH, _GROWTH, -_GROWTH):
            trials = np.tile(theta, (len(factors), 1))
            trials[:, position] *= factors
            for trial in trials.clip(*box):
                if _sign(model, increments, trial) not in (0, sign):
                    yield position, trial
                    break
