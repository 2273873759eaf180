"""Columns of text as numbers."""

from collections.abc import Sequence

import numpy as np

from pyuima.arrays import Array
from pyuima.io.cells import Cells, literal
from pyuima.io.sources import FileError
from pyuima.io.spellings import MINUS_SIGNS, number_pattern


def _is_number(column: str, decimal: str) -> str:
    return f"regexp_full_match({column}, {literal(number_pattern(decimal))})"


def decimal_marks(cells: Cells, names: Sequence[str]) -> dict[str, str]:
    """Each column's decimal mark: the one that its own numbers show, or else those of the other columns."""
    shown = {name: _mark_shown(cells, cells.column(name)) for name in names}
    if all(shown.values()):
        return shown
    others = [_mark_shown(cells, cells.column(name)) for name in cells.layout.holding("number") if name not in shown]
    marks = {*shown.values(), *others} - {""}
    usual = marks.pop() if len(marks) == 1 else ""
    return {name: mark or usual or _usual_mark(cells, name) for name, mark in shown.items()}


def _mark_shown(cells: Cells, column: str) -> str:
    """The mark of the first number that can be read in only one way."""
    point, comma = _is_number(column, "."), _is_number(column, ",")
    marked = f"contains({column}, '.') OR contains({column}, ',')"
    return cells.first(f"if({point}, '.', ',')", f"CASE WHEN {marked} THEN {point} != {comma} END") or ""


def _usual_mark(cells: Cells, name: str) -> str:
    """A point, where that is safe: 1,234 is always in doubt, and so is 1.234 between semicolons."""
    column = cells.column(name)
    doubtful = "[.,]" if cells.layout.delimiter == ";" and len(cells.layout.kinds) > 1 else ","
    if place := cells.place(column, f"regexp_matches({column}, '{doubtful}') AND {_is_number(column, '.')}"):
        raise FileError(
            f"{place} in '{name}', whose mark could be a decimal mark or a thousands mark. "
            "Give the file's decimal mark, '.' or ','.",
            "decimal",
        )
    return "."


def numbers(cells: Cells, name: str, decimal: str) -> Array:
    """A column's values, with NaN for the missing. 5% is 0.05, and (5) is -5, as in a spreadsheet."""
    column = cells.column(name)
    pointed = column if decimal == "." else f"replace(replace({column}, '.', '|'), ',', '.')"
    digits = f"regexp_extract(regexp_replace({pointed}, '[^0-9.eE+-]', '', 'g'), '[0-9.]+([eE][-+]?[0-9]+)?')"
    sign = f"if(regexp_matches({column}, '^[^0-9]*[-({MINUS_SIGNS}]|-$'), -1, 1)"
    adorned = f"{sign} * TRY_CAST({digits} AS DOUBLE) / if(contains({column}, '%'), 100, 1)"
    value = f"coalesce(TRY_CAST({pointed} AS DOUBLE), CASE WHEN {_is_number(column, decimal)} THEN {adorned} END)"
    values = cells.values(value)
    if np.ma.is_masked(values) and (place := cells.place(column, f"{column} IS NOT NULL AND {value} IS NULL")):
        raise FileError(
            f"{place} in '{name}', which is not a number with the decimal mark '{decimal}'. "
            "Correct it, list it as missing, or choose other columns.",
            "missing",
        )
    return values.filled(np.nan)
