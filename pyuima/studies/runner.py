"""The one runner: items go out in batches, to this machine's cores or to a Dask cluster."""

import contextlib
import functools
import gc
import itertools
import math
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from typing import Any

from pyuima.display.progress import progress_bar
from pyuima.errors import PyuimaWarning, of_type, optional_module, warn
from pyuima.inputs import Client
from pyuima.numerics.threads import cores as machine_cores
from pyuima.rlang.arguments import as_count
from pyuima.studies.outcome import Batch, Outcome, Task, run_batch, run_remotely

#: A batch is long enough to hide the cost of sending it, and short enough to keep the workers level.
BATCH_SECONDS = 0.3
#: Other processes take about a second to start, so they are called only when this much work is left.
HELP_SECONDS = 2.0
#: The first replication derives and compiles what the rest reuse, so it is no guide to the work that is left.
WARM_UP = 2
#: If this many replications are refused alike before any succeeds, the arguments are at fault.
REFUSALS = 3


class StudyWarning(PyuimaWarning):
    """Some replications of a study failed, warned or were not run."""


class Runner:
    """Runs a task on `count` items, each with its number. Without a client, this process is one of the workers."""

    def __init__(
        self, task: Task, items: Iterable[tuple[int, Any]], count: int, client: Client | None, cores: int | None
    ) -> None:
        if client is not None:
            of_type(client, optional_module("distributed", "dask").Client, "client", "a dask.distributed.Client")
        self.task, self.count, self.client = task, count, client
        #: Those that are finished, by number.
        self.outcomes: dict[int, Outcome] = {}
        self._items: Iterator[tuple[int, Any]] = iter(items)
        self._left = count
        self._sent: dict[Future[Any], Batch] = {}
        self._pool: Executor | None = None if client is None else client.get_executor(pure=False)
        #: How many other processes work, and whether one has answered yet.
        self._workers = (machine_cores() if cores is None else as_count(cores, "cores")) - 1
        self._answered = False
        #: The time of one replication: as last measured, and at best.
        self._seconds = self._least_seconds = math.inf

    def run(self) -> None:
        """Until all are finished, or the user interrupts."""
        try:
            with contextlib.suppress(KeyboardInterrupt), progress_bar(self.count, "Fitting") as bar:
                while self._left or self._sent:
                    self._send()
                    self._work_or_wait()
                    for future in [future for future in self._sent if future.done()]:
                        self._collect(future)
                    self._check_refusals()
                    bar.update(len(self.outcomes) - bar.n)
        finally:
            for future in self._sent:
                if not future.cancel() and future.done() and not future.exception():
                    self._record(*future.result())

    def _send(self) -> None:
        if self.client is not None:
            self._workers = max(1, len(self.client.nthreads()))
        elif self._pool is None and self._workers and len(self.outcomes) >= WARM_UP:
            self._pool = _local_pool(self._workers) if self._left * self._least_seconds > HELP_SECONDS else None
        # Until near the end each worker has a second batch waiting, so that it never idles.
        while self._pool and self._left and len(self._sent) < self._workers * (1 + (self._left > self._workers + 1)):
            batch = self._next_batch()
            try:
                self._sent[self._pool.submit(run_remotely, self.task, batch)] = batch
            except Exception as error:
                self._go_on_alone(batch, error)

    def _work_or_wait(self) -> None:
        if self.client is None and self._left:
            self._record({}, run_batch(self.task, self._next_batch(), self.outcomes))
        elif self.client is None and not self._answered and self._sent:
            # The workers are still starting, so it is quicker to do their batch than to wait.
            future, batch = self._sent.popitem()
            future.cancel()
            self._record({}, run_batch(self.task, batch, self.outcomes))
        else:
            wait(self._sent, timeout=0.5, return_when=FIRST_COMPLETED)

    def _next_batch(self) -> Batch:
        size = min(BATCH_SECONDS / self._seconds, self._left / (2 * self._workers + 2), 1 + len(self.outcomes))
        batch = list(itertools.islice(self._items, max(1, int(size))))
        self._left -= len(batch)
        return batch

    def _record(self, outcomes: dict[int, Outcome], seconds: float) -> None:
        self.outcomes.update(outcomes)
        self._seconds, self._least_seconds = seconds, min(seconds, self._least_seconds)

    def _collect(self, future: Future[Any]) -> None:
        batch, self._answered = self._sent.pop(future), True
        try:
            self._record(*future.result())
        except Exception as error:
            self._go_on_alone(batch, error)

    def _go_on_alone(self, batch: Batch, error: Exception) -> None:
        """Dask itself repeats the work of a worker that dies. Whatever else loses a batch, it is done here instead."""
        if self._pool is not None:
            warn(f"The workers failed, so the study goes on in this process. {error!r:.300}", StudyWarning)
        self.client, self._pool, self._workers = None, None, 0
        self._items, self._left = itertools.chain(batch, self._items), self._left + len(batch)

    def _check_refusals(self) -> None:
        first = list(itertools.islice(self.outcomes.values(), REFUSALS))
        alike = len(first) == min(REFUSALS, self.count) and len({outcome.failure for outcome in first}) == 1
        if alike and (refusal := first[0].refusal):
            raise refusal


@functools.cache
def _worker_start() -> Callable[[], None]:
    """A nested function is sent by value, so it runs before the worker spends time on importing this package."""

    def prepare() -> None:
        # Ctrl-C reaches every process of the terminal, but it is meant for the one that runs the study.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        # Imports make many objects and little garbage: looking for it takes a sixth of the start.
        gc.set_threshold(50_000)

    return prepare


def _local_pool(workers: int) -> Executor:
    """Processes that outlive one study, and that need no `if __name__ == "__main__"` in the user's script."""
    import loky

    return loky.get_reusable_executor(
        workers, timeout=120, initializer=_worker_start(), env={"OPENBLAS_NUM_THREADS": "1"}
    )
