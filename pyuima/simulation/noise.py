"""Sources of Gaussian increments."""

from collections.abc import Iterator

import numpy as np

from pyuima.arrays import Array
from pyuima.rlang.random import rnorm
from pyuima.simulation.job import Batch


def in_windows(increments: Array, batch: Batch) -> Iterator[Array]:
    """Increments that are known in full, (noise, step, path or 1), a window at a time."""
    shape = (*increments.shape[:2], batch.width)
    return (np.array(np.broadcast_to(increments, shape)[:, window], order="C") for window in batch.windows)


def normals(count: int, batch: Batch) -> Iterator[Array]:
    """Standard normals. A lone path has R's: all the steps of the first noise, then those of the next."""
    if batch.seed is None:
        return in_windows(rnorm(count * len(batch.job.steps)).reshape(count, -1, 1), batch)
    return (batch.rng.standard_normal((count, window.stop - window.start, batch.width)) for window in batch.windows)


def wiener_increments(batch: Batch) -> Iterator[Array]:
    job = batch.job
    if job.increment_W is not None:
        yield from in_windows(job.increment_W[..., None], batch)
    else:
        for window, draws in zip(batch.windows, normals(job.model.noise_number, batch), strict=True):
            draws *= np.sqrt(batch.steps(window))
            yield draws
