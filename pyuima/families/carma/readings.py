"""A series that is read with errors, whose sizes are known or are a parameter."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from pyuima.arrays import Array
from pyuima.errors import DataError
from pyuima.families.companion.family import first_series
from pyuima.inputs import Numbers
from pyuima.model.yuima import Yuima
from pyuima.observations.block import Block
from pyuima.observations.clock import Rows, read_only
from pyuima.observations.data import Data
from pyuima.observations.panel import Panel
from pyuima.observations.path import ObservedPath
from pyuima.observations.tables import tables_of
from pyuima.observations.timing import in_time_order
from pyuima.rlang.calls import RecordedCall
from pyuima.rlang.random import generator

#: The name of a second series that holds the errors of the first: "error", "yerr" or "mag_err".
ERROR_SERIES = re.compile(r".*err(or)?s?", re.IGNORECASE)


@dataclass(frozen=True, eq=False, repr=False)
class NoisyPath(ObservedPath):
    #: The known standard deviation of each row's error.
    errors: Array | None = None
    #: The name of a standard deviation that is to be estimated. Its variance adds to theirs.
    parameter: str | None = None

    def take(self, rows: Rows) -> Self:
        return replace(super().take(rows), errors=None if self.errors is None else self.errors[rows])


@dataclass(frozen=True, eq=False, repr=False)
class NoisyPanel(NoisyPath, Panel):
    """The filter starts afresh with each subject."""


def has_error_series(data: Data) -> bool:
    return len(data.names) == 2 and bool(ERROR_SERIES.fullmatch(data.names[1]))


def noisy_path(data: Data, given: Numbers | str | None) -> NoisyPath:
    """`given` is `measurement_error`. Numbers overrule a series of errors, and a parameter adds to it."""
    path, errors, name = first_series(data), None, given if isinstance(given, str) else None
    if given is not None and name is None:
        errors = _for_each_row(given, data, path)
    elif has_error_series(data):
        if missing := len(path.values) - len(data.observations.values):
            raise DataError(f"'{data.names[1]}' is missing for {missing} value(s). Drop those rows.")
        errors = data.observations.values[:, 1]
    if errors is not None and not (is_sound := (errors >= 0) & (errors < np.inf)).all():
        row = int(is_sound.argmin())
        raise DataError(
            f"The measurement error is {errors[row]:g} at time {path.time_text(row)}. It must be 0 or more."
        )
    kind = NoisyPath if path.subjects is None else NoisyPanel
    return kind(path.clock, path.values, path.names, path.unit, errors, name, subjects=path.subjects)


def _for_each_row(given: Numbers, data: Data, path: ObservedPath) -> Array:
    """Errors come in the order of the rows that `setData` was given, which it sorts and may drop."""
    try:
        errors = np.asarray(given, float).ravel()
    except (TypeError, ValueError):
        raise DataError(f"measurement_error must be a name or hold numbers, not {given!r:.80}.") from None
    if len(errors) == 1:
        return errors.repeat(len(path.values))
    if data.subjects is not None:
        raise DataError("A panel's errors must be one number, or a column called 'error' after that of the values.")
    if (
        data.source is not None
        and data.whole is None
        and len((table := tables_of(data.source)[0]).values) == len(errors)
    ):
        both = replace(table, values=np.column_stack([table.values[:, 0], errors]))
        values, errors = in_time_order(both, stepped=True).values.T
        errors = errors[~np.isnan(values)]
    if len(errors) != path.n + 1:
        raise DataError(f"measurement_error has {len(errors)} values, but there are {path.n + 1} observations.")
    return errors


def refit_with_errors(call: RecordedCall, known: Array | None, estimated: float, yuima: Yuima) -> Any:
    """Make `call` again on a simulated path, read with errors of these standard deviations."""
    if known is None and not estimated:
        return call.again(yuima)
    path = first_series(yuima.require_data())
    values = path.values[:, 0] + np.hypot(0 if known is None else known, estimated) * generator().standard_normal(
        path.n + 1
    )
    columns = {path.names[0]: values} | ({} if known is None else {"error": known})
    block = Block(path.clock, read_only(np.column_stack([*columns.values()])), tuple(columns))
    # The errors now stand in the data, in the order of time.
    arguments = {
        name: value for name, value in call.arguments.items() if name != "measurement_error" or isinstance(value, str)
    }
    return call.function(replace(yuima, data=Data((block,))), **arguments)
