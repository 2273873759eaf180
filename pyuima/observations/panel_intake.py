"""`setPanel`: many subjects' series, in any of their usual shapes, as one data object."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Protocol, TypeAlias, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.errors import DataError, InputError, suggestion
from pyuima.inputs import SeriesLike
from pyuima.observations.block import Block
from pyuima.observations.clock import Clock, read_only
from pyuima.observations.data import Data
from pyuima.observations.intake import distinct_names, without_missing
from pyuima.observations.subjects import Subjects
from pyuima.observations.tables import TIME_NAMES, Table, called, private_copy, tables_of
from pyuima.observations.timing import own_clocks, with_times
from pyuima.observations.trading import ClockName, clock_name
from pyuima.observations.units import time_text, unit_name
from pyuima.rlang.arguments import r_function
from pyuima.rlang.finite import finite_number

_SUBJECT_NAMES = {"id", "subject", "track", "track_id", "particle", "patient"}


@runtime_checkable
class SimulatedPaths(Protocol):
    """An ensemble."""

    has_own_times: ClassVar[bool]

    def __iter__(self) -> Iterator[Any]: ...
    @property
    def paths(self) -> Array: ...
    @property
    def times(self) -> Array: ...


PanelLike: TypeAlias = pd.DataFrame | Array | Sequence[SeriesLike] | Mapping[Any, SeriesLike] | SimulatedPaths


class Stacked(NamedTuple):
    """All the subjects' rows, in any order."""

    table: Table
    #: The subject of each row, as a position in `labels`.
    owners: NDArray[np.intp]
    labels: pd.Index


@r_function()
def setPanel(
    data: PanelLike | Data,
    id: Hashable | None = None,
    time: Hashable | None = None,
    delta: float | None = None,
    *,
    unit: str | None = None,
    clock: ClockName = "calendar",
) -> Data:
    """Make a data object from independent paths of one model, each with its own times. Their log-likelihoods add.

    Args:
        data: A long table, with a row for each subject and time; a wide table or matrix, with a column for each
            subject; a list or dict of whatever `setData` takes; or an ensemble. It is copied.
        id: The long table's column of subjects. One that is called `id`, `subject` or `track` is found by itself.
            The other columns of numbers are the series and the covariates.
        time: The column of times. The default is one that is called `time`, `date` or `frame`, and else the index.
        delta: A step that replaces the times: each subject's row $k$ is at $k\\,$`delta`.
        unit: As in `setData`.
        clock: As in `setData`, but dates keep the calendar unless it is `"trading"`.

    Returns:
        The data object, which `setYuima` and `fitModel` take.

    Example:
        >>> table = pd.DataFrame(dict(mouse=[7, 7, 7, 9, 9], day=[0, 2, 3, 1, 4], weight=[20, 22, 23, 18, 21]))
        >>> setPanel(table, id="mouse", time="day").observations.n
        3
    """
    if isinstance(data, Data) and data.subjects is not None and id is time is delta is unit is None:
        return data
    if isinstance(data, pd.DataFrame):
        stacked = _from_frame(data, id, time)
    elif id is not None or time is not None:
        raise InputError(f"id and time name columns of a DataFrame, but the data are a {type(data).__name__}.")
    elif isinstance(data, SimulatedPaths):
        stacked = _from_ensemble(data)
    elif isinstance(data, np.ndarray) and data.ndim == 2:
        stacked = _from_array(tables_of(private_copy(data))[0].values.T[..., None], None, pd.RangeIndex(data.shape[1]))
    elif isinstance(data, Mapping | list | tuple):
        stacked = _from_each(data)
    else:
        raise DataError(f"A panel is a table, a list or dict of series, or an ensemble, not a {type(data).__name__}.")
    return _assembled(stacked, delta, None if unit is None else unit_name(unit), clock_name(clock))


