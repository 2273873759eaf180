"""What is to be simulated, and its division into batches of paths and windows of steps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.doubts import Doubt
from pyuima.model.model import Model
from pyuima.numerics.blocks import slices
from pyuima.observations.clock import Clock
from pyuima.rlang.random import generator


@dataclass(frozen=True, eq=False)
class Job:
    """Checked input to `engine.run`. An array's last axis is the path, of length 1 if all paths share the values."""

    model: Model
    #: (parameter, path), in the order of `model.names`.
    theta: Array
    #: (equation, path).
    start: Array
    #: Path p is stepped through the times `origin[p] + stretch[p] * grid.times`, which are made a window at a time.
    grid: Clock
    #: The length of each step of `grid`.
    steps: Array
    #: The positions in `grid` that are stored, in order; None for all.
    kept: NDArray[np.intp] | None = None
    paths: int = 1
    origin: Array | float = 0.0
    stretch: Array | float = 1.0
    #: (noise, step, path), in place of random increments.
    increment_W: Array | None = None
    increment_L: Array | None = None
    #: For each equation, the size of the region in which the tamed scheme leaves the coefficients as they are.
    extent: Array | float = 1.0
    #: None for all the machine's cores.
    threads: int | None = None
    #: The warning to give if the paths show no graver fault.
    caution: Doubt | None = None

    @cached_property
    def varied(self) -> bool:
        """Whether paths have parameters, initial states or times of their own."""
        return max(self.theta.shape[1], self.start.shape[1], np.size(self.origin), np.size(self.stretch)) > 1


@dataclass(frozen=True, eq=False)
class Batch:
    """Paths that are advanced together. Its arrays have a column for each path if the job is varied, else one."""

    job: Job
    columns: slice
    #: The steps that are taken at a time.
    window_steps: int = 1
    #: Whether the job is large enough for numba.
    compiled: bool = False

    @property
    def width(self) -> int:
        return int(self.columns.stop - self.columns.start)

    @cached_property
    def rng(self) -> np.random.Generator:
        """Seeded, when first used, from the stream under which the batch runs."""
        return generator()

    @cached_property
    def theta(self) -> Array:
        return self._own(self.job.theta)

    @cached_property
    def start(self) -> Array:
        return self._own(self.job.start)

    @cached_property
    def origin(self) -> Array:
        return self._own(np.atleast_1d(self.job.origin))

    @cached_property
    def stretch(self) -> Array:
        return self._own(np.atleast_1d(self.job.stretch))

    @cached_property
    def windows(self) -> list[slice]:
        return slices(len(self.job.steps), self.window_steps)

    def times(self, window: slice) -> Array:
        """(time, path): the start of each step, and the end of the last."""
        return self.origin + self.stretch * self.job.grid.take(slice(window.start, window.stop + 1)).times[:, None]

    def steps(self, window: slice) -> Array:
        """(step, path)."""
        return self.stretch * self.job.steps[window, None]

    def _own(self, values: Array) -> Array:
        if not self.job.varied:
            return values
        return np.broadcast_to(values, (*values.shape[:-1], self.job.paths))[..., self.columns]
