"""Simulation event by event, by Ogata's thinning, for processes with inhibition or feedback."""

import functools
import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.codegen.source import array_function
from pyuima.display.progress import progress_bar
from pyuima.errors import ParameterError
from pyuima.families.points.draws import Arrivals, BoundExceededError, Draws, Task, explosion
from pyuima.families.points.events import Rows
from pyuima.families.points.likelihood import with_intensities
from pyuima.families.points.model import LAG, PointProcess
from pyuima.simulation.engine import require_memory

#: The shares of the time ahead at which an intensity is read, to bound it.
PROBES = np.array([1e-9, 1 / 16, 1 / 4, 1 / 2, 3 / 4, 1])[:, None]
#: The time ahead is at most this share of the whole.
LONGEST_LOOK = 1 / 64
#: A past event is forgotten once fewer offspring than this can be left to it.
NEGLIGIBLE = 1e-9
#: After each so many trials, the past is pruned and the pace is checked against the most trials that a path may take.
ROUND, MOST_TRIALS = 64, 2 * 10**6


class Formulas(NamedTuple):
    """Each takes the variables of a row and the parameters, and a kernel takes the lag before those."""

    baseline: Callable[..., Array]
    #: For each source, its effect on each counter.
    kernels: list[Callable[..., Array]]
    #: For each state: the drift, the diffusion's row and the jump coefficient's row.
    moves: Callable[..., Array]
    #: The component of the noise that gives each counter's jumps, or None.
    components: list[int | None]


@functools.lru_cache(maxsize=64)
def _formulas(model: PointProcess) -> Formulas:
    rule, groups = model.intensity, [model.row_symbols, model.symbols]
    jumps = model.jump_factor or sympy.zeros(model.equation_number, 0)
    return Formulas(
        array_function(groups, list(rule.baseline)),
        [array_function([[LAG], *groups], list(rule.kernel[:, k])) for k in range(len(rule.sources))],
        array_function(groups, list(sympy.Matrix.hstack(model.drift, model.diffusion, jumps))),
        [next((k for k in range(jumps.cols) if jumps[state, k] != 0), None) for state in rule.counters],
    )


