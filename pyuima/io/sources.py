"""A text file or a workbook's sheet, as lines of delimited text."""

from __future__ import annotations

import csv
import io
import itertools
import re
import zipfile
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from pyuima.errors import DataError, Setting, suggestion
from pyuima.io.spellings import UNSTORED

if TYPE_CHECKING:
    from openpyxl import Workbook
    from openpyxl.cell.read_only import ReadOnlyCell as Cell
    from openpyxl.worksheet._read_only import ReadOnlyWorksheet as Sheet

#: The most that a workbook may hold once unzipped. A small file can unzip to any size.
MAX_WORKBOOK_BYTES = 500 * 10**6


class FileError(DataError):
    """A file that cannot be read as it stands. `option` names the argument of the reader that settles it, if any."""

    #: The file's columns, if the reader got as far as finding them.
    columns: tuple[str, ...] = ()

    def __init__(self, message: str, option: str | None = None, *remedy: str | Setting) -> None:
        super().__init__(message, *remedy)
        self.option = option


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


@dataclass(frozen=True)
class Source:
    text: str
    #: The day that a serial date of 0 stands for.
    epoch: datetime = datetime(1899, 12, 30)
    sheet: str | None = None


def read_source(path: Path, encoding: str, sheet: str | int | None, decimal: str | None) -> Source:
    """The file as text. A sheet becomes CSV, so that the numbers and dates typed into it as text are read as well."""
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise FileError(f"{path.suffix} files cannot be read: save the table as xlsx or CSV.")
    try:
        source = _sheet_source(path, sheet, decimal or ".") if is_workbook(path) else Source(path.read_text(encoding))
    except UnicodeError as error:
        raise _not_text(encoding, binary=b"\0\0" in getattr(error, "object", b"")) from None
    except LookupError:
        raise FileError(f"The encoding '{encoding}' is unknown.", "encoding") from None
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from None
    if "\0" in source.text:
        raise _not_text(encoding, binary="\0\0" in source.text)
    return source


def _not_text(encoding: str, binary: bool) -> FileError:
    if binary:
        return FileError("The file is binary, as an image or an archive is, and not a table. Save the table as CSV.")
    return FileError(
        f"The file is not {encoding.removesuffix('-sig')} text. Give its encoding: Windows often saves as cp1252, "
        'and "Unicode text" as utf-16.',
        "encoding",
    )


def _sheet_source(path: Path, sheet: str | int | None, decimal: str) -> Source:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise FileError(f"The workbook unzips to over {MAX_WORKBOOK_BYTES // 10**6} MB: save it as CSV.")
        with closing(load_workbook(path, read_only=True, data_only=True)) as book:
            page = _chosen_sheet(book, sheet)
            rows = [[_cell_text(cell, decimal, book.epoch) for cell in row] for row in page.iter_rows()]
        if any(None in row for row in rows):
            with closing(load_workbook(path, read_only=True)) as formulas:
                for row, cells in zip(rows, _chosen_sheet(formulas, page.title).iter_rows(), strict=True):
                    row[:] = [
                        UNSTORED if own is None and cell.value else own for own, cell in zip(row, cells, strict=True)
                    ]
    except (zipfile.BadZipFile, KeyError, SyntaxError):
        raise FileError("The file is not an xlsx workbook, or it is damaged.") from None
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return Source(text.getvalue(), book.epoch, page.title)


def _chosen_sheet(book: Workbook, sheet: str | int | None) -> Sheet:
    sheets = {page.title: page for page in book.worksheets}
    for page in sheets.values():
        # Some programs record a wrong size, which would cut the table short.
        page.reset_dimensions()
    if sheet is None:
        return max(sheets.values(), key=_holds_a_table)
    if isinstance(sheet, int) and 0 <= sheet < len(sheets):
        return book.worksheets[sheet]
    if sheet not in sheets:
        raise FileError(f"The workbook has no sheet {sheet!r}. {suggestion(str(sheet), sheets)}", "sheet")
    return sheets[sheet]


def _holds_a_table(page: Sheet) -> tuple[bool, int]:
    """Whether a sheet is visible, and how many of its first rows hold digits (up to ten), unlike a cover page."""
    rows = itertools.islice(page.iter_rows(values_only=True), 100)
    filled = sum(any(str(cell).lstrip("-")[:1].isdigit() for cell in row) for row in rows)
    return page.sheet_state == "visible", min(filled, 10)


def _cell_text(cell: Cell, decimal: str, epoch: datetime) -> str | None:
    """None for a cell that is there but has no value, as a formula may be."""
    value = cell.value
    if value is None:
        return None if hasattr(cell, "row") and cell.data_type == "n" else ""
    # From 24:00 on, openpyxl gives a time as a date just after the epoch.
    if isinstance(value, datetime) and value.year <= epoch.year + 1 and not re.search("[dyDY]", cell.number_format):
        from openpyxl.utils.datetime import to_excel

        value = timedelta(days=to_excel(value, epoch))
    if isinstance(value, timedelta):
        minutes, milliseconds = divmod(round(value.total_seconds() * 1000), 60_000)
        return f"{minutes // 60}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
    return repr(value).replace(".", decimal) if isinstance(value, float) else " ".join(str(value).split())
