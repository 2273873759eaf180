"""Forecasts and residual checks."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from benchmarks.harness import Comparison, is_installed, timed
from pyuima import fitModel, predict, residuals, setData, setModel, simulate

PATHS, AHEAD, ROWS = 10_000, 250, 10**6


def _path(rows: int) -> np.ndarray:
    model = setModel("2*(1-x)", "0.3")
    return simulate(model, seed=1, xinit=1, n=rows, delta=0.004).data.observations.values[:, 0]


def arch_bands(fit: Any) -> object:
    paths = fit.forecast(horizon=AHEAD, method="simulation", simulations=PATHS).simulations.values[-1]
    return np.quantile(paths, [0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975], axis=0)


def statsmodels_tests(noise: np.ndarray) -> object:
    from statsmodels.stats.stattools import jarque_bera
    from statsmodels.tsa.stattools import acf

    return jarque_bera(noise), *(acf(x, nlags=10, qstat=True, result_object=True) for x in (noise, noise**2))


def comparisons() -> Iterator[Comparison]:
    """A sampled Vasicek process is an AR(1), which arch and statsmodels forecast and check."""
    values, theirs = _path(2000), None
    fit = fitModel("vasicek", setData(values, delta=0.004))
    if is_installed("arch"):
        from arch.univariate import ARX

        theirs = timed(partial(arch_bands, ARX(values, lags=1, rescale=False).fit(disp="off")))
    for job, uncertainty in (("exact bands", False), (f"bands with parameter uncertainty, {PATHS} paths", True)):
        ours = timed(partial(predict, fit, n_ahead=AHEAD, nsim=PATHS, uncertainty=uncertainty))
        yield Comparison(f"Vasicek, {AHEAD} steps ahead: {job}", ours, "arch: simulated, parameters held", theirs)

    long = fitModel("vasicek", setData(_path(ROWS), delta=0.004), "euler")
    ours = timed(lambda: residuals(long).tests)
    theirs = timed(partial(statsmodels_tests, residuals(long).to_numpy()), "statsmodels.tsa.stattools")
    yield Comparison("Residuals and their three tests, a million steps", ours, "statsmodels: the tests alone", theirs)
