"""Sequences, recycling and other rules of R's vectors."""

import math

import numpy as np
import pandas as pd

import pyuima
from pyuima.errors import InputError
from pyuima.model.yuima import Data, Yuima
from pyuima.port.base.conditions import NotAsInRError
from pyuima.port.base.objects import RValue, Vector, entries, flatten, is_timed
from pyuima.rlang.random import runif

#: How far short of its end a sequence may fall through rounding and still reach it.
FUZZ = 1e-10


def is_matrix(x: RValue) -> bool:
    """Whether x has a `dim` in R. One series may or may not: a simulated path has, and `ts(1:3)` has not."""
    if is_timed(x) and x.ndim == 1:
        raise NotAsInRError("R may hold this series as a vector or as a matrix: use NROW(), NCOL() or as.matrix().")
    return entries(x) is None and np.ndim(x) > 1


def dim(x: RValue) -> RValue:
    if isinstance(x, Yuima | Data):
        return pyuima.dim(x)
    if not is_matrix(x):
        raise NotAsInRError("This is not a matrix, so R counts its rows and columns as NULL: use NROW() or NCOL().")
    return np.shape(x)


def as_numeric(x: RValue) -> Vector:
    """`as.numeric`, which counts dates in days."""
    values = flatten(x)
    values = values - np.datetime64(0, "D") if values.dtype.kind == "M" else values
    is_duration = values.dtype.kind == "m"
    return values / np.timedelta64(1, "D") if is_duration else pd.to_numeric(values, "coerce").astype(float)


def as_times(x: Vector) -> Vector:
    """The index of a time series: dates, or else doubles, since integers number the rows of a table."""
    return x if x.dtype.kind in "mM" else x.astype(float)


def items_of(x: RValue) -> list[RValue]:
    """What a loop over x gives: the items of a list, or else the elements."""
    if isinstance(x, pd.DataFrame) or is_timed(x):
        raise NotAsInRError("R may take this table or series by columns or by elements: apply as.numeric() first.")
    return list(flatten(x) if (items := entries(x)) is None else items.values())


def length(x: RValue) -> int:
    if isinstance(x, Yuima | Data):
        return pyuima.length(x)
    return len(flatten(x) if (items := entries(x)) is None else items)


def lengths_of(x: RValue) -> Vector:
    return pyuima.lengths(x) if isinstance(x, Yuima | Data) else np.array([*map(length, items_of(x))])


def complete(x: RValue) -> RValue:
    """x, checked to have no NA: comparing one gives NA in R, but False in NumPy."""
    if np.count_nonzero(pd.isna(x)):
        raise NotAsInRError("A value is NA or NaN, where R gives NA and NumPy False. Drop or fill such values.")
    return x


def colon(first: float, last: float) -> Vector:
    """`first:last`, which counts down if `last` is the smaller."""
    return first + np.arange(int(abs(last - first) + 1e-7) + 1) * (1 if last >= first else -1)


def upto(first: int, last: float) -> range:
    """The positions `first:last` of a loop. If there are none, R would run it backwards, which is refused."""
    if last < first - 1e-7:
        raise NotAsInRError(f"R would run this loop backwards, over {first}:{last}. Use range() if it should not run.")
    return range(first, math.floor(last + 1e-7) + 1)


def seq(first: RValue, last: RValue = None, by: RValue = None, count: float | None = None) -> Vector:
    """`seq`, which includes `last` and never passes it. One argument is an end, or a vector to number."""
    if count is not None and by is None and first is not None and last is not None:
        return np.linspace(first, last, math.ceil(count))
    by, start = 1 if by is None else by, 1 if first is None else first
    if count is not None:
        offsets = by * np.arange(math.ceil(count))
        return start + offsets if last is None else last - offsets[::-1]
    if last is None:
        return colon(1, flatten(first)[0]) if length(first) == 1 else np.arange(1, length(first) + 1)
    first = start
    steps = (last - first) / by if last != first else 0
    if steps < 0:
        raise InputError(f"A step of {by} does not lead from {first} to {last}.")
    values = first + np.arange(int(steps + FUZZ) + 1) * by
    return values if values.dtype.kind == "i" else np.minimum(values, last) if by > 0 else np.maximum(values, last)


def recycled(x: RValue, shape: tuple[int, ...]) -> Vector:
    return np.resize(flatten(x), math.prod(shape)).reshape(shape, order="F")


def matrix(x: RValue, nrow: float | None = None, ncol: float | None = None, byrow: bool = False) -> Vector:
    """`matrix`, which fills by columns and repeats the values as often as needed."""
    size = flatten(x).size
    rows = int(nrow) if nrow is not None else math.ceil(size / int(ncol or 1))
    columns = int(ncol) if ncol is not None else math.ceil(size / rows)
    return recycled(x, (columns, rows)).T if byrow else recycled(x, (rows, columns))


