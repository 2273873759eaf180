"""Joining vectors, matrices and lists, with their names."""

import itertools
from typing import NamedTuple

import numpy as np
import pandas as pd

import pyuima
from pyuima import Data, Model, Yuima
from pyuima.port.base.conditions import NotAsInRError
from pyuima.port.base.objects import Function, Key, RValue, Vector, entries, flatten, is_timed
from pyuima.port.base.strings import as_character
from pyuima.port.base.vectors import items_of, length, recycled
from pyuima.rlang import generics
from pyuima.verbs import summary


class Named(NamedTuple):
    """A part with a name, where Python allows no keyword."""

    name: str
    value: RValue


def keyed(parts: tuple[RValue, ...], named: dict[str, RValue]) -> list[tuple[Key, RValue]]:
    """Each part with its name, or else its position."""
    return [*(part if isinstance(part, Named) else (key, part) for key, part in enumerate(parts)), *named.items()]


def _names(x: RValue, axis: int = 0) -> list[str] | None:
    is_named = isinstance(x, pd.Series | pd.DataFrame) and x.axes[axis].inferred_type == "string"
    return list(x.axes[axis]) if is_named else None


def _alike(arrays: list[RValue]) -> list[RValue]:
    has_text = any(array.dtype.kind == "U" for array in arrays)
    return [as_character(array).reshape(array.shape, order="F") for array in arrays] if has_text else arrays


def _joined(parts: list[tuple[Key, RValue]]) -> RValue:
    """One vector of all the parts, with the names that R makes from theirs."""
    arrays, names = [], []
    for key, part in parts:
        prefix = key if isinstance(key, str) else ""
        arrays += [flatten(part)] if (size := flatten(part).size) else []
        own = _names(part) if isinstance(part, pd.Series) else None
        numbered = [f"{prefix}{k + 1}" for k in range(size)] if prefix and size > 1 else [prefix] * size
        names += [f"{prefix}.{name}" if prefix else name for name in own] if own else numbered
    values = np.concatenate(_alike(arrays) or [[]])
    return pd.Series(values, names) if any(names) else values


def combine(*parts: RValue, **named: RValue) -> RValue:
    """`c`, which gives a list if any part is one."""
    given = [(key, part) for key, part in keyed(parts, named) if part is not None]
    if all(entries(part) is None for _, part in given):
        return _joined(given) if given else None
    items: list[tuple[Key, RValue]] = []
    for key, part in given:
        inner = entries(part)
        elements = part.to_dict() if _names(part) else dict(enumerate(flatten(part)) if inner is None else inner)
        items += [(key, part)] if isinstance(key, str) else elements.items()
    if not any(isinstance(key, str) for key, _ in items):
        return [item for _, item in items]
    joined = {key if isinstance(key, str) else position: item for position, (key, item) in enumerate(items)}
    if len(joined) < len(items):
        raise NotAsInRError("These lists share a name, which a dict can hold only once.")
    return joined


def unlist(x: RValue) -> RValue:
    items = entries(x)
    return x if items is None else _joined([(key, unlist(item)) for key, item in items.items()])


def cbind(*parts: RValue, **named: RValue) -> RValue:
    """`cbind`, which repeats short vectors, skips empty ones and aligns time series."""
    if parts and isinstance(parts[0], Yuima | Data):
        return pyuima.cbind(*parts)
    given = [(key, part) for key, part in keyed(parts, named) if length(part) or np.ndim(part) == 2]
    if all(part is None for _, part in keyed(parts, named)):
        return None
    if sum(is_timed(part) for _, part in given) == len(given) > 0:
        keys = list(named) if not parts else None
        return pd.concat([part for _, part in given], axis="columns", keys=keys, sort=True)
    if not given:
        return np.empty((0, len(parts) + len(named)))
    rows = max([len(part) for _, part in given if np.ndim(part) == 2] or [length(part) for _, part in given])
    blocks = [np.asarray(part) if np.ndim(part) == 2 else recycled(part, (rows, 1)) for _, part in given]
    values = np.hstack(_alike(blocks))
    columns: list[str] = []
    for (key, part), block in zip(given, blocks, strict=True):
        own = _names(part, axis=1) if np.ndim(part) == 2 else [key] if isinstance(key, str) else None
        columns += own or [""] * block.shape[1]
    labelled = [part for _, part in given if isinstance(part, pd.Series | pd.DataFrame)]
    index = next((part.index for part in labelled if len(part) == rows and (_names(part) or is_timed(part))), None)
    return pd.DataFrame(values, index, columns if any(columns) else None) if labelled or named else values


def rbind(*parts: RValue, **named: RValue) -> RValue:
    def turned(part: RValue) -> RValue:
        if isinstance(part, Named):
            return Named(part.name, turned(part.value))
        return part.T if np.ndim(part) == 2 else flatten(part) if is_timed(part) else part

    if parts and isinstance(parts[0], Model):
        return pyuima.rbind(*parts)
    columns = cbind(*map(turned, parts), **{name: turned(part) for name, part in named.items()})
    return None if columns is None else columns.T


