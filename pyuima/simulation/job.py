"""What is to be simulated, and its division into batches of paths and windows of steps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.model.model import Model

#: The paths that share a random stream. It is fixed, so that results do not depend on the number of threads.
BATCH_PATHS = 512
#: The points (steps times paths) that are made at a time: few enough to stay in the processor's cache.
WINDOW_POINTS = 1 << 16


@dataclass(frozen=True, eq=False)
class Job:
    """Checked input to `engine.run`. An array's last axis is the path, of length 1 if all paths share the values."""

    model: Model
    #: (parameter, path), in the order of `model.names`.
    theta: Array
    #: (equation, path).
    start: Array
    #: Path p is stepped through the times `origin[p] + stretch[p] * grid`.
    grid: Array
    #: The length of each step of `grid`.
    steps: Array
    #: The positions in `grid` that are stored, in order; None for all.
    kept: NDArray[np.intp] | None = None
    paths: int = 1
    method: str = "euler"
    origin: Array | float = 0.0
    stretch: Array | float = 1.0
    #: (noise, step), in place of random increments.
    increment_W: Array | None = None
    increment_L: Array | None = None
    fractional_method: str = "WoodChan"

    @cached_property
    def varied(self) -> bool:
        """Whether paths have parameters, initial states or times of their own."""
        return max(self.theta.shape[1], self.start.shape[1], np.size(self.origin), np.size(self.stretch)) > 1


@dataclass(frozen=True, eq=False)
class Batch:
    """Paths that are advanced together. Its arrays have a column for each path if the job is varied, else one."""

    job: Job
    columns: slice
    #: None for a lone path, whose Brownian increments are R's.
    seed: np.random.SeedSequence | None = None

    @property
    def width(self) -> int:
        return int(self.columns.stop - self.columns.start)

    @cached_property
    def rng(self) -> np.random.Generator:
        from pyuima.rlang.random import generator

        return generator() if self.seed is None else np.random.Generator(np.random.SFC64(self.seed))

    @cached_property
    def theta(self) -> Array:
        return self._own(self.job.theta)

    @cached_property
    def start(self) -> Array:
        return self._own(self.job.start)

    @cached_property
    def windows(self) -> list[slice]:
        count, length = len(self.job.steps), WINDOW_POINTS // self.width
        return [slice(first, min(first + length, count)) for first in range(0, count, length)]

    def times(self, window: slice) -> Array:
        """(time, path): the start of each step, and the end of the last."""
        grid = self.job.grid[window.start : window.stop + 1, None]
        return self._own(self.job.origin) + self._own(self.job.stretch) * grid

    def steps(self, window: slice) -> Array:
        """(step, path)."""
        return self._own(self.job.stretch) * self.job.steps[window, None]

    def _own(self, values: Array | float) -> Array:
        if not self.job.varied:
            return np.asarray(values)
        return np.broadcast_to(values, (*np.shape(values)[:-1], self.job.paths))[..., self.columns]
