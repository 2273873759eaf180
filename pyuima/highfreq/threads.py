"""Pairs, lags and series spread over threads. The loops that do the work release the interpreter's lock."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from pyuima.display.progress import progress_bar

Item = TypeVar("Item")
Result = TypeVar("Result")

#: The steps that pay for handing a batch to a thread: about two milliseconds of work.
BATCH_STEPS = 1_000_000
#: Less work than this is done sooner than threads are started.
LEAST_BATCHES = 4
#: Each thread holds a few arrays of the size of its series, so this also bounds memory.
MOST_THREADS = 8


def spread(work: Callable[[Item], Result], items: Sequence[Item], steps: float, label: str) -> list[Result]:
    """`work` of each item, in order. An item costs about `steps` steps, a step being one tick of an overlap sweep."""

    def run(batch: Sequence[Item]) -> list[Result]:
        return [work(item) for item in batch]

    size = max(1, int(BATCH_STEPS // max(steps, 1)))
    if len(items) <= size or len(items) * steps < LEAST_BATCHES * BATCH_STEPS:
        return run(items)
    results: list[Result] = []
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS))
    try:
        with progress_bar(len(items), label) as bar:
            for done in pool.map(run, [items[start : start + size] for start in range(0, len(items), size)]):
                results += done
                bar.update(len(done))
    finally:
        # An interrupt must not wait for the batches that have yet to start.
        pool.shutdown(cancel_futures=True)
    return results
