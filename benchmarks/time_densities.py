"""The true likelihood"""

import time
from collections.abc import Iterator
from functools import partial

from benchmarks.harness import Comparison, seconds
from benchmarks.time_qmle import CASES, STEP
from pyuima import Fit, mle, setData, setModel, setYuima
from pyuima.arrays import Array

CKLS = CASES["CKLS"]


def ours(path: Array) -> Fit:
    """From a bare array to a fit, as the peer goes."""
    yuima = setYuima(setData(path, delta=STEP), setModel(CKLS.drift, CKLS.diffusion))
    return mle(yuima, CKLS.column(1), CKLS.column(2), CKLS.column(3))


def comparisons() -> Iterator[Comparison]:
    path, peer = CKLS.path(10**4), "pymle, Kessler"
    theirs = seconds(partial(CKLS.theirs(path), density="KesslerDensity"))
    start = time.perf_counter()
    ours(path)
    yield Comparison("`mle` of CKLS, n = 10,000, first call", time.perf_counter() - start, peer, theirs)
    yield Comparison("`mle` of CKLS, n = 10,000", short := seconds(partial(ours, path)), peer, theirs, 10)
    long = seconds(partial(ours, CKLS.path(10**6)))
    yield Comparison("`mle` of CKLS, n = 1,000,000", long, "100 times n = 10,000", 100 * short, 1)