def _from_frame(frame: pd.DataFrame, subject: Hashable | None, time: Hashable | None) -> Stacked:
    if isinstance(frame.index, pd.MultiIndex):
        frame = frame.rename_axis([name or f"level {k}" for k, name in enumerate(frame.index.names)])
        subject = frame.index.names[0] if subject is None else subject
        time = next(name for name in frame.index.names if name != subject) if time is None else time
        frame = frame.reset_index()
    elif frame.index.name is not None and frame.index.name in (subject, time) and frame.index.name not in frame:
        frame = frame.reset_index()
    subject = _column(frame, subject, "id", _SUBJECT_NAMES)
    index: pd.Index | None = frame.index
    is_timed = time is None and not isinstance(index, pd.RangeIndex) and frame.index.name is not None
    # Tracking programs number the frames, and may give the time as well.
    usual = TIME_NAMES if called(TIME_NAMES, list(frame)) else {"frame"}
    if not is_timed and (time := _column(frame, time, "time", usual)) is not None:
        index = pd.Index(frame[time])
    elif (
        frame.index.name is None
        and frame.index.dtype.kind in "iu"
        and (subject is not None or isinstance(index, pd.RangeIndex))
    ):
        # A long table's row numbers are no times, whatever a filter has left of them.
        index = None
    if subject is None:
        if index is not None and not index.is_unique:
            raise DataError("The table repeats a time, so it seems to be a long one. Name its subjects' column as id=.")
        frame = frame if time is None else frame.drop(columns=[time])
        return _from_array(_numbers(frame).values.T[..., None], index, frame.columns)
    owners, labels = pd.factorize(frame[subject])
    if (owners < 0).any():
        raise DataError(f"The column '{subject}' is empty in row {owners.argmin()}.")
    rest = frame.iloc[
        :, [k for k, (name, own) in enumerate(frame.items()) if name not in (subject, time) and _has_numbers(own)]
    ]
    return Stacked(replace(_numbers(rest), index=index), owners, pd.Index(labels, name=subject))


def _column(frame: pd.DataFrame, given: Hashable | None, argument: str, usual: set[str]) -> Hashable | None:
    if given is None:
        found = called(usual, list(frame))
        return next((name for name in found if argument == "time" or _repeats(frame[name])), None)
    if given not in frame:
        raise DataError(f"{argument}={given!r} is not a column. {suggestion(str(given), [*map(str, frame)])}")
    return given


def _repeats(column: pd.Series) -> bool:
    return not (column.iloc[:100].is_unique and column.is_unique)


def _has_numbers(column: pd.Series) -> bool:
    """Columns of labels and dates describe a row, and are no series."""
    if column.dtype.kind in "OU":
        return bool(pd.to_numeric(column.astype(object), errors="coerce").notna().any())
    return column.dtype.kind not in "mM"


def _numbers(frame: pd.DataFrame) -> Table:
    if frame.empty:
        raise DataError("There are too few observations: the table has no column of numbers, or no rows.")
    if all(dtype.kind in "biuf" for dtype in frame.dtypes):
        return Table(None, frame.to_numpy(float, na_value=np.nan), list(frame))
    return Table(None, np.hstack([tables_of(column)[0].values for _, column in frame.items()]), list(frame))


def _from_array(paths: Array, index: pd.Index | None, labels: pd.Index) -> Stacked:
    """From an array (subject, time, series)."""
    count, length, width = paths.shape
    index = None if index is None else index[np.tile(np.arange(length), count)]
    return Stacked(Table(index, paths.reshape(-1, width), [None] * width), np.arange(count).repeat(length), labels)


def _from_ensemble(paths: SimulatedPaths) -> Stacked:
    if paths.has_own_times:
        return _from_each(list(paths))
    return _from_array(paths.paths, pd.Index(paths.times), pd.RangeIndex(len(paths.paths)))


def _from_each(given: Mapping[Any, Any] | Sequence[Any]) -> Stacked:
    labels = pd.Index(list(given), tupleize_cols=False) if isinstance(given, Mapping) else pd.RangeIndex(len(given))
    tables = [_one_table(entry) for entry in (given.values() if isinstance(given, Mapping) else given)]
    if not tables:
        raise DataError("There are too few observations: the panel has no subjects.")
    names, values = tables[0].names, []
    for label, table in zip(labels, tables, strict=True):
        is_alike = len(table.names) == len(names) and (len(names) == 1 or {*table.names} == {*names})
        if not is_alike or (table.index is None) != (tables[0].index is None):
            raise DataError(f"Subject {label!r} must have the same series as the first, and keep time as it does.")
        is_in_order = len(names) == 1 or table.names == names
        values.append(table.values if is_in_order else table.values[:, [*map(table.names.index, names)]])
    index = None if tables[0].index is None else tables[0].index.append([table.index for table in tables[1:]])
    names = names if tables[-1].names == names or len(names) > 1 else [None]
    return Stacked(Table(index, np.vstack(values), names), np.arange(len(tables)).repeat([*map(len, values)]), labels)


