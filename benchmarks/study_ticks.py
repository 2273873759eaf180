"""Errors of the tick-data estimators as the ticks grow, and how often the tests reject: the manual's figures.

Two log prices have a U-shaped variance that integrates to 1 over [0, 1], and a correlation of 0.6.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

import pyuima
from benchmarks.coverage import Entry
from pyuima import cce, hyavar, llag, llag_test, lmm, mllag, set_seed, setData

TRUTH = np.array([[1, 0.6], [0.6, 1]])
NOISE, JUMP = 0.01, 0.5
JUMP_TESTS = ("bns_test", "minrv_test", "medrv_test", "lm_jumptest", "pz_test")
RANDOM = np.random.default_rng(2)


def market(ticks: int, noise: float = 0, jump: float = 0, seen: float = 0.3, rho: float = 0.6) -> pyuima.Data:
    """Each series is seen at a share `seen` of the points of a grid. Both jump at time 0.4."""
    times = np.linspace(0, 1, round(ticks / seen) + 1)
    variances = (1 + 3 * ((times - 0.5) ** 2 - 1 / 12)) / len(times)
    shocks = RANDOM.normal(size=(len(times), 2)) @ np.linalg.cholesky([[1, rho], [rho, 1]]).T
    prices = np.cumsum(np.sqrt(variances)[:, None] * shocks, axis=0) + jump * (times > 0.4)[:, None]
    prices += noise * RANDOM.normal(size=prices.shape)
    return setData([pd.Series(column, times)[RANDOM.random(len(times)) < seen] for column in prices.T])


def day(returns: int, cents: bool = False, stale: float = 0, uneven: bool = False) -> pd.Series:
    """The log price of a $20 stock with a daily volatility of 1.5%. A share `stale` of the prices repeat the last."""
    times = np.sort(RANDOM.random(returns + 1)) if uneven else np.linspace(0, 1, returns + 1)
    variances = (1 + 3 * ((times - 0.5) ** 2 - 1 / 12)) * np.diff(times, prepend=0)
    prices = 20 * np.exp(0.015 * np.cumsum(np.sqrt(variances) * RANDOM.normal(size=len(times))))
    last_trades = np.maximum.accumulate(np.arange(len(times)) * (RANDOM.random(len(times)) >= stale))
    return pd.Series(np.log(prices.round(2) if cents else prices)[last_trades], times)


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
        "noise": (NOISE, 0, {"HY": by("HY"), **noisy, "lmm": lambda x, ticks: lmm(x).covmat}),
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


def jump_test_false_alarms(days: int = 1000) -> pd.DataFrame:
    """The share of days without a jump on which each test rejects at 5%."""
    kinds = {
        "78 returns": lambda: day(78),
        "390": lambda: day(390),
        "5,000": lambda: day(5000),
        "390 in cents": lambda: day(390, cents=True),
        "390 in cents, 15% stale": lambda: day(390, cents=True, stale=0.15),
        "390 at uneven times": lambda: day(390, uneven=True),
    }
    set_seed(2)
    shares = {}
    for kind, make in kinds.items():
        x = setData([make() for _ in range(days)])
        for name in JUMP_TESTS:
            tests = getattr(pyuima, name)(x)
            shares[kind, name] = np.mean([test.p_value < 0.05 for test in tests])
    return pd.Series(shares).unstack(0, sort=False)


def lead_lag_rejections(ticks: int) -> dict[str, bool]:
    lags, x = np.arange(-20, 21) / ticks, market(ticks, rho=0)
    search = llag(x, grid=lags, ci=True, plot=False)
    p_values = {
        "llag at one lag, p_values": llag(x, grid=lags[0], ci=True, plot=False).p_values.iloc[0, 1],
        "llag, p_adjusted": search.p_adjusted.iloc[0, 1],
        "mllag, p_adjusted": mllag(search, alpha=0.05, plot=False).mlagcce[0]["p_adjusted"].min(),
        "llag_test": llag_test(x, grid=lags, R=99).p_values.iloc[0, 1],
    }
    return {name: p_value < 0.05 for name, p_value in p_values.items()}


def coverage(replications: int = 600, sizes: tuple[int, ...] = (300, 1200, 5000, 50_000)) -> pd.DataFrame:
    """The share of samples in which an estimate lies within 1.96 standard errors of the truth, by number of ticks."""
    rows = [{"ticks": ticks} | covered(ticks) for ticks in np.repeat(sizes, replications)]
    return pd.DataFrame(rows).groupby("ticks").mean().T


def covered(ticks: int) -> dict[str, bool]:
    plain, noisy = hyavar(market(ticks)), lmm(market(ticks, NOISE))
    intervals = {
        "hyavar, variance": (plain.covmat.iloc[0, 0] - 1, plain.avar_cov.iloc[0, 0]),
        "hyavar, covariance": (plain.covmat.iloc[0, 1] - 0.6, plain.avar_cov.iloc[0, 1]),
        "hyavar, correlation": (plain.cormat.iloc[0, 1] - 0.6, plain.avar_cor.iloc[0, 1]),
        "lmm, variance": (noisy.covmat.iloc[0, 0] - 1, noisy.vcov.iloc[0, 0]),
        "lmm, covariance": (noisy.covmat.iloc[0, 1] - 0.6, noisy.vcov.iloc[1, 1]),
    }
    return {name: error**2 < 1.96**2 * own for name, (error, own) in intervals.items()}


def jump_rejections(prices: pd.Series, field: str = "p_value") -> dict[str, bool]:
    return {name: getattr(getattr(pyuima, name)(setData(prices))[0], field) < 0.05 for name in JUMP_TESTS}


def seeded(trial: Callable[[], dict[str, bool]]) -> Callable[[int], dict[str, bool]]:
    def run(seed: int) -> dict[str, bool]:
        RANDOM.bit_generator.state = np.random.default_rng(seed).bit_generator.state
        return trial()

    return run


ENTRIES = [
    Entry("Standard errors of covariances", "Two series of 1,200 ticks", 0.95, seeded(lambda: covered(1200))),
    Entry("Lead-lag tests", "Independent series of 1,000 ticks", 0.05, seeded(lambda: lead_lag_rejections(1000)), 1000),
    Entry("Jump tests", "390 prices of a $20 stock", 0.05, seeded(lambda: jump_rejections(day(390))), 1000),
    Entry("Jump tests", "The same in cents", 0.05, seeded(lambda: jump_rejections(day(390, cents=True))), 1000),
    Entry(
        "Simulated p-values of jumps",
        "78 prices of that stock",
        0.05,
        seeded(lambda: jump_rejections(day(78), "p_simulated")),
    ),
]

if __name__ == "__main__":
    for study in (errors, jump_test_false_alarms, coverage):
        print(study.__doc__, study().round(3).to_string(), sep="\n", end="\n\n")
