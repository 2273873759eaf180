"""Sources of increments: Brownian, fractional, Lévy, or the user's own."""

from collections.abc import Iterator

import numpy as np

from pyuima.arrays import Array
from pyuima.laws.law import Law
from pyuima.model.model import Model
from pyuima.rlang.random import rnorm
from pyuima.simulation.fractional import fractional_increments
from pyuima.simulation.job import Batch


def in_windows(increments: Array, batch: Batch) -> Iterator[Array]:
    """Increments that are known in full, (noise, step, path or 1), a window at a time."""
    shape = (*increments.shape[:2], batch.width)
    return (np.array(np.broadcast_to(increments, shape)[:, window], order="C") for window in batch.windows)


def normals(count: int, batch: Batch) -> Iterator[Array]:
    """Standard normals. A lone path has R's: all the steps of the first noise, then those of the next."""
    if batch.job.paths == 1:
        return in_windows(rnorm(count * len(batch.job.steps)).reshape(count, -1, 1), batch)
    return (batch.rng.standard_normal((count, window.stop - window.start, batch.width)) for window in batch.windows)


def wiener_increments(batch: Batch) -> Iterator[Array]:
    job = batch.job
    if job.increment_W is not None:
        yield from in_windows(job.increment_W[..., None], batch)
    elif job.model.hurst != 0.5:
        yield from in_windows(fractional_increments(batch), batch)
    else:
        for window, draws in zip(batch.windows, normals(job.model.noise_number, batch), strict=True):
            draws *= np.sqrt(batch.steps(window))
            yield draws


def jump_laws(model: Model, theta: Array) -> list[Law]:
    """The law of the model's measure at each column of `theta`."""
    assert model.measure is not None
    return [model.measure.df.at(dict(zip(model.names, column, strict=True))) for column in theta.T]


def batch_laws(batch: Batch) -> list[Law]:
    """One law for all the paths of a batch if they share its parameters, and otherwise one for each."""
    model = batch.job.model
    own = batch.theta[[model.names.index(name) for name in model.names_in("measure")]]
    return jump_laws(model, batch.theta if np.ptp(own, axis=1).any() else batch.theta[:, :1])


def levy_increments(batch: Batch) -> Iterator[Array]:
    if batch.job.increment_L is not None:
        yield from in_windows(batch.job.increment_L[..., None], batch)
        return
    laws = batch_laws(batch)
    for window in batch.windows:
        shape = (window.stop - window.start, batch.width // len(laws))
        parts = [
            law.over(steps if np.ptp(steps) else steps.flat[0]).draw(batch.rng, shape).reshape(*shape, -1)
            for law, steps in zip(laws, np.hsplit(batch.steps(window), len(laws)), strict=True)
        ]
        yield np.array(np.moveaxis(np.hstack(parts), -1, 0), dtype=float, order="C")
