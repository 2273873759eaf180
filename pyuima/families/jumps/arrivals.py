"""Compound Poisson noise for a simulation: the jumps, one by one."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.codegen.source import array_function
from pyuima.errors import ParameterError
from pyuima.families.levy.increments import law_values
from pyuima.model.model import Model
from pyuima.numerics.quadrature import step_integrals
from pyuima.simulation.domain import domain_of
from pyuima.simulation.job import Batch
from pyuima.simulation.step import JumpList, Jumps, Step


def poisson_noise(model: Model, step: Step) -> Step:
    moved = [domain_of(model).term(jump) + state for jump, state in zip(model.jump, model.states, strict=True)]
    return replace(step, jumps=Jumps(moved, poisson_jumps, busiest_step))


def _rate(model: Model) -> sympy.Expr:
    assert model.measure is not None
    return model.measure.intensity


@functools.lru_cache(maxsize=64)
def intensity_function(model: Model) -> Callable[..., Array]:
    return array_function([[model.time], model.symbols], [_rate(model)])


def intensity(batch: Batch, times: Array) -> Array:
    """The rate of jumps at `times`, whose last axis is the path."""
    (rates,) = intensity_function(batch.job.model)([times], batch.theta)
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
    if not _rate(model).has(model.time):
        return intensity(batch, times[:1]) * steps
    return step_integrals(functools.partial(intensity, batch), times, steps)


def busiest_step(batch: Batch) -> float:
    """About the most jumps that a path expects in a step."""
    job = batch.job
    rows = slice(0, len(job.steps), -(-len(job.steps) // 64))
    middles = (job.grid.take(rows).times + job.steps[rows] / 2)[:, None]
    return float((intensity(batch, batch.origin + batch.stretch * middles) * batch.stretch).max() * job.steps.max())


def poisson_jumps(batch: Batch) -> Iterator[JumpList]:
    df, values = law_values(batch)
    # Making a law checks its parameters, which must be valid even if no jump comes.
    law, is_shared = df.law(list(values[:, 0])), not np.ptp(values, axis=1).any()
    for window in batch.windows:
        # Paths that share an intensity share one count, whose jumps then fall on them at random.
        means = expected_jumps(batch, window)
        sharing = batch.width // means.shape[1]
        counts = batch.rng.poisson(means * sharing)
        cells = np.flatnonzero(counts)
        owners = np.repeat(cells % means.shape[1], counts.flat[cells])
        owners += batch.rng.integers(sharing, size=len(owners))
        if len(owners):
            sizes = law.draw(batch.rng, len(owners)) if is_shared else df.draw_each(batch.rng, values[:, owners])
        else:
            sizes = np.empty(0)
        sizes = np.array(sizes.reshape(-1, len(batch.job.model.marks)), float, order="C")
        yield np.concatenate([[0], counts.sum(axis=1).cumsum()]), owners, sizes
