"""The lags at which each pair is compared."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import TypeAlias

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.errors import DataError, InputError
from pyuima.highfreq.leadlag.contrast import LaggedPair, quanta_per_count
from pyuima.highfreq.pairs import pairs
from pyuima.highfreq.ticks import Scale, Ticks
from pyuima.highfreq.tuning import as_numbers, is_nested, one_each
from pyuima.inputs import Numbers
from pyuima.rlang.arguments import as_count

#: Lags as users give them: numbers in the data's unit of time, or durations.
Lags: TypeAlias = Numbers | timedelta | np.timedelta64 | pd.TimedeltaIndex | Sequence[timedelta]
#: The lags to try for all pairs of series, or a list of them for each pair.
Grid: TypeAlias = Lags | Sequence[Lags]

MOST_LAGS = 10**7


def lagged_pairs(
    series: Sequence[Ticks], from_: Lags, to: Lags, division: Numbers, grid: Grid | None, tol: float | None
) -> Iterator[tuple[LaggedPair, Array]]:
    """Each pair of series, with its ascending lags."""
    if len(series) < 2:
        raise DataError(f"A lead or lag needs two series, and there is only '{series[0].name}'.")
    couples, quanta = [(series[i], series[j]) for i, j in pairs(len(series))], quanta_per_count(series, tol)
    given = {"from_": from_, "to": to, "division": division, "grid": grid if is_nested(grid) else [grid]}
    columns = [one_each(value, len(couples), argument, "pairs of series") for argument, value in given.items()]
    for (first, second), (low, high, count, listed) in zip(couples, zip(*columns, strict=True), strict=True):
        lags = _even_grid(first, second, low, high, count) if listed is None else _listed_grid(listed, first.scale)
        yield LaggedPair.of(first, second, quanta), lags


def as_lags(value: Lags, scale: Scale, argument: str) -> Array:
    """Lags in the data's unit of time, from numbers or from durations."""
    given = np.asarray(value)
    index = pd.Index(given.ravel())
    if index.dtype.kind != "m":
        return as_numbers(value, argument)
    if not scale.seconds:
        raise InputError(f"{argument} is a duration, but the times of the data are plain numbers.")
    return as_numbers(index / pd.Timedelta(seconds=scale.seconds), argument).reshape(given.shape)


def _listed_grid(grid: Lags, scale: Scale) -> Array:
    lags = np.unique(as_lags(grid, scale, "grid"))
    if not np.isfinite(lags).all():
        raise InputError("grid must hold finite lags.")
    return lags


def _even_grid(first: Ticks, second: Ticks, from_: Lags, to: Lags, division: int) -> Array:
    """By default, twice as many lags as there are ticks, over all the shifts at which the two series meet."""
    low, high = as_lags(from_, first.scale, "from_").item(), as_lags(to, first.scale, "to").item()
    low = second.start - first.end if low == -np.inf else low
    high = second.end - first.start if high == np.inf else high
    if not low < high:
        raise InputError(f"from_ must be less than to, but they are {low:g} and {high:g}.")
    count = as_count(division, "division", least=2) if division else 2 * max(len(first.times), len(second.times)) + 1
    require_few_lags(count)
    lags = np.linspace(low, high, count)
    # A zero that rounding has missed would count as a lead or a lag.
    lags[np.abs(lags) < 4 * np.spacing(high - low)] = 0
    return lags


def require_few_lags(count: int) -> None:
    if count > MOST_LAGS:
        raise InputError(f"The grid would have {count:,} lags, and the limit is {MOST_LAGS:,}. Ask for fewer.")
