"""Monte Carlo studies"""

import subprocess
import sys
import warnings
from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Comparison, Limit, is_installed, timed
from benchmarks.peers import PYMLE, pymle_fit
from pyuima import monteCarlo, setModel, setSampling, setYuima

N, REPLICATIONS, PEER_REPLICATIONS = 10**4, 1000, 5
TERMINAL = 5 * N ** (1 / 3)
TRUTH = {"alpha1": 3, "alpha2": 1, "beta": 0.3}
START = {"alpha1": 2, "alpha2": 1.3, "beta": 1.6}
LOWER = {"alpha1": 0.1, "alpha2": 0.5, "beta": 0.1}
UPPER = {"alpha1": 5, "alpha2": 2, "beta": 2.5}
#: In a new process, so that the time of starting the workers counts. On two cores it then runs again.
LONG_STUDY = """
import sys, time
from pyuima import *
ckls, grid = NAMED_MODELS["ckls"], setSampling(Terminal=100, n=10**4)
def study(nsim, cores):
    monteCarlo(ckls.model, nsim, 1, ckls.xinit, ckls.example, sampling=grid, lower=ckls.lower, cores=cores)
study(200, 1)
began = time.perf_counter()
study(200, 1)
nsim = int(sys.argv[2]) or round(6 * 200 / (time.perf_counter() - began))
print(nsim)
cores = int(sys.argv[1])
for run in range(cores):
    began = time.perf_counter()
    study(nsim, cores)
    print(time.perf_counter() - began)
"""


def peer_replications() -> None:
    import sdeint

    times = np.linspace(0, TERMINAL, N + 1)
    for _ in range(PEER_REPLICATIONS):
        path = sdeint.itoEuler(lambda x, t: -3 * (x - 1), lambda x, t: 0.3, 1.0, times)[:, 0]
        with warnings.catch_warnings(action="ignore"):
            pymle_fit("OrnsteinUhlenbeck", path, times[1], [*START.values()], [(LOWER[k], UPPER[k]) for k in START])


def long_study(cores: int, nsim: int = 0) -> tuple[int, list[float]]:
    """Without `nsim`, as many replications as take one core about six seconds."""
    command = [sys.executable, "-c", LONG_STUDY, str(cores), str(nsim)]
    count, *elapsed = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    return int(count), [float(each) for each in elapsed]


def comparisons() -> Iterator[Comparison | Limit]:
    ou = setYuima(model=setModel("-alpha1*(x-alpha2)", "beta"), sampling=setSampling(Terminal=TERMINAL, n=N))
    ours = timed(lambda: monteCarlo(ou, REPLICATIONS, 1, 1, TRUTH, start=START, lower=LOWER, upper=UPPER, joint=True))
    sample = timed(peer_replications, PYMLE) if is_installed("sdeint") else None
    theirs = sample and sample.scaled(REPLICATIONS / PEER_REPLICATIONS)
    peer = f"sdeint and pymle, scaled from {PEER_REPLICATIONS} replications"
    yield Comparison("1,000 replications of the tutorial's study", ours, peer, theirs, 100)
    nsim, (one,) = long_study(1)
    for which, two in zip(("first", "second"), long_study(2, nsim)[1], strict=True):
        yield Limit(f"{nsim:,} replications of CKLS on two cores, {which} study", two, "one core, over 1.7", one / 1.7)
