"""A text file or a workbook's sheet, as lines of delimited text."""

import csv
import io
import itertools
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TextIO

from pyuima.errors import DataError, suggestion

#: The most that a workbook may hold once unzipped. A small file can unzip to any size.
MAX_WORKBOOK_BYTES = 500 * 10**6


class FileError(DataError):
    """A file that cannot be read as it stands. `option` names the argument of the reader that settles it, if any."""

    #: The file's columns, if the reader got as far as finding them.
    columns: tuple[str, ...] = ()

    def __init__(self, message: str, option: str | None = None) -> None:
        super().__init__(message)
        self.option = option


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


@contextmanager
def opened(path: Path, encoding: str, sheet: str | int | None, decimal: str | None) -> Iterator[TextIO]:
    """The file as text. A sheet becomes CSV, so that the numbers and dates typed into it as text are read as well."""
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise FileError(f"{path.suffix} files cannot be read: save the table as xlsx or CSV.")
    try:
        with _sheet_text(path, sheet, decimal or ".") if is_workbook(path) else _text(path, encoding) as text:
            yield text
    except UnicodeError:
        raise FileError(
            f"The file is not {encoding.removesuffix('-sig')} text. Give its encoding: Windows often saves as cp1252, "
            'and "Unicode text" as utf-16.',
            "encoding",
        ) from None
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from None


def _text(path: Path, encoding: str) -> TextIO:
    try:
        return path.open(encoding=encoding)
    except LookupError:
        raise FileError(f"The encoding '{encoding}' is unknown.", "encoding") from None


def _sheet_text(path: Path, sheet: str | int | None, decimal: str) -> TextIO:
    import openpyxl

    text = io.StringIO()
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise FileError(f"The workbook unzips to over {MAX_WORKBOOK_BYTES // 10**6} MB: save it as CSV.")
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            rows = _chosen_sheet(book, sheet).iter_rows(values_only=True)
            csv.writer(text, lineterminator="\n").writerows([_cell_text(cell, decimal) for cell in row] for row in rows)
    except (zipfile.BadZipFile, KeyError, SyntaxError):
        raise FileError("The file is not an xlsx workbook, or it is damaged.") from None
    text.seek(0)
    return text


def _chosen_sheet(book: Any, sheet: str | int | None) -> Any:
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


def _holds_a_table(page: Any) -> tuple[bool, int]:
    """Whether a sheet is visible, and how many of its first rows hold digits (up to ten), unlike a cover page."""
    rows = itertools.islice(page.iter_rows(values_only=True), 100)
    filled = sum(any(str(cell).lstrip("-")[:1].isdigit() for cell in row) for row in rows)
    return page.sheet_state == "visible", min(filled, 10)


def _cell_text(cell: Any, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).replace(".", decimal)
    return "" if cell is None else " ".join(str(cell).split())
