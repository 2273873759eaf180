"""Many paths of one model, and what is read from them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pyuima.arrays import Array
from pyuima.display.fan import draw_fan
from pyuima.display.figure import drawn, legend_above, panels
from pyuima.display.result import Result, Summary
from pyuima.display.text import table_text
from pyuima.errors import InputError, one_of
from pyuima.inputs import Drawn, Panels, Vector
from pyuima.model.model import Model
from pyuima.model.yuima import Yuima, setYuima
from pyuima.observations.block import Block
from pyuima.observations.clock import Clock, read_only
from pyuima.observations.data import Data, default_names
from pyuima.observations.sampling import Sampling
from pyuima.observations.units import time_text
from pyuima.rlang.arguments import as_count, r_function
from pyuima.rlang.finite import finite_number, floats_or_nan
from pyuima.rlang.generics import plot, summary
from pyuima.simulation.passage import passage_times


@dataclass(frozen=True)
class Expectation(Result):
    """A Monte Carlo mean and its standard error."""

    estimate: float | Array
    se: float | Array

    def __iter__(self) -> Iterator[float | Array]:
        return iter((self.estimate, self.se))


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble:
    """The result of `simulate(..., nsim=...)`. `ensemble[i]` is a yuima object, and a slice is a smaller ensemble.

    Statistics across the paths are indexed by time: a Series for one equation, and a DataFrame for several.

    Args:
        model: The model that was simulated.
        clock: The times that are stored.
        states: The values, as an array (time, equation, path).
        theta: The parameters, in the order of `model.names`.
        is_euler: Whether one step of Euler's scheme leads from each stored time to the next.

    Example:
        >>> paths = simulate(setModel("-x", "1"), nsim=100, seed=1, n=10)
        >>> len(paths), paths.paths.shape, paths.quantile([0.1, 0.9]).shape
        (100, (100, 11, 1), (11, 2))
    """

    model: Model
    clock: Clock
    #: The values at one time lie together.
    states: Array
    theta: Array
    is_euler: bool = False
    #: Whether `ensemble[i]` has times of its own, such as those of events, which `paths` leaves out.
    has_own_times: ClassVar[bool] = False

    @property
    def paths(self) -> Array:
        """(path, time, equation), read-only."""
        return read_only(np.moveaxis(self.states, -1, 0))

    @property
    def names(self) -> list[str]:
        """The series, in the order of the last axis of `paths`."""
        return self.model.series_names

    @property
    def times(self) -> Array:
        return self.clock.times

    @property
    def sampling(self) -> Sampling:
        return Sampling((self.clock,))

    def __len__(self) -> int:
        return self.states.shape[-1]

    @overload
    def __getitem__(self, which: int) -> Yuima: ...
    @overload
    def __getitem__(self, which: slice | Vector) -> Ensemble: ...
    def __getitem__(self, which: Any) -> Yuima | Ensemble:
        states = self.states[..., which]
        return replace(self, states=states) if states.ndim == 3 else self._path(read_only(np.ascontiguousarray(states)))

    def _path(self, values: Array) -> Yuima:
        block = Block(self.clock, values, default_names(values.shape[1]))
        return setYuima(Data((block,), is_euler=self.is_euler), self.model)

    def __iter__(self) -> Iterator[Yuima]:
        return (self[i] for i in range(len(self)))

    def mean(self) -> pd.Series | pd.DataFrame:
        return self._by_time(self.states.mean(axis=-1))

    def std(self) -> pd.Series | pd.DataFrame:
        return self._by_time(self._in_parts(lambda part: part.std(axis=-1, ddof=1)))

    def quantile(self, q: ArrayLike = (0.05, 0.5, 0.95)) -> pd.Series | pd.DataFrame:
        """The quantiles at each time. Several levels give a column for each, under each state if there are several."""
        levels = floats_or_nan(q)
        if levels.ndim > 1 or not ((levels >= 0) & (levels <= 1)).all():
            raise InputError(f"q must hold probabilities, from 0 to 1, not {q!r}.")
        values = self._in_parts(lambda part: np.moveaxis(np.quantile(np.sort(part), levels.ravel(), axis=-1), 0, -1))
        if not levels.ndim:
            return self._by_time(values[..., 0])
        names = self.names
        columns = pd.MultiIndex.from_product([names, levels]) if len(names) > 1 else levels
        return pd.DataFrame(values.reshape(len(values), -1), self._index, columns)

    def first_passage(self, level: float, state: str | int = 0) -> Array:
        """For each path, the time at which `state` first reaches `level`, or NaN if it never does.

        Between two stored times a path is taken for a Brownian bridge, so a passage there counts too.
        """
        level, equation = finite_number(level, "level"), self._position(state)
        return passage_times(self.model, self.theta, self.times, self.states, self.names, equation, level)

    def expectation(self, function: Callable[[Array], ArrayLike], vectorised: bool = False) -> Expectation:
        """The mean of `function` over the paths, with its standard error.

        Args:
            function: From one path, (time, equation), to a number or an array.
            vectorised: Call it once, with all the paths, (path, time, equation), for a value for each.
        """
        values = np.asarray(function(self.paths) if vectorised else [function(path) for path in self.paths], float)
        if values.shape[:1] != (len(self),):
            raise InputError(f"function must give a value for each of {len(self)} paths, not shape {values.shape}.")
        estimate, spread = values.mean(axis=0).squeeze()[()], values.std(axis=0, ddof=1).squeeze()[()]
        return Expectation(estimate, spread / np.sqrt(len(self)))

    def to_frame(self) -> pd.DataFrame:
        """A row for each path and time, and a column for each state."""
        index = pd.MultiIndex.from_product([range(len(self)), self._index], names=["path", self._index.name])
        return pd.DataFrame(self.paths.reshape(len(index), -1), index, self.names)

    @property
    def _index(self) -> pd.Index:
        return self.clock.index.rename(self.model.time_variable)

    def _by_time(self, values: Array) -> pd.Series | pd.DataFrame:
        return pd.DataFrame(values, self._index, self.names).squeeze(axis="columns")

    def _in_parts(self, statistic: Callable[[Array], Array]) -> Array:
        """A statistic that copies its input is taken over a few times at once, to spare memory."""
        parts = np.array_split(self.states, min(len(self.states), 1 + self.states.size // 10**6))
        with np.errstate(invalid="ignore", over="ignore"):
            return np.concatenate([statistic(part) for part in parts])

    def _position(self, state: str | int) -> int:
        names = self.names
        name = names[state] if isinstance(state, int) and -len(names) <= state < len(names) else str(state)
        return names.index(one_of(names, name, "state"))

    def __repr__(self) -> str:
        clock = self.clock
        first, last = map(time_text, clock.index[[0, -1]]) if clock.calendar else (f"{clock.start:g}", f"{clock.end:g}")
        return f"Ensemble of {len(self)} paths at {len(clock)} times from {first} to {last}\n\n{self.model}"


def clock_and_states(paths: Yuima | Ensemble) -> tuple[Clock, Array]:
    """What `simulate` gave, as (time, series, path), whether that is one path or many."""
    if isinstance(paths, Ensemble):
        return paths.clock, paths.states
    path = paths.require_data().observations
    return path.clock, path.values[..., None]


@summary.register(Ensemble)
def _summary(object: Ensemble) -> Summary:
    ends = pd.DataFrame(object.states[-1].T, columns=object.names)
    columns = {"Mean": ends.mean(skipna=False), "Std. Error": ends.sem(skipna=False), "Sd": ends.std(skipna=False)}
    table = pd.DataFrame(columns | {f"{level:.0%}": ends.quantile(level) for level in (0.05, 0.5, 0.95)})
    return Summary(f"{object}\n\nAt the last time:\n{table_text(table)}", end=table)


@plot.register(Ensemble)
@r_function()
def plot_ensemble(x: Ensemble, levels: ArrayLike = (0.5, 0.8, 0.95), paths: int = 3, ax: Panels | None = None) -> Drawn:
    """A fan for each state: the median, central bands that hold these shares of the paths, and the first few paths."""
    shares = np.sort(np.ravel(levels))[::-1]
    names, shown = x.names, as_count(paths, "paths", least=0)
    quantiles = x.quantile([0.5, *(1 - shares) / 2, *(1 + shares) / 2]).to_numpy().reshape(len(x.clock), len(names), -1)
    axes = panels(len(names), ax=ax, sharex=True)
    for i, panel in enumerate(axes):
        median, *edges = quantiles[:, i].T
        bands = dict(zip(shares, zip(edges[: len(shares)], edges[len(shares) :], strict=True), strict=True))
        draw_fan(panel, x.clock.labels, median, bands, x.states[:, i, :shown])
        panel.set_ylabel(names[i], parse_math=False)
    legend_above(axes[0])
    axes[-1].set_xlabel(x.model.time_variable, parse_math=False)
    return drawn(axes)
