"""`predict`: a fit's forecast, and how well it did on held-out data."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.display.forecast import draw_forecast
from pyuima.display.result import Result
from pyuima.display.text import table_text
from pyuima.errors import InputError, one_of, quoted
from pyuima.estimation.fit import Fit, tail_labels, tail_probabilities
from pyuima.families.dynamics import Dynamics, HeldOut, usual_paths
from pyuima.forecast.outlook import DrawnOutlook, ExactOutlook
from pyuima.forecast.scenario import Scenario, Subject, covariate_future
from pyuima.inputs import Drawn, Numbers, Panels, ParameterValues, SeriesLike
from pyuima.model.yuima import Yuima
from pyuima.observations import future as timeline
from pyuima.observations.clock import read_only
from pyuima.observations.data import Data
from pyuima.observations.path import ObservedPath
from pyuima.observations.units import short_time_texts
from pyuima.rlang import generics
from pyuima.rlang.arguments import as_count, r_function
from pyuima.rlang.finite import finite_array
from pyuima.rlang.random import generator, seeded
from pyuima.simulation.engine import require_memory
from pyuima.simulation.start import initial_state
from pyuima.transitions.marginals import Marginals, from_paths

#: Forecasts of one step are scored together, so each needs fewer.
STEP_PATHS = 2000
#: The rows that a printed forecast shows.
PRINTED_ROWS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Forecast(Result):
    """Made by `predict`. Its tables have a row for each time and, for several series, their names above the columns."""

    #: The mean, sd, median and the edges of the bands, and what was observed if that is known.
    table: pd.DataFrame
    levels: tuple[float, ...]
    #: How the bands were found.
    method: str
    past: ObservedPath
    #: With held-out data: the same table for forecasts from the row before, and the scores of both.
    one_step: pd.DataFrame | None = None
    scores: pd.DataFrame | None = None
    #: The log-density of the held-out data at the estimate, where a step's law has a closed form.
    loglik: float | None = None
    _outlook: DrawnOutlook | ExactOutlook = field(kw_only=True)

    @property
    def paths(self) -> Array:
        """Paths of the forecast, as a read-only array (path, time, series)."""
        return read_only(self._outlook.paths)

    def density(self, x: Numbers, row: int = -1, series: str | None = None) -> Array | float:
        """The density at `x` in one row of the table, by default the last, of one series, by default the first.

        Where the forecast was made from paths, it is a kernel estimate from them.
        """
        names, count = self.past.names, len(self.table)
        if not isinstance(row, int | np.integer) or not -count <= row < count:
            raise InputError(f"row must be the position of one of the forecast's {count} rows, not {row!r}.")
        column = 0 if series is None else names.index(one_of(names, series, "series"))
        return self._outlook.density(finite_array(x, "x"), row, column)[()]

    @property
    def mean(self) -> pd.Series | pd.DataFrame:
        return self._column("mean")

    @property
    def sd(self) -> pd.Series | pd.DataFrame:
        return self._column("sd")

    @property
    def lower(self) -> pd.Series | pd.DataFrame:
        """The lower edge of the widest band."""
        return self._column(edge_labels(self.levels[-1])[0])

    @property
    def upper(self) -> pd.Series | pd.DataFrame:
        """The upper edge of the widest band."""
        return self._column(edge_labels(self.levels[-1])[1])

    def _column(self, name: str) -> pd.Series | pd.DataFrame:
        return self.table[name] if len(self.past.names) == 1 else self.table.xs(name, axis="columns", level=1)

    def by_series(self) -> dict[str, pd.DataFrame]:
        return tables_by_series(self.table, self.past.names)

    @property
    def reaches_back(self) -> bool:
        """Whether some of its times lie among the data."""
        is_dated = isinstance(self.table.index, pd.DatetimeIndex)
        return bool(self.table.index[0] < (self.past.index[-1] if is_dated else self.past.clock.end))

    def __repr__(self) -> str:
        count = len(self.table)
        rows = np.unique(np.linspace(0, count - 1, PRINTED_ROWS).round().astype(int))
        shown = f"; {len(rows)} of {count} rows" if len(rows) < count else ""
        last, *labels = short_time_texts([self.past.index[-1], *self.table.index[rows]])
        parts, relation = [], "given the data up to" if self.reaches_back else "after"
        for name, table in self.by_series().items():
            text = table_text(table.iloc[rows].set_axis(labels))
            parts.append(f"Forecast of {name} {relation} {last} ({self.method}{shown})\n{text}")
        if self.scores is not None:
            parts.append(f"Against {count} held-out observations:\n{table_text(self.scores, 4)}")
        return "\n\n".join(parts)


def tables_by_series(table: pd.DataFrame, names: Sequence[str]) -> dict[str, pd.DataFrame]:
    return {name: table if len(names) == 1 else table[name] for name in names}


def edge_labels(level: float) -> list[str]:
    return tail_labels(tail_probabilities(level))


@generics.main_method
def predict(
    object: Fit,
    newdata: SeriesLike | Data | Yuima | None = None,
    *,
    times: timeline.Times | None = None,
    dates: timeline.Times | None = None,
    horizon: float | None = None,
    n_ahead: int | None = None,
    subject: Subject | None = None,
    xinit: Numbers | ParameterValues | None = None,
    level: Numbers = (0.5, 0.8, 0.95),
    uncertainty: bool = True,
    nsim: int | None = None,
    seed: int | None = None,
) -> Forecast:
    """The law of the process after the data, given its last observation: the mean and bands.

    Say when by one of `newdata`, `times`, `dates`, `horizon` and `n_ahead`. The default is a tenth as many rows as the
    data have, and at most 250.

    Args:
        object: A fit.
        newdata: Held-out observations. The forecast is made at their times and scored against them. It also holds
            the covariates to come, by name; if it holds nothing else, their rows are only the default times.
        times: Times on the data's own clock, or dates. For a CARMA model they may also lie among the data.
        dates: Another name for `times`.
        horizon: A length of time, in the data's unit.
        n_ahead: A number of rows. Dates go on as the data's did: by working days, by months or by a fixed gap.
        subject: For the fit of a panel, a subject's label, or the readings so far of another subject. If it is left
            out, the forecast is for a new subject, from the panel's first time.
        xinit: The state to start from, in place of the last observation.
        level: The coverage of a band, or of several.
        uncertainty: Whether each path has parameters of its own, as plausible as the estimate.
        nsim: The number of paths, where there is no closed form. By default 10,000, or fewer for very many rows.
        seed: As `set_seed(seed)` before the call.

    Returns:
        A forecast, whose `table` holds the mean, the standard deviation and the bands, with its `paths` and
        `density(x)`. With `newdata` it also has `one_step`, `scores` and, where a step's law is known, `loglik`.

    Example:
        >>> fit = fitModel("gbm", setData(data("SPX500"), delta=1 / 252))
        >>> predict(fit, n_ahead=5, level=0.9, seed=1).table.columns.tolist()
        ['mean', 'sd', 'median', '5 %', '95 %']
    """
    when = {"times": times, "dates": dates, "horizon": horizon, "n_ahead": n_ahead}
    dynamics, future = _dynamics_and_future(Scenario.of(object, subject), newdata, when)
    levels = band_levels(level)
    start = None if xinit is None else initial_state(object.model, xinit, None)
    if start is not None and dynamics.reaches_back and future.leads[0] <= 0:
        raise InputError("xinit is the state at the end of the data, so the times must come after that.")
    size = len(future.leads) * len(dynamics.past.names)
    count = usual_paths(size) if nsim is None else as_count(nsim, "nsim", least=2)
    # The paths, their sorted copy and one more for the scores, and the parameters with their copies.
    require_memory(3 * count * (size + len(object.theta)), f"{count:,} paths", "Lower nsim.")
    with seeded(seed):
        return _forecast(dynamics, future, start, levels, count, bool(uncertainty and object.names))


def _forecast(
    dynamics: Dynamics,
    future: timeline.Future,
    start: Array | None,
    levels: tuple[float, ...],
    count: int,
    varies: bool,
) -> Forecast:
    fit, past = dynamics.fit, dynamics.past
    thetas = fit.draws_of_theta(count, generator()) if varies else np.tile(fit.theta, (count, 1))
    if (exists := dynamics.has_paths(thetas)).any():
        thetas = np.resize(thetas[exists], thetas.shape)

    whole = exact = None if varies else dynamics.exact_laws(start, future.leads)
    outlook: DrawnOutlook | ExactOutlook
    if whole is None:
        starts = dynamics.last_state(thetas) if start is None else start
        outlook = DrawnOutlook(dynamics.paths(thetas, starts, future.leads))
        whole = from_paths(outlook.paths)
    else:
        outlook = ExactOutlook(fit, start, future.leads, count)
    method = f"{'exact' if exact else f'{count} paths'}, {'with' if varies else 'without'} parameter uncertainty"
    table = forecast_table(whole, future, levels, past.names)
    if future.observed is None:
        return Forecast(table, levels, method, past, _outlook=outlook)

    held_out = HeldOut(future.leads, future.observed, start)
    single = exact and dynamics.exact_single_steps(held_out)
    single = single or from_paths(dynamics.single_steps(thetas[:STEP_PATHS], held_out))
    scores = [
        _scores(laws, future.observed, levels, label, past.names)
        for label, laws in (("whole horizon", whole), ("one step", single))
    ]
    one_step = forecast_table(single, future, levels, past.names)
    return Forecast(
        table, levels, method, past, one_step, pd.concat(scores), dynamics.log_density(held_out), _outlook=outlook
    )


FUTURES: dict[str, Callable[..., timeline.Future]] = {
    "newdata": timeline.held_out,
    "times": timeline.at_times,
    "dates": timeline.at_times,
    "horizon": timeline.up_to,
    "n_ahead": timeline.rows_ahead,
}


def _dynamics_and_future(scenario: Scenario, newdata: Any, when: dict[str, Any]) -> tuple[Dynamics, timeline.Future]:
    dynamics = scenario.dynamics()
    held_out, covariates = scenario.split(dynamics.past, newdata)
    is_held = held_out is not None and not np.isscalar(held_out)
    scored, rows = dynamics.holding_out(held_out) if is_held else (dynamics, held_out)
    future = _future(scored, covariates, newdata=rows, **when)
    if (driven := scenario.driven(dynamics, covariates, future.leads)) is dynamics:
        return scored, future
    return driven.holding_out(held_out)[0] if is_held else driven, future


def _future(dynamics: Dynamics, covariates: Mapping[str, Any], **options: Any) -> timeline.Future:
    past, given = dynamics.past, [name for name, value in options.items() if value is not None]
    if len(given) > 1:
        raise InputError(f"Give only one of {quoted(given)}.")
    if not given and (columns := [values for values in covariates.values() if np.ndim(values)]):
        return covariate_future(past, columns[0])._replace(observed=None)
    if not given:
        return timeline.rows_ahead(past, min(past.n // 10 + 1, 250) if past.n else PRINTED_ROWS)
    if np.isscalar(options["newdata"]):
        raise InputError("newdata takes held-out observations. Name what this number is: horizon=, n_ahead= or times=.")
    if dynamics.reaches_back and FUTURES[given[0]] is timeline.at_times:
        return timeline.at_times(past, options[given[0]], reaches_back=True)
    return FUTURES[given[0]](past, options[given[0]])


def band_levels(given: Numbers) -> tuple[float, ...]:
    levels = np.ravel(given).tolist() or [given]
    for level in levels:
        tail_probabilities(level)
    return tuple(sorted(set(levels)))


def band_edges(levels: tuple[float, ...]) -> Array:
    """The probabilities below the edges of all the bands, in order."""
    return np.sort(np.concatenate([tail_probabilities(level) for level in levels]))


def forecast_table(
    laws: Marginals, future: timeline.Future, levels: tuple[float, ...], names: tuple[str, ...]
) -> pd.DataFrame:
    tails = band_edges(levels)
    median, *edges = laws.quantile(np.append(0.5, tails))
    columns = {"mean": laws.mean, "sd": laws.sd, "median": median, **dict(zip(tail_labels(tails), edges, strict=True))}
    if future.observed is not None:
        columns["observed"] = future.observed
    tables = {
        name: pd.DataFrame({label: values[:, k] for label, values in columns.items()}, future.index)
        for k, name in enumerate(names)
    }
    return tables[names[0]] if len(names) == 1 else pd.concat(tables, axis="columns")


def _scores(
    laws: Marginals, observed: Array, levels: tuple[float, ...], label: str, names: tuple[str, ...]
) -> pd.DataFrame:
    columns = {}
    for level in levels:
        lower, upper = laws.quantile(tail_probabilities(level))
        columns[f"in {100 * level:g}%"] = ((lower <= observed) & (observed <= upper)).mean(axis=0)
    columns["RMSE"] = np.sqrt(((observed - laws.mean) ** 2).mean(axis=0))
    columns["CRPS"] = laws.crps(observed).mean(axis=0)
    return pd.DataFrame(columns, [label] if len(names) == 1 else [f"{name}, {label}" for name in names])


@generics.plot.register(Forecast)
@r_function()
def plot(x: Forecast, ax: Panels | None = None, history: int | None = None) -> Drawn:
    """The fan after the last `history` rows of the data; by default over four times as long as the forecast lasts."""
    is_dated = isinstance(x.table.index, pd.DatetimeIndex)
    index = x.past.index if is_dated else pd.Index(x.past.times)
    if history is None and x.reaches_back:
        history = int((index >= x.table.index[0]).sum())
    elif history is None:
        history = max(30, int((index[-1] - index <= 4 * (x.table.index[-1] - index[-1])).sum()))
    rows = slice(-as_count(history, "history"), None)
    past = pd.DataFrame(x.past.values[rows], index[rows], x.past.names)
    return draw_forecast(past, x.by_series(), {level: edge_labels(level) for level in x.levels}, ax, x.reaches_back)
