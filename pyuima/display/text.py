"""Tables and summaries in R's layout."""

from typing import Any

import pandas as pd

from pyuima.rlang.numbers import format_numbers
from pyuima.rlang.records import NamedList


class Summary(NamedList):
    """What `summary` returns: it prints as `text`, and its entries hold the numbers."""

    def __init__(self, text: str, /, **entries: Any) -> None:
        super().__init__(**entries)
        self.__dict__["text"] = text

    def __repr__(self) -> str:
        return self.text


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
