"""A CARMA model's polynomials as arrays, and the second moments that they give."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.polynomial.polynomial import polyval

from pyuima.arrays import Array
from pyuima.errors import ParameterError
from pyuima.families.carma.model import CarmaInfo
from pyuima.families.companion.matrices import companion, exponential, is_stable, stationary_covariance
from pyuima.rlang.numbers import format_number


class Coefficients(NamedTuple):
    """Each has a first axis with an entry for each parameter vector."""

    #: ap, ..., a1.
    polynomial: Array
    #: The scale times b, with zeros up to the order p.
    loading: Array
    location: Array

    def autocovariance(self, lags: Array) -> Array:
        """An array (parameter vector, lag)."""
        with_state = stationary_covariance(self.polynomial) @ self.loading[..., None]
        decays = exponential(companion(self.polynomial)[:, None] * abs(lags)[:, None, None])
        return np.vecdot((decays @ with_state[:, None])[..., 0], self.loading[:, None])

    def spectrum(self, frequencies: Array) -> Array:
        """An array (parameter vector, frequency)."""
        points, monic = 2j * np.pi * frequencies, np.column_stack([self.polynomial, np.ones(len(self.loading))])
        return abs(polyval(points, self.loading.T) / polyval(points, monic.T)) ** 2

    def require_stationary(self, info: CarmaInfo) -> Self:
        """Refuse a first parameter vector that has no stationary law."""
        if not is_stable(self.polynomial)[0]:
            values = ", ".join(map("{} = {:g}".format, info.autoregressive[::-1], self.polynomial[0, ::-1]))
            largest = np.linalg.eigvals(companion(self.polynomial[0])).real.max()
            raise ParameterError(
                f"At {values} the process is not stationary: a root of a(z) has the real part "
                f"{format_number(max(largest, 0.0), 3)}, and all must be negative."
            )
        return self


class Layout:
    """Where the coefficients stand in parameter vectors with these names."""

    def __init__(self, info: CarmaInfo, names: Sequence[str]) -> None:
        parts = info.autoregressive, info.moving_average, info.scale, info.location
        self.info = info
        self.polynomial, self.weights, self.scale, self.location = (
            np.array([*map(names.index, own)], int) for own in parts
        )

    def __call__(self, thetas: Array) -> Coefficients:
        loading = np.zeros((len(thetas), self.info.p))
        loading[:, : self.info.q + 1] = thetas[:, self.weights]
        if len(self.scale):
            loading *= thetas[:, self.scale]
        return Coefficients(thetas[:, self.polynomial], loading, thetas[:, self.location].sum(axis=1))
