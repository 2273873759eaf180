"""Forecasts, residuals and paths of a fit with hidden states."""

from functools import cached_property
from typing import cast

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.families.dynamics import Dynamics, HeldOut
from pyuima.families.family import family_of
from pyuima.families.hidden.filter import StateFilter, StateLaws
from pyuima.families.hidden.linear.dynamics import LinearDynamics
from pyuima.families.hidden.linear.likelihood import KalmanContrast
from pyuima.families.hidden.linear.smoother import normal_draws
from pyuima.families.hidden.linear.system import Start
from pyuima.families.hidden.reading_laws import first_moments, reading_laws
from pyuima.families.hidden.table import ReadingTable
from pyuima.families.markov import PROBES, VALUE_BUDGET, rank_scores
from pyuima.model.hidden import HiddenModel
from pyuima.observations.path import ObservedPath
from pyuima.rlang.random import generator, own_stream
from pyuima.simulation.stiffness import SHORT_STEP, drift_eigenvalues
from pyuima.transitions.moments.steps import Steps
from pyuima.transitions.transition import Transition

#: A reading is set against this many simulated ones.
RIVALS = 1000
#: A step of the data is simulated in at least so many, since a hidden volatility moves within it, and at most so many.
FEWEST_SUBSTEPS, MOST_SUBSTEPS = 4, 100


