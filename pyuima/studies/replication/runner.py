"""The one runner: items go out in batches, to this machine's cores or to a Dask cluster."""

import itertools
import signal
from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from typing import Any

from pyuima.display.progress import progress_bar
from pyuima.errors import InputError, PyuimaWarning, optional_module, warn
from pyuima.rlang.arguments import as_count
from pyuima.simulation.engine import cores as machine_cores
from pyuima.studies.replication.outcome import Outcome, Task, run_batch

#: A batch is long enough to hide the cost of sending it, and short enough to keep the workers level.
BATCH_SECONDS = 0.15
#: Other processes take about a second to start, so they are called only when this much work is left.
HELP_SECONDS = 2.5
#: The first replications derive and compile what the rest reuse, so they are no guide to the work that is left.
WARM_UP = 2
#: If this many replications are refused alike before any succeeds, the arguments are at fault.
REFUSALS = 3


class StudyWarning(PyuimaWarning):
    """Some replications of a study failed, warned or were not run."""


class Runner:
    """Runs a task on `count` items. `outcomes` holds those that are finished, by number."""

    def __init__(self, task: Task, items: Iterable[Any], count: int, client: Any, cores: int | None) -> None:
        self.task, self.count, self.outcomes = task, count, dict[int, Outcome]()
        self._items, self._left = iter(enumerate(items)), count
        #: The time of one replication, as last measured.
        self._seconds = BATCH_SECONDS
        self._sent: dict[Future[Any], list[tuple[int, Any]]] = {}
        self._pool: Executor | None = None
        self._on_cluster = client is not None
        if client is None:
            self._workers = (machine_cores() if cores is None else as_count(cores, "cores")) - 1
        elif isinstance(client, optional_module("distributed", "dask").Client):
            self._pool, self._workers = client.get_executor(pure=False), max(1, len(client.nthreads()))
        else:
            raise InputError(f"client must be a dask.distributed.Client, not a {type(client).__name__}.")

    def run(self) -> None:
        """Until all are finished, or the user interrupts."""
        try:
            with progress_bar(self.count, "Fitting") as bar:
                while self._left or self._sent:
                    self._advance()
                    self._check_refusals()
                    bar.update(len(self.outcomes) - bar.n)
        except KeyboardInterrupt:
            pass
        finally:
            self._abandon()

    def _advance(self) -> None:
        worth_help = len(self.outcomes) >= WARM_UP and self._left * self._seconds > HELP_SECONDS
        if self._pool is None and self._workers and worth_help:
            self._pool = _local_pool(self._workers)
        # Each worker has a second batch waiting, so that it never idles.
        while self._pool and self._left and len(self._sent) < 2 * self._workers:
            batch = self._next_batch()
            self._sent[self._submit(self._pool, batch)] = batch
        if self._left and not self._on_cluster:
            self._record(*run_batch(self.task, self._next_batch()))
        else:
            wait(self._sent, timeout=0.5, return_when=FIRST_COMPLETED)
        for future in [future for future in self._sent if future.done()]:
            self._collect(future)

    def _next_batch(self) -> list[tuple[int, Any]]:
        size = min(BATCH_SECONDS / self._seconds, self._left / (2 * self._workers + 2), 1 + len(self.outcomes))
        batch = list(itertools.islice(self._items, max(1, int(size))))
        self._left -= len(batch)
        return batch

    def _submit(self, pool: Executor, batch: list[tuple[int, Any]]) -> Future[Any]:
        try:
            return pool.submit(run_batch, self.task, batch)
        except Exception as error:
            failed: Future[Any] = Future()
            failed.set_exception(error)
            return failed

    def _record(self, outcomes: dict[int, Outcome], seconds: float) -> None:
        self.outcomes.update(outcomes)
        self._seconds = max(seconds, 1e-6)

    def _collect(self, future: Future[Any]) -> None:
        """Dask itself repeats the work of a worker that dies. Whatever else loses a batch, it is done here instead."""
        batch = self._sent.pop(future)
        try:
            self._record(*future.result())
        except Exception as error:
            if self._pool is not None:
                warn(f"The workers failed, so the study goes on in this process. {error!r:.300}", StudyWarning)
            self._pool, self._workers, self._on_cluster = None, 0, False
            self._items, self._left = itertools.chain(batch, self._items), self._left + len(batch)

    def _check_refusals(self) -> None:
        first = list(itertools.islice(self.outcomes.values(), REFUSALS))
        alike = len(first) == min(REFUSALS, self.count) and len({outcome.failure for outcome in first}) == 1
        if alike and (refusal := first[0].refusal):
            raise refusal

    def _abandon(self) -> None:
        """Keep what the workers have finished, and stop the rest."""
        for future in self._sent:
            if not future.cancel() and future.done() and not future.exception():
                self._record(*future.result())


def _local_pool(workers: int) -> Executor:
    """Processes that outlive one study, and that need no `if __name__ == "__main__"` in the user's script."""
    import loky

    return loky.get_reusable_executor(workers, timeout=120, initializer=_ignore_interrupts)


def _ignore_interrupts() -> None:
    """Ctrl-C reaches every process of the terminal, but it is meant for the one that runs the study."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
