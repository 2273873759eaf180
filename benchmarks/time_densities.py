"""The true likelihood"""

from collections.abc import Iterator
from functools import partial

from benchmarks.harness import Comparison, Limit, seconds, timed
from benchmarks.peers import PYMLE
from benchmarks.time_qmle import CASES, STEP
from pyuima import Fit, mle, setData, setModel, setYuima
from pyuima.arrays import Array

CKLS = CASES["CKLS"]


def ours(path: Array) -> Fit:
    """From a bare array to a fit, as the peer goes."""
    yuima = setYuima(setData(path, delta=STEP), setModel(CKLS.drift, CKLS.diffusion))
    return mle(yuima, CKLS.column(1), CKLS.column(2), CKLS.column(3))


def comparisons() -> Iterator[Comparison | Limit]:
    path = CKLS.path(10**4)
    short, theirs = timed(partial(ours, path)), timed(partial(CKLS.theirs(path), density="KesslerDensity"), PYMLE)
    yield Comparison("`mle` of CKLS, n = 10,000", short, "pymle, Kessler", theirs, 10)
    long = seconds(partial(ours, CKLS.path(10**6)))
    yield Limit("`mle` of CKLS, n = 1,000,000", long, "100 times n = 10,000", 100 * short.warm)
