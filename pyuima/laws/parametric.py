"""A law whose parameters have names but no values yet, as a model or a prior holds it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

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


@dataclass(frozen=True, repr=False)
class FixedLaw(ParametricLaw):
    """A law without parameters: a frozen scipy distribution."""

    fixed: Law

    def law(self, values: list[Any]) -> Law:
        return self.fixed

    def __repr__(self) -> str:
        return repr(self.fixed)