def simplify(results: RValue, names: RValue = None) -> RValue:
    """What `sapply` makes of its results: a vector, a matrix with a column for each, or else the list itself."""
    lengths = set(map(length, results))
    if len(lengths) != 1 or lengths == {0} or any(entries(result) is not None for result in results):
        return results if names is None else dict(zip(names, results, strict=True))
    if lengths == {1}:
        values = np.concatenate(_alike([flatten(result) for result in results]))
        return values if names is None else pd.Series(values, names)
    table = cbind(*(result if np.ndim(result) == 1 and _names(result) else flatten(result) for result in results))
    return table if names is None else pd.DataFrame(table).set_axis(names, axis="columns")


def apply(X: RValue, MARGIN: RValue, FUN: Function) -> RValue:
    """`apply` over the margins of a matrix or an array, whose parts are passed without their names."""
    values, axes = np.asarray(X) if np.ndim(X) > 1 else cbind(flatten(X)), flatten(MARGIN).astype(int) - 1
    values = np.moveaxis(values, axes.tolist(), range(len(axes)))
    if len(axes) > 1:
        shape = values.shape[: len(axes)]
        return np.reshape([flatten(FUN(values[cell])).item() for cell in np.ndindex(shape)], shape)
    return simplify(list(map(FUN, values)), _names(X, axes[0]) if np.ndim(X) == 2 else None)


apply_across = apply


def zipped(*parts: RValue) -> list[tuple[RValue, ...]]:
    """The arguments of each call of `mapply`, with the short ones repeated."""
    columns = list(map(items_of, parts))
    return list(itertools.islice(zip(*map(itertools.cycle, columns), strict=False), max(map(len, columns))))


def fold(f: Function, x: RValue, init: RValue = None, *, accumulate: bool = False) -> RValue:
    """`Reduce`."""
    results = list(itertools.accumulate(items_of(x), f, initial=init))
    if accumulate:
        return simplify(results) if set(map(length, results)) == {1} else results
    return results[-1] if results else None


def outer(X: RValue, Y: RValue, FUN: Function = np.multiply) -> Vector:
    shape = (*np.shape(np.atleast_1d(X)), *np.shape(np.atleast_1d(Y)))
    return recycled(FUN(np.tile(1.0 * flatten(X), length(Y)), np.repeat(flatten(Y), length(X))), shape)


def sweep(x: RValue, MARGIN: int, STATS: RValue, FUN: Function = np.subtract) -> RValue:
    return FUN(x, recycled(STATS, np.shape(x)) if MARGIN == 1 else recycled(STATS, np.shape(x)[::-1]).T)


def names_of(x: RValue) -> Vector | None:
    """`names`. The series in a list from `get_zoo_data` carry their own."""
    if isinstance(x, pd.DataFrame):
        return axis_names(x, 1)
    if (items := entries(x)) is None:
        return axis_names(x, 0)
    names = [(item.name if is_timed(item) else None) if isinstance(key, int) else key for key, item in items.items()]
    return np.array([name or "" for name in names]) if any(names) else None


def axis_names(x: RValue, axis: int, kind: str = "matrix") -> Vector | None:
    if kind == "table" and not _names(x, axis):
        return as_character(x.axes[axis].to_numpy() + 1)
    return np.array(names) if (names := axis < np.ndim(x) and _names(x, axis)) else None


def set_names(x: RValue, names: RValue, axis: int | None = None) -> RValue:
    """A copy of x after `names(x) <- names`, or with an axis after `rownames<-` or `colnames<-`."""
    names = None if names is None else list(as_character(flatten(names)))
    if axis is not None or isinstance(x, pd.DataFrame):
        table, axis = pd.DataFrame(x), 1 if axis is None else axis
        return table.set_axis(names or range(table.shape[axis]), axis=axis)
    if entries(x) is not None:
        return dict(zip(names, items_of(x), strict=True)) if names else items_of(x)
    return pd.Series(flatten(x), names) if names else flatten(x)


def describe(x: RValue) -> None:
    """`summary`, of numbers or of one of pyuima's results."""
    if isinstance(x, dict):
        print(x.get("summary", x))
    elif isinstance(x, np.ndarray | pd.Series | pd.DataFrame | float | int):
        print(pd.DataFrame(x if np.ndim(x) else [x]).describe())
    else:
        summary(x)


def summary_of(x: RValue) -> RValue:
    """The summary of one of pyuima's results, without printing it."""
    return generics.summary(x)


def matrix_product(x: RValue, y: RValue) -> RValue:
    """`x %*% y`, in which a vector is a row or a column, whichever fits."""
    x, y = np.atleast_1d(x), np.atleast_1d(y)
    y = y if y.ndim == 2 else y[:, None] if len(y) == x.shape[-1] else y[None]
    return (x if x.ndim == 2 else x[None] if len(x) == len(y) else x[:, None]) @ y


def crossprod(x: RValue, y: RValue = None, turned: bool = False) -> Vector:
    other = np.asarray(x if y is None else cbind(y).T if turned else cbind(y))
    return np.asarray(x).T @ (1.0 * other)


def diag(x: RValue, nrow: float | None = None) -> RValue:
    """`diag`: the diagonal of a matrix, the identity of a given size, or the matrix with a given diagonal."""
    if nrow is not None:
        return np.diag(recycled(x, (int(nrow),)))
    if isinstance(x, pd.DataFrame):
        return pd.Series(np.diag(x), x.index if x.index.equals(x.columns) else None)
    return np.eye(int(flatten(x)[0])) if np.size(x) == 1 and np.ndim(x) < 2 else np.diag(x)
