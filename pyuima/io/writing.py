"""The writer of tables as CSV."""

import pandas as pd

from pyuima.errors import InputError, of_type
from pyuima.inputs import FilePath
from pyuima.observations.units import are_whole_days
from pyuima.rlang.arguments import as_path, r_function

#: A spreadsheet takes a cell that begins with one of these for a formula.
_FORMULA_STARTS = ("=", "+", "-", "@")


def csv_text(table: pd.Series | pd.DataFrame, index: bool = True) -> str:
    """The text that `write_csv` writes."""
    of_type(table, pd.Series | pd.DataFrame, "table", "a Series or a DataFrame")
    frame = table.to_frame("value" if table.name is None else table.name) if isinstance(table, pd.Series) else table
    labels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels if index else 0)]
    columns = [*labels, *(pd.Index(column, name=name, tupleize_cols=False) for name, column in frame.items())]
    header = [_as_text("" if column.name is None else str(column.name)) for column in columns]
    return pd.DataFrame(dict(enumerate(map(_cells, columns)))).to_csv(header=header, index=False, lineterminator="\n")


@r_function()
def write_csv(table: pd.Series | pd.DataFrame, path: FilePath, overwrite: bool = False, index: bool = True) -> None:
    """Write a table as UTF-8 CSV, with ISO dates and every digit of its numbers.

    Text that a spreadsheet would run as a formula gets a leading apostrophe.

    Args:
        table: A Series or DataFrame.
        path: The file.
        overwrite: Whether a file that exists may be replaced.
        index: Whether the index is written, as the first column.

    Returns:
        None.

    Example:
        >>> import pathlib, tempfile
        >>> folder = tempfile.TemporaryDirectory()
        >>> write_csv(data("TBill").head(1), path := pathlib.Path(folder.name, "rate.csv"))
        >>> path.read_text().splitlines()[0]
        'Date,TBill'
        >>> folder.cleanup()
    """
    text = csv_text(table, index)
    try:
        with as_path(path).open("w" if overwrite else "x", encoding="utf-8", newline="") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(f"{path} exists. Choose another name, or give overwrite=True.") from None
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def _cells(column: pd.Index) -> pd.Index:
    if isinstance(column, pd.DatetimeIndex):
        dated = are_whole_days(column.dropna())
        text = column.tz_localize(None).astype(str) if dated else column.astype(str).str.replace(" ", "T")
        return text.where(column.notna())
    return column if column.dtype.kind in "biufm" else column.astype(object).map(_as_text)


def _as_text(cell: object) -> object:
    if pd.api.types.is_number(cell) or cell is None or cell is pd.NA or cell is pd.NaT:
        return cell
    # A bare carriage return is not quoted by the csv module, and would start a row of its own.
    text = str(cell).replace("\r\n", "\n").replace("\r", "\n")
    return "'" + text if text.lstrip().startswith(_FORMULA_STARTS) else text
