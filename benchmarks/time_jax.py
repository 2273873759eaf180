"""Quasi-likelihoods whose data cannot be summed once"""

from collections.abc import Iterator
from functools import partial

from benchmarks.harness import Comparison, timed
from benchmarks.unsummed import CASES, jax_fit
from pyuima import Fit, qmle
from pyuima.arrays import Array


def our_fit(name: str, path: Array) -> Fit:
    """From text and a bare array, with the peer's start and bounds."""
    return qmle(CASES[name].yuima(path), joint=True, **CASES[name].search)


def comparisons() -> Iterator[Comparison]:
    from scipy.optimize import minimize

    # The peer takes seconds over a long series, so only four models have one.
    for n, names in ((10**4, [*CASES]), (10**6, [*CASES][:4])):
        for name in names:
            path = CASES[name].path(n)
            ours, theirs = (
                timed(partial(our_fit, name, path)),
                timed(partial(jax_fit, minimize, name, path), "jax"),
            )
            yield Comparison(f"{name}, n = {n:,}", ours, "JAX under L-BFGS-B", theirs, 3, 3)
