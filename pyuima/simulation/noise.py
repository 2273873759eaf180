"""Brownian increments, and the user's own. Every other noise belongs to its family."""

from collections.abc import Iterator

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.jit import kernel
from pyuima.rlang.random import rnorm
from pyuima.simulation.job import Batch


def _draw_normals(rng: np.random.Generator, shape: tuple[int, int, int]) -> Array:
    return rng.standard_normal(shape)


#: numba gives NumPy's own numbers, three times as fast.
_compiled_normals = kernel(_draw_normals)


def in_windows(increments: Array, batch: Batch) -> Iterator[Array]:
    """A batch's increments that are known in full, (noise, step, path), a window at a time."""
    return (np.array(increments[:, window], order="C") for window in batch.windows)


def given_increments(increments: Array, batch: Batch) -> Iterator[Array]:
    return in_windows(np.broadcast_to(increments, (*increments.shape[:2], batch.job.paths))[..., batch.columns], batch)


def normals(count: int, batch: Batch) -> Iterator[Array]:
    """Standard normals. A lone path has R's: all the steps of the first noise, then those of the next."""
    if batch.job.paths == 1:
        earlier = rnorm((count - 1) * len(batch.job.steps)).reshape(count - 1, len(batch.job.steps))
        return (np.vstack([earlier[:, w], rnorm(w.stop - w.start)])[..., None] for w in batch.windows)
    draw = _compiled_normals if batch.compiled else _draw_normals
    return (draw(batch.rng, (count, window.stop - window.start, batch.width)) for window in batch.windows)


def wiener_increments(batch: Batch) -> Iterator[Array]:
    job = batch.job
    if job.increment_W is not None:
        yield from given_increments(job.increment_W, batch)
    else:
        for window, draws in zip(batch.windows, normals(job.model.noise_number, batch), strict=True):
            draws *= np.sqrt(batch.steps(window))
            yield draws
