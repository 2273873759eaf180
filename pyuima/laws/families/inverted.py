"""Laws whose density, distribution function and quantiles come from their characteristic function."""

import functools
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from pyuima.arrays import Array
from pyuima.laws.fourier import Complex, FourierTable
from pyuima.laws.law import Law, Size, Values

#: A characteristic function of u and of one number for each parameter.
Form = Callable[..., Complex]


@dataclass(frozen=True, eq=False)
class InvertedLaw(Law):
    @abstractmethod
    def form(self) -> tuple[Form, tuple[Values, ...]]:
        """The characteristic function, and this law's values of its parameters."""

    def characteristic(self, u: Values) -> np.ndarray:
        function, values = self.form()
        return function(np.asarray(u), *values)

    def log_density_inside(self, x: np.ndarray) -> Values:
        return np.log(self._looked_up(FourierTable.density, x))

    def cdf(self, q: ArrayLike) -> np.ndarray:
        return self._looked_up(FourierTable.cdf, q)

    def quantile(self, p: ArrayLike) -> np.ndarray:
        levels = np.asarray(p, float)
        inside = self._looked_up(FourierTable.quantile, levels).clip(*self.support)
        return np.select([levels == 0, levels == 1], list(self.support), inside)

    def draw(self, generator: Generator, size: Size) -> np.ndarray:
        return self._looked_up(FourierTable.quantile, generator.random(size))

    def _looked_up(self, method: Callable[[FourierTable, Array], Array], x: ArrayLike) -> Array:
        """Each distinct set of values takes a table of its own."""
        function, values = self.form()
        points, *columns = np.broadcast_arrays(np.asarray(x, float), *values)
        if all(np.size(value) == 1 for value in values):
            return method(_table(function, *(float(np.ravel(value)[0]) for value in values)), points)
        # Steps that differ by rounding alone share a table.
        fractions, exponents = np.frexp(np.reshape(columns, (len(columns), -1)))
        distinct, which = np.unique(np.ldexp(fractions.round(9), exponents), axis=1, return_inverse=True)
        results = np.empty(points.shape)
        for i, own in enumerate(distinct.T.tolist()):
            rows = which.reshape(points.shape) == i
            results[rows] = method(_table(function, *own), points[rows])
        return results


@functools.lru_cache(maxsize=32)
def _table(function: Form, *values: float) -> FourierTable:
    return FourierTable(lambda u: np.asarray(function(u, *values), complex))
