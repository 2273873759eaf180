"""Tables and paragraphs in R's layout."""

import pandas as pd

from pyuima.rlang.numbers import format_number, format_numbers

#: Larger tables are abridged, as pandas prints them.
MOST_ROWS = 12


def paragraphs(*parts: str | list[str]) -> str:
    """Parts set apart by blank lines. A list is a paragraph of lines, and an empty one is left out."""
    return "\n\n".join(part if isinstance(part, str) else "\n".join(part) for part in parts if part)


def value_text(value: object) -> str:
    if isinstance(value, float):
        return format_number(value)
    if isinstance(value, pd.DataFrame | pd.Series) and 0 < len(value) <= MOST_ROWS:
        return table_text(value) if isinstance(value, pd.DataFrame) else vector_text(value)
    return str(value)


def table_text(table: pd.DataFrame, digits: int = 7) -> str:
    """A table as R prints a matrix: row names to the left, each column formatted alike and set to the right."""
    labels = ["", *map(str, table.index)]
    columns = [[label.ljust(max(map(len, labels))) for label in labels]]
    for name, column in table.items():
        cells = [str(name), *(format_numbers(column, digits) if column.dtype.kind == "f" else map(str, column))]
        columns.append([cell.rjust(max(map(len, cells))) for cell in cells])
    return "\n".join(" ".join(row) for row in zip(*columns, strict=True))


def vector_text(vector: pd.Series, digits: int = 7) -> str:
    """A Series as R prints a named vector: names above values."""
    rows = [list(map(str, vector.index)), format_numbers(vector, digits)]
    width = max((len(cell) for row in rows for cell in row), default=0)
    return "\n".join("".join(f"{cell:>{width}} " for cell in row) for row in rows)
