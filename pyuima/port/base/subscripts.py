"""R's indices: from 1, negative to leave out, logical with recycling, or names. `...` is an empty one."""

import math
import re
from typing import cast

import numpy as np
import pandas as pd

from pyuima.errors import InputError
from pyuima.estimation.fit import Fit
from pyuima.port.base.conditions import NotAsInRError
from pyuima.port.base.objects import RValue, Vector, entries, flatten, is_timed
from pyuima.port.base.strings import as_character
from pyuima.port.base.vectors import complete, items_of, labelled_like, length, recycled, taken


def positions(index: RValue, labels: RValue) -> Vector:
    """The positions from 0 that an index selects among `labels`. They may lie past the end."""
    if index is ...:
        return np.arange(len(labels))
    index = complete(flatten(index))
    if index.dtype.kind == "M":
        return np.flatnonzero(labels.isin(index))
    if index.dtype.kind in "OUT":
        return np.array([list(labels).index(name) for name in index], dtype=int)
    if index.dtype == bool:
        return np.flatnonzero(np.resize(index, max(len(labels), len(index))))
    if index.dtype.kind not in "iuf":
        raise InputError("An index must hold numbers, truth values or names.")
    index = index.astype(int)
    if not (index < 0).any():
        return index[index > 0] - 1
    if (index > 0).any():
        raise InputError("An index cannot mix positive and negative numbers.")
    return np.setdiff1d(np.arange(len(labels)), -index - 1)


def _axes(x: RValue) -> list[RValue]:
    return x.axes if isinstance(x, pd.Series | pd.DataFrame) else [range(size) for size in np.shape(x)]


def _cells(index: RValue, x: RValue) -> Vector:
    """The positions that one index selects among the elements of x, counted column by column."""
    if np.ndim(x) == 2 and np.shape(index)[1:] == (2,) and np.asarray(index).dtype != bool:
        return np.ravel_multi_index(tuple(np.asarray(index, dtype=int).T - 1), np.shape(x), order="F")
    return positions(index, x.index if isinstance(x, pd.Series) else range(0 if x is None else np.size(x)))


def pick(x: RValue, *indices: RValue, drop: bool = True) -> RValue:
    """`x[i]` or `x[i, j]`."""
    if (items := entries(x)) is not None:
        return taken(x, positions(indices[0], items))
    if len(indices) > 1:
        # A simulated path is a matrix of one column in R.
        return _pick_block(x.to_frame() if isinstance(x, pd.Series) else x, indices, drop)
    if is_timed(x) and isinstance(indices[0], str):
        first, *others = re.split("/|::", indices[0])
        return x.loc[first or None : [first, *others][-1] or None]
    if isinstance(x, pd.DataFrame) and is_timed(x):
        raise NotAsInRError("One index into several series means rows for a zoo but elements for a ts: give two.")
    index = indices[0]
    if np.ndim(index) < 2 and np.asarray(index).dtype.kind == "f":
        index = np.where(np.isnan(index), length(x) + 1, index)  # An NA selects NA, as a position past the end does.
    where, values = _cells(index, x), flatten(x)
    where = where[where < len(values)] if is_timed(x) else where  # A series has no time for a place past its end.
    if where.size and where.max() >= len(values):
        padded = np.append(values, np.nan)[np.minimum(where, len(values))]
        return padded if np.ndim(index) else padded[0]
    if np.ndim(indices[0]) == 0 and not isinstance(indices[0], bool | np.bool) and len(where) == 1:
        return values[where[0]]
    return x.iloc[where] if isinstance(x, pd.Series) else values[where]


def _pick_block(x: RValue, indices: tuple[RValue, ...], drop: bool) -> RValue:
    where = tuple(map(positions, indices, _axes(x)))
    block = x.iloc[where] if isinstance(x, pd.DataFrame) else x[np.ix_(*where)]
    if not drop or 1 not in block.shape:
        return block
    return np.asarray(block).item() if block.size == 1 else block.squeeze()


def pick_item(x: RValue, key: RValue) -> RValue:
    """`x[[key]]`."""
    if isinstance(x, pd.DataFrame):
        column = x.iloc[:, positions(key, x.columns).item()]
        return column if is_timed(x) else column.to_numpy()
    if isinstance(x, Fit):
        return cast(RValue, x)[key if isinstance(key, str) else int(key) - 1]
    if (items := entries(x)) is None:
        return pick(x, key)
    if isinstance(key, str):
        return items.get(key) if isinstance(x, dict | list | tuple) else x[key]
    return list(items.values())[positions(key, items).item()]