class HiddenDynamics(Dynamics):
    """By simulation from the filtered law at the estimate."""

    prefers_quantiles = True

    @property
    def model(self) -> HiddenModel:
        return cast(HiddenModel, self.fit.model)

    @property
    def table(self) -> ReadingTable:
        return cast(ReadingTable, self.fit.problem.observations)

    @property
    def filter(self) -> StateFilter:
        return cast(StateFilter, self.fit.contrast)

    @property
    def past(self) -> ObservedPath:
        return self.table.path

    @cached_property
    def _laws(self) -> StateLaws:
        return self.filter.rough_laws(self.fit.theta)

    @property
    def _means(self) -> Array:
        return self._laws.smoothed.mean

    @np.errstate(all="ignore")
    def _firsts(self, rows: np.ndarray) -> Array:
        """The states at subjects' first rows. Later readings would mislead, since a subject has its own parameters.

        So a diffuse state has its first readings, drawn together until they have lost the variance of their noise.
        """
        states, filtered = self._means[rows], self._laws.filtered
        for i in self.model.diffuse:
            means, noise = filtered.mean[rows, i], np.mean(filtered.sd[rows, i] ** 2)
            if np.isfinite(noise):
                states[:, i] = means.mean() + (means - means.mean()) * np.fmax(1 - noise / means.var(), 0) ** 0.5
        return states

    @property
    def first_state(self) -> Array | None:
        return None if self.model.xinit_covariance is not None and not self.model.diffuse else self._means[0]

    @cached_property
    def _transition(self) -> Transition:
        return family_of(self.model.process).transition(self.model.process)

    @cached_property
    def _short_step(self) -> float:
        if self._transition.is_exact:
            return np.inf
        rows, step = slice(None, None, len(self._means) // PROBES + 1), self.table.usual_step
        theta = self.fit.theta[: len(self.model.process.names)]
        rates = drift_eigenvalues(self.model.process, theta, self._means[rows].T, self.table.clock.times[rows])
        stiffness = np.quantile(np.abs(rates).max(axis=1), 0.9)
        return step / float(np.clip(np.ceil(stiffness * step / SHORT_STEP), FEWEST_SUBSTEPS, MOST_SUBSTEPS))

    @property
    def scheme(self) -> tuple[str, int]:
        return "exact" if self._transition.is_exact else "euler", int(self._substeps(self.table.usual_step))

    def _substeps(self, gaps: Array | float) -> Array:
        return np.maximum(np.ceil(gaps / self._short_step - 1e-9), 1)

    def has_paths(self, thetas: Array) -> np.ndarray:
        return self._transition.can_sample(thetas[:, : len(self.model.process.names)])

    def last_state(self, thetas: Array) -> Array:
        return self.filter.draws(self.fit.theta, slice(-1, None), len(thetas), generator())[:, 0]

    def first_states(self, thetas: Array) -> Array:
        """A new subject's covariates begin where the panel's axis ends."""
        states = generator().choice(self._firsts(np.isnan(self.table.steps)), len(thetas))
        return self._started(thetas, states, self.table.clock.end)

    def panel_rows(self, thetas: Array) -> Array:
        def moved(subjects: np.ndarray, steps: Steps) -> Array:
            parts = self._substeps(steps.lengths.max())
            return self._sample(thetas[subjects], steps.states, np.ones(1), steps.times, steps.lengths, parts)[:, 0]

        owners, times = self.table.owners, self.table.clock.times
        rows = owners.searchsorted(np.arange(len(thetas))).clip(max=len(owners) - 1)
        states = self._side_by_side(self._started(thetas, self._firsts(rows), times[rows]), moved).T
        return np.vstack([states, reading_laws(self.model).draws(states, times, thetas[owners].T, generator())]).T

    @np.errstate(invalid="ignore")
    def _started(self, thetas: Array, states: Array, time: Array | float) -> Array:
        """Draws of the first state. Where the model does not say how it starts, `states` do."""
        if (law := self._start_law(thetas, time)) is not None:
            known = [i for i in range(states.shape[1]) if i not in law.diffuse]
            draws = normal_draws(law.mean[:, 0], np.nan_to_num(law.covariance[:, 0]), 1, generator())[0]
            states[:, known] = draws[:, known]
        return states

    def _start_law(self, thetas: Array, time: Array | float) -> Start | None:
        model = self.model
        if model.xinit_covariance is None:
            return None
        mean, covariance = (np.moveaxis(part, -1, 0)[:, None] for part in first_moments(model, thetas.T, time))
        return Start(mean, covariance, (*model.diffuse, *model.observed))

    def paths(self, thetas: Array, starts: Array, leads: Array) -> Array:
        end = self.table.clock.end
        states = self._sample(thetas, starts, leads, end, 1.0, self._substeps(np.diff(leads, prepend=0)))
        return self._series(states, end + leads, thetas)

    def followed_by(self, leads: Array, values: Array) -> StateFilter:
        return self.filter.on(self.table.followed_by(leads, values), self.model)

    def single_steps(self, thetas: Array, held_out: HeldOut) -> Array:
        longer, first = self.followed_by(held_out.leads, held_out.values), len(self.table.values) - 1
        starts = longer.draws(self.fit.theta, slice(first, -1), len(thetas), generator())
        if held_out.start is not None:
            starts[:, 0] = held_out.start
        return self._next_rows(thetas, starts, longer.table.clock.times[first:])

    def log_density(self, held_out: HeldOut) -> float | None:
        terms = self.followed_by(held_out.leads, held_out.values).terms(self.fit.theta)
        total = float(terms[-len(held_out.leads) :].sum())
        return total if held_out.start is None and np.isfinite(total) else None

    def standardised_residuals(self) -> pd.DataFrame:
        return self._residuals[0]

    def quantile_residuals(self) -> pd.DataFrame:
        return self._residuals[1]

    def normal_scores(self, standardised: pd.DataFrame) -> pd.DataFrame:
        return self.quantile_residuals()

    @cached_property
    def _residuals(self) -> tuple[pd.DataFrame, ...]:
        """Each row against draws of it given the rows before, which are always the same."""
        theta, values, times = self.fit.theta, self.table.values, self.table.clock.times
        is_step = ~np.isnan(self.table.steps[1:])
        count = int(np.clip(10 * VALUE_BUDGET // len(values), RIVALS // 10, RIVALS))
        thetas, parts = np.tile(theta, (count, 1)), []
        with own_stream(0):
            starts = self.filter.draws(theta, slice(-1), count, generator())
            for first in range(0, len(values) - 1, size := VALUE_BUDGET // count):
                rivals = self._next_rows(thetas, starts[:, first : first + size], times[first : first + size + 1])
                own = values[first + 1 : first + size + 1]
                standardised = (own - np.nanmean(rivals, axis=0)) / np.nanstd(rivals, axis=0)
                parts.append([standardised, np.where(np.isnan(own), np.nan, rank_scores(rivals, own))])
        tables = np.concatenate(parts, axis=1)[:, is_step]
        return tuple(pd.DataFrame(own, self.table.index[1:][is_step], self.table.names) for own in tables)

    def _next_rows(self, thetas: Array, starts: Array, times: Array) -> Array:
        """From states (draw, row, state) at all but the last of `times`, the series at the time after each."""
        count, steps = len(thetas), np.diff(times)
        ends, substeps = np.empty_like(starts), 2 ** np.ceil(np.log2(self._substeps(steps)))
        for parts in np.unique(substeps):
            rows = np.flatnonzero(substeps == parts)
            origins, lengths = np.tile(times[rows], count), np.tile(steps[rows], count)
            flat = starts[:, rows].reshape(len(origins), -1)
            moved = self._sample(thetas.repeat(len(rows), axis=0), flat, np.ones(1), origins, lengths, parts)
            ends[:, rows] = moved.reshape(count, len(rows), -1)
        return self._series(ends, times[1:], thetas)

    def _sample(
        self, thetas: Array, starts: Array, offsets: Array, origin: Array | float, stretch: Array | float, parts: Array
    ) -> Array:
        extent = 1.0 if self._transition.is_exact else 4 * np.ptp(self._means, axis=0) + abs(self._means).max(axis=0)
        own = thetas[:, : len(self.model.process.names)]
        return self._transition.sample(
            own, starts, offsets, origin=origin, stretch=stretch, substeps=parts, extent=extent
        )

    def _series(self, states: Array, times: Array, thetas: Array) -> Array:
        """What the data would hold, for states (draw, row, state)."""
        states = np.moveaxis(states, -1, 0)
        readings = reading_laws(self.model).draws(states, times, thetas.T[..., None], generator())
        return np.moveaxis(np.concatenate([states[list(self.model.observed)], readings]), 0, -1)


class ExactDynamics(LinearDynamics, HiddenDynamics):
    """Of a linear model, whose laws are normal."""

    prefers_quantiles = False

    def followed_by(self, leads: Array, values: Array) -> KalmanContrast:  # type: ignore[override]
        return cast(KalmanContrast, HiddenDynamics.followed_by(self, leads, values))

    def _start_law(self, thetas: Array, time: Array | float) -> Start | None:
        return super()._start_law(thetas, time) or cast(KalmanContrast, self.contrast.sample(1)).system(thetas).start

    def quantile_residuals(self) -> pd.DataFrame:
        return self.standardised_residuals()