class Thinning:
    """The paths move together. An intensity that turns negative counts as 0."""

    def __init__(self, task: Task, generator: np.random.Generator) -> None:
        model, paths = task.model, task.paths
        self.task, self.random, self.formulas, self.everyone = task, generator, _formulas(model), np.arange(paths)
        self.states = np.repeat(task.start[:, None], paths, axis=1)
        self.intensities = np.zeros((len(model.intensity.counters), paths))
        #: For each source, a column for each jump that is remembered: its path, time and size, and the row's variables.
        self.memory = [np.empty((3 + len(model.row_symbols), 0)) for _ in model.intensity.sources]
        #: Likewise every event of each counter.
        self.record = [[self.memory[0]] for _ in model.intensity.counters]
        self.trials, self.checked = 0, 0.0
        if task.past:
            self._recall()

    @np.errstate(all="ignore")
    def draw(self) -> Draws:
        task, model = self.task, self.task.model
        grid = task.grid if model.covariate_states else task.grid[[0, -1]]
        require_memory(len(grid) * self.states.size, f"{task.paths:,} path(s) of the covariates", "Lower nsim or n.")
        stored, self.look = [self.states.copy()], np.full(task.paths, LONGEST_LOOK * task.span)
        with progress_bar(None, "Simulating") as self.bar:
            for start, end in itertools.pairwise(grid):
                if model.covariate_states:
                    changes = self._covariate_changes(start, end - start)
                self._events(start, end)
                if model.covariate_states:
                    self._move(self.everyone, np.full(task.paths, end), changes)
                    stored.append(self.states.copy())
        tables, count = [np.hstack(own) for own in self.record], model.equation_number
        arrivals = [Arrivals(own[1], own[0].astype(np.intp), own[4 : 4 + count].T, own[2]) for own in tables]
        return Draws(task, arrivals, np.array(stored) if model.covariate_states else None)

    def _variables(self, times: Array, paths: Rows) -> list[Array]:
        return [self.task.origin + times, *self.states[:, paths], *self.intensities[:, paths]]

    def _effects(self, source: int, times: Array) -> Array:
        """Of each remembered jump at `times`, which have a column for each: (counter, time, jump)."""
        owners, then, sizes, *variables = self.memory[source]
        return (
            self.formulas.kernels[source]([times - then], variables, self.task.theta_of(owners.astype(np.intp))) * sizes
        )

    def _intensity(self, times: Array) -> Array:
        """(counter, time, path) at `times`, which have a column for each path."""
        total = self.formulas.baseline(self._variables(times, self.everyone), self.task.theta_of(self.everyone))
        for source, table in enumerate(self.memory):
            owners = table[0].astype(np.intp)
            effects = self._effects(source, times[:, owners])
            cells = np.arange(0, total.size, self.task.paths)[:, None] + owners
            total += np.bincount(cells.ravel(), effects.ravel(), total.size).reshape(total.shape)
        if np.isnan(total).any():
            raise ParameterError(f"The intensity is undefined at time {self.task.origin + times.min():.6g}.")
        return total.clip(min=0)

    def _events(self, start: float, end: float) -> None:
        task, now = self.task, np.full(self.task.paths, start)
        while (is_going := now < end).any():
            widths = np.where(is_going, np.minimum(self.look, end - now), self.look)
            bounds = task.margin * self._intensity(now + PROBES * widths).sum(axis=0).max(axis=0)
            waits = self.random.standard_exponential(task.paths) / bounds
            is_tried = is_going & (waits < widths)
            now = np.where(is_tried, now + waits, np.minimum(now + self.look, end))
            self.look = np.minimum(3 / bounds, LONGEST_LOOK * task.span)
            if is_tried.any():
                self.intensities = self._intensity(now[None])[:, 0]
                levels = self.intensities.cumsum(axis=0) / bounds
                if (levels[-1, is_tried] > 1).any():
                    raise BoundExceededError
                kinds = (levels <= self.random.random(task.paths)).sum(axis=0)
                for counter in np.unique(kinds[is_tried & (kinds < len(levels))]):
                    self._arrive(counter, paths := np.flatnonzero(is_tried & (kinds == counter)), now[paths])
            self.trials += 1
            if not self.trials % ROUND:
                self._review(now)

    def _review(self, now: Array) -> None:
        task = self.task
        self.bar.update(ROUND)
        self._forget(now)
        if not self.trials % (16 * ROUND):
            progress, self.checked = now.min() - self.checked, now.min()
            if 16 * ROUND * (task.span - now.min()) > MOST_TRIALS * progress:
                raise explosion(MOST_TRIALS / 2, task.origin + task.span)

    def _forget(self, now: Array) -> None:
        ahead = np.geomspace(1e-9, 1, 32)[:, None] * self.task.span
        for source, table in enumerate(self.memory):
            times = now[table[0].astype(np.intp)]
            is_felt = functools.reduce(
                np.logical_or,
                ((abs(self._effects(source, times + lag)) * self.task.span > NEGLIGIBLE).any(axis=0) for lag in ahead),
            )
            self.memory[source] = table[:, is_felt]
        require_memory(40 * sum(table.size for table in self.memory), "The paths' past events", "Lower nsim.")

    def _recall(self) -> None:
        """Give each path the jumps of the past that are still felt."""
        task, rule = self.task, self.task.model.intensity
        assert task.past is not None
        past = with_intensities(task.model, task.thetas.mean(axis=0)[: len(task.model.intensity_names)], task.past)
        for source, state in enumerate(rule.sources):
            times, rows, sizes = past.jumps(state)
            columns = (
                0,
                times - past.span,
                1 if sizes is None else sizes,
                *past.variables(times, rows, len(rule.counters)),
            )
            self.memory[source] = np.array(np.broadcast_arrays(*columns), float)
        self._forget(np.zeros(task.paths))
        require_memory(40 * task.paths * sum(own.size for own in self.memory), "The paths' past events", "Lower nsim.")
        for source, table in enumerate(self.memory):
            self.memory[source] = np.tile(table, task.paths)
            self.memory[source][0] = self.everyone.repeat(table.shape[1])

    def _coefficients(self, times: Array, paths: Rows) -> list[Array]:
        """The drift, the diffusion and the jump coefficient, each as (state, column, path)."""
        values = self.formulas.moves(self._variables(times, paths), self.task.theta_of(paths))
        return np.split(values.reshape(len(self.states), -1, len(paths)), [1, 1 + self.task.model.noise_number], axis=1)

    def _noise(self, step: float, count: int) -> Array:
        model = self.task.model
        assert model.measure is not None
        law = model.measure.df.at(dict(zip(model.names, self.task.thetas[0], strict=True)))
        return law.over(np.float64(step)).draw(self.random, count).reshape(count, -1).T

    def _arrive(self, counter: int, paths: Rows, times: Array) -> None:
        rule, changes = self.task.model.intensity, np.zeros((len(self.states), len(paths)))
        changes[rule.counters[counter]] = 1
        if (component := self.formulas.components[counter]) is not None:
            changes = self._coefficients(times, paths)[2][:, component]
            changes = changes if rule.has_unit_jumps else changes * self._noise(1, len(paths))[component]
        self._move(paths, times, changes)
        self.record[counter].append(
            np.array([paths, times, changes[rule.counters[counter]], *self._variables(times, paths)])
        )

    def _move(self, paths: Rows, times: Array, changes: Array) -> None:
        self.states[:, paths] += changes
        for source, state in enumerate(self.task.model.intensity.sources):
            if changes[state].any():
                jumps = np.array([paths, times, changes[state], *self._variables(times, paths)])
                self.memory[source] = np.hstack([self.memory[source], jumps])

    def _covariate_changes(self, start: float, step: float) -> Array:
        """Euler's step from the states and intensities at `start`, without the counters' own noise."""
        times = np.full(self.task.paths, start)
        self.intensities = self._intensity(times[None] + 1e-9 * step)[:, 0]
        drift, diffusion, jumps = self._coefficients(times, self.everyone)
        changes = drift[:, 0] * step + (diffusion * self.random.normal(0, step**0.5, diffusion.shape[1:])).sum(axis=1)
        jumps[:, [k for k in self.formulas.components if k is not None]] = 0
        return changes + (jumps * self._noise(step, self.task.paths)).sum(axis=1) if jumps.any() else changes
