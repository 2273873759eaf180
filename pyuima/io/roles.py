"""Which of a file's columns hold time, which names the subjects, and which hold the values."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pyuima.errors import quoted, suggestion
from pyuima.io.cells import Cells, Texts
from pyuima.io.sources import FileError
from pyuima.io.spellings import names_time
from pyuima.io.times import date_parts, is_hour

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


def named_columns(cells: Cells, given: Columns | bool, option: str) -> list[str]:
    """The columns that an option names, by any row of the header. Case does not matter where it leaves no doubt."""
    header, found = cells.layout.header, []
    for key in [] if given is False else [given] if isinstance(given, str | int | np.integer) else given:
        alike = [name for name in header.names if str(key).strip().lower() in map(str.lower, header.spellings(name))]
        if isinstance(key, int | np.integer) and -len(header.names) <= key < len(header.names):
            found.append(header.names[key])
        elif key in header.names or (alike and (len(alike) == 1 or option == "columns")):
            found += [str(key)] if key in header.names else alike
        else:
            raise FileError(f"The file has no column {key!r}. {suggestion(str(key), header.names)}", option)
    return list(dict.fromkeys(found))


def headed_ids(cells: Cells) -> list[str]:
    """The columns that are headed as subjects, tracks or tickers, and that sort the rows into groups."""
    return [
        name
        for name, kind in cells.kinds.items()
        if (_ID_NAME.fullmatch(name) or (kind == "text" and SYMBOL_NAME.fullmatch(name))) and _makes_groups(cells, name)
    ]


def headed_kinds(cells: Cells) -> list[str]:
    return [name for name in cells.kinds if _KIND_NAME.fullmatch(name) and _makes_groups(cells, name)]


def _makes_groups(cells: Cells, name: str) -> bool:
    """Whether a column holds several labels or whole numbers, which recur."""
    if cells.kinds[name] not in ("text", "number"):
        return False
    labels = pd.unique(cells[name])
    if cells.kinds[name] == "text":
        return 1 < len(labels) < len(cells) + bool(SYMBOL_NAME.fullmatch(name))
    return 1 < len(labels) <= len(cells) / 2 and all(re.fullmatch(r"(\d+([.,]0*)?)?", label) for label in labels)


def time_columns(cells: Cells, taken: list[str], ids: list[str], date_format: str | None, alone: bool) -> list[str]:
    """The columns of time, which are not among those `taken`. `alone` says that no column of values is needed."""
    free = [name for name in cells.holding("number", "text") if name not in (*taken, *ids)]
    clock = cells.holding("time of day")[:1]
    if dated := cells.holding("date")[:1]:
        return dated if ":" in next(cells.filled(dated[0])) else dated + (clock or list(filter(is_hour, free))[:1])
    if (parts := date_parts(free)) or clock:
        return [*parts.values(), *clock]
    named = [name for name in free if names_time(name)]
    if cells.layout.header.commented:
        named = [name for name in named if _in_order(cells, name, ids[:1])]
    if len(named) > 1:
        raise FileError(f"Time could be in any of {quoted(named)}. Name the time column.", "time")
    if named and cells.kinds[named[0]] == "text" and not date_format:
        raise FileError(
            f"'{named[0]}' holds {next(cells.filled(named[0]))[:60]!r}, which is not a known spelling of a date. Give "
            "the date format, or say that there is no time column.",
            "date_format",
        )
    numeric = [name for name in cells.holding("number") if name not in ids]
    if not named and (alone or len(numeric) > 1):
        likely = [name for name in numeric if _TIME_WORD.search(name)] + numeric[:1]
        named = [name for name in likely if name in free and _in_order(cells, name, ids[:1])][:1]
        if named == numeric[:1] and len(numeric) > 2 and numeric[1] in free and _makes_groups(cells, named[0]):
            return _within_groups(cells, *numeric[:3])
    return named or (cells.layout.names[:1] if date_format else [])


def _within_groups(cells: Cells, first: str, second: str, third: str) -> list[str]:
    """Time, where the first column stands still for a while: that may be a year, or a subject with times of its own."""
    if _plain(cells, first).between(1000, 2200).all() and _plain(cells, second).isin(range(1, 13)).all():
        daily = pd.MultiIndex.from_arrays([cells[first], cells[second]]).has_duplicates
        return [first, second, third] if daily else [first, second]
    return [second if _in_order(cells, second, [first]) else first]


def _plain(cells: Cells, name: str) -> pd.Series:
    return pd.to_numeric(pd.Series([cell.replace(",", ".") for cell in cells[name]], dtype=object), errors="coerce")


def _in_order(cells: Cells, name: str, groups: list[str]) -> bool:
    values = _plain(cells, name)
    steps = values.groupby(cells[groups[0]]).diff() if groups else values.diff()
    return bool((steps > 0).any() != (steps < 0).any())


def id_column(cells: Cells, times: pd.Index, headed: list[str], taken: list[str]) -> str | None:
    """The column that tells a long table's series apart: its heading says so, or it explains the course of time."""
    in_order = times.is_monotonic_increasing or times.is_monotonic_decreasing
    repeats = 0 if times.is_unique else int(times.duplicated().sum())
    if not headed and in_order and not repeats:
        return None
    stacked = 3 * repeats >= len(times)

    def repeats_within(name: str) -> int:
        return int(pd.MultiIndex.from_arrays([times, cells[name]]).duplicated().sum())

    def explains_time(name: str) -> bool:
        if not in_order and _starts_again_with(cells[name], times):
            return True
        # Numbers such as a trade's size part a few repeated times by chance, but not all of very many.
        return repeats_within(name) < repeats if cells.kinds[name] == "text" else stacked and not repeats_within(name)

    others = (name for name in cells.layout.names if name not in taken and _makes_groups(cells, name))
    if found := headed or list(filter(explains_time, others)):
        return min(found, key=repeats_within)
    if stacked and not in_order:
        raise FileError(
            f"The times start again at line {cells.lines[times.duplicated().argmax()]}, so the file holds several "
            "series. Name the column that tells them apart, or save each in a file of its own.",
            "id",
        )
    return None


def _starts_again_with(labels: Texts, times: pd.Index) -> bool:
    """Whether each label's rows stand together, and time goes back at most changes of label and nowhere else."""
    changes, returns = labels[1:] != labels[:-1], times[1:] < times[:-1]
    together = changes.sum() == len(pd.unique(labels)) - 1
    return bool(together and not (returns & ~changes).any() and 2 * returns.sum() > changes.sum())


def value_columns(cells: Cells, taken: list[str]) -> list[str]:
    """The columns of numbers, less the row numbers that R and pandas write under an empty name."""
    chosen = [name for name in cells.holding("number") if name not in taken]
    first, header = cells.layout.names[0], cells.layout.header
    if chosen[1:] and chosen[0] == first and header.rows and header.is_unnamed(first):
        chosen = chosen[1:] if all(map(str.isdigit, cells[first])) else chosen
    if not chosen:
        raise FileError(f"The file has no column of numbers beside time. It has {quoted(cells.kinds)}.", "columns")
    return chosen


def unread_notes(cells: Cells, taken: list[str]) -> list[str]:
    """A note for each column that may have been meant as numbers, and is not read as such."""
    notes = []
    for name in cells.holding("text", "empty"):
        first = next(cells.filled(name), "")
        if name not in taken and (re.match(r"\W*\d", first) if first else not cells.layout.header.is_unnamed(name)):
            notes.append(
                f"The column '{name}' was left out: it holds {f'text, as {first!r:.40}' if first else 'nothing'}."
            )
    return notes
