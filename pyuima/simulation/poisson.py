"""The jumps of compound Poisson noise, one by one."""

import functools
from collections.abc import Callable, Iterator

import numpy as np
import sympy

from pyuima.arrays import Array
from pyuima.codegen.source import array_function
from pyuima.errors import ParameterError
from pyuima.model.model import Model
from pyuima.simulation.job import Batch
from pyuima.simulation.noise import batch_laws

#: The integral of an intensity over the steps is refined until it changes by this share, or has taken so many points.
TOLERANCE, MOST_POINTS = 1e-6, 1 << 15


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
    """The integral of the intensity over each step, (step, path), by Gauss-Legendre rules on ever more panels."""
    model, times, steps = batch.job.model, batch.times(window)[:-1], batch.steps(window)
    if not _rate(model).has(model.time):
        return intensity(batch, times[:1]) * steps
    nodes, weights = np.polynomial.legendre.leggauss(3)
    panels, means = 1, np.full(times.shape, np.inf)
    while True:
        shares = ((np.arange(panels)[:, None] + (nodes + 1) / 2) / panels).reshape(-1, 1, 1)
        rates, coarser = intensity(batch, times + shares * steps), means
        means = np.tensordot(np.tile(weights / (2 * panels), panels), rates, 1) * steps
        if abs(means - coarser).sum() <= TOLERANCE * means.sum() or rates.size > MOST_POINTS:
            return means
        panels *= 3


def busiest_step(batch: Batch) -> float:
    """About the most jumps that a path expects in a step."""
    job = batch.job
    rows = slice(0, len(job.steps), -(-len(job.steps) // 64))
    middles = (job.grid.take(rows).times + job.steps[rows] / 2)[:, None]
    return float((intensity(batch, batch.origin + batch.stretch * middles) * batch.stretch).max() * job.steps.max())


def poisson_jumps(batch: Batch) -> Iterator[tuple[np.ndarray, np.ndarray, Array]]:
    """For each window: where each step's jumps begin in the list, each jump's path, and the sizes (jump, component)."""
    (laws, cuts), dimension = batch_laws(batch), len(batch.job.model.marks)
    for window in batch.windows:
        # Paths that share an intensity share one count, whose jumps then fall on them at random.
        means = expected_jumps(batch, window)
        sharing = batch.width // means.shape[1]
        counts = batch.rng.poisson(means * sharing)
        cells = np.flatnonzero(counts)
        owners = np.repeat(cells % means.shape[1], counts.flat[cells])
        owners += batch.rng.integers(sharing, size=len(owners))
        sizes = np.empty((len(owners), dimension))
        runs = cuts.searchsorted(owners, side="right")
        for run in np.unique(runs):
            own = runs == run
            sizes[own] = laws[run].draw(batch.rng, int(own.sum())).reshape(-1, dimension)
        yield np.concatenate([[0], counts.sum(axis=1).cumsum()]), owners, sizes
