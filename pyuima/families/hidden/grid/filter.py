"""The grid filter. It fits its grid to the parameters and the data, and checks it against a finer one."""

import copy
import functools
import math
from typing import cast

import numpy as np
from numpy.typing import NDArray

from pyuima.arrays import Array
from pyuima.codegen.lanes import LANES
from pyuima.doubts import Doubt
from pyuima.errors import BoundaryWarning, DataError, DiscretisationWarning, FitWarning, ModelError
from pyuima.estimation.fit import Estimate
from pyuima.estimation.problem import Problem
from pyuima.families.hidden.filter import StateFilter, StateLaws
from pyuima.families.hidden.grid.form import GridForm, form_of, grid_form, hidden_transition, move_laws
from pyuima.families.hidden.grid.nodes import Nodes, Space
from pyuima.families.hidden.grid.passes import Grid, Plan
from pyuima.families.hidden.grid.rough_path import rough_estimate, rough_path
from pyuima.families.hidden.reading_laws import reading_laws
from pyuima.families.hidden.table import ReadingTable
from pyuima.model.hidden import HiddenModel
from pyuima.rlang.numbers import format_number
from pyuima.transitions.marginals import Marginals
from pyuima.transitions.moments.state_space import state_space

#: At level 0: the nodes' spacing and the reach of a step, in standard deviations, and the most mass at an end.
SPACING, REACH, END_MASS = 1.0, 7.5, 1e-7
#: Each level multiplies the spacing by the first, adds the second to the reach, and multiplies that mass by the third.
FINER, FURTHER, EMPTIER = 0.72, 3.0, 0.02
#: A level stands if the next changes the log-likelihood by less than the first. An error above the second is reported.
AGREEMENT, ACCURACY, LEVELS = 0.005, 0.02, 4
#: A grid serves other parameters while its spacing is within these multiples of what they ask for.
SLACK = (0.6, 1.15)
#: An end is deep if its distance from the boundary is this share of a step's standard deviation there.
DEPTH = 0.01
#: Steps are cut into at most so many parts, each this share of the time in which the coefficients change. Uneven steps
#: are cut finer, until a part also has at most this share of a reading's variance.
MOST_PARTS, SHORT_TIME, SHORT_NOISE = 12, 0.1, 0.1
#: The most that a step's variance may be, against that which a reading leaves.
SHARPEST = 600.0
#: The most lengths of step beside an observed state, and the widenings of a grid that are tried.
MOST_LENGTHS, WIDENINGS = 60, 14
#: A step is too long if the hidden path between given ends leaves this share of an increment's variance open.
LONG_STEP = 0.14
NO_NOISE = "If the readings have none, leave out the observation, so that the state is observed."


