"""Which of a file's columns hold time, which names the subjects, and which hold the values."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pyuima.errors import quoted, suggestion
from pyuima.io.sources import FileError
from pyuima.io.spellings import TIME_NAME
from pyuima.io.table import Table
from pyuima.io.times import PART_NAMES, headed_parts, is_in_order

#: Columns, by name or by position from 0.
Columns = str | int | Sequence[str | int]

_ID_NAME = re.compile(
    r"(?i)(.*[ _.-])?id|(track|traj(ectory)?|particle|subj(ect)?|patient|animal|permno)([ _.]?(id|no|n°))?"
)
#: Headings that name subjects only over text: a column of numbers called "stock" is a series.
SYMBOL_NAME = re.compile("(?i)sym(bol)?|ticker|ric|isin|stock|asset|instrument|security|series|name|country|station")
#: Headings that name the kinds of event, in a file that is read for its times alone.
_KIND_NAME = re.compile(r"(?i)(.*[ _.-])?(kind|type|side|category|component)|event")
_TIME_WORD = re.compile(r"(?i)(^|[\W_])(t|time|timestamp|date|epoch|unix|frame)($|[\W_])")


def named_columns(table: Table, given: Columns | bool | None, option: str) -> list[str]:
    """The columns that an option names, by any row of the header. Case does not matter where it leaves no doubt."""
    names, found = table.layout.names, []
    for key in (
        [] if isinstance(given, bool | None) else [given] if isinstance(given, str | int | np.integer) else given
    ):
        wanted = str(key).strip().lower()
        alike = [name for name in names if wanted in map(str.lower, [name, *table.layout.headings(name)])]
        if isinstance(key, int | np.integer) and -len(names) <= key < len(names):
            found.append(names[key])
        elif key in names or len(alike) == 1 or (alike and option == "columns"):
            found += [str(key)] if key in names else alike
        else:
            raise FileError(f"The file has no column {key!r}. {suggestion(str(key), names)}", option)
    return list(dict.fromkeys(found))


def headed_ids(table: Table, of_events: bool) -> list[str]:
    """The columns that are headed as subjects, tracks or tickers, or as kinds of event, and that group the rows."""
    symbols = [] if of_events else list(filter(SYMBOL_NAME.fullmatch, table.holding("text")))
    headed = [
        name for name in table.kinds if name in symbols or (_KIND_NAME if of_events else _ID_NAME).fullmatch(name)
    ]
    return [name for name in headed if _makes_groups(table, name)]


def _makes_groups(table: Table, name: str) -> bool:
    """Whether a column holds several labels or whole numbers, which recur."""
    if table.kinds[name] == "text":
        return 1 < table.values(name).nunique(dropna=False) < len(table) + bool(SYMBOL_NAME.fullmatch(name))
    is_whole = table.kinds[name] == "number" and (_plain(table, name).dropna() % 1 == 0).all()
    return is_whole and 1 < _plain(table, name).nunique() <= len(table) / 2


def _plain(table: Table, name: str) -> pd.Series:
    values = table.values(name)
    return values if values.dtype.kind in "iuf" else pd.to_numeric(values.map(str).str.replace(",", "."), "coerce")


def _runs_in_order(table: Table, name: str, groups: list[str]) -> bool:
    values = _plain(table, name)
    steps = values.groupby(table.values(groups[0]), dropna=False).diff() if groups else values.diff()
    return bool((steps > 0).any() != (steps < 0).any())


def time_columns(table: Table, taken: list[str], ids: list[str], date_format: str | None, alone: bool) -> list[str]:
    """The columns of time, which are not among those `taken`. `alone` says that no column of values is needed."""
    free = [name for name in table.holding("number", "text") if name not in (*taken, *ids)]
    clock = table.holding("time of day")[:1]
    if dated := table.holding("date")[:1]:
        clock = clock or [name for name in free if re.fullmatch(PART_NAMES["H"][0], name)][:1]
        return dated if clock and ":" in table.samples[dated[0]][0] else dated + clock
    if (parts := headed_parts(free)) or clock:
        return [*parts.values(), *clock]
    named = list(filter(TIME_NAME.fullmatch, free))
    named = [name for name in named if not table.layout.commented or _runs_in_order(table, name, ids)]
    if len(named) > 1:
        raise FileError(f"Time could be in any of {quoted(named)}. Name the time column.", "time")
    if named and table.kinds[named[0]] == "text" and not date_format:
        reason = "which is not a known spelling of a date. Give the date format, or say that there is no time column."
        table.require(table.texts(named[0]) != table.samples[named[0]][0], named[0], reason, "date_format")
    numeric = [name for name in table.holding("number") if name not in ids]
    if not named and (alone or len(numeric) > 1):
        likely = [*filter(_TIME_WORD.search, numeric), *numeric[:1]]
        named = [name for name in likely if name in free and _runs_in_order(table, name, ids)][:1]
        if named == numeric[:1] and len(numeric) > 2 and numeric[1] in free and _makes_groups(table, named[0]):
            # A first column that stands still for a while may be a year, or a subject with times of its own.
            first, second = _plain(table, numeric[0]), _plain(table, numeric[1])
            if first.between(1000, 2200).all() and second.isin(range(1, 13)).all():
                return numeric[: 3 if (12 * first + second).duplicated().any() else 2]
            return numeric[1:2] if _runs_in_order(table, numeric[1], named) else named
    return named or (table.layout.names[:1] if date_format else [])


def id_column(table: Table, times: pd.Index, headed: list[str], taken: list[str]) -> str | None:
    """The column that tells a long table's series apart: its heading says so, or it explains the course of time."""
    in_order, repeats = is_in_order(times), 0 if times.is_unique else int(times.duplicated().sum())
    if not headed and in_order and not repeats:
        return None
    stacked = 3 * repeats >= len(times)

    def repeats_within(name: str) -> int:
        return int(pd.MultiIndex.from_arrays([times, table.values(name)]).duplicated().sum())

    def explains_time(name: str) -> bool:
        labels, distinct = pd.factorize(table.values(name), use_na_sentinel=False)
        changes, returns = np.diff(labels) != 0, times[1:] < times[:-1]
        # Each label's rows stand together, and time goes back at most changes of label and nowhere else.
        together = changes.sum() == len(distinct) - 1
        if together and not in_order and not (returns & ~changes).any() and 2 * returns.sum() > changes.sum():
            return True
        # Numbers such as a trade's size part a few repeated times by chance, but not all of very many.
        return repeats_within(name) < repeats if table.kinds[name] == "text" else stacked and not repeats_within(name)

    others = (name for name in table.kinds if name not in taken and _makes_groups(table, name))
    if found := headed or list(filter(explains_time, others)):
        return min(found, key=repeats_within)
    if stacked and not in_order:
        raise FileError(
            f"The times start again at line {table.lines[times.duplicated().argmax()] + 1}, so the file holds several "
            "series. Name the column that tells them apart, or save each in a file of its own.",
            "id",
        )
    return None


def value_columns(table: Table, taken: list[str]) -> list[str]:
    """The columns of numbers, less the row numbers that R and pandas write under an empty name. Others are noted."""
    layout, chosen = table.layout, [name for name in table.holding("number") if name not in taken]
    if chosen[1:] and layout.header and not any(layout.headings(first := layout.names[0])):
        chosen = [name for name in chosen if name != first or table.values(first).dtype.kind != "i"]
    if not chosen:
        raise FileError(f"The file has no column of numbers beside time. It has {quoted(table.kinds)}.", "columns")
    for name in table.holding("text", "empty"):
        if table.kinds[name] == "empty" and any(layout.headings(name)):
            layout.notes.append(f"The column '{name}' was left out: it holds nothing.")
        elif table.kinds[name] == "text" and name not in taken and re.match(r"\W*\d", cell := table.samples[name][0]):
            layout.notes.append(f"The column '{name}' was left out: it holds text, as {cell!r:.40}.")
    return chosen
