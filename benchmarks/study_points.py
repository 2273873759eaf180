"""The coverage of intervals and forecast bands for point processes, and the level of the tests of their residuals."""

import functools
import warnings
from typing import NamedTuple

import pandas as pd

from benchmarks.coverage import Entry, covers
from pyuima import (
    DataPPR,
    Model,
    confint,
    get_counting_data,
    predict,
    qmle,
    residuals,
    setCarmaHawkes,
    setHawkes,
    setPanel,
    setPPR,
    setSampling,
    setYuima,
    simulate,
)


class Case(NamedTuple):
    model: Model
    truth: dict[str, float]
    ratio: float
    end: float
    replications: int
    realisations: int = 1


HAWKES = {"nu1": 1, "c11": 2, "a11": 4}
PAIR = {"nu1": 0.5, "nu2": 0.5, "c11": 1.2, "a11": 3, "c21": 0.3, "a21": 1, "c12": 2.4, "a12": 8, "c22": 1.6, "a22": 4}
CASES = {
    "Hawkes, 200 events": Case(setHawkes(), HAWKES, 0.5, 100, 1000),
    "Hawkes, 2,000 events": Case(setHawkes(), HAWKES, 0.5, 1000, 1000),
    "Hawkes near explosion, 2,000 events": Case(setHawkes(), {"nu1": 0.2, "c11": 3.6, "a11": 4}, 0.9, 1000, 1000),
    "Two kinds, 3,300 events": Case(setHawkes(dimension=2), PAIR, 0.7, 1000, 500),
    "50 realisations of 20 events": Case(setHawkes(), HAWKES, 0.5, 10, 200, 50),
    "Power law, 4,000 events": Case(setPPR(gFun="mu", Kernel="k/(1+t-s)^p"), {"mu": 1, "k": 1, "p": 3}, 0.5, 2000, 200),
    "CARMA(2,1), 3,000 events": Case(
        setCarmaHawkes(2, 1), {"mu0": 0.6, "a1": 10.5, "a2": 5, "b0": 3.5, "b1": 3.2}, 0.7, 1500, 100
    ),
}


def intervals(case: Case, seed: int) -> dict[str, bool]:
    paths = simulate(case.model, case.realisations, seed, true_parameter=case.truth, Terminal=case.end)
    fit = qmle(paths if case.realisations == 1 else setYuima(setPanel(paths), case.model))
    holds_ratio = abs(fit.branching_ratio - case.ratio) < 1.96 * fit.branching_error
    return covers(confint(fit), case.truth) | {"branching ratio": holds_ratio}


def rejections(case: Case, seed: int) -> dict[str, bool]:
    fit = qmle(simulate(case.model, seed=seed, true_parameter=case.truth, Terminal=case.end))
    return (residuals(fit).tests["p_value"] < 0.05).to_dict()


def band(case: Case, seed: int) -> bool:
    """For the count after a further fifth of the data's time."""
    path = simulate(case.model, seed=seed, true_parameter=case.truth, Terminal=1.2 * case.end)
    times = get_counting_data(path).index[1:]
    fit = qmle(DataPPR(times[times < case.end], case.model, setSampling(Terminal=case.end)))
    forecast = predict(fit, times=1.2 * case.end, nsim=400, seed=seed)
    return bool(forecast.lower.iloc[0] <= len(times) <= forecast.upper.iloc[0])


SHORT = "Hawkes, 200 events"
ENTRIES = [
    *(Entry("confint", name, 0.95, functools.partial(intervals, own), own.replications) for name, own in CASES.items()),
    *(Entry("residuals", name, 0.05, functools.partial(rejections, CASES[name]), 500) for name in list(CASES)[:2]),
    Entry("predict", SHORT, 0.95, functools.partial(band, CASES[SHORT]), 300),
]

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for entry in ENTRIES:
        shares = pd.DataFrame([entry.trial(seed) for seed in range(entry.replications)]).mean()
        print(f"{entry.name}, {entry.case}, {entry.replications} runs: {shares.round(3).to_dict()}", flush=True)
