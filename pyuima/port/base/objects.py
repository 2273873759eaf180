"""How R's objects are held in Python."""

from collections.abc import Callable, Mapping
from itertools import count
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyuima.display.result import Result

#: Whatever an R variable holds. Its kind is known only when the script runs, so a type checker cannot narrow it.
RValue: TypeAlias = Any
Vector = NDArray[RValue]
Function = Callable[..., RValue]
#: An item's name, or its position from 0 if it has none.
Key = str | int


def entries(x: RValue) -> dict[Key, RValue] | None:
    """The items of an R list, by name or else by position; None for anything else."""
    if isinstance(x, Mapping | Result):
        return {name: x[name] for name in x.keys()}  # noqa: SIM118
    return dict(zip(getattr(x, "_fields", count()), x, strict=False)) if isinstance(x, list | tuple) else None


def is_timed(x: RValue) -> bool:
    """Whether x is a time series. Names are text, and rows that have none are numbered with integers."""
    return isinstance(x, pd.Series | pd.DataFrame) and x.index.dtype.kind in "fmM"


def flatten(x: RValue) -> Vector:
    """The elements of x as a vector, column by column."""
    if (items := entries(x)) is not None:
        return np.concatenate([flatten(item) for item in items.values()] or [np.empty(0)])
    values = np.empty(0) if x is None else np.asarray(x).ravel(order="F")
    # pandas holds text as objects.
    is_text = values.dtype == object and pd.api.types.infer_dtype(values, skipna=False) == "string"
    return values.astype(str) if is_text else values
