"""Runs a job: batch by batch, window by window."""

from collections.abc import Callable

import numpy as np

from pyuima.arrays import Array
from pyuima.simulation.domain import domain_of
from pyuima.simulation.health import FAULTS, note_faults, warn_of_gravest
from pyuima.simulation.job import Batch, Job
from pyuima.simulation.loop import Loop, loop_of


def run(job: Job) -> Array:
    """The states at the times that are kept, as (time, equation, path)."""
    loop = loop_of(job.model, job.method, job.varied)
    stored = np.empty((len(job.grid), len(job.start), job.paths))
    onsets = np.full((len(FAULTS), job.paths), np.inf)
    _run_batch(Batch(job, slice(0, 1)), loop, loop.form_for(job), stored, onsets)
    warn_of_gravest(FAULTS, onsets)
    return stored


@np.errstate(all="ignore")
def _run_batch(batch: Batch, loop: Loop, advance: Callable[..., None], stored: Array, onsets: Array) -> None:
    domain = domain_of(batch.job.model)
    buffer = np.empty((batch.windows[0].stop + 1, len(batch.start), batch.width))
    buffer[0] = batch.start
    for window, *values in zip(batch.windows, *(given.source(batch) for given in loop.inputs), strict=False):
        path = buffer[: window.stop - window.start + 1]
        advance(path, *values)
        note_faults(FAULTS, onsets, batch, window, path)
        stored[window.start : window.stop + 1] = path
        buffer[0] = path[-1]
    if domain.powers:
        np.clip(stored, *domain.bounds(batch), out=stored)
