"""Prices, exit times and backtests"""

import importlib
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from statistics import NormalDist
from typing import Any

import numpy as np

from benchmarks.harness import Comparison, Limit, is_installed, seconds, timed
from pyuima import exitTime, expectation, namedModel, predict, rollingFit, setModel, simulate

HESTON = {"mu": 0.03, "kappa": 2, "theta": 0.05, "xi": 0.4, "rho": -0.6}
#: By Lewis's integral.
HESTON_CALL = 7.07541619343


def fastest(prices: Sequence[Callable[[], float]], true: float, accuracy: float) -> Callable[[], float]:
    """The first of these ever finer grids that reaches the relative accuracy, as the next two also do.

    An error that changes sign is small on some coarse grid by chance, which no user could know.
    """
    is_accurate = cache(lambda k: abs(prices[k]() / true - 1) < accuracy)
    return next(price for k, price in enumerate(prices) if all(map(is_accurate, (k, k + 1, k + 2))))


@cache
def quantlib_pricer(name: str) -> Callable[[int | None], float]:
    """A call at 105 on a share at 100, over a year, by finite differences with so many nodes."""
    ql: Any = importlib.import_module("QuantLib")
    today, days = ql.Date(1, 1, 2021), ql.Actual365Fixed()
    ql.Settings.instance().evaluationDate = today
    rate, none = (ql.YieldTermStructureHandle(ql.FlatForward(today, r, days)) for r in (0.03, 0.0))
    spot = ql.QuoteHandle(ql.SimpleQuote(100))
    heston = ql.HestonModel(ql.HestonProcess(rate, none, spot, 0.04, 2, 0.05, 0.4, -0.6))
    volatility = ql.BlackVolTermStructureHandle(ql.BlackConstantVol(today, ql.NullCalendar(), 0.2, days))
    share = ql.BlackScholesMertonProcess(spot, none, rate, volatility)
    engines = {
        "heston": lambda n: ql.FdHestonVanillaEngine(heston, *((n // 2, n, n // 2) if n else ())),
        "gbm": lambda n: ql.FdBlackScholesVanillaEngine(share, n // 2, n),
    }

    def price(nodes: int | None) -> float:
        option = ql.VanillaOption(ql.PlainVanillaPayoff(ql.Option.Call, 105), ql.EuropeanExercise(today + 365))
        option.setPricingEngine(engines[name](nodes))
        return float(option.NPV())

    return price


def quantlib_call(name: str, nodes: int | None) -> float:
    return quantlib_pricer(name)(nodes)


def calls() -> Iterator[Comparison]:
    has_peer = is_installed("QuantLib")
    d = (np.log(100 / 105) + 0.05) / 0.2
    black_scholes = 100 * NormalDist().cdf(d) - 105 * np.exp(-0.03) * NormalDist().cdf(d - 0.2)
    jobs = [
        ("heston", "s", [100, 0.04], HESTON, HESTON_CALL, 1e-3),
        ("gbm", "x", 100, {"mu": 0.03, "sigma": 0.2}, black_scholes, 1e-3),
        ("gbm", "x", 100, {"mu": 0.03, "sigma": 0.2}, black_scholes, 1e-6),
    ]
    for name, state, x0, values, true, accuracy in jobs:
        ours = partial(expectation, namedModel(name), f"max({state}-105, 0)", x0, 1, values, "mu", tolerance=accuracy)
        assert abs(ours().value / true - 1) < accuracy
        grids = [partial(quantlib_call, name, round(20 * 1.25**k)) for k in range(28 * has_peer)]
        theirs = timed(fastest(grids, true, accuracy), "QuantLib") if has_peer else None
        peer = "QuantLib's finite differences, on the coarsest grid that is as accurate"
        yield Comparison(f"A call under {name}, to {accuracy:.0e}", timed(ours), peer, theirs)


def heston_by_default() -> Comparison:
    ours = partial(expectation, namedModel("heston"), "max(s-105, 0)", [100, 0.04], 1, HESTON, "mu")
    theirs = timed(partial(quantlib_call, "heston", None), "QuantLib")
    return Comparison("A call under heston, by default", timed(ours), "QuantLib's default finite differences", theirs)


def decision_times() -> Comparison:
    model, times = setModel("0.5-x", "1"), np.linspace(0, 4, 401)

    def ours() -> Any:
        return exitTime(model, 0, -1, 1).survival(times)

    def theirs(step: float) -> float:
        pyddm: Any = importlib.import_module("pyddm")
        leaky = pyddm.Model(
            drift=pyddm.DriftLinear(drift=0.5, x=-1, t=0), noise=pyddm.NoiseConstant(noise=1), dx=step, dt=step, T_dur=4
        )
        solution = leaky.solve()
        return float(1 - np.interp(1, solution.t_domain, solution.cdf("correct") + solution.cdf("error")))

    grids: list[Callable[[], float]] = [
        partial(theirs, 1 / n) for n in (100, 140, 200, 280, 400, 560, 800, 1120, 1600, 2240)
    ]
    time = timed(fastest(grids, ours()[100], 1e-3), "pyddm") if is_installed("pyddm") else None
    return Comparison(
        "Survival between two barriers at 400 times",
        timed(ours),
        "PyDDM, on the coarsest grid that reaches 1e-03",
        time,
    )


def backtest() -> Limit:
    truth = {"mu": 0.1, "sigma": 0.15, "lambda": 20, "m": -0.02, "s": 0.04}
    path = simulate(namedModel("merton"), true_parameter=truth, n=24 * 252, delta=1 / 252, seed=1)
    forecasts = partial(predict, rollingFit(path, 4 * 252, 252, cores=1))
    return Limit("20 years of daily Merton forecasts", seconds(forecasts), "a budget", 10)


def comparisons() -> Iterator[Comparison | Limit]:
    yield heston_by_default()
    yield from calls()
    yield decision_times()
    yield backtest()
