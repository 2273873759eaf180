"""Paths of a point process. The events' times are exact, and the grid serves the covariates and the stored counts."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.errors import InputError, ModelError, ParameterError, PathWarning, choose, warn
from pyuima.families.family import family_of
from pyuima.families.points.branching import Branching, cluster_form
from pyuima.families.points.counts import CountingYuima, Counts, dates_at
from pyuima.families.points.delays import InhibitionError
from pyuima.families.points.draws import BoundExceededError, Draws, Task
from pyuima.families.points.events import Rows, elapsed
from pyuima.families.points.model import PointProcess
from pyuima.families.points.offspring import offspring, spectral_radius
from pyuima.families.points.thinning import Thinning
from pyuima.model.yuima import Yuima
from pyuima.observations.block import Block
from pyuima.observations.clock import Clock, read_only
from pyuima.observations.sampling import Sampling
from pyuima.rlang.numbers import format_number
from pyuima.rlang.random import generator
from pyuima.simulation.engine import require_memory
from pyuima.simulation.ensemble import Ensemble, clock_and_states
from pyuima.simulation.request import Request, finest_clock
from pyuima.simulation.stored_times import at_times, every, refined

#: R's names for its ways to simulate, all of which are exact here.
METHODS = dict.fromkeys(("euler", "exact", "Thinning", "thinning"))
#: A simulation starts again with the next of these margins if an intensity passes its bound.
MARGINS = (1.05, 2.0, 10.0)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EventEnsemble(Ensemble):
    """Its `paths` are the counts on the grid, and `ensemble[i]` has the exact times."""

    has_own_times: ClassVar[bool] = True
    draws: Draws
    #: The paths of `draws` that it holds.
    members: Rows

    def __getitem__(self, which: Any) -> Any:
        if np.ndim(members := self.members[which]):
            return replace(self, states=self.states[..., which], members=members)
        return _with_events(self.draws, int(members), self.clock)


def simulate_events(model: PointProcess, request: Request) -> Yuima | Ensemble:
    choose(METHODS, request.method, "method")
    if request.increment_W is not None or request.increment_L is not None:
        raise InputError("increment_W and increment_L do not determine the times of events. Give a seed.")
    clock = finest_clock(request.sampling)
    for name, value in zip(model.names, request.theta.tolist(), strict=True):
        if value < 0 and name in model.intensity.positive:
            raise ParameterError(f"'{name}' must not be negative, but it is {value:g}. For inhibition, use setPPR.")
    stored, kept = at_times(clock, request.subsampling) if request.subsampling else every(clock, request.store)
    require_memory(
        3 * request.paths * len(stored) * model.equation_number, f"{request.paths:,} path(s)", "Lower nsim or n."
    )
    grid, _, kept = refined(Clock(elapsed(clock)), request.refine if model.covariate_states else 1, kept)
    which = np.zeros(request.paths, np.intp)
    draws = draw(Task(model, request.theta[None], which, request.start, clock.start, grid.times))
    if (
        not model.intensity.kernel.has(*model.row_symbols)
        and (ratio := spectral_radius(offspring(model, request.theta))) >= 1
    ):
        warn(f"The branching ratio is {format_number(ratio, 3)}, so the events come ever faster.", PathWarning)
    if request.paths == 1:
        return _with_events(draws, 0, stored)
    states = draws.at(np.arange(len(grid)) if kept is None else kept)
    return EventEnsemble(model, stored, states, request.theta, draws=draws, members=np.arange(request.paths))


def draw(task: Task) -> Draws:
    form, random = cluster_form(task.model), generator()
    covariates = _covariates(task) if form and task.model.covariate_states else None
    for margin in MARGINS:
        try:
            try:
                if form:
                    return Branching(replace(task, margin=margin), covariates, random).draw(*form)
            except InhibitionError:
                form = None
            return Thinning(replace(task, margin=margin), random).draw()
        except BoundExceededError:
            continue
    raise ModelError("The intensity has peaks too narrow to be found, so its events cannot be drawn.")


def _covariates(task: Task) -> Array:
    """On the grid, as (time, state, path), for covariates that the events do not move."""
    model = task.model.equations
    if not sympy.Tuple(*(model.jump[state] for state in task.model.covariate_states)).has(*model.marks):
        model = replace(model, jump_coeff=None, measure=None, marks=())
    theta = task.thetas[0, [task.model.names.index(name) for name in model.names]]
    sampling = Sampling((Clock(read_only(task.origin + task.grid)),))
    paths = family_of(model).simulate(model, Request(theta, task.start, sampling, task.paths))
    return clock_and_states(paths)[1]


def _with_events(draws: Draws, path: int, grid: Clock) -> Yuima:
    (times, values), task = draws.rows(path), draws.task
    clock = Clock(read_only(times), task.origin)
    if grid.calendar:
        ticks = grid.ticks[0] + np.rint((times + (task.origin - grid.start)) * grid.per).astype(np.int64)
        clock = replace(grid, ticks=read_only(ticks), dates=dates_at(grid, ticks))
    counts = Counts((Block(clock, read_only(values), tuple(task.model.state_variable)),), grid=grid)
    return CountingYuima(counts, task.model, Sampling((grid,)))
