"""The laws of the lags from an event to its offspring."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyuima.arrays import Array
from pyuima.families.points.draws import Task
from pyuima.families.points.events import Rows

#: The cells on which a baseline that varies in time is bounded, and likewise a kernel.
CELLS = 512
#: A kernel has cells of geometric lengths too, down to this share of the longest lag.
SHORTEST_LAG = 1e-12


class InhibitionError(Exception):
    """An event lowers the intensity, so the process has no cluster form."""


class Exponential(NamedTuple):
    """The offspring of an exponential kernel, whose lags are drawn exactly."""

    mass: float
    rate: float

    def mass_within(self, lags: Array) -> Array:
        return -self.mass * np.expm1(-self.rate * lags)

    def lags_at(self, masses: Array) -> Array:
        return np.log1p(masses * (-1 / self.mass)) * (-1 / self.rate)

    def shares(self, lags: Array, owners: Rows) -> Array | None:
        return None


class Envelope:
    """Steps above a kernel, whichever path's parameters it has. Offspring are drawn from the steps and thinned."""

    def __init__(self, profile: Callable[..., Array], task: Task, longest: float) -> None:
        geometric = np.geomspace(SHORTEST_LAG * longest, longest, CELLS)
        self.profile, self.task = profile, task
        self.edges = np.union1d(geometric, np.linspace(0, task.span, CELLS))
        probes = np.interp(np.arange(0, len(self.edges) - 0.9, 0.5), np.arange(len(self.edges)), self.edges)
        values = profile([probes.clip(min=probes[1])], task.thetas.T[..., None])[0].reshape(-1, len(probes))
        if (values < -1e-9 * abs(values).max()).any() or not np.isfinite(values).all():
            raise InhibitionError
        tops = values.max(axis=0).clip(min=0)
        self.heights = task.margin * np.maximum(np.maximum(tops[:-1:2], tops[1::2]), tops[2::2])
        self.masses = np.append(0, (self.heights * np.diff(self.edges)).cumsum())

    def mass_within(self, lags: Array) -> Array:
        return np.interp(lags, self.edges, self.masses)

    def lags_at(self, masses: Array) -> Array:
        return np.interp(masses, self.masses, self.edges)

    def shares(self, lags: Array, owners: Rows) -> Array | None:
        cells = (self.edges.searchsorted(lags) - 1).clip(0, len(self.heights) - 1)
        return self.profile([lags.clip(min=self.edges[1] / 2)], self.task.theta_of(owners))[0] / self.heights[cells]
