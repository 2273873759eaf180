"""A law whose parameters have names but no values yet, as a model or a prior holds it."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.errors import ParameterError, quoted
from pyuima.laws.law import Law


@dataclass(frozen=True, repr=False)
class ParametricLaw(ABC):
    """Immutable, hashable and picklable. `at` gives the numeric law."""

    #: The names of the parameters, in order of first appearance.
    parameters: tuple[str, ...]
    dimension: int

    @property
    def bounds(self) -> dict[str, tuple[float, float]]:
        """The ends of each parameter's own range, where it is known. `at` also checks rules that tie several."""
        return {}

    def at(self, values: Mapping[str, Any]) -> Law:
        """The law at these values, among which other names are ignored. Outside its range: a `ParameterError`."""
        if missing := [name for name in self.parameters if name not in values]:
            raise ParameterError(f"There is no value for {quoted(missing)}, used in the law {self}.")
        return self.law([values[name] for name in self.parameters])

    @abstractmethod
    def law(self, values: list[Any]) -> Law:
        """The law at values given in the order of `parameters`."""

    @property
    def broadcasts(self) -> bool:
        """Whether `law` takes an array for each parameter, and so stands for many laws at once."""
        return False

    def exists(self, values: Array) -> NDArray[np.bool_]:
        """For each column of `values` (parameter, law), whether it is in range."""
        if (count := values.shape[1]) == 1 or (count > 1 and self.broadcasts):
            with contextlib.suppress(ParameterError):
                self.law(list(values if count > 1 else values.ravel()))
                return np.ones(count, bool)
        if count < 2:
            return np.zeros(count, bool)
        return np.concatenate([self.exists(half) for half in np.array_split(values, 2, axis=1)])

    def draw_each(self, generator: np.random.Generator, values: Array) -> Array:
        """A draw for each column of `values` (parameter, law), as an array (law, component)."""
        if self.broadcasts:
            return self.law(list(values)).draw(generator, values.shape[1])[:, None]
        distinct, which = np.unique(values, axis=1, return_inverse=True)
        draws = np.empty((values.shape[1], self.dimension))
        for i, own in enumerate(distinct.T):
            rows = np.flatnonzero(which == i)
            draws[rows] = self.law(list(own)).draw(generator, len(rows)).reshape(len(rows), -1)
        return draws


@dataclass(frozen=True, repr=False)
class FixedLaw(ParametricLaw):
    """A law without parameters: a frozen scipy distribution."""

    fixed: Law

    def law(self, values: list[Any]) -> Law:
        return self.fixed

    def __repr__(self) -> str:
        return repr(self.fixed)