def conform(*operands: RValue) -> list[RValue]:
    """Operands paired as R pairs them: by position, with short ones repeated and vectors running down columns."""
    timed = [x for x in operands if is_timed(x)]
    if any(not x.index.equals(timed[0].index) for x in timed):
        raise NotAsInRError("These series have different times: align them, or take their values with np.asarray().")
    arrays = [np.asarray(x) for x in operands]
    largest = max(arrays, key=lambda x: (not x.size, x.ndim == 2 and x.size > 1, x.size, x.ndim))
    if any(x.size > largest.size > 0 or (x.ndim == 2 and x.size > 1 and x.shape != largest.shape) for x in arrays):
        raise InputError(f"Arrays of shapes {' and '.join(str(x.shape) for x in arrays)} do not conform.")
    paired = [recycled(1 * x if x.dtype == bool else x, largest.shape) for x in arrays]
    labelled = [x for x in (*timed, *operands) if isinstance(x, pd.Series | pd.DataFrame) and x.shape == largest.shape]
    return [labelled_like(labelled[0], x) for x in paired] if labelled else paired


def truths(test: np.ufunc, *operands: RValue) -> RValue:
    """A comparison or a logical operation as 1, 0 or, where its outcome depends on an NA, NaN."""
    values = [np.asarray(x, dtype=float) for x in conform(*operands)]
    is_open = np.isnan(values).any(axis=0)
    if test in (np.logical_and, np.logical_or):
        is_open &= test(*np.nan_to_num(values, nan=0)) != test(*np.nan_to_num(values, nan=1))
    return np.where(is_open, np.nan, test(*values))[()]


def is_true(x: RValue) -> bool:
    return length(x) == 1 and flatten(x).dtype == bool and bool(flatten(x)[0])


def ifelse(test: RValue, yes: RValue, no: RValue) -> RValue:
    """`ifelse` for a test that holds 1, 0 or NaN."""
    chosen = np.where(test, *(recycled(x, np.shape(test)) for x in (yes, no)))
    return labelled_like(test, (np.where(pd.isna(test), np.nan, chosen) if np.any(pd.isna(test)) else chosen)[()])


def rep(x: RValue, times: RValue = 1, length_out: RValue = None, each: RValue = 1) -> RValue:
    """`rep`, which repeats the whole vector for one count, and each element for several."""
    counts, order = flatten(times).astype(int), np.repeat(np.arange(length(x)), int(each))
    if length_out is not None:
        return taken(x, np.resize(order, int(length_out)))
    return taken(x, np.tile(order, counts) if counts.size == 1 else np.repeat(order, counts))


def taken(x: RValue, where: Vector | slice) -> RValue:
    """The items or elements at positions from 0, with their names but not their times."""
    if (items := entries(x)) is not None:
        keys = np.array(list(items), dtype=object)[where]
        return [items[key] for key in keys] if isinstance(x, list | tuple) else {key: items[key] for key in keys}
    return x.iloc[where] if isinstance(x, pd.Series) and not is_timed(x) else flatten(x)[where]


def order(*keys: RValue, decreasing: bool = False) -> Vector:
    """The positions from 1 that sort by the first key, then by the next. Text is sorted as in most locales."""
    table = pd.DataFrame(dict(enumerate(map(flatten, keys))))
    for name, column in table.select_dtypes(exclude=["number", "bool", "datetime", "timedelta"]).items():
        table[name] = column.str.lower() + " " + column.str.swapcase()
    return table.sort_values(list(table), ascending=not decreasing, kind="stable").index.to_numpy() + 1


def sort(x: RValue, decreasing: bool = False) -> RValue:
    return taken(x, order(x, decreasing=decreasing)[: np.count_nonzero(pd.notna(flatten(x)))] - 1)


def labelled_like(model: RValue, values: RValue) -> RValue:
    return type(model)(values, *model.axes) if isinstance(model, pd.Series | pd.DataFrame) else values


def differences(x: RValue, lag: int = 1, differences: int = 1, *, kind: str = "") -> RValue:
    """`diff`, which keeps names and times, and pads an xts series with NA."""
    lag, x = int(lag), x if isinstance(x, pd.Series | pd.DataFrame) else np.atleast_1d(x)
    for _ in range(int(differences)):
        if isinstance(x, pd.Series | pd.DataFrame):
            x = (1 * x).diff(lag).iloc[lag * (kind != "xts") :]
        else:
            x = as_numeric(x) if x.dtype.kind == "M" else 1 * x
            x = x[lag:] - x[:-lag]
    return x


def rounded(x: RValue, digits: float = 6, significant: bool = False) -> RValue:
    """`round` or `signif`, to the nearest decimal. NumPy scales first, and so takes 0.15 to 0.2."""

    def nearest(number: float) -> float:
        return float(f"{number:.{max(1, int(digits))}g}") if significant else round(float(number), int(digits))

    if digits == 0 and not significant:
        return np.round(x)
    return labelled_like(x, np.vectorize(nearest, otypes=[float])(np.asarray(x))[()])


def sample(x: RValue, size: float | None = None, replace: bool = False) -> Vector:
    """`sample` with equal probabilities, drawing R's own numbers by rejection from 16 random bits at a time."""
    values = flatten(x)
    is_count = values.size == 1 and values.dtype.kind in "if" and values[0] >= 1
    pool = list(colon(1, values[0]) if is_count else values)
    chosen = []
    for _ in range(len(pool) if size is None else int(size)):
        if not pool:
            raise InputError("A sample without replacement cannot be larger than the population.")
        bits, position = (len(pool) - 1).bit_length(), len(pool)
        while position >= len(pool):
            pieces = (runif(bits // 16 + 1) * 65536).astype(">u2")
            position = int.from_bytes(pieces.tobytes()) % 2**bits
        chosen.append(pool[position])
        if not replace:
            pool[position] = pool[-1]
            pool.pop()
    return np.array(chosen)
