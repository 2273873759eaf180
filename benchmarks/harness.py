"""Timing, and the row that each comparison reports."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from os import environ
from statistics import median


@dataclass(frozen=True)
class Comparison:
    """pyuima against a peer on one job. `theirs` is None where the peer is not installed."""

    job: str
    ours: float
    peer: str
    theirs: float | None
    #: The least ratio of `theirs` to `ours` that is aimed at; "at most 1.4 times the peer" is 1 / 1.4.
    target: float = 2.0
    unit: str = "s"


def seconds(work: Callable[[], object], budget: float = 0.5) -> float:
    """The median time of warm runs that fill `budget` seconds. Work that takes over 5 s is timed once, cold."""

    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    if (first := once()) > 5:
        return first
    times = [once()]
    while sum(times) < budget:
        times.append(once())
    return median(times)


def cold_seconds(*arguments: str, runs: int = 5) -> float:
    """The median time of `python *arguments` in a new process with an empty pyuima cache."""

    def once() -> float:
        with tempfile.TemporaryDirectory() as cache:
            start = time.perf_counter()
            subprocess.run(
                [sys.executable, *arguments], env=environ | {"PYUIMA_CACHE": cache}, check=True, capture_output=True
            )
            return time.perf_counter() - start

    return median(once() for _ in range(runs))


def r_seconds(setup: str, work: str) -> float | None:
    """The time that R yuima takes over `work` after `setup`, or None if it is not installed."""
    if not shutil.which("Rscript"):
        return None
    script = (
        'if (!suppressMessages(require(yuima))) quit(save = "no")\n'
        f'{setup}\ncat("\\nseconds", system.time({{{work}}})[["elapsed"]])'
    )
    output = subprocess.run(["Rscript", "-"], input=script, check=True, capture_output=True, text=True).stdout
    return float(output.rpartition("seconds")[2]) if "seconds" in output else None
