"""The coverage of intervals and bands for CARMA and COGARCH models. Run `python -m benchmarks.study_carma`."""

import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.coverage import Entry, covers
from pyuima import (
    adaBayes,
    carmaSpectrum,
    confint,
    gmm,
    predict,
    qmle,
    setCarma,
    setCogarch,
    setData,
    setYuima,
    simulate,
)

OSCILLATION = {"a1": 0.07, "a2": 0.014, "b0": 0.01, "b1": 0.05, "mu": 19.0}
VARIANCE_GAMMA = {"df": "rvgamma(z, 1, sqrt(2), 0, 0)"}
#: The models of the YUIMA book, and one that is like a share's daily prices.
BOOK_CARMA = {"a1": 1.39631, "a2": 0.05029, "b0": 1.0, "b1": 2.0}
BOOK_COGARCH = {"a0": 0.04 / 0.053, "a1": 0.038, "b1": 0.053}
DAILY = {"a0": 0.2, "a1": 0.08, "b1": 0.1}
SHORT_CHAIN = partial(adaBayes, mcmc=400)


def light_curve(seed: int) -> dict[str, bool]:
    """400 nights in eight seasons. The value in the middle of a gap is simulated too, and left out."""
    random, model = np.random.default_rng(seed), setCarma(2, 1, loc_par="mu")
    times = np.sort(np.append(500 + 365 * random.integers(8, size=400) + random.uniform(0, 240, 400), 1110))
    values = simulate(model, 1, seed, None, OSCILLATION, method="exact", grid=np.append(0, times)).zoo_data[0].iloc[1:]
    errors = random.uniform(0.03, 0.08, 400)
    fit = qmle(setYuima(setData(values.drop(1110) + random.normal(0, errors)), model), measurement_error=errors)
    band, gap = carmaSpectrum(fit, 0.018, level=0.95).table.iloc[0], predict(fit, times=1110, nsim=2000, seed=seed)
    return covers(confint(fit), OSCILLATION) | {
        "spectrum at its peak": band.lower < carmaSpectrum(model, 0.018, OSCILLATION)[0] < band.upper,
        "value in a gap": gap.lower.iloc[0] < values[1110] < gap.upper.iloc[0],
    }


def levy_carma(seed: int) -> dict[str, bool]:
    path = simulate(setCarma(2, 1, measure=VARIANCE_GAMMA), 1, seed, None, BOOK_CARMA, n=4000, delta=0.25, refine=50)
    return covers(confint(qmle(path)), BOOK_CARMA)


def cancelling_roots(seed: int) -> dict[str, bool]:
    truth = {"a1": 1.4, "a2": 0.2, "b0": 1, "b1": 2, "mu": 0}
    path = simulate(setCarma(2, 1, loc_par="mu"), 1, seed, None, truth, method="exact", n=300, delta=0.5)
    return covers(confint(qmle(path)), truth)


def log_price(truth: dict[str, float], count: int, step: float, seed: int) -> object:
    model, start = setCogarch(1, 1, measure=VARIANCE_GAMMA), [0, 0, truth["a0"] / (truth["b1"] - truth["a1"])]
    return simulate(model, 1, seed, start, truth, method="mixed", n=count, delta=step, refine=round(20 * step))


def cogarch(estimator: object, truth: dict[str, float], count: int, step: float, seed: int) -> dict[str, bool]:
    return covers(confint(estimator(log_price(truth, count, step, seed))), truth)


def price_forecast(seed: int) -> dict[str, bool]:
    path = log_price(DAILY, 1020, 1, seed)
    forecast = predict(qmle(setYuima(path.data.rows(0, 1001), path.model)), path, nsim=1000, seed=seed)
    inside = (forecast.lower < forecast.table["observed"]) & (forecast.table["observed"] < forecast.upper)
    return {"1 step": inside.iloc[0], "20 steps": inside.iloc[-1]}


ENTRIES = [
    Entry("CARMA(2, 1)", "light curve of 400 nights", 0.95, light_curve),
    Entry("CARMA(2, 1), confint", "variance-gamma noise, T = 1,000", 0.95, levy_carma, 400),
    Entry("CARMA(2, 1), confint", "roots that nearly cancel, n = 300", 0.95, cancelling_roots, 100),
    Entry(
        "COGARCH(1, 1), qmle",
        "the book's, T = 5,000, h = 0.2",
        0.95,
        partial(cogarch, qmle, BOOK_COGARCH, 25000, 0.2),
        132,
    ),
    Entry("COGARCH(1, 1), qmle", "daily, n = 2,500", 0.95, partial(cogarch, qmle, DAILY, 2500, 1)),
    Entry(
        "COGARCH(1, 1), gmm", "the book's, T = 5,000, h = 0.2", 0.95, partial(cogarch, gmm, BOOK_COGARCH, 25000, 0.2)
    ),
    Entry("COGARCH(1, 1), adaBayes", "daily, n = 2,500", 0.95, partial(cogarch, SHORT_CHAIN, DAILY, 2500, 1), 60),
    Entry("COGARCH(1, 1), predict", "daily, n = 1,000", 0.95, price_forecast),
]

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for entry in ENTRIES:
        count = int(sys.argv[1]) if sys.argv[1:] else entry.replications
        shares = pd.DataFrame(map(entry.trial, range(1, count + 1))).mean()
        print(
            f"{entry.name}; {entry.case}:",
            ", ".join(f"{name} {share:.1%}" for name, share in shares.items()),
            flush=True,
        )
