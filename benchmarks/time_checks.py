"""Forecasts and residual checks."""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Comparison, seconds
from pyuima import fitModel, predict, residuals, setData, setModel, simulate

PATHS, AHEAD, ROWS = 10_000, 250, 10**6


def _path(rows: int) -> np.ndarray:
    model = setModel("2*(1-x)", "0.3")
    return simulate(model, seed=1, xinit=1, n=rows, delta=0.004).data.observations.values[:, 0]


def comparisons() -> Iterator[Comparison]:
    """A sampled Vasicek process is an AR(1), which arch and statsmodels forecast and check."""
    from arch.univariate import ARX
    from statsmodels.stats.stattools import jarque_bera
    from statsmodels.tsa.stattools import acf

    values, tails = _path(2000), [0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975]
    fit, peer = fitModel("vasicek", setData(values, delta=0.004)), ARX(values, lags=1, rescale=False).fit(disp="off")

    def peer_bands() -> object:
        paths = peer.forecast(horizon=AHEAD, method="simulation", simulations=PATHS).simulations.values[-1]
        return np.quantile(paths, tails, axis=0)

    theirs = seconds(peer_bands)
    for job, uncertainty in (("exact bands", False), (f"bands with parameter uncertainty, {PATHS} paths", True)):
        ours = seconds(lambda wanted=uncertainty: predict(fit, n_ahead=AHEAD, nsim=PATHS, uncertainty=wanted))
        yield Comparison(f"Vasicek, {AHEAD} steps ahead: {job}", ours, "arch: simulated, parameters held", theirs)

    long = fitModel("vasicek", setData(_path(ROWS), delta=0.004), "euler")
    noise = residuals(long).to_numpy()
    yield Comparison(
        "Residuals and their three tests, a million steps",
        seconds(lambda: residuals(long).tests),
        "statsmodels: the tests alone",
        seconds(
            lambda: (jarque_bera(noise), *(acf(x, nlags=10, qstat=True, result_object=True) for x in (noise, noise**2)))
        ),
    )
