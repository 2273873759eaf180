"""Compound Poisson noise for a simulation: the jumps, one by one."""

import functools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.graph import ZERO, apply, as_term
from pyuima.errors import ParameterError
from pyuima.families.jumps.moves import intensity_function, rate_varies
from pyuima.families.levy.increments import law_values
from pyuima.model.model import Model
from pyuima.numerics.quadrature import step_integrals
from pyuima.simulation.domain import domain_of
from pyuima.simulation.job import Batch
from pyuima.simulation.step import STEP, Input, JumpList, Jumps, Step, symbols

#: The most jumps in a step where the intensity depends on the state. A path that has more is undefined from there.
MOST_ARRIVALS = 8


def poisson_noise(model: Model, step: Step) -> Step:
    if rate_varies(model)[0]:
        return _with_own_rate(model, step)
    moved = [domain_of(model).term(jump) + state for jump, state in zip(model.jump, model.states, strict=True)]
    return replace(step, jumps=Jumps(moved, poisson_jumps, busiest_step))


def _with_own_rate(model: Model, step: Step) -> Step:
    """Each step has the first arrivals of a process of rate 1. Those below intensity times length are its jumps."""
    term, width = domain_of(model).term, len(model.marks)
    arrivals, sizes = symbols("arrival", MOST_ARRIVALS + 1), symbols("size", MOST_ARRIVALS * width)
    *have_come, is_over = (apply("less", as_term(own), term(model.jump_rate) * as_term(STEP)) for own in arrivals)
    next_state = [apply("where", is_over, as_term(np.nan), x) for x in step.next_state]
    for k, has_come in enumerate(have_come):
        moves = model.jump.xreplace(dict(zip(model.marks, sizes[k * width : (k + 1) * width], strict=True)))
        next_state = [x + apply("where", has_come, term(move), ZERO) for x, move in zip(next_state, moves, strict=True)]

    def draws(batch: Batch) -> Iterator[Array]:
        for window in batch.windows:
            shape = (window.stop - window.start, batch.width)
            drawn = _sizes(batch, np.tile(np.arange(batch.width), MOST_ARRIVALS * shape[0]))
            drawn = np.moveaxis(drawn.reshape(MOST_ARRIVALS, *shape, width), -1, 1).reshape(-1, *shape)
            yield np.concatenate([batch.rng.standard_exponential((len(arrivals), *shape)).cumsum(axis=0), drawn])

    return replace(
        step, next_state=next_state, inputs=[*step.inputs, Input("noise", arrivals + sizes, draws)], exact=False
    )


def intensity(batch: Batch, times: Array) -> Array:
    """The rate of jumps at `times`, whose last axis is the path."""
    (rates,) = intensity_function(model := batch.job.model)(np.zeros(model.equation_number), [times], batch.theta)
    # A rate such as 1 + sin(t) may dip below zero by rounding.
    if (wrong := ~np.isfinite(rates) | (rates < -1e-12 * np.max(rates, initial=0))).any():
        raise ParameterError(
            f"The intensity is {rates[wrong][0]:.6g} at time {np.broadcast_to(times, rates.shape)[wrong][0]:.6g}: "
            "it must be finite and not negative."
        )
    return rates.clip(min=0)


def expected_jumps(batch: Batch, window: slice) -> Array:
    """The integral of the intensity over each step, (step, path)."""
    model, times, steps = batch.job.model, batch.times(window)[:-1], batch.steps(window)
    if not model.jump_rate.has(model.time):
        return intensity(batch, times[:1]) * steps
    return step_integrals(functools.partial(intensity, batch), times, steps)


def busiest_step(batch: Batch) -> float:
    """About the most jumps that a path expects in a step."""
    job = batch.job
    rows = slice(0, len(job.steps), -(-len(job.steps) // 64))
    middles = (job.grid.take(rows).times + job.steps[rows] / 2)[:, None]
    return float((intensity(batch, batch.origin + batch.stretch * middles) * batch.stretch).max() * job.steps.max())


def poisson_jumps(batch: Batch) -> Iterator[JumpList]:
    for window in batch.windows:
        # Paths that share an intensity share one count, whose jumps then fall on them at random.
        means = expected_jumps(batch, window)
        sharing = batch.width // means.shape[1]
        counts = batch.rng.poisson(means * sharing)
        cells = np.flatnonzero(counts)
        owners = np.repeat(cells % means.shape[1], counts.flat[cells])
        owners += batch.rng.integers(sharing, size=len(owners))
        yield np.concatenate([[0], counts.sum(axis=1).cumsum()]), owners, _sizes(batch, owners)


def _sizes(batch: Batch, owners: np.ndarray) -> Array:
    """Of a jump for each of these paths, as (jump, component)."""
    df, values = law_values(batch)
    # Making a law checks its parameters, which must be valid even if no jump comes.
    law, sizes = df.law(list(values[:, 0])), np.empty(0)
    if len(owners):
        is_shared = not np.ptp(values, axis=1).any()
        sizes = law.draw(batch.rng, len(owners)) if is_shared else df.draw_each(batch.rng, values[:, owners])
    return np.array(sizes.reshape(-1, len(batch.job.model.marks)), float, order="C")
