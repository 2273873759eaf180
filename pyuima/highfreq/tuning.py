"""Checks of the tuning values that users give."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import InputError
from pyuima.inputs import Matrix, Numbers
from pyuima.rlang.arguments import argument_names

Estimate = TypeVar("Estimate")

#: A number or a vector for all series, or a list with one of these for each series.
PerSeries: TypeAlias = Numbers | Sequence[Numbers]
#: A number for all pairs of series, one for each series (a pair takes the mean), or a matrix.
PerPair: TypeAlias = Numbers | Matrix


def tuned(method: Callable[..., Estimate], subject: object, arguments: Mapping[str, object]) -> Estimate:
    """Call a method from a table on `subject`, with those of the user's `arguments` that its signature names."""
    return method(subject, **{name: arguments[name] for name in argument_names(method)[1:]})


def as_numbers(value: object, argument: str) -> Array:
    try:
        numbers = np.asarray(value, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{argument} must be numeric, not {value!r}.") from None
    if not numbers.size or np.isnan(numbers).any():
        raise InputError(f"{argument} must have a value and no NaN, not {value!r}.")
    return numbers


def positive(value: object, argument: str, below: float = np.inf, or_zero: bool = False) -> float:
    """One number above zero and under `below`."""
    number = as_numbers(value, argument)
    if number.size != 1 or not (0 < number.item() < below or (or_zero and number.item() == 0)):
        least = "a number of at least 0" if or_zero else "a positive number"
        raise InputError(f"{argument} must be {least}{f' below {below:g}' * (below < np.inf)}, not {value!r}.")
    return number.item()


def is_nested(value: object) -> bool:
    """Whether `value` is what R would write as a list of vectors."""
    return isinstance(value, list | tuple) and any(np.ndim(entry) for entry in value)


def one_each(value: Any, count: int, argument: str, owners: str = "series") -> list[Any]:
    """One entry for each of `count` owners; a shorter list is repeated, as in R."""
    entries = list(value) if isinstance(value, list | tuple) or np.ndim(value) else [value]
    if not 0 < len(entries) <= count:
        raise InputError(f"{argument} has {len(entries)} entries for {count} {owners}.")
    return [entries[position % len(entries)] for position in range(count)]


def pair_values(value: PerPair, count: int, argument: str) -> Array:
    """A positive value for each pair of series, from one number, a matrix, or the means of a value per series."""
    values = as_numbers(value, argument)
    if values.ndim < 2:
        values = np.tile(one_each(values, count, argument), (count, 1))
    if values.shape != (count, count) or not np.all((values > 0) & np.isfinite(values)):
        raise InputError(f"{argument} must be a positive number, {count} of them, or a {count} x {count} matrix.")
    return (values + values.T) / 2


def tabulated(function: Callable[[float], float], points: Array, argument: str) -> Array:
    """A user's function at `points`. It gets one number at a time, so it may use `min`, `max` and `if`."""
    if not callable(function):
        raise InputError(f"{argument} must be a function of one number, not {function!r}.")
    values = np.fromiter(map(function, points.tolist()), float, len(points))
    if not np.isfinite(values).all():
        raise InputError(f"{argument} is not finite at {points[~np.isfinite(values)][0]:g}.")
    return values
