"""Runs a job: batch by batch on the machine's cores, and window by window within each."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pyuima.arrays import Array
from pyuima.display.progress import progress_bar
from pyuima.errors import InputError, ModelError, ModelWarning, warn
from pyuima.model.model import Model
from pyuima.numerics.threads import cancelled, one_ahead, thread_map
from pyuima.rlang.random import child_seed, own_stream
from pyuima.simulation.domain import domain_of
from pyuima.simulation.health import FAULTS, Health
from pyuima.simulation.job import Batch, Job
from pyuima.simulation.loop import loop_of
from pyuima.simulation.noise import wiener_increments
from pyuima.simulation.poisson import busiest_step

#: The paths that share a random stream. It is fixed, so that results do not depend on the number of threads.
BATCH_PATHS = 512
#: The points (steps times paths) that are made at a time: few enough to stay in the processor's cache.
WINDOW_POINTS = 1 << 16
#: Fractional noise is drawn for all steps at once, so its batches are narrowed to this many points.
FRACTIONAL_POINTS = 1 << 20
#: The most jumps that a path may expect in one step.
MOST_JUMPS = 10**7
#: Requests below this many bytes are not worth asking the system about.
SMALL_BYTES = 1 << 27


def run(job: Job) -> Array:
    """The states at the times that are kept, as (time, equation, path). It gives at most one `PathWarning`."""
    require_memory(job.paths, len(job.steps), len(job.grid if job.kept is None else job.kept), job.model)
    work = _Run(job)
    if job.paths == 1 and len(work.batches[0].windows) == 1:
        work.run_batch(work.batches[0], lambda points: None)
    else:
        with progress_bar(job.paths * len(job.steps), "Simulating") as bar:
            work.run_batches(bar.update)
    work.health.report(work.stored)
    return work.stored


def require_memory(paths: int, steps: int, stored_times: int, model: Model) -> None:
    # Beside the result: the grid, a lone path's normals or the transforms of fractional noise, and the faults.
    per_step = 2 + model.noise_number * (8 if model.hurst != 0.5 else paths == 1)
    needed = 8 * (paths * (stored_times * model.equation_number + len(FAULTS)) + steps * per_step)
    if needed < SMALL_BYTES:
        return
    import psutil

    if needed > (free := psutil.virtual_memory().available):
        raise InputError(
            f"{paths:,} path(s) of {steps:,} steps, stored at {stored_times:,} times, need {needed / 1e9:,.1f} GB of "
            f"memory, and {free / 1e9:.1f} GB are free. Store fewer times (store='end', store=10 or subsampling=), "
            "or lower nsim or n."
        )


class _Run:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.loop = loop_of(job.model, job.method, job.varied, job.increment_L is not None)
        self._check()
        jumps = busiest_step(Batch(job, slice(0, job.paths))) if self.loop.step.after_jump else 0.0
        self.batches = _batches(job, jumps)
        steps, jumps = len(job.steps), jumps * len(job.steps) * job.paths
        counts = (steps + jumps, 0) if job.paths == 1 else (jumps, steps * len(self.batches))
        self.compiled = self.loop.worth_compiling(*counts)
        self.advance = self.loop.form(self.compiled, job.paths)
        self.health = Health(job, self.loop.step.exact)
        self.stored = np.empty((len(job.grid if job.kept is None else job.kept), len(job.start), job.paths))

    def _check(self) -> None:
        job, model = self.job, self.job.model
        if job.increment_W is not None and job.method == "exact" and wiener_increments not in self.loop.sources:
            raise InputError("increment_W does not determine this model's exact transition. Use method='euler'.")
        if job.increment_W is None and model.hurst is None:
            raise ModelError("The model's Hurst index is unknown. Give simulate one, as in hurst=0.7.")
        if (model.hurst or 0.5) < 0.5 and model.diffusion.has(*model.states):
            warn(
                "With hurst below 0.5 and a diffusion that depends on the state, Euler's scheme does not converge as "
                "the step shrinks.",
                ModelWarning,
            )

    def run_batches(self, report: Callable[[int], None]) -> None:
        if self.job.paths == 1:
            self.run_batch(self.batches[0], report)
            return

        seeds = child_seed().spawn(len(self.batches))

        def seeded(i: int) -> None:
            with own_stream(seeds[i]):
                self.run_batch(self.batches[i], report)

        thread_map(seeded, range(len(seeds)), self.job.threads)

    @np.errstate(all="ignore")
    def run_batch(self, batch: Batch, report: Callable[[int], None]) -> None:
        # Being a copy, the batch takes what it has cached with it when it is done.
        batch = replace(batch, compiled=self.compiled)
        stored = self.stored[..., batch.columns]
        buffer = np.empty((len(batch.start), batch.windows[0].stop + 1, batch.width))
        buffer[:, 0] = batch.start
        inputs = zip(batch.windows, *(source(batch) for source in self.loop.sources), strict=False)
        has_spare_core = len(self.batches) == 1 < len(batch.windows) and self.job.threads != 1
        for window, *values in one_ahead(inputs) if has_spare_core else inputs:
            if cancelled():
                return
            steps = window.stop - window.start
            self.advance(buffer, steps, *values)
            path = buffer.swapaxes(0, 1)[: steps + 1]
            self.health.note(batch, window, path)
            _store(path, window, self.job.kept, stored)
            buffer[:, 0] = path[-1]
            report(steps * batch.width)
        if (domain := domain_of(self.job.model)).inputs and not self.loop.step.exact:
            np.clip(stored, *domain.bounds(batch), out=stored)


def _batches(job: Job, jumps: float) -> list[Batch]:
    if jumps > MOST_JUMPS:
        raise InputError(f"A step has about {jumps:.3g} jumps, and the limit is {MOST_JUMPS:.0e}. Take a larger n.")
    room = WINDOW_POINTS / (1 + jumps)
    widest = min(BATCH_PATHS, room, np.inf if job.model.hurst == 0.5 else FRACTIONAL_POINTS / len(job.steps))
    width = min(job.paths, max(1, int(widest)))
    columns = (slice(first, min(first + width, job.paths)) for first in range(0, job.paths, width))
    return [Batch(job, own, max(1, int(room / width))) for own in columns]


def _store(path: Array, window: slice, kept: np.ndarray | None, stored: Array) -> None:
    if kept is None:
        stored[window.start : window.stop + 1] = path
    else:
        first, last = kept.searchsorted([window.start, window.stop + 1])
        stored[first:last] = path[kept[first:last] - window.start]