class GridFilter(StateFilter):
    method, is_local, resolution = "a filter on a grid", True, 1e-3
    same_curvature, scoring_gain = 0.5, 2.0

    def __init__(self, model: HiddenModel, table: ReadingTable) -> None:
        super().__init__(model, table.without_gaps_in(len(model.observed)))
        self.level, self.error = 0, math.nan
        self._grid: Grid | None = None
        #: The states at which the best parameters so far had any mass, and their log-likelihood.
        self._support, self._best = np.empty(0), -math.inf
        self._profile = np.zeros(1), np.ones(1)
        self._ranges = np.transpose([extreme.reduce(self.table.values) for extreme in (np.fmin, np.fmax)])
        self._anchor = math.nan
        #: Whether the last grid could not be made, and why the last such one could not.
        self._is_refused = self.is_too_sharp = self.is_too_wide = False
        if any(reading.is_normal and reading.arguments[1] == 0 for reading in model.readings):
            raise ModelError(f"The readings of this nonlinear model need an observation_sd. {NO_NOISE}")
        if self.form.is_logged and (prices := self.table.values[:, 0]).min() <= 0:
            where = self.table.time_text(int(prices.argmin()))
            raise DataError(f"The model keeps '{table.names[0]}' positive, but it is {prices.min():g} at time {where}.")

    def on(self, table: ReadingTable, model: HiddenModel | None = None) -> "GridFilter":
        other = GridFilter(model or self.model, table)
        other.level, other._support, other._anchor = self.level, self._support, self._anchor
        return other

    @property
    def form(self) -> GridForm:
        return form_of(self.model)

    @property
    def effort(self) -> float:
        """A climb that keeps asking for impossible grids is soon given up."""
        return 15.0 if self._is_refused else 1.0

    @property
    def starts_stationary(self) -> bool:
        """One increment says too little of a volatility to fix a diffuse start."""
        return super().starts_stationary and not self.model.observed

    @np.errstate(all="ignore")
    def batch_terms(self, thetas: Array) -> Array:
        terms = self._fitted(thetas[:LANES])
        if self._grid is None or not np.isfinite(terms[0]).all():
            return terms[:1, self.has_term].repeat(len(thetas), axis=0)
        others = [
            self._grid.run(np.vstack([thetas[0], thetas[first : first + LANES - 1]]), True).terms
            for first in range(LANES, len(thetas), LANES - 1)
        ]
        return np.vstack([terms, *(part[1:] for part in others)])[:, self.has_term]

    @np.errstate(all="ignore")
    def values(self, thetas: Array) -> Array:
        """The vectors that one grid serves share its passes."""
        values, left = np.empty(len(thetas)), np.arange(len(thetas))
        while len(left):
            values[left[0]], left = self.value(thetas[left[0]]), left[1:]
            if grid := self._grid:
                is_served = np.array([self._serves(grid, theta) for theta in thetas[left]], bool)
                served, left = left[is_served], left[~is_served]
                for rows in np.split(served, range(LANES, len(served), LANES)) if len(served) else ():
                    values[rows] = grid.run(thetas[rows], False).terms[:, self.has_term].sum(axis=1)
        return np.where(np.isfinite(values), values, -np.inf)

    def _fitted(self, thetas: Array) -> Array:
        """The terms of every row, on a grid that resolves the first vector's laws and holds all their mass."""
        theta, grid, least = thetas[0], self._grid, END_MASS * EMPTIER**self.level
        if not len(self._support):
            self._support = rough_path(self.model, self.table, theta)[1]
            self._anchor = float(np.median(self._support))
        self._is_refused = False
        space, terms = self._space(theta), np.full((1, len(self.table.values)), np.nan)
        if not (grid and grid.nodes.space == space and self._serves(grid, theta)):
            inside = space.coordinate(self._support[(space.lower < self._support) & (self._support < space.upper)])
            grid = self._across(space, np.array([inside.min(), inside.max()]), theta) if len(inside) else None
        for _ in range(WIDENINGS):
            if grid is None:
                break
            terms, peaks = grid.run(thetas, True)
            self._profile = (grid.nodes.x, peaks) if peaks.any() else self._profile
            is_short = (peaks[[0, -1]] > least) & ~grid.is_deep
            if not is_short.any():
                if (value := terms[0, self.has_term].sum()) > self._best - 1:
                    held = np.flatnonzero(peaks > least / 100)[[0, -1]] + [-1, 1]
                    self._support, self._best = grid.nodes.x[held.clip(0, len(peaks) - 1)], max(value, self._best)
                self._grid = grid if math.isfinite(value) else self._grid
                return terms
            # The further an end is from empty, the more nodes it gets.
            more = (
                is_short
                * np.log(peaks[[0, -1]].clip(least) / least * 1e3)
                * max(0.5, len(peaks) / 100)
                / FINER**self.level
            )
            grid = self._across(space, grid.nodes.w[[0, -1]] + [-1, 1] * more * grid.nodes.widths[[0, -1]], theta)
        return np.where(np.isfinite(terms).all(), np.nan, terms)

    def _space(self, theta: Array) -> Space:
        return Space(*state_space(self.form.hidden, theta[: len(self.form.hidden.names)], self._anchor))

    def _across(self, space: Space, span: Array, theta: Array) -> Grid | None:
        plan = self._plan(space, theta)
        precision = functools.partial(self._precision, theta, plan.lengths.min())
        span = span + np.array([-1, 1]) * max(0, 4 / space.crowding(span, precision).min() - np.ptp(span) / 2)
        anchor = np.array([self._anchor])
        is_sharp = (
            self._information(theta, anchor) * self.form.motion([anchor], theta)[1] * self.table.usual_step > SHARPEST
        )
        nodes = None if is_sharp else Nodes.across(space, span, precision, SPACING * FINER**self.level)
        if nodes is None:
            self._is_refused = bool(np.isfinite(precision(space.state(span))).all())
            self.is_too_sharp, self.is_too_wide = bool(is_sharp), self._is_refused and not is_sharp
            return None
        steps = np.sqrt(self.form.motion([nodes.x[[0, -1]]], theta)[1] * plan.lengths.min())
        is_deep = abs(nodes.x[[0, -1]] - space) < DEPTH * FINER ** (2 * self.level) * steps
        reach, crowding = REACH + FURTHER * self.level, space.crowding(nodes.w, precision)
        return Grid(self.model, self.table, nodes, plan, theta, crowding, reach, is_deep, self._profile)

    def _serves(self, grid: Grid, theta: Array) -> bool:
        nodes, precision = grid.nodes, functools.partial(self._precision, theta, grid.plan.lengths.min())
        spacings = nodes.space.crowding(nodes.w, precision) / grid.crowding
        old, new = (self.form.motion([nodes.x], own) for own in (grid.theta, theta))
        # The pairs were chosen for the steps of the grid's own parameters.
        shifts = abs(new[0] - old[0]) * np.sqrt(grid.plan.lengths.max() / old[1])
        is_covered = (new[1] < 1.3 * old[1]).all() and np.median(shifts) < 0.5
        return bool(is_covered and SLACK[0] < spacings.max() < SLACK[1])

    def _precision(self, theta: Array, length: float, x: Array) -> Array:
        """How sharply a step and a row's readings depend on the state."""
        _, square, slope, _ = self.form.motion([x], theta)
        total = (1 / length + np.hypot(slope, 0.2 / length) - slope) / square + self._information(theta, x)
        if self.form.moves is not None:
            _, _, leverage, _, rest_slope, _, variance, variance_slope, _ = self.form.moves([x], theta)
            total += (leverage**2 / length + (rest_slope * length + variance_slope / variance / 2) / square) / variance
        return total

    def _information(self, theta: Array, x: Array) -> Array:
        """About Fisher's information on the state in a row's readings, at the rows where it is greatest."""
        model, total = self.model, np.zeros(len(x))
        rows = np.linspace(0, len(self.table.values) - 1, 7).astype(int)[:, None, None]
        width = 1e-4 * np.minimum(np.sqrt(self.form.motion([x], theta)[1] * self.table.usual_step), abs(x) + 1e-300)
        width = np.maximum(width, 1e-9 * abs(x))
        states = [
            x + [[0], [1]] * width if i in model.hidden else self.table.values[rows, 0]
            for i in range(len(model.states))
        ]
        for series, (least, most) in enumerate(self._ranges[len(model.observed) :]):
            moments = reading_laws(model).moments(series, states, self.table.clock.times[rows], theta, sharpest=True)
            mean, variance = (np.broadcast_to(part, (len(rows), 2, len(x))) for part in moments)
            slope, growth = (np.diff(part, axis=1)[:, 0] / width for part in (mean, np.log(variance)))
            # No reading points to a state whose mean is far beyond them all.
            beyond = (mean - mean.clip(least, most))[:, 0] ** 2 / variance[:, 0] / (REACH + FURTHER * self.level) ** 2
            total += np.nan_to_num((slope**2 / variance[:, 0] + growth**2 / 2) / (1 + beyond)).max(axis=0)
        return total

    def _plan(self, space: Space, theta: Array) -> Plan:
        table, is_first = self.table, np.isnan(self.table.steps)
        steps, changes = np.where(is_first, table.usual_step, table.steps), np.zeros(len(is_first))
        if self.model.observed:
            changes[1:] = np.diff(np.log(table.values[:, 0]) if self.form.is_logged else table.values[:, 0])
            _, rows, which = np.unique(np.log(steps).round(7), return_index=True, return_inverse=True)
            return Plan(steps[rows], np.where(is_first, -1, which), np.ones(len(steps)), changes)
        _, square, slope, growth = self.form.motion([x := np.array([self._anchor])], theta)[:, 0]
        pace, counts = max(abs(slope), growth**2 / square / 4) / SHORT_TIME, steps / (length := steps.min())
        if abs(counts - counts.round()).max() < 1e-6 and length > table.usual_step / 10:
            # Short steps have a quick series, and a closed form needs none.
            is_closed = hidden_transition(self.form.hidden, space == (0, math.inf))[0].is_exact
            parts = (
                1 if is_closed else np.clip(np.ceil(np.nan_to_num(pace * length / FINER**self.level)), 1, MOST_PARTS)
            )
            return Plan(np.array([length / parts]), -is_first.astype(np.intp), counts.round() * parts, changes)
        pace = max(4 * pace, square * self._information(theta, x).item() / SHORT_NOISE) * table.usual_step
        length = table.usual_step * FINER ** (2 * self.level) / np.clip(np.nan_to_num(pace), 1, 25 * MOST_PARTS)
        return Plan(np.array([length]), -is_first.astype(np.intp), steps / length, changes)

    def _finer(self) -> "GridFilter":
        other = copy.copy(self)
        other.level, other._grid, other._last_curvature = self.level + 1, None, None
        return other

    def settle(self, theta: Array) -> bool:
        """Go to the first level that the next confirms, and say whether that is the present one."""
        first, terms = self.level, self.terms(theta)
        while np.isfinite(terms).all():
            finer = self._finer()
            changes = (better := finer.terms(theta)) - terms
            # The changes may cancel by chance.
            self.error = max(abs(changes.sum()), float(np.linalg.norm(changes)))
            if not AGREEMENT < self.error < math.inf or finer.level == LEVELS:
                break
            self.level, self._grid, self._support, terms = finer.level, finer._grid, finer._support, better
        return self.level == first

    def first_estimate(self, problem: Problem) -> Array:
        return rough_estimate(self, problem)

    def estimate(self, problem: Problem, start: Array) -> Estimate:
        found = self._climbed(problem, start)
        if not found.converged and (self.is_too_sharp or self.is_too_wide):
            source = "readings" if self.is_too_sharp else "hidden state"
            fault = f"The search leads to less noise in the {source} than a grid resolves."
            return found._replace(cautions=(Doubt(fault, BoundaryWarning, NO_NOISE * self.is_too_sharp),))
        if not self.settle(found.theta):
            found = self._climbed(problem, found.theta)
        return found._replace(cautions=self.doubts(found.theta))

    def doubts(self, theta: Array) -> tuple[Doubt, ...]:
        found = []
        if self.error > ACCURACY:
            size = f"about {format_number(self.error, 2)}" if math.isfinite(self.error) else "an unknown amount"
            row = self.table.time_text(np.flatnonzero(self.has_term)[self.terms(theta).argmin()])
            fault = f"The grid does not resolve this likelihood, which may be off by {size}."
            remedy = f"The least likely reading is at time {row}. Look for outliers, or a law with sharp edges."
            found.append(Doubt(fault, FitWarning, remedy))
        if self.model.observed:
            _, low, high = move_laws(
                self.form, theta, np.array([self._anchor]), np.zeros((2, 1), int), self.table.usual_step
            )
            if (high - low) / (high + low) > LONG_STEP:
                fault = "The hidden state moves so much within a step that the likelihood is only approximate."
                found.append(Doubt(fault, DiscretisationWarning, "Finer sampling reduces it."))
        return tuple(found)

    def refusal(self, theta: Array) -> Exception:
        self.value(theta)
        if not self._is_refused:
            return super().refusal(theta)
        if self.is_too_sharp:
            return DataError(f"The readings have too little noise for a filter. {NO_NOISE}")
        return DataError("The hidden state ranges over too many of its own steps for a grid. Look for an outlier.")

    @np.errstate(all="ignore")
    def _masses(self, theta: Array) -> tuple[Array, Array, Array]:
        if not math.isfinite(self.value(theta)) or self._grid is None:
            raise self.refusal(theta)
        return self._grid.states(theta), *self._grid.masses(theta)

    def laws(self, theta: Array) -> StateLaws:
        finer = self._finer()._finer()
        chosen = finer if math.isfinite(finer.value(theta)) else self
        (x, *masses), laws = chosen._masses(theta), []
        count = len(cast(Grid, chosen._grid).nodes.x)
        for own in masses:
            mean = own @ x
            sd = np.sqrt(np.vecdot(own, (x - mean[:, None]) ** 2))
            quantiles = functools.partial(self._quantiles, x[:count], own[:, :count], mean, sd)
            laws.append(Marginals(self._with_observed(mean), self._with_observed(sd, 0.0), quantiles))
        return StateLaws(laws[0], laws[1])

    def _quantiles(self, x: Array, masses: Array, mean: Array, sd: Array, probabilities: Array) -> Array:
        """Normal scores are interpolated between the edges of the cells. A start on nodes of its own is normal."""
        from scipy.special import ndtri

        edges, scores = (x[1:] + x[:-1]) / 2, ndtri(masses.cumsum(axis=1)[:, :-1].clip(1e-15, 1 - 1e-15))
        found = np.array([np.interp(ndtri(probabilities), own, edges) for own in scores]).T
        return self._with_observed(np.where(masses.any(axis=1), found, mean + sd * ndtri(probabilities)[:, None]))

    def draws(self, theta: Array, rows: slice, count: int, generator: np.random.Generator) -> Array:
        x, masses, _ = self._masses(theta)
        shares = (generator.permutation(count) + generator.random(count)) / count
        drawn = [
            x[own.searchsorted(generator.permutation(shares)).clip(max=len(x) - 1)]
            for own in masses[rows].cumsum(axis=1)
        ]
        return self._with_observed(np.transpose(drawn), rows=rows)

    def _with_observed(self, hidden: Array, factor: float = 1.0, rows: slice = slice(None)) -> Array:
        """Values (..., row) of the hidden state, beside those of the observed one."""
        if not self.model.observed:
            return hidden[..., None]
        both = np.broadcast_arrays(hidden, factor * self.table.values[rows, 0])
        return np.stack(both if self.model.hidden == (0,) else both[::-1], axis=-1)


def fits_a_grid(model: HiddenModel, table: ReadingTable) -> bool:
    if grid_form(model) is None:
        return False
    steps: NDArray[np.float64] = table.steps[~np.isnan(table.steps)]
    return not model.observed or len(np.unique(np.log(steps).round(7))) <= MOST_LENGTHS