def field(x: RValue, name: str) -> RValue:
    """`x$name`, which completes a name that is the start of just one."""
    completions = [key for key in x if str(key).startswith(name)] if isinstance(x, dict | pd.DataFrame) else []
    return None if x is None else pick_item(x, completions[0] if len(completions) == 1 else name)


def put(x: RValue, value: RValue, *indices: RValue) -> RValue:
    """A copy of x after `x[i] <- value` or `x[i, j] <- value`. A vector grows, or changes its type, as needed."""
    if entries(x) is not None:
        keys = flatten(indices[0])
        keys = keys.tolist() if keys.dtype.kind == "U" else positions(keys, entries(x)) + 1
        items = items_of(value)
        for count, key in enumerate(keys):
            x = put_item(x, key, items[count % len(items)])
        return x
    if isinstance(indices[0], str) and len(indices) == 1:
        return pd.Series({**({} if x is None or not np.size(x) else x.to_dict()), indices[0]: flatten(value).item()})
    old, new = flatten(x), flatten(value)
    if len(indices) > 1:
        where = flatten(np.ravel_multi_index(np.ix_(*map(positions, indices, _axes(x))), np.shape(x), order="F"))
    else:
        # R passes over an NA in the index when it assigns a single value.
        is_gapped = new.size == 1 and flatten(indices[0]).dtype.kind == "f" and np.ndim(indices[0]) == 1
        where = _cells(np.nan_to_num(indices[0]) if is_gapped else indices[0], x)
        if (mask := flatten(indices[0])).dtype == bool and len(mask) > max(len(old), where.max(initial=-1) + 1):
            raise NotAsInRError("A logical index is longer than the vector, which R would pad with NA.")
    if "U" in (old.dtype.kind, new.dtype.kind):
        old, new = as_character(old), as_character(new)
    values = old.astype(np.result_type(old, new) if old.size else new.dtype)
    if (beyond := where.max(initial=-1) + 1 - len(old)) > 0:
        values = np.append(values, np.zeros(1, values.dtype) if beyond == 1 else np.full(beyond, np.nan))
    values[where] = recycled(new, where.shape)
    if beyond > 0 and isinstance(x, pd.Series) and not is_timed(x):
        return pd.Series(values, [*x.index, *[""] * beyond])
    if beyond > 0 and (np.ndim(x) == 2 or is_timed(x)):
        raise NotAsInRError("An index lies past the end of a matrix or a series, which R would turn into a vector.")
    return labelled_like(x, values.reshape(np.shape(x), order="F") if np.ndim(x) > 1 else values)


def put_item(x: RValue, key: RValue, value: RValue) -> RValue:
    """A copy of x after `x[[key]] <- value` or `x$key <- value`. NULL removes the item."""
    if value is None:
        if isinstance(key, str):
            return x.drop(columns=key) if isinstance(x, pd.DataFrame) else {k: x[k] for k in x or () if k != key}
        return pick(x, ..., -key, drop=False) if isinstance(x, pd.DataFrame) else pick(x, -key)
    if isinstance(x, pd.DataFrame):
        return x.assign(**{key if isinstance(key, str) else x.columns[int(key) - 1]: recycled(value, (len(x),))})
    if (items := {} if x is None else entries(x)) is None:
        return put(x, value, key)
    if isinstance(key, str):
        return {**items, key: value}
    if not isinstance(x, list | tuple | None):
        return {**items, list(items)[int(key) - 1]: value}
    grown = [*items.values(), *[None] * (int(key) - len(items))]
    grown[positions(key, grown).item()] = value
    return grown


def _rows(x: RValue, rows: slice) -> RValue:
    if entries(x) is not None:
        return taken(x, rows)
    return x.iloc[rows] if isinstance(x, pd.Series | pd.DataFrame) else np.atleast_1d(x)[rows]


def head(x: RValue, n: float = 6) -> RValue:
    return _rows(x, slice(math.floor(n)))


def tail(x: RValue, n: float = 6) -> RValue:
    """A count that is not whole is rounded up, where `head` rounds it down."""
    return _rows(x, slice(-math.ceil(n), None) if n else slice(0))
