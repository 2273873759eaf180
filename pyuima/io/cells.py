"""A file's cells as text in DuckDB, where a million of them are converted at once."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pyuima.io.layout import Layout
from pyuima.io.sources import FileError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def literal(text: str) -> str:
    """`text` as an SQL string."""
    return "'" + text.replace("'", "''") + "'"


@dataclass(frozen=True)
class Cells:
    """The table `cells`, with a row for each line of data. Missing values are NULL."""

    connection: DuckDBPyConnection
    layout: Layout

    def __len__(self) -> int:
        return self.connection.execute("SELECT count(*) FROM cells").fetchall()[0][0]

    def column(self, name: str) -> str:
        """A column's name in SQL. The file's own names never reach a query."""
        return f"c{list(self.layout.kinds).index(name)}"

    def values(self, expression: str) -> np.ma.MaskedArray:
        return np.ma.asarray(self.connection.execute(f"SELECT {expression} AS v FROM cells").fetchnumpy()["v"])

    def first(self, expression: str, where: str) -> Any:
        """The value of `expression` in the first row that meets the condition, or None."""
        row = self.connection.execute(f"SELECT {expression} FROM cells WHERE {where} LIMIT 1").fetchone()
        return None if row is None else row[0]

    def spread(self, expression: str, count: int = 200) -> list[Any]:
        """Some values from all through the file, none of them missing."""
        query = f"SELECT {expression} FROM cells WHERE rowid < 20 OR hash(rowid) % {len(self) // count + 1} = 0"
        return [value for (value,) in self.connection.execute(query).fetchall() if value is not None]

    def place(self, expression: str, where: str) -> str | None:
        """The line and text of the first cell that meets the condition, for a message."""
        if (found := self.first(f"[(rowid + {self.layout.start + 1})::VARCHAR, {expression}]", where)) is None:
            return None
        return f"Line {found[0]} has {'nothing' if found[1] is None else repr(found[1][:60])}"

    def drop(self, where: str) -> int:
        return self.connection.execute(f"DELETE FROM cells WHERE {where}").fetchall()[0][0]


def _unless_missing(column: str, missing: frozenset[str]) -> str:
    # A pattern, since DuckDB makes a join of a long IN list, and a join shuffles the rows of a large file.
    pattern = literal("(?i)" + "|".join(map(re.escape, missing)))
    value = f"if(regexp_full_match({column}, {pattern}), NULL, {column})"
    if any(text[:1].isdigit() for text in missing):
        return value
    # Nearly every cell begins with a digit, which is far quicker to see.
    return f"if({column} BETWEEN '0' AND '9~', {column}, {value})"


@contextmanager
def loaded(text: str, layout: Layout, missing: frozenset[str]) -> Iterator[Cells]:
    """The cells of the lines of data. `extra` holds what overflows the header, and `blank` marks an empty row."""
    import duckdb

    if layout.delimiter == " ":
        text = re.sub(r"(?m)^ +| +(?= )", "", text)
    quotes = text.count('"')
    names = [*(f"c{k}" for k in range(len(layout.kinds))), "extra"]
    trimmed = ", ".join(f"trim({name}) AS {name}" for name in names)
    known = ", ".join(f"{_unless_missing(name, missing)} AS {name}" for name in names)
    blank = " AND ".join(f"coalesce({name}, '') = ''" for name in names)
    query = f"""CREATE TABLE cells AS SELECT {known}, {blank} AS blank FROM (SELECT {trimmed} FROM read_csv(
        $path, columns = $columns, delim = $delimiter, quote = '"', escape = '"', header = false,
        auto_detect = false, null_padding = true, strict_mode = false, parallel = $parallel))"""
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={"temp_directory": folder}) as connection:
        # DuckDB gets a copy under a plain name, since it would take the user's for a pattern or an address. It skips
        # empty lines, so they get a space: rows then keep their line numbers.
        copy = Path(folder, "rows.csv")
        copy.write_bytes(text.replace("\n\n", "\n \n").replace("\n\n", "\n \n").encode())
        arguments: dict[str, Any] = {
            "path": str(copy),
            "columns": dict.fromkeys(names, "VARCHAR"),
            "delimiter": layout.delimiter,
        }
        # DuckDB cannot pad short rows in parallel if a quoted cell might hold a line break.
        arguments["parallel"] = not quotes
        try:
            connection.execute("SET enable_progress_bar = false").execute(query, arguments)
        except duckdb.InvalidInputException:
            raise FileError("The file is not a table: a line is too long, or a quote is left open.") from None
        cells = Cells(connection, layout)
        whole_row = f"concat_ws(' ', {', '.join(names)})"
        if quotes % 2 and (place := cells.place(whole_row, f"contains({whole_row}, chr(10))")):
            raise FileError(f"{place}, with a quote that is never closed.")
        yield cells
