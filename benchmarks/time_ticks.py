"""Tick data: covariance, lead-lag and jump tests"""

import importlib
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Comparison, Limit, is_installed, megabytes, r_timed, timed
from pyuima import bns_test, cce, cce_factor, hyavar, llag, llag_test, lm_jumptest, lmm, mpv, setData, wllag

#: R is compiled code in these; in the others the aim is 20 times R wherever R takes over 0.2 s.
COMPILED_IN_R = ('cce(x, "HY")', "hyavar(", "llag(")

#: A call in R, and the same in Python.
Jobs = dict[str, Callable[..., object]]


def market(assets: int, ticks: int, span: float = 1.0, seen: float = 0.25) -> list[pd.Series]:
    """Noisy prices with a common factor, each seen at a random share of the points of one grid."""
    random, points = np.random.default_rng(1), round(ticks / seen)
    factor = random.normal(size=points)
    series = []
    for _ in range(assets):
        rows = np.flatnonzero(random.random(points) < seen)
        prices = np.cumsum(0.7 * factor + 0.7 * random.normal(size=points))[rows] / np.sqrt(points)
        series.append(pd.Series(prices + 0.005 * random.normal(size=len(rows)), rows * (span / points)))
    return series


def against_r(series: list[pd.Series], size: str, jobs: Jobs) -> Iterator[Comparison]:
    x = setData(series)
    with tempfile.TemporaryDirectory() as folder:
        for k, prices in enumerate(series):
            np.append(prices.index, prices).tofile(Path(folder, f"{k:03}"))
        setup = (
            f'read <- function(f) matrix(readBin(f, "double", file.size(f) / 8), ncol = 2)\n'
            f'z <- lapply(dir("{Path(folder).as_posix()}", full.names = TRUE), \\(f) zoo(read(f)[, 2], read(f)[, 1]))\n'
            "x <- setData(z)\n"
            "invisible(cce(setData(matrix(rnorm(20), 10))))"
        )
        for call, work in jobs.items():
            theirs = r_timed(setup, call)
            target = 20 if theirs and theirs.warm > 0.2 and not call.startswith(COMPILED_IN_R) else 2
            yield Comparison(f"`{call}`, {size}", timed(partial(work, x), budget=0.1), "R yuima", theirs, target)


def covariances(*methods: str) -> Jobs:
    return {f'cce(x, "{method}")': partial(cce, method=method) for method in methods}


def against_hfhd(assets: int, ticks: int) -> Iterator[Comparison]:
    """hfhd 0.1.4's pairwise entry points fail with current NumPy, so its HY is timed through its compiled loop."""
    series = [prices.set_axis(pd.to_datetime(prices.index, unit="s")) for prices in market(assets, ticks, 23_400)]
    arrays = [(prices.index.asi8.astype(np.uint64), prices.diff().fillna(0).to_numpy()) for prices in series]
    hf = importlib.import_module("hfhd.hf") if is_installed("hfhd") else None

    def hayashi_yoshida() -> list[float]:
        return [hf._hayashi_yoshida(t, s, x, y, 1, None) for k, (t, x) in enumerate(arrays) for s, y in arrays[k:]]

    jobs = {
        "HY": ({}, hayashi_yoshida),
        "MRC": ({"theta": 0.4}, lambda: hf.mrc(series, theta=0.4, pairwise=False)),
        "TSCV": ({"K": 50}, lambda: hf.tsrc(series, K=50)),
        "RK": ({"H": 50}, lambda: hf.krvm(series, H=50, pairwise=False, kernel=hf.parzen_kernel)),
    }
    x = setData(series)
    for method, (tuning, peer) in jobs.items():
        theirs = timed(peer, "hfhd.hf")
        ours = timed(partial(cce, x, method, **tuning), budget=0.1)
        yield Comparison(f"`cce` {method}, {assets} x {ticks:,} timestamps", ours, "hfhd", theirs)


def memory(assets: int, ticks: int, method: str) -> Limit:
    peak = megabytes(partial(cce, setData(market(assets, ticks, seen=0.5)), method))
    job = f"Peak memory of `cce` {method}, {assets} x {ticks:,} ticks"
    return Limit(job, peak, "5 times the data", 5 * 16 * assets * ticks / 1e6, "MB")


def comparisons() -> Iterator[Comparison | Limit]:
    lags = np.arange(-100, 101) / 1000
    yield from against_r(
        market(2, 100_000),
        "2 x 100,000 ticks",
        covariances("HY", "PHY", "MRC", "TSCV", "RK", "QMLE", "PTHY")
        | {
            "hyavar(x)": hyavar,
            "lmm(x)": lmm,
            "llag(x, grid = (-100:100) / 1000)": partial(llag, grid=lags),
        },
    )
    yield from against_r(
        market(2, 100_000, seen=1),
        "2 x 100,000 even steps",
        {"lm.jumptest(x)": lm_jumptest, "mpv(x)": mpv, "bns.test(x)": bns_test},
    )
    yield from against_r(
        market(2, 50_000, span=200),
        "2 x 50,000 ticks",
        {
            "llag(x, grid = (-100:100) / 1000, ci = TRUE, plot = FALSE)": partial(llag, grid=lags, ci=True, plot=False),
            "wllag(z[[1]], z[[2]])": wllag,
        },
    )
    yield from against_r(
        market(2, 5_000, span=20),
        "2 x 5,000 ticks",
        {"llag(x)": llag, "llag.test(x, grid = (-20:20) / 1000)": partial(llag_test, grid=lags[80:121])},
    )
    yield from against_r(market(50, 5_000), "50 x 5,000 ticks", covariances("HY", "MRC"))
    yield from against_r(market(100, 79, seen=1), "100 x 79 even steps", {"cce.factor(x)": cce_factor})
    yield from against_hfhd(2, 100_000)
    yield memory(2, 10**7, "HY")
    yield memory(500, 10**4, "HY")
