"""Runs a job: batch by batch on the machine's cores, and window by window within each."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pyuima.arrays import Array
from pyuima.display.progress import progress_bar
from pyuima.errors import InputError
from pyuima.model.model import Model
from pyuima.numerics.blocks import slices
from pyuima.numerics.threads import cancelled, one_ahead, thread_map
from pyuima.rlang.random import child_seed, own_stream
from pyuima.simulation.domain import domain_of
from pyuima.simulation.health import FAULTS, Health
from pyuima.simulation.job import Batch, Job
from pyuima.simulation.loop import loop_of
from pyuima.simulation.step import Step

#: The fewest and the most paths that share a random stream. Results do not depend on the number of threads.
NARROWEST, WIDEST = 512, 4096
#: The points (steps times paths) that are made at a time: few enough to stay in the processor's cache.
WINDOW_POINTS = 1 << 16
#: Where the noise of all the steps is drawn at once, batches are narrowed to this many points.
AT_ONCE_POINTS = 1 << 20
#: The most jumps that a path may expect in one step.
MOST_JUMPS = 10**7
#: Requests below this many bytes are not worth asking the system about.
SMALL_BYTES = 1 << 27


def run(job: Job, step: Step, watched: bool = True) -> Array:
    """The states at the times that are kept, as (time, equation, path). If `watched`, a fault gives a `PathWarning`."""
    require_room(job.model, step, job.paths, len(job.steps), len(job.grid if job.kept is None else job.kept))
    work = _Run(job, step, Health(job, step.exact) if watched else None)
    with progress_bar(job.paths * len(job.steps), "Simulating") as bar:
        work.run_batches(bar.update)
    if work.health:
        work.health.report(work.stored)
    return work.stored


def require_room(model: Model, step: Step, paths: int, steps: int, stored_times: int) -> None:
    # Beside the result: the grid, a lone path's normals or the transforms of noise with a memory, and the faults.
    per_step = 2 + model.noise_number * (8 if step.drawn_at_once else paths == 1)
    require_memory(
        paths * (stored_times * model.equation_number + len(FAULTS)) + steps * per_step,
        f"{paths:,} path(s) of {steps:,} steps, stored at {stored_times:,} times,",
        "Store fewer times (store='end', store=10 or subsampling=), or lower nsim or n.",
    )


def require_memory(numbers: int, subject: str, advice: str) -> None:
    if (needed := 8 * numbers) < SMALL_BYTES:
        return
    # The standard library cannot tell the free memory on macOS or Windows.
    import psutil

    if needed > (free := psutil.virtual_memory().available):
        raise InputError(f"{subject} need {needed / 1e9:,.1f} GB of memory, and {free / 1e9:.1f} GB are free. {advice}")


def jumps_in_a_step(job: Job, step: Step) -> float:
    return step.jumps.busiest(Batch(job, slice(0, job.paths))) if step.jumps else 0.0


class _Run:
    def __init__(self, job: Job, step: Step, health: Health | None) -> None:
        self.job, self.step, self.health = job, step, health
        self.loop = loop_of(job.model, step, job.varied)
        jumps = jumps_in_a_step(job, step)
        self.batches = _batches(job, step, jumps)
        steps, jumps = len(job.steps), jumps * len(job.steps) * job.paths
        counts = (steps + jumps, 0) if job.paths == 1 else (jumps, steps * (len(self.batches) + job.paths / 1000))
        self.compiled = self.loop.worth_compiling(*counts)
        self.advance = self.loop.form(self.compiled, job.paths)
        self.stored = np.empty((len(job.grid if job.kept is None else job.kept), len(job.start), job.paths))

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
            if self.health:
                self.health.note(batch, window, path)
            _store(path, window, self.job.kept, stored)
            buffer[:, 0] = path[-1]
            report(steps * batch.width)
        if (domain := domain_of(self.job.model)).inputs and not self.step.exact:
            np.clip(stored, *domain.bounds(batch), out=stored)


def _batches(job: Job, step: Step, jumps: float) -> list[Batch]:
    if jumps > MOST_JUMPS:
        raise InputError(f"A step has about {jumps:.3g} jumps, and the limit is {MOST_JUMPS:.0e}. Take a larger n.")
    room = WINDOW_POINTS / (1 + jumps)
    # Wide batches spread the cost of each NumPy call, and eight of them keep as many cores busy.
    usual = min(max(math.ceil(job.paths / 8), NARROWEST), WIDEST)
    widest = min(usual, room, AT_ONCE_POINTS / len(job.steps) if step.drawn_at_once else np.inf)
    width = min(job.paths, max(1, int(widest)))
    return [Batch(job, own, max(1, int(room / width))) for own in slices(job.paths, width)]


def _store(path: Array, window: slice, kept: np.ndarray | None, stored: Array) -> None:
    if kept is None:
        stored[window.start : window.stop + 1] = path
    else:
        first, last = kept.searchsorted([window.start, window.stop + 1])
        stored[first:last] = path[kept[first:last] - window.start]
