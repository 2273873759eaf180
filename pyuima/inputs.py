"""Named types for what users pass to the public functions."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
import sympy
from numpy.typing import NDArray

if TYPE_CHECKING:
    from distributed import Client as Client
    from matplotlib.axes import Axes as Axes
else:
    # Stand-ins, so that annotations can name these without loading matplotlib or Dask.
    Client = type("Client", (), {"__module__": "distributed"})
    Axes = type("Axes", (), {"__module__": "matplotlib.axes"})

#: Numbers in a row: a list, an array or a Series.
Vector: TypeAlias = Sequence[float] | NDArray[Any] | pd.Series
#: One number, or one for each equation, series or point.
Numbers: TypeAlias = float | Vector
#: Numbers in rows and columns.
Matrix: TypeAlias = Sequence[Sequence[float]] | NDArray[Any] | pd.DataFrame
#: One name or several.
Names: TypeAlias = str | Sequence[str]

#: Values by parameter name: `dict(mu=1, sigma=0.2)`, or a Series such as `coef(fit)`. An array `beta` gives the
#: values of `beta[1]`, `beta[2]`, ...
ParameterValues: TypeAlias = Mapping[str, Numbers | Matrix] | pd.Series

#: A string in R's syntax, a number or a sympy expression.
Formula: TypeAlias = str | float | sympy.Expr
#: One formula, a list of them, or a list of rows.
Formulas: TypeAlias = Formula | Sequence[Formula] | Sequence[Sequence[Formula]] | NDArray[Any] | sympy.MatrixBase
#: The Python functions, numbers and arrays that formulas use by name.
UserFunctions: TypeAlias = Mapping[str, Callable[..., Any] | Numbers | Matrix]

#: Observed series: one, a column for each, or a list or dict of them. A pandas index is the time.
SeriesLike: TypeAlias = Vector | Matrix | Sequence[Vector | pd.DataFrame] | Mapping[str, Vector]

#: A time on the data's own clock, or a date.
Moment: TypeAlias = float | str | date | np.datetime64

#: Axes to draw on: one, or one for each panel.
Panels: TypeAlias = Axes | Sequence[Axes] | NDArray[Any]
#: What a plot returns: its axes, or a list of them. Which it is depends on the data, so only the first is checked.
Drawn: TypeAlias = Axes | Any

#: The name of a file.
FilePath: TypeAlias = str | PathLike[str]
