"""Pairs, lags and series spread over threads. The loops that do the work release the interpreter's lock."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from pyuima.display.progress import progress_bar
from pyuima.numerics.threads import cores, thread_map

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
    size = max(1, int(BATCH_STEPS // max(steps, 1)))
    if len(items) <= size or len(items) * steps < LEAST_BATCHES * BATCH_STEPS:
        return [work(item) for item in items]
    with progress_bar(len(items), label) as bar:

        def run(start: int) -> list[Result]:
            results = [work(item) for item in items[start : start + size]]
            bar.update(len(results))
            return results

        batches = thread_map(run, range(0, len(items), size), min(cores(), MOST_THREADS))
    return [result for batch in batches for result in batch]
