"""Which of a file's columns hold time, and which hold the values."""

import re
from typing import Any

import numpy as np

from pyuima.errors import quoted, suggestion
from pyuima.io.cells import Cells
from pyuima.io.layout import Layout, names_time
from pyuima.io.sources import FileError

_SYMBOL_NAME = re.compile("sym(bol)?|ticker|ric|isin|stock|asset|instrument|security|series|name|id", re.IGNORECASE)


def named_columns(layout: Layout, given: Any, option: str) -> list[str]:
    """The columns that an option names. Case does not matter where it leaves no doubt."""
    names, found = list(layout.kinds), []
    for key in [] if given is False else [given] if np.isscalar(given) else given:
        alike = [name for name in names if name.lower() == str(key).strip().lower()]
        if isinstance(key, int | np.integer) and -len(names) <= key < len(names):
            found.append(names[key])
        elif key in names or len(alike) == 1:
            found.append(str(key) if key in names else alike[0])
        else:
            raise FileError(f"The file has no column {key!r}. {suggestion(str(key), names)}", option)
    return list(dict.fromkeys(found))


def time_columns(cells: Cells, chosen: list[str], date_format: str | None) -> list[str]:
    layout = cells.layout
    if dated := layout.holding("date")[:1] + layout.holding("time of day")[:1]:
        return dated[:1] if ":" in _first_cell(cells, dated[0]) else dated
    named = [name for name in layout.holding("number", "text") if names_time(name) and name not in chosen]
    if len(named) > 1:
        raise FileError(f"Time could be in any of {quoted(named)}. Name the time column.", "time")
    if date_format:
        return named or list(layout.kinds)[:1]
    if named and layout.kinds[named[0]] == "text":
        raise FileError(
            f"'{named[0]}' holds {_first_cell(cells, named[0])[:60]!r}, which is not a known spelling of a "
            "date. Give the date format, or say that there is no time column.",
            "date_format",
        )
    numeric = layout.holding("number")
    if named or len(numeric) < 2 or numeric[0] in chosen:
        return named
    first = cells.values(f"TRY_CAST(replace({cells.column(numeric[0])}, ',', '.') AS DOUBLE)").compressed()
    rises, falls = (first[1:] > first[:-1]).any(), (first[1:] < first[:-1]).any()
    return numeric[:1] if rises != falls else []


def _first_cell(cells: Cells, name: str) -> str:
    return cells.first(cells.column(name), f"{cells.column(name)} IS NOT NULL") or ""


def value_columns(layout: Layout, clock: list[str]) -> list[str]:
    """The columns of numbers, less the row numbers that R and pandas write under an empty name."""
    numeric = [name for name in layout.holding("number") if name not in clock]
    if not (chosen := [name for name in numeric if name not in layout.unnamed] or numeric):
        raise FileError(f"The file has no column of numbers beside time. It has {quoted(layout.kinds)}.", "columns")
    return chosen


def symbol_columns(cells: Cells, times_repeat: bool) -> list[str]:
    """The column that tells a long table's series apart, if it is one: times repeat, or the heading says so."""
    texts = cells.layout.holding("text")
    named = [name for name in texts if _SYMBOL_NAME.fullmatch(name)]
    varied = [name for name in named if cells.first(f"min({cells.column(name)}) < max({cells.column(name)})", "true")]
    return (varied or (texts if times_repeat else []))[:1]
