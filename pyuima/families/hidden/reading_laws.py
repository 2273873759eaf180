"""The laws of a model's readings, as numbers."""

import contextlib
import functools
from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from pyuima.arrays import Array
from pyuima.codegen.source import array_function, numpy_function
from pyuima.errors import ParameterError
from pyuima.laws.families.readings import Rounded
from pyuima.laws.law import Law
from pyuima.laws.table import Family, builder_of
from pyuima.model.hidden import HiddenModel

#: A value, or an array of them, for each state or each parameter.
Entries = Iterable[ArrayLike]


class ReadingLaws:
    """States, times and parameters broadcast with each other. Where a law does not exist, a reading has no density."""

    def __init__(self, model: HiddenModel) -> None:
        self.model = model
        groups = [model.states, [model.time], model.symbols]
        self._arguments = [numpy_function(groups, reading.arguments) for reading in model.readings]

    @np.errstate(all="ignore")
    def law(self, series: int, states: Entries, times: ArrayLike, theta: Entries) -> tuple[Law, ArrayLike]:
        """The law of one of the readings, and where it exists. Elsewhere it has arbitrary arguments."""
        reading, family = self.model.readings[series], Family(self.model.readings[series].law)
        exists, arguments = np.ones((), bool), {}
        for name, value in zip(reading.names, self._arguments[series](states, [np.asarray(times)], theta), strict=True):
            # Only the square of a normal error's standard deviation matters, and it may be zero.
            is_sd, allowed = reading.is_normal and name == "sd", family.range(name)
            value = np.abs(value) if is_sd else np.asarray(value, float)
            is_inside = np.isfinite(value) if is_sd else (allowed.low <= value) & (value <= allowed.high)
            exists, arguments[name] = exists & is_inside, np.where(is_inside, value, 1.0)
        with contextlib.suppress(ParameterError):
            return builder_of(reading.law[1:])(**arguments), exists
        return builder_of("norm")(), np.False_

    @np.errstate(all="ignore")
    def log_density(self, values: Array, states: Entries, times: ArrayLike, theta: Entries) -> Array:
        """Of all the readings together. The first axis of `values` is the series, and one that is NaN adds nothing."""
        total = np.zeros(())
        for series, value in enumerate(values):
            law, exists = self.law(series, states, times, theta)
            density = np.where(exists, law.log_density(value), -np.inf)
            total = total + np.where(np.isnan(value), 0.0, np.where(np.isnan(density), -np.inf, density))
        return total

    @np.errstate(all="ignore")
    def moments(
        self, series: int, states: Entries, times: ArrayLike, theta: Entries, sharpest: bool = False
    ) -> tuple[Array, Array]:
        """The mean and variance. For a law that has none, the median and a variance from the quartiles.

        The `sharpest` variance of a rounded reading is that before the rounding, which is the width of its edges.
        """
        law, exists = self.law(series, states, times, theta)
        mean, variance = law.mean, law.sd**2 if sharpest and isinstance(law, Rounded) else law.variance
        if not np.isfinite(variance).any():
            mean, variance = law.quantile(0.5), (law.quantile(0.75) - law.quantile(0.25)) ** 2 / 16
        return np.where(exists, mean, np.nan), np.where(exists, variance, np.nan)

    def draws(self, states: Array, times: ArrayLike, theta: Entries, generator: np.random.Generator) -> Array:
        """From states (state, ...), the readings (series, ...). They are NaN where the law does not exist."""
        drawn = np.empty((len(self.model.readings), *states.shape[1:]))
        for series in range(len(drawn)):
            law, exists = self.law(series, states, times, theta)
            drawn[series] = np.where(exists, law.draw(generator, states.shape[1:]), np.nan)
        return drawn


reading_laws = functools.lru_cache(maxsize=64)(ReadingLaws)


def first_moments(model: HiddenModel, theta: Array, time: Array | float = 0.0) -> tuple[Array, Array]:
    """The mean (state, ...) and covariance (state, state, ...) of the start that a model states."""
    d, entries = model.equation_number, _first_moments(model)([time], theta)
    return entries[:d], entries[d:].reshape(d, d, *entries.shape[1:])


@functools.lru_cache(maxsize=64)
def _first_moments(model: HiddenModel) -> Callable[..., Array]:
    assert model.xinit_covariance is not None
    return array_function([[model.time], model.symbols], [*model.xinit, *model.xinit_covariance])
