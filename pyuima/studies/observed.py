"""Fits to a user's own data: `rollingFit` and `fitMany`."""

import functools
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from pyuima.errors import DataError, InputError, of_type
from pyuima.fitting.qmle import qmle
from pyuima.inputs import Client, SeriesLike
from pyuima.model.model import Model
from pyuima.model.yuima import Yuima, model_and_observations, setYuima
from pyuima.observations.data import Data
from pyuima.observations.intake import setData
from pyuima.observations.path import ObservedPath
from pyuima.rlang.arguments import as_count, r_function
from pyuima.simulation.ensemble import Ensemble
from pyuima.studies.backtest import RollingFits
from pyuima.studies.outcome import Estimator
from pyuima.studies.results import Fits, run_fits


def _with_model(model: Model, delta: float | None, unit: str | None, series: SeriesLike | Data | Yuima) -> Yuima:
    return setYuima(setData(series.require_data() if isinstance(series, Yuima) else series, delta, unit=unit), model)


@r_function()
def rollingFit(
    obj: Yuima,
    window: int,
    step: int = 1,
    estimator: Estimator = qmle,
    client: Client | None = None,
    *,
    expanding: bool = False,
    level: float = 0.95,
    cores: int | None = None,
    **fit_arguments: object,
) -> RollingFits:
    """Fit a model to a window that moves through its data. Rows of the result are labelled by the window's last time.

    Args:
        obj: A yuima object with a model and data.
        window: The number of observations in a window.
        step: The number by which it moves.
        estimator: From a yuima object and `fit_arguments` to a fit, or to estimates by name.
        client: A `dask.distributed.Client` on which to run, in place of this machine's cores.
        expanding: Let every window begin at the first observation.
        level: The level of the intervals.
        cores: The most processes to use; by default one for each core.
        fit_arguments: Passed to `estimator`.

    Returns:
        The fits, whose `estimates`, `errors`, `lower` and `upper` have a row for each window. `predict` of them is a
        backtest.

    Example:
        >>> obj = setYuima(setData([0, 1, 0, 1, 0, 3, 0, 3]), setModel(diffusion="s"))
        >>> rollingFit(obj, window=4, step=4, cores=1).estimates["s"].round(3).tolist()
        [1.0, 3.0]
    """
    model, observations = model_and_observations(obj)
    size, count = as_count(window, "window", least=2), observations.n + 1
    if size > count:
        raise DataError(f"window = {size} is longer than the data, which have {count} observations.")
    ends = range(size, count + 1, as_count(step, "step"))
    cut = functools.partial(_window, observations, None if expanding else size)
    labels, prepare = observations.index[size - 1 :: ends.step], functools.partial(_with_model, model, None, None)
    fits = run_fits("Rolling windows", prepare, map(cut, ends), labels, estimator, fit_arguments, level, client, cores)
    done = np.array(ends)[labels.isin(fits.estimates.index)]
    return RollingFits(**vars(fits), _path=observations, _ends=done, _window=cut)


def _window(observations: ObservedPath, size: int | None, end: int) -> Data:
    return Data((observations.rows(0 if size is None else end - size, end),), observations.unit)


@r_function()
def fitMany(
    model: Model,
    series: pd.DataFrame | Mapping[str, SeriesLike] | Sequence[SeriesLike] | Ensemble,
    estimator: Estimator = qmle,
    client: Client | None = None,
    *,
    delta: float | None = None,
    unit: str | None = None,
    level: float = 0.95,
    cores: int | None = None,
    **fit_arguments: object,
) -> Fits:
    """Fit one model to each of many series. Rows of the result are labelled by the series' names or positions.

    Args:
        model: The model.
        series: A DataFrame with a series in each column; a dict or list of whatever `setData` takes; or an ensemble.
        estimator: From a yuima object and `fit_arguments` to a fit, or to estimates by name.
        client: A `dask.distributed.Client` on which to run, in place of this machine's cores.
        delta: As in `setData`.
        unit: As in `setData`.
        level: The level of the intervals.
        cores: The most processes to use; by default one for each core.
        fit_arguments: Passed to `estimator`.

    Returns:
        The fits, whose `estimates`, `errors`, `lower` and `upper` have a row for each series.

    Example:
        >>> model = setModel(diffusion="s")
        >>> series = dict(calm=[0, 1, 0, 1, 0], wild=[0, 3, 0, 3, 0])
        >>> fitMany(model, series, cores=1).estimates["s"].round(3).to_dict()
        {'calm': 1.0, 'wild': 3.0}
    """
    of_type(model, Model, "model", "made by setModel")
    if not isinstance(series, pd.DataFrame | Mapping | list | tuple | Ensemble) or not len(series):
        raise InputError("series must be a DataFrame, a dict, a list or an ensemble, and hold at least one series.")
    is_named = isinstance(series, pd.DataFrame | Mapping)
    labels = pd.Index(list(series.keys() if is_named else range(len(series))))  # type: ignore[union-attr]
    items = (each for _, each in series.items()) if is_named else series  # type: ignore[union-attr]
    prepare = functools.partial(_with_model, model, delta, unit)
    return run_fits("Many series", prepare, items, labels, estimator, fit_arguments, level, client, cores)
