"""Random numbers and densities"""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Comparison, r_timed, timed
from pyuima import dbgamma, dGH, dNIG, rexp, rGIG, rIG, rNIG, rnorm, rpts, rstable, runif, rvgamma

N = 1_000_000
POINTS = np.linspace(-5, 5, 100_000)
GENERATOR = np.random.default_rng(1)


def against_scipy() -> Iterator[Comparison]:
    from scipy import stats

    nig = stats.norminvgauss(2.2, 0.77, -0.2, 1.1)
    jobs = {
        "rNIG, 10^6 draws": (lambda: rNIG(N, 2, 0.7, 1.1, -0.2), lambda: nig.rvs(N, GENERATOR)),
        "rIG, 10^6 draws": (lambda: rIG(N, 1, 2), lambda: stats.invgauss(0.5).rvs(N, GENERATOR)),
        "rGIG, 10^6 draws": (lambda: rGIG(N, 0.7, 1, 1), lambda: stats.geninvgauss(0.7, 1).rvs(N, GENERATOR)),
        "rstable, 10^6 draws": (
            lambda: rstable(N, 1.6, 0.8, 1, 0),
            lambda: stats.levy_stable(1.6, 0.8).rvs(N, GENERATOR),
        ),
        "dNIG, 10^5 points": (lambda: dNIG(POINTS, 2, 0.7, 1.1, -0.2), lambda: nig.pdf(POINTS)),
        "dGH, 10^5 points": (
            lambda: dGH(POINTS, 0.8, 2, 0.5, 1, 0),
            lambda: stats.genhyperbolic.pdf(POINTS, 0.8, 2, 0.5),
        ),
    }
    for job, (ours, theirs) in jobs.items():
        yield Comparison(job, timed(ours), "scipy.stats", timed(theirs, "scipy.stats"))


def against_r() -> Iterator[Comparison]:
    jobs = {
        "runif(1e6)": lambda: runif(N),
        "rnorm(1e6)": lambda: rnorm(N),
        "rexp(1e6)": lambda: rexp(N),
        "rNIG(1e6, 2, 0.7, 1.1, -0.2)": lambda: rNIG(N, 2, 0.7, 1.1, -0.2),
        "rvgamma(1e6, 1.4, 2, -0.6, 0.1)": lambda: rvgamma(N, 1.4, 2, -0.6, 0.1),
        "rpts(1e6, 0.6, 0.3, 0.9)": lambda: rpts(N, 0.6, 0.3, 0.9),
        "dbgamma(seq(-5, 5, length = 1e4), 2, 1.5, 3, 2.5)": lambda: dbgamma(POINTS[::10], 2, 1.5, 3, 2.5),
    }
    for call, ours in jobs.items():
        yield Comparison(f"`{call}`", timed(ours), "R yuima", r_timed("", call))


def comparisons() -> Iterator[Comparison]:
    yield from against_scipy()
    yield from against_r()
