"""What a simulation of a point process is asked for, and what it gives."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import ModelError
from pyuima.families.points.events import History, Rows
from pyuima.families.points.model import PointProcess


class BoundExceededError(Exception):
    """An intensity rose above the bound that was read off its values at a few times."""


def explosion(count: float, time: float) -> ModelError:
    return ModelError(
        f"The simulation would pass {count:.2g} events by time {time:.6g}. If the branching ratio is 1 or more, the "
        "process explodes: weaken the kernel. Otherwise shorten the time or lower nsim."
    )


@dataclass(frozen=True, eq=False)
class Task:
    model: PointProcess
    #: Distinct rows of parameters, in the order of `model.names`.
    thetas: Array
    #: Each path's row of `thetas`.
    which: Rows
    #: The states at the start.
    start: Array
    #: The model's time at the start.
    origin: float
    #: The times since then at which the covariates move. The first is 0, and the last is the end.
    grid: Array
    #: What has happened up to the start, if anything.
    past: History | None = None
    #: A bound on an intensity is this many times the greatest value that was seen.
    margin: float = 1.05

    @property
    def paths(self) -> int:
        return len(self.which)

    @property
    def span(self) -> float:
        return float(self.grid[-1])

    def theta_of(self, owners: Rows) -> Array:
        """The parameters of these paths, (parameter, path), or those of all if they share them."""
        return self.thetas[0] if len(self.thetas) == 1 else self.thetas[self.which[owners]].T


class Arrivals(NamedTuple):
    """The events of one counter, in any order."""

    times: Array
    #: Each one's path.
    owners: Rows
    #: (event, state): the states just after each, or None if they are those of the grid and its counter rises by 1.
    states: Array | None = None
    sizes: Array | None = None

    def take(self, rows: Rows | slice) -> "Arrivals":
        return Arrivals(*(None if part is None else part[rows] for part in self))  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class Draws:
    task: Task
    #: For each counter.
    arrivals: list[Arrivals]
    #: (time, state, path) on the task's grid, if there are covariates. The counters' entries mean nothing.
    covariates: Array | None

    def at(self, kept: Rows) -> Array:
        """The states at these sorted places of the grid, as (time, state, path)."""
        task, shape = self.task, (len(kept), self.task.model.equation_number, self.task.paths)
        states = np.empty(shape) if self.covariates is None else self.covariates[kept]
        for state, own in zip(task.model.intensity.counters, self.arrivals, strict=True):
            cells = task.grid[kept].searchsorted(own.times) * task.paths + own.owners
            rises = np.bincount(cells, own.sizes, (len(kept) + 1) * task.paths).reshape(-1, task.paths)
            states[:, state] = task.start[state] + rises[:-1].cumsum(axis=0)
        return states

    @cached_property
    def _by_path(self) -> list[Arrivals]:
        return [own.take(own.owners.argsort(kind="stable")) for own in self.arrivals]

    def rows(self, path: int) -> tuple[Array, Array]:
        """One path's times since the start and its states: at the ends, at its events, and where covariates move."""
        task, counters, arrivals = self.task, self.task.model.intensity.counters, self.arrivals
        if task.paths > 1:
            arrivals = [own.take(slice(*own.owners.searchsorted([path, path + 1]))) for own in self._by_path]
        fixed = task.grid[[0, -1]] if self.covariates is None else task.grid
        times = np.concatenate([fixed[:-1], *(own.times for own in arrivals), fixed[-1:]])
        if len(task.start) == 1 and arrivals[0].sizes is None:
            times.sort()
            counts = np.arange(task.start[0], task.start[0] + len(times) - 0.5)
            counts[-1] -= 1
            return times, counts[:, None]
        values, first = np.zeros((len(task.start), len(times))), len(fixed) - 1
        if self.covariates is not None:
            values[:] = self.covariates[fixed.searchsorted(times, "right") - 1, :, path].T
        order = times.argsort()
        for own in arrivals:
            if own.states is not None:
                values[:, first : first + len(own.times)] = own.states.T
            first += len(own.times)
        values = values if self.covariates is None else values[:, order]
        kinds = np.arange(-1, len(arrivals) + 1, dtype=np.int8).repeat(
            [len(fixed) - 1, *(len(own.times) for own in arrivals), 1]
        )[order]
        for kind, (state, own) in enumerate(zip(counters, arrivals, strict=True)):
            values[state] = kinds == kind
            if own.sizes is not None:
                values[state, kinds == kind] = own.sizes[own.times.argsort()]
            values[state, 0] += task.start[state]
            values[state].cumsum(out=values[state])
        return times[order], values.T
