"""How a fitted point process goes on from its events."""

import functools
import itertools
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.errors import DataError, InputError, ModelError, quoted
from pyuima.families.dynamics import Dynamics, HeldOut, NewData
from pyuima.families.points.counts import even_grid, on_grid, setEvents
from pyuima.families.points.draws import Task
from pyuima.families.points.events import Events, History, held_rows
from pyuima.families.points.likelihood import EventLikelihood, rescaled_times, with_intensities
from pyuima.families.points.model import PointProcess
from pyuima.families.points.simulation import draw
from pyuima.model.yuima import Yuima
from pyuima.observations.data import Data
from pyuima.observations.intake import setData
from pyuima.observations.panel import Panel
from pyuima.observations.path import ObservedPath

#: A forecast's rows are this share of the data's window apart, unless the data have a grid.
STEPS = 500
#: Held-out events are counted at the ends of this many equal steps.
HELD_OUT_STEPS = 20
#: Covariates take at least this many steps to the end of a forecast.
COVARIATE_STEPS = 100


@dataclass(frozen=True)
class CountDynamics(Dynamics):
    """The series are the counts, and any covariates, on a grid. The state is the whole history."""

    #: The data and the events that were held out.
    whole: Events | None = None

    @property
    def model(self) -> PointProcess:
        return cast(PointProcess, self.fit.model)

    @property
    def events(self) -> Events:
        return cast(Events, self.fit.problem.observations)

    @functools.cached_property
    def past(self) -> ObservedPath:
        rows, grid = self.events.rows, getattr(self.fit.data, "grid", None)
        if (subjects := self.fit.data.subjects) is not None:
            return Panel(rows.clock, rows.values, rows.names, self.events.unit, subjects=subjects)
        block = on_grid(rows, even_grid(rows.clock, STEPS) if grid is None or rows.clock.calendar else grid)
        return ObservedPath(block.clock, block.values, block.names, self.events.unit)

    @property
    def first_state(self) -> Array:
        return self.events.rows.values[0]

    def last_state(self, thetas: Array) -> Array:
        return self.past.values[-1]

    def first_states(self, thetas: Array) -> Array:
        """No events yet, and any covariates at the mean of the subjects' first values."""
        state = np.mean([history.values[0] for history in self.events.histories], axis=0)
        state[list(self.events.counters)] = 0
        return np.asarray(state)

    def paths(self, thetas: Array, starts: Array, leads: Array) -> Array:
        past = self.events.histories[0]
        if self.past.subjects is not None:
            past = History(self.past.clock.end, np.zeros(1), starts[None], past.unit_counters)
        return self._after(past, thetas, starts, leads)

    def _after(self, past: History, thetas: Array, start: Array, leads: Array) -> Array:
        if unknown := self.model.names[len(self.model.intensity_names) :]:
            raise ModelError(
                f"A forecast must simulate the covariates, and the fit does not estimate their {quoted(unknown)}. "
                "Fit the covariates apart, and write the estimates into their equations."
            )
        grid = np.union1d(leads, np.linspace(0, leads[-1], 2 + COVARIATE_STEPS * bool(self.model.covariate_states)))
        distinct, which = np.unique(thetas, axis=0, return_inverse=True)
        task = Task(self.model, distinct, which.ravel(), start, past.origin + past.span, grid, past)
        return np.moveaxis(draw(task).at(grid.searchsorted(leads)), -1, 0)

    def holding_out(self, newdata: NewData) -> tuple[Dynamics, NewData]:
        """Counts are scored at fixed times: at an event's own time the count is known to have just risen."""
        old, counters = self.events.rows, list(self.events.counters)
        given = newdata.require_data() if isinstance(newdata, Yuima) else newdata
        data = setEvents(given)
        new = held_rows(data.for_states(old.names) if {*data.names} == {*old.names} else data)
        if len(new.names) != len(old.names) or new.clock.calendar != old.clock.calendar:
            raise DataError(f"newdata must have the series {quoted(old.names)}, and keep time as the data do.")
        first = int(new.clock.index.searchsorted(old.clock.index[-1], "right"))
        if first == len(new.values):
            raise DataError(f"newdata has no row after the end of the data, at {old.time_text(-1)}.")
        later = new.values[first:].copy()
        later[:, counters] += (old.values[-1] - new.values[max(first - 1, 0)])[counters]
        table = pd.DataFrame(np.vstack([old.values, later]), old.clock.index.append(new.clock.index[first:]), old.names)
        whole = Events.of(self.model, setData(table, unit=self.events.unit, clock=old.clock.name))
        grid = even_grid(whole.rows.clock.take(slice(len(old.values) - 1, None)), HELD_OUT_STEPS)
        counts = on_grid(whole.rows, grid).take(slice(1, None))
        return replace(self, whole=whole), Data((counts,), whole.unit)

    def single_steps(self, thetas: Array, held_out: HeldOut) -> Array:
        assert self.whole is not None
        history, steps = self.whole.histories[0], []
        edges = self.events.span + np.append(0, held_out.leads)
        for start, end in itertools.pairwise(edges):
            rows = np.arange(history.times.searchsorted(start, "right"))
            past = History(
                history.origin,
                np.append(history.times[rows], start),
                history.values[[*rows, rows[-1]]],
                history.unit_counters,
            )
            steps.append(self._after(past, thetas, past.values[-1], np.array([end - start])))
        return np.concatenate(steps, axis=1)

    def log_density(self, held_out: HeldOut) -> float | None:
        """Of the held-out events' exact times."""
        assert self.whole is not None
        return EventLikelihood(self.model, self.whole).value(self.fit.theta) - self.fit.loglik

    def rescaled_gaps(self) -> list[pd.Series]:
        events, theta, series = self.events, self.fit.theta, []
        histories = [with_intensities(self.model, theta, history) for history in events.histories]
        starts, subjects = np.cumsum([0, *(len(own.times) for own in histories)]), self.fit.data.subjects
        labels = events.rows.clock.labels if subjects is None else subjects.index(events.rows.clock.times)
        for counter, state in enumerate(events.counters):
            # The realisations lie end to end, so that the wait that each one's end cuts short is not lost.
            integrals = [rescaled_times(self.model, theta, history, counter)[1] for history in histories]
            passed = np.cumsum([0, *(own[-1] for own in integrals)])
            times = np.concatenate([before + own[:-1] for before, own in zip(passed, integrals, strict=False)])
            rows = np.concatenate(
                [start + own.jumps(state).rows for start, own in zip(starts, histories, strict=False)]
            )
            series.append(pd.Series(np.diff(times, prepend=0), labels[rows], name=events.rows.names[state]))
        return series

    def standardised_residuals(self) -> pd.DataFrame:
        raise InputError("The residuals of event times are their rescaled gaps. Leave out type.")
