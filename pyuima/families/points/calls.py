"""R's calls on the data of a point process: `DataPPR`, `get_counting_data`, `Intensity_PPR` and `lambdaFromData`."""

from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.errors import InputError, choose
from pyuima.estimation.fit import Fit
from pyuima.families.points.counts import CountingYuima, EventsLike, has_no_events, setEvents, slack, windowed
from pyuima.families.points.events import Events
from pyuima.families.points.likelihood import intensity, with_intensities
from pyuima.families.points.model import PointProcess
from pyuima.inputs import ParameterValues
from pyuima.model.model import Model
from pyuima.model.parameters import parameter_vector
from pyuima.model.yuima import Yuima, setYuima, yuima_object
from pyuima.observations.block import Block
from pyuima.observations.clock import read_only
from pyuima.observations.data import Data
from pyuima.observations.sampling import Sampling
from pyuima.rlang.arguments import r_function


def _point_process(given: Model | Yuima) -> PointProcess:
    if not isinstance(model := given.model if isinstance(given, Yuima) else given, PointProcess):
        raise InputError("yuimaPPR must hold a model made by setHawkes, setPPR or setCarmaHawkes.")
    return model


def _events(yuima: Yuima, verb: str) -> tuple[PointProcess, Events]:
    model, data = _point_process(yuima), yuima_object(yuima).require_data()
    data.require_one_path(verb)
    return model, Events.of(model, data)


@r_function()
def DataPPR(CountVar: EventsLike, yuimaPPR: Model | Yuima, samp: Sampling | None = None) -> CountingYuima:
    """Put a point process together with its events, whose exact times are kept.

    Args:
        CountVar: The events' times, as numbers or dates in any order; a list or dict of them, one for each counter; or
            a table of times and kinds. Or, as in R, a table by time with a column for each equation: a first row at
            the start, then a row for each event and for each change of a covariate. Values hold until the next row.
        yuimaPPR: The model.
        samp: Its `Initial` and `Terminal` are the window in which the process was watched, and its grid serves
            `get_zoo_data` and `Intensity_PPR`. By default the window runs from the first time to the last.

    Returns:
        A yuima object, which `qmle` and the other estimators take.

    Example:
        >>> obj = DataPPR([0.3, 0.35, 1.6], setHawkes(), setSampling(Terminal=2, n=4))
        >>> get_zoo_data(obj)[0].tolist()
        [0.0, 2.0, 2.0, 2.0, 3.0]
    """
    model = _point_process(yuimaPPR)
    if samp is not None and not isinstance(samp, Sampling):
        raise InputError(f"samp must be made by setSampling, but it is a {type(samp).__name__}.")
    if samp is not None and has_no_events(CountVar):
        CountVar = pd.DataFrame(0.0, [samp.clocks[0].start], model.counter_names)
    yuima = setYuima(setEvents(CountVar), model)
    model, data = _point_process(yuima), yuima.require_data()
    if samp is not None:
        data.require_one_path("A window")
        data = windowed(data, samp.clocks[0])
    Events.of(model, data)  # Refuses now what counts no events.
    return CountingYuima(data, model, samp or yuima.sampling)


@r_function()
def get_counting_data(yuimaPPR: Yuima, type: str = "zoo") -> pd.DataFrame | Array | Yuima:
    """The counters and covariates at the start, and at the exact time of each event.

    Args:
        yuimaPPR: A point process with its data, from `simulate` or `DataPPR`.
        type: `"zoo"` gives a DataFrame indexed by time, `"matrix"` an array with the time in its first column, and
            `"yuima.PPR"` the object, whose `get_zoo_data` then has the exact times.

    Returns:
        The rows.

    Example:
        >>> get_counting_data(DataPPR([0.3, 0.35], setHawkes(), setSampling(Terminal=2))).index.tolist()
        [0.0, 0.3, 0.35]
    """
    choose(dict.fromkeys(("zoo", "matrix", "yuima.PPR")), type, "type")
    model, events = _events(yuimaPPR, "get_counting_data")
    if type == "yuima.PPR":
        data = yuimaPPR.require_data()
        return CountingYuima(replace(data, grid=None) if hasattr(data, "grid") else data, model, data.sampling)  # type: ignore[call-arg]
    is_kept = np.arange(len(events.rows.values)) == 0
    for state in events.counters:
        is_kept[events.histories[0].jumps(state).rows] = True
    rows = events.rows.take(is_kept)
    if type == "matrix":
        return np.column_stack([rows.clock.times, rows.values])
    return pd.DataFrame(rows.values, rows.clock.index, model.state_variable, copy=True)


@r_function()
def Intensity_PPR(yuimaPPR: Yuima | Fit, param: ParameterValues | None = None) -> Data:
    """The intensity on the object's grid, or at its rows if it has none. An event at t is not yet felt at t.

    Args:
        yuimaPPR: A point process with its data, or a fit of one.
        param: A value for each parameter of the intensity, by name. For a fit, the default is its estimates.

    Returns:
        A data object with a series for each counter.

    Example:
        >>> obj = DataPPR([0.5], setHawkes(), setSampling(Terminal=1, n=2))
        >>> get_zoo_data(Intensity_PPR(obj, dict(nu1=1, c11=2, a11=2)))[0].round(3).tolist()
        [1.0, 1.0, 1.736]
    """
    if isinstance(yuimaPPR, Fit):
        return Intensity_PPR(yuimaPPR.problem.yuima, yuimaPPR.fullcoef if param is None else param)
    model, events = _events(yuimaPPR, "Intensity_PPR")
    theta, history = parameter_vector(model, param, "param", model.intensity_names), events.histories[0]
    grid = getattr(yuimaPPR.data, "grid", None) or events.rows.clock
    margin = 0.0 if grid is events.rows.clock else slack(grid)
    times = history.times if grid is events.rows.clock else grid.times - history.origin
    # What the baseline reads, and the covariates' own increments, take effect at their times and not just after.
    history = with_intensities(model, theta, history)
    early = replace(history, times=np.nextafter(history.times - 2 * margin, -np.inf), _jumps={})
    early._jumps.update({state: history.jumps(state) for state in events.counters})
    with np.errstate(all="ignore"):
        values = [intensity(model, theta, early, k, (times - margin).clip(min=0)) for k in range(len(events.counters))]
    names = tuple(name.name for name in model.intensity.symbols)
    return Data((Block(grid, read_only(np.transpose(values)), names),), events.unit)


@r_function()
def lambdaFromData(
    yuimaPPR: Model | Yuima, PPRData: EventsLike | None = None, parLambda: ParameterValues | None = None
) -> pd.Series | pd.DataFrame:
    """The values of `Intensity_PPR`, as a series.

    Args:
        yuimaPPR: A point process, with its data unless `PPRData` is given.
        PPRData: Data in place of the object's own, as `DataPPR` takes them.
        parLambda: A value for each parameter of the intensity, by name.

    Returns:
        A Series by time, or a DataFrame for several counters.

    Example:
        >>> lambdaFromData(setHawkes(), [0.5, 1.0], dict(nu1=1, c11=2, a11=2)).round(3).tolist()
        [1.0, 1.0, 1.736]
    """
    if PPRData is not None:
        data = PPRData.require_data() if isinstance(PPRData, Yuima) else PPRData
        yuimaPPR = DataPPR(data, yuimaPPR)
    values = Intensity_PPR(cast(Yuima, yuimaPPR), parLambda)
    return cast(pd.Series | pd.DataFrame, values.original_data)
