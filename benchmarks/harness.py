"""Timing, and the two kinds of row: a comparison with a peer, and a limit."""

import gc
import importlib
import importlib.util
import multiprocessing
import pickle
import shutil
import subprocess
import sys
import tempfile
import time
import tracemalloc
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from os import environ
from statistics import median
from typing import NamedTuple

import cloudpickle

Work = Callable[[], object]
#: R's work is not repeated if it takes over this many seconds, since what its first call adds is then lost in it.
LONG_IN_R = 1.0
#: Generated loops are kept in the first folder, and those that stand in a package, ours or a peer's, in the second.
CACHES = ("PYUIMA_CACHE", "NUMBA_CACHE_DIR")


class Times(NamedTuple):
    """Seconds for the first call in a process, and for a later one."""

    first: float
    warm: float

    def scaled(self, factor: float) -> "Times":
        """For so many times the work, of which only the first part is cold."""
        return Times(self.first + (factor - 1) * self.warm, factor * self.warm)


@dataclass(frozen=True)
class Comparison:
    """pyuima against a peer on one job. `theirs` is None where the peer is not installed."""

    job: str
    ours: Times
    peer: str
    theirs: Times | None
    #: The least ratios of `theirs` to `ours` that are aimed at, warm and at the first call.
    target: float = 2.0
    first_target: float = 2.0


@dataclass(frozen=True)
class Limit:
    """A figure of ours against the most that it should be: a budget, or a multiple of our own on a smaller job."""

    job: str
    ours: float
    basis: str
    limit: float
    unit: str = "s"


def timed(work: Work, needs: str | None = None, budget: float = 0.2) -> Times | None:
    """The times of `work` in a new process with an empty cache, or None if the module that it `needs` is missing.

    That module and pyuima are imported before the clock starts. Each call gets a new copy of the objects that `work`
    holds, so no warm call inherits sums of the data from an earlier one.
    """
    if needs and not is_installed(needs):
        return None
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["pyuima"])
    with tempfile.TemporaryDirectory() as cache, ProcessPoolExecutor(1, context) as process:
        return process.submit(_time_here, cloudpickle.dumps(work), needs, budget, cache).result()


def is_installed(module: str) -> bool:
    return importlib.util.find_spec(module.partition(".")[0]) is not None


def _time_here(pickled: bytes, needs: str | None, budget: float, cache: str) -> Times:
    environ.update(dict.fromkeys(CACHES, cache))
    if needs:
        importlib.import_module(needs)
    warnings.simplefilter("ignore")
    # A full collection that the imports have made due is their cost, whichever call happens to set it off.
    gc.collect()
    try:
        first = _once(pickle.loads(pickled))
        return Times(first, _median_time(lambda: _once(pickle.loads(pickled)), budget, first))
    finally:
        # This process would wait for a study's idle workers before it could end.
        for worker in multiprocessing.active_children():
            worker.terminate()


def _once(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _median_time(measure: Callable[[], float], budget: float, first: float) -> float:
    """A loop is compiled once it has run long enough, which may be in a later call. Three calls outvote that one.

    Work that takes over 3 s is timed once, unless the `first` call was much quicker.
    """
    end, times = time.perf_counter() + budget, [measure()]
    while time.perf_counter() < end or (len(times) < 3 and not 3 < times[0] < 2 * first):
        times.append(measure())
    return median(times)


def seconds(work: Work, budget: float = 0.2) -> float:
    """The median time of warm calls in this process. Work that takes over 3 s is timed once."""
    return first if (first := _once(work)) > 3 else _median_time(lambda: _once(work), budget, first)


def megabytes(work: Work) -> float:
    """The peak of what `work` allocates."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def process_timed(*arguments: str) -> Times:
    """The times of `python *arguments` as a whole: with an empty cache, and with the cache that this leaves."""
    with tempfile.TemporaryDirectory() as cache:

        def run() -> None:
            command = [sys.executable, *arguments]
            subprocess.run(command, env=environ | dict.fromkeys(CACHES, cache), check=True, capture_output=True)

        return Times(_once(run), _once(run))


def r_timed(setup: str, work: str) -> Times | None:
    """The times that R yuima takes over `work` after `setup`, or None if it is not installed."""
    if not shutil.which("Rscript"):
        return None
    script = f"""
        if (!suppressMessages(require(yuima))) quit(save = "no")
        {setup}
        .once <- function() {{
            start <- Sys.time()
            eval(quote({{{work}}}), globalenv())
            as.numeric(Sys.time() - start, units = "secs")
        }}
        .first <- .once()
        .warm <- if (.first > {LONG_IN_R}) .first else .once()
        cat("\\nseconds", .first, .warm)
    """
    output = subprocess.run(["Rscript", "-"], input=script, check=True, capture_output=True, text=True).stdout
    return Times(*map(float, output.rpartition("seconds")[2].split())) if "seconds" in output else None
