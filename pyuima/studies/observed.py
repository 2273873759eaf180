"""Fits to a user's own data: `rollingFit` and `fitMany`."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from pyuima.errors import DataError, InputError
from pyuima.fitting.qmle import qmle
from pyuima.model.model import Model
from pyuima.model.yuima import Yuima, model_and_observations, setYuima
from pyuima.observations.data import Data
from pyuima.observations.intake import setData
from pyuima.rlang.arguments import as_count, r_function
from pyuima.simulation.ensemble import Ensemble
from pyuima.studies.results import Fits, run_fits


def _with_model(model: Model, delta: float | None, unit: str | None, series: Any) -> Yuima:
    return setYuima(setData(series.require_data() if isinstance(series, Yuima) else series, delta, unit=unit), model)


@r_function()
def rollingFit(
    obj: Yuima,
    window: int,
    step: int = 1,
    estimator: Callable[..., Any] = qmle,
    client: Any = None,
    *,
    expanding: bool = False,
    level: float = 0.95,
    cores: int | None = None,
    **fit_arguments: Any,
) -> Fits:
    """Fit a model to a window that moves through its data. Rows of the result are labelled by the window's last time.

    Args:
        obj: A yuima object with a model and data.
        window: The number of observations in a window.
        step: The number by which it moves.
        expanding: Let every window begin at the first observation.

    The other arguments are `monteCarlo`'s.
    """
    model, observations = model_and_observations(obj)
    size, count = as_count(window, "window", least=2), observations.n + 1
    if size > count:
        raise DataError(f"window = {size} is longer than the data, which have {count} observations.")
    ends = range(size, count + 1, as_count(step, "step"))
    windows = (Data((observations.rows(0 if expanding else end - size, end),), observations.unit) for end in ends)
    labels, prepare = observations.index[size - 1 :: ends.step], functools.partial(_with_model, model, None, None)
    return run_fits("Rolling windows", prepare, windows, labels, estimator, fit_arguments, level, client, cores)


@r_function()
def fitMany(
    model: Model,
    series: Any,
    estimator: Callable[..., Any] = qmle,
    client: Any = None,
    *,
    delta: float | None = None,
    unit: str | None = None,
    level: float = 0.95,
    cores: int | None = None,
    **fit_arguments: Any,
) -> Fits:
    """Fit one model to each of many series. Rows of the result are labelled by the series' names or positions.

    Args:
        model: The model.
        series: A DataFrame with a series in each column; a dict or list of whatever `setData` takes; or an ensemble.
        delta: As in `setData`.
        unit: As in `setData`.

    The other arguments are `monteCarlo`'s.
    """
    if not isinstance(model, Model):
        raise InputError(f"model must be made by setModel, but it is a {type(model).__name__}.")
    if not isinstance(series, pd.DataFrame | Mapping | list | tuple | Ensemble) or not len(series):
        raise InputError("series must be a DataFrame, a dict, a list or an ensemble, and hold at least one series.")
    is_named = isinstance(series, pd.DataFrame | Mapping)
    labels = pd.Index(list(series.keys() if is_named else range(len(series))))  # type: ignore[union-attr]
    items = (each for _, each in series.items()) if is_named else series  # type: ignore[union-attr]
    prepare = functools.partial(_with_model, model, delta, unit)
    return run_fits("Many series", prepare, items, labels, estimator, fit_arguments, level, client, cores)
