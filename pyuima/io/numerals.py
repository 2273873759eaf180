"""Columns of text as numbers."""

import contextlib
import re
from collections.abc import Iterable, Sequence

import numpy as np

from pyuima.arrays import Array
from pyuima.io.cells import Cells
from pyuima.io.sources import FileError
from pyuima.io.spellings import MINUS_SIGNS, UNSTORED, number_pattern

_NINES = re.compile(r"-?9{2,}(\.9+)?|-9(\.9+)?")
#: Fewer values than this do not show that another is out of their range.
_FEWEST_VALUES = 10


def decimal_marks(cells: Cells, names: Sequence[str]) -> dict[str, str]:
    """Each column's decimal mark: the one that its own numbers show, or else those of the other columns."""
    shown = {name: _mark_shown(cells[name]) for name in names}
    if all(shown.values()):
        return shown
    marks = {*shown.values(), *(_mark_shown(cells[name]) for name in cells.holding("number") if name not in shown)}
    usual = "".join(marks) if len(marks - {""}) == 1 else ""
    return {name: mark or usual or _usual_mark(cells, name) for name, mark in shown.items()}


def _mark_shown(column: Iterable[str]) -> str:
    """The mark of the first number that can be read in only one way."""
    for cell in column:
        if "." in cell or "," in cell:
            marks = [mark for mark in ".," if number_pattern(mark).fullmatch(cell)]
            if len(marks) == 1:
                return marks[0]
    return ""


def _usual_mark(cells: Cells, name: str) -> str:
    """A point, where that is safe: 1,234 is always in doubt, and so is 1.234 between semicolons."""
    points_too = cells.layout.delimiter == ";" and len(cells.layout.names) > 1
    for row, cell in enumerate(cells[name]):
        if ("," in cell or (points_too and "." in cell)) and number_pattern(".").fullmatch(cell):
            raise FileError(
                f"{cells.place(cells[name], row)} in '{name}', whose mark could be a decimal mark or a thousands "
                "mark. Give the file's decimal mark, '.' or ','.",
                "decimal",
            )
    return "."


def numbers(cells: Cells, name: str, decimal: str) -> Array:
    """A column's values, with NaN for the missing. 5% is 0.05, and (5) is -5, as in a spreadsheet."""
    column, values = cells[name], np.full(len(cells), np.nan)
    rows = np.flatnonzero(column.astype(bool))
    texts = column[rows]
    try:
        values[rows] = texts if decimal == "." else [float(cell.replace(".", "|").replace(",", ".")) for cell in texts]
    except ValueError:
        for row in rows.tolist():
            values[row] = _adorned(cells, name, row, decimal)
    return values


def _adorned(cells: Cells, name: str, row: int, decimal: str) -> float:
    cell = cells[name][row]
    if cell.lower() in cells.layout.missing:
        return np.nan
    if not number_pattern(decimal).fullmatch(cell):
        if cell == UNSTORED:
            raise FileError(
                f"Line {cells.lines[row]} has a formula with no stored value in '{name}'. Open the workbook in a "
                "spreadsheet program and save it, or choose other columns."
            )
        raise FileError(
            f"{cells.place(cells[name], row)} in '{name}', which is not a number with the decimal mark '{decimal}'. "
            "Correct it, list it as missing, or choose other columns.",
            "missing",
        )
    digits = re.search(r"[\d.]+([eE][-+]?\d+)?", re.sub(rf"[^\deE+{decimal}-]", "", cell).replace(",", "."))
    sign = -1 if re.search(rf"^\D*[-({MINUS_SIGNS}]|-$", cell) else 1
    return sign * float(digits[0] if digits else "inf") / (100 if "%" in cell else 1)


def readings(cells: Cells, name: str, decimal: str, codes: Iterable[str]) -> Array:
    """A column's values less the `codes` for a missing one, so that -999 also stands for -999.00."""
    values = numbers(cells, name, decimal)
    for code in codes:
        with contextlib.suppress(ValueError):
            values[values == float(code.replace(",", "."))] = np.nan
    return values


def require_no_code(cells: Cells, name: str, values: Array, preamble: Sequence[str]) -> None:
    """Refuse an extreme value that lies apart from the rest, and is all nines or is called missing above the table."""
    known = values[~np.isnan(values)]
    declared = [
        float(number)
        for line in preamble
        if re.search("(?i)missing|no.?data|fill.?value", line)
        for number in re.findall(r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?", line)
    ]
    for extreme in (known.min(), known.max()) if len(known) else ():
        if extreme not in declared and not _NINES.fullmatch(f"{extreme:.15g}"):
            continue
        rest = known[known != extreme]
        if len(rest) >= _FEWEST_VALUES and (np.abs(rest - extreme).min() > np.ptp(rest) or extreme < 0 <= rest.min()):
            raise FileError(
                f"{cells.place(cells[name], (values == extreme).argmax())} in '{name}', whose other values run from "
                f"{rest.min():g} to {rest.max():g}. If it stands for no value, list {extreme:.15g} as missing. If it "
                "is a true value, list 'none'.",
                "missing",
            )
