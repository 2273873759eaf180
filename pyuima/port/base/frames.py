"""Data frames, and the files that hold them."""

import io

import numpy as np
import pandas as pd

from pyuima.port.base.objects import Function, RValue, entries, flatten, is_timed
from pyuima.port.base.strings import make_name
from pyuima.port.base.structures import axis_names, keyed, names_of
from pyuima.port.base.vectors import items_of, recycled
from pyuima.rlang.generics import coef


def data_frame(
    *parts: RValue,
    row_names: RValue = None,
    check_names: bool = True,
    _stringsAsFactors: None = None,
    **columns: RValue,
) -> pd.DataFrame:
    """`data.frame`, in which a matrix or a list gives a column for each of its own, and short columns are repeated."""
    found: list[tuple[str | int, RValue]] = []
    for key, part in keyed(parts, columns):
        if entries(part) is not None or np.ndim(part) == 2:
            inner = items_of(part) if entries(part) is not None else [c for _, c in pd.DataFrame(part).items()]
            own, prefix = names_of(part), f"{key}." * (isinstance(key, str) and len(inner) > 1)
            stem = prefix or "X" * isinstance(key, int)
            numbered = [f"{stem}{k + 1}" for k in range(len(inner))] if stem else [key]
            found += zip(numbered if own is None else [prefix + name for name in own], inner, strict=True)
        elif part is not None:
            found.append((key, part))
        row_names = axis_names(part, 0) if row_names is None and entries(part) is None else row_names
    size = max((flatten(column).size for _, column in found), default=0)
    table = pd.DataFrame({k: recycled(column, (size,)) for k, (_, column) in enumerate(found)})
    table.columns = [make_name(name) if check_names else name for name, _ in found]
    return table.set_axis(flatten(row_names)) if row_names is not None and np.size(row_names) == size else table


def as_data_frame(x: RValue, row_names: RValue = None, *, _stringsAsFactors: None = None) -> pd.DataFrame:
    if entries(x) is not None or row_names is not None:
        return data_frame(x if entries(x) is not None else as_data_frame(x), row_names=row_names)
    table = pd.DataFrame(x if np.ndim(x) else [x]).rename(columns=make_name)
    return table.reset_index(drop=is_timed(x)) if is_timed(x) else table


def with_row(table: pd.DataFrame, row: RValue) -> pd.DataFrame:
    """`rbind` of a data frame, which may be empty, and a vector."""
    last = pd.DataFrame([recycled(row, table.shape[1:])], columns=table.columns) if table.size else pd.DataFrame([row])
    return pd.concat([table, last], ignore_index=True) if table.size else last


def column(table: RValue, name: str, otherwise: RValue) -> RValue:
    """What a name means within `with` or a formula: a column if there is one, and otherwise the variable."""
    return flatten(table[name]) if name in table else otherwise


def expand_grid(**columns: RValue) -> pd.DataFrame:
    """Every combination of the values, with the first column varying fastest."""
    grids = np.meshgrid(*map(flatten, columns.values()), indexing="ij")
    return pd.DataFrame({name: flatten(grid) for name, grid in zip(columns, grids, strict=True)})


def read_table(
    file: RValue = None,
    header: bool = False,
    sep: str = "",
    *,
    dec: str = ".",
    skip: int = 0,
    na_strings: RValue = "NA",
    row_names: RValue = None,
    comment_char: str = "",
    text: str | None = None,
    _stringsAsFactors: None = None,
) -> pd.DataFrame:
    table = pd.read_csv(
        file if text is None else io.StringIO(text),
        sep=sep or r"\s+",
        header=0 if header else None,
        decimal=dec,
        skiprows=int(skip),
        na_values=["", *flatten(na_strings)],
        keep_default_na=False,
        comment=comment_char or None,
        index_col=row_names - 1 if isinstance(row_names, int) else row_names,
    )
    return table.rename(columns=make_name)


def write_table(x: RValue, file: str, *, row_names: bool = True, _quote: None = None) -> None:
    table = as_data_frame(x)
    table = table if axis_names(table, 0) is not None else table.set_axis(x.index if is_timed(x) else table.index + 1)
    table.to_csv(file, index=row_names, na_rep="NA")


def by_rows(method: Function, x: RValue) -> RValue:
    """A pandas method that drops rows, applied to any vector, matrix or table."""
    if isinstance(x, pd.Series | pd.DataFrame):
        return method(x)
    return method(pd.DataFrame(x) if np.ndim(x) == 2 else pd.Series(flatten(x))).to_numpy(copy=True)


def na_omit(x: RValue) -> RValue:
    return by_rows(lambda rows: rows.dropna(), x)


def unique(x: RValue) -> RValue:
    return by_rows(lambda rows: rows.drop_duplicates(), x if np.ndim(x) == 2 else flatten(x))


def criteria(criterion: Function, **fits: RValue) -> pd.DataFrame:
    """`AIC` or `BIC` of several fits, with their numbers of parameters."""
    sizes, values = [len(coef(fit)) for fit in fits.values()], list(map(criterion, fits.values()))
    return pd.DataFrame({"df": sizes, criterion.__name__: values}, list(fits))
