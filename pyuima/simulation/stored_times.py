"""The times at which a simulation steps, and those of them that are stored."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyuima.arrays import Array
from pyuima.errors import InputError
from pyuima.observations.clock import Clock, rounding
from pyuima.observations.sampling import Sampling
from pyuima.rlang.arguments import as_count

Kept = NDArray[np.intp] | None


def refined(clock: Clock, parts: ArrayLike, kept: Kept) -> tuple[Clock, Array, Kept]:
    """A grid with each step cut into `parts`: its times, its steps, and where the times `kept` now are."""
    steps = np.broadcast_to(clock.steps, len(clock) - 1)
    if np.all(np.equal(parts, 1)):
        return clock, steps, kept
    counts = np.broadcast_to(parts, len(steps)).astype(np.intp)
    positions = np.append(0, counts.cumsum())
    grid = Clock(np.interp(np.arange(positions[-1] + 1), positions, clock.times))
    return grid, np.repeat(steps / counts, counts), positions if kept is None else positions[kept]


def every(clock: Clock, store: str | int) -> tuple[Clock, Kept]:
    """The times and positions that `store` asks for: "all", "end", or every so many steps. Both ends are kept."""
    steps = len(clock) - 1
    if isinstance(store, str) and store not in ("all", "end"):
        raise InputError(f"store={store!r} is unknown. Give 'all', 'end', or k to store every k-th step.")
    stride = 1 if store == "all" else steps if store == "end" else as_count(store, "store")
    if stride == 1:
        return clock, None
    kept = np.append(np.arange(0, steps, stride), steps)
    return replace(clock.take(kept if steps % stride else slice(None, None, stride)), stated_end=clock.stated_end), kept


def at_times(clock: Clock, subsampling: Sampling) -> tuple[Clock, Kept]:
    """The times of `subsampling`, and for each the position of the last time of `clock` that is not later."""
    if len(subsampling.clocks) > 1 or subsampling.random or subsampling.interpolation != "pt":
        raise InputError(
            "An ensemble's subsampling is one fixed grid, read at the previous tick. "
            "For any other, subsample each path: subsampling(ensemble[i], ...)."
        )
    (wanted,) = subsampling.clocks
    slack = max(rounding(clock.times), rounding(wanted.times))
    if wanted.start < clock.start - slack or wanted.end > clock.end + slack:
        raise InputError(
            f"subsampling runs from {wanted.start:g} to {wanted.end:g}, beyond the simulation's {clock.start:g} to "
            f"{clock.end:g}. Give it the same Initial and Terminal."
        )
    return wanted, clock.times.searchsorted(wanted.times + slack, side="right") - 1
