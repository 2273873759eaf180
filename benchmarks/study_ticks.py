"""Errors of the tick-data estimators as the ticks grow, and how often the tests reject: the manual's figures.

Two log prices have a U-shaped variance that integrates to 1 over [0, 1], and a correlation of 0.6.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

import pyuima
from pyuima import bns_test, cce, hyavar, llag, llag_test, lm_jumptest, lmm, set_seed, setData

TRUTH = np.array([[1, 0.6], [0.6, 1]])
NOISE, JUMP = 0.01, 0.5
JUMP_TESTS = ("bns_test", "minrv_test", "medrv_test", "lm_jumptest", "pz_test")
RANDOM = np.random.default_rng(2)


def market(
    ticks: int, noise: float = 0, jump: float = 0, seen: float = 0.3, rho: float = 0.6, bend: float = 3
) -> pyuima.Data:
    """Each series is seen at a share `seen` of the points of a grid. Both jump at time 0.4."""
    times = np.linspace(0, 1, round(ticks / seen) + 1)
    variances = (1 + bend * ((times - 0.5) ** 2 - 1 / 12)) / len(times)
    shocks = RANDOM.normal(size=(len(times), 2)) @ np.linalg.cholesky([[1, rho], [rho, 1]]).T
    prices = np.cumsum(np.sqrt(variances)[:, None] * shocks, axis=0) + jump * (times > 0.4)[:, None]
    prices += noise * RANDOM.normal(size=prices.shape)
    return setData([pd.Series(column, times)[RANDOM.random(len(times)) < seen] for column in prices.T])


def errors(replications: int = 60) -> pd.DataFrame:
    """The root mean squared error over the entries of the matrix."""

    def by(method: str) -> Callable[..., pd.DataFrame]:
        return lambda x, ticks: cce(x, method).covmat

    def by_clock(method: str) -> Callable[..., pd.DataFrame]:
        # These converge only if the sampling interval shrinks, though more slowly than the time between ticks.
        return lambda x, ticks: cce(x, method, frequency=round(10_000 / ticks**0.5)).covmat

    noisy = {method: by(method) for method in ("PHY", "MRC", "TSCV", "GME", "RK", "QMLE", "SIML")}
    settings = {
        "neither": (0, 0, {"HY": by("HY"), "SRC": by_clock("SRC")}),
        "noise": (NOISE, 0, {"HY": by("HY"), **noisy, "lmm": lambda x, ticks: _lmm(x, ticks).covmat}),
        "jumps": (0, JUMP, {"HY": by("HY"), "THY": by("THY"), "SBPC": by_clock("SBPC")}),
        "both": (NOISE, JUMP, {"PTHY": by("PTHY")}),
    }
    rows = []
    for setting, (noise, jump, estimators) in settings.items():
        for ticks in (1_000, 10_000, 100_000):
            for _ in range(replications):
                x = market(ticks, noise, jump)
                for name, estimate in estimators.items():
                    rows.append((setting, name, ticks, np.mean((estimate(x, ticks).to_numpy() - TRUTH) ** 2)))
    table = pd.DataFrame(rows, columns=["data have", "method", "ticks", "error"])
    return table.pivot_table("error", ["data have", "method"], "ticks", sort=False) ** 0.5


def _lmm(x: pyuima.Data, ticks: int) -> object:
    return lmm(x, block=round(ticks**0.5 / 5))


def rejections(replications: int = 1000, ticks: int = 5000) -> pd.Series:
    """The share of samples in which a test at 5% rejects, or a 95% interval misses."""
    lags, rows = np.arange(-5, 6) / ticks, []
    for _ in range(replications):
        row = {}
        for label, jump in (("no jump", 0), ("a jump", JUMP)):
            x = market(ticks, jump=jump, seen=1)
            row |= {f"{name}, {label}": getattr(pyuima, name)(x)[0].p_value < 0.05 for name in JUMP_TESTS}
        row["lm_jumptest, constant variance"] = lm_jumptest(market(ticks, seen=1, bend=0))[0].p_value < 0.05
        x = market(ticks, rho=0)
        row["llag_test, no correlation"] = llag_test(x, grid=lags, R=199).p_values.iloc[0, 1] < 0.05
        row["llag at one lag, no correlation"] = llag(x, grid=lags[0], ci=True, plot=False).p_values.iloc[0, 1] < 0.05
        plain, noisy = hyavar(market(ticks)), market(ticks, NOISE)
        for label, estimate, variance in (
            ("hyavar covariance", plain.covmat, plain.avar_cov),
            ("hyavar correlation", plain.cormat, plain.avar_cor),
        ):
            row[label] = abs(estimate.iloc[0, 1] - 0.6) > 1.96 * variance.iloc[0, 1] ** 0.5
        for label, fit in (("lmm", lmm(noisy)), ("lmm, freq=20", lmm(noisy, freq=20))):
            row[label] = abs(fit.covmat.iloc[0, 1] - 0.6) > 1.96 * fit.vcov.iloc[1, 1] ** 0.5
        rows.append(row)
    return pd.DataFrame(rows).mean()


def short_days(days: int = 4000, returns: int = 78) -> pd.Series:
    """The share of days of five-minute returns, with no jump, on which a test at 5% rejects."""
    set_seed(2)
    variances = 1 + 3 * (np.linspace(-0.5, 0.5, returns + 1) ** 2 - 1 / 12)
    x = setData(np.cumsum(np.sqrt(variances) * pyuima.rnorm(days * (returns + 1)).reshape(days, -1), axis=1).T)
    tests = {name: getattr(pyuima, name)(x) for name in JUMP_TESTS} | {"bns_test, ratio": bns_test(x, type="ratio")}
    return pd.Series({name: np.mean([day.p_value < 0.05 for day in found]) for name, found in tests.items()})


if __name__ == "__main__":
    set_seed(2)
    print(errors().round(3), rejections().round(3), short_days().round(3), sep="\n\n")