def _one_table(entry: Any) -> Table:
    # The blocks hold the exact times, where `zoo_data` may show events on a grid.
    data = entry.require_data() if hasattr(entry, "require_data") else entry
    is_data = isinstance(data, Data)
    tables = tables_of(
        [own for block in (*data.blocks, *data.covariates) for own in block.series()]
        if is_data
        else private_copy(entry)
    )
    return tables[0] if len(tables) == 1 else _numbers_by_time(tables)


def _numbers_by_time(tables: list[Table]) -> Table:
    frame = pd.concat([pd.DataFrame(table.values, table.index, table.names) for table in tables], axis="columns")
    return replace(_numbers(frame), index=frame.index)


def _assembled(stacked: Stacked, delta: float | None, unit: str | None, clock: ClockName | None) -> Data:
    table, labels = stacked.table, stacked.labels.rename(stacked.labels.name or "subject")
    if not labels.is_unique:
        raise DataError(f"Two subjects are called {labels[labels.duplicated()][0]!r}.")
    if np.isnan(table.values).all():
        raise DataError("There are too few observations: every value is missing.")
    timed, owners, values = with_times(table, stepped=delta is not None), stacked.owners, table.values
    own = Clock(np.arange(len(owners)))
    if timed.index is not None:
        (own,), natural = own_clocks([timed], unit, clock)
        unit = natural if delta is None else unit
    # Most tables come in order, and sorting would take longer than a fit.
    if ((moves := np.diff(owners)) < 0).any() or ((np.diff(own.ticks) < 0) & (moves == 0)).any():
        order = np.lexsort([own.tick_array, owners])
        own, owners, values = own.take(order), owners[order], values[order]
    if timed.index is None or delta is not None:
        places = np.arange(len(owners)) - owners.searchsorted(owners)
        step = 1.0 if delta is None else finite_number(delta, "delta", positive=True)
        own = Clock(places + (delta is None), step=step, dates=own.dates)
    # A row with no value is padding or a missed visit. A subject's first keeps its time, for a start that is stated.
    if not (present := np.asarray(~np.isnan(values).all(axis=1))).all():
        first_read = np.full(len(labels), -np.inf)
        first_read[owners[present][::-1]] = own.tick_array[present][::-1]
        kept = present | ((np.diff(owners, prepend=-1) > 0) & (own.tick_array < first_read[owners]))
        own, owners, values, present = own.take(kept), owners[kept], values[kept], present[kept]
    if (repeats := (np.diff(own.tick_array) == 0) & (np.diff(owners) == 0)).any():
        row = int(repeats.argmax())
        raise DataError(
            f"Subject {labels[owners[row]]} has the time {time_text(own.labels[row])} twice. Keep one row for it."
        )
    firsts = np.flatnonzero(np.append(True, owners[1:] != owners[:-1]))
    subjects = Subjects(
        labels[owners[firsts]], np.append(firsts, len(owners)), own, getattr(table.index, "name", None) or "time"
    )
    (names,) = distinct_names([table])
    if (infinite := np.isinf(values)).any():
        row, column = np.argwhere(infinite)[0]
        where = f"{time_text(own.labels[row])} of subject {labels[owners[row]]}"
        raise DataError(f"'{names[column]}' is infinite at time {where}.")
    block = Block(subjects.axis, read_only(np.array(values, order="C")), names)
    block = block if present.all() else block.take(present)
    # A series that is missing from every subject's first row, as it is at a dose, has no gap there.
    has_gaps = np.count_nonzero(np.isnan(values)) > len(firsts) * np.isnan(values[firsts]).all(axis=0).sum()
    return Data(without_missing([block], bool(has_gaps)), unit, subjects=subjects)
