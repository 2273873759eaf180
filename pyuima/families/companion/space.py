"""A parameter space whose ridges are straight in the logarithms of rates and scales."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.estimation.space.parameter_space import ParameterSpace

#: No step changes a logarithm by more than this, which a draw of a parameter that the data hardly determine might.
MOST_GROWTH = 5.0


@dataclass(frozen=True, eq=False)
class LogarithmicSpace(ParameterSpace):
    #: With a larger standard error of a logarithm, a maximum may well have rivals.
    firm_error: ClassVar[float] = math.inf

    def positive_combinations(self) -> tuple[Array, NDArray[np.bool_]]:
        """An invertible matrix whose rows combine the parameters, and which of those combinations are positive."""
        return np.eye(len(self.names)), self.box.lower >= 0

    @cached_property
    def _coordinates(self) -> tuple[Array, Array, NDArray[np.bool_]]:
        matrix, is_positive = self.positive_combinations()
        return matrix.T, np.asarray(np.linalg.inv(matrix).T, float), is_positive

    @property
    def is_curved(self) -> bool:
        return True

    def moved(self, theta: Array, steps: Array) -> Array:
        forth, back, is_positive = self._coordinates
        here, moves = theta @ forth, steps @ forth
        is_scaled = is_positive & (here > 0)
        growths = (moves / np.where(is_scaled, here, np.inf)).clip(-MOST_GROWTH, MOST_GROWTH)
        return np.where(is_scaled, here * np.exp(growths), here + moves) @ back

    def shifted(self, theta: Array, start: Array, end: Array) -> Array:
        """`theta`, moved as from `start` to `end`: by at most a factor of 2 in each positive combination."""
        forth, back, is_positive = self._coordinates
        here, before, after = np.array([theta, start, end]) @ forth
        ratios = np.nan_to_num(after / before, nan=1.0).clip(0.5, 2)
        return (np.where(is_positive, here * ratios, here + after - before) @ back).clip(*self.box)

    def logarithm_slopes(self, theta: Array) -> Array:
        """An array (parameter, combination), with zeros for the combinations that have no logarithm."""
        forth, _, is_positive = self._coordinates
        here = theta @ forth
        return forth / np.where(is_positive & (here > 0), here, np.inf)
