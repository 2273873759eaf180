"""The levels of intervals, bands and tests with random effects, for the coverage study."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.coverage import Entry, covers
from benchmarks.time_panels import ROWS, VASICEK
from pyuima import confint, mle, predict, residuals, setModel, setPanel, setYuima
from pyuima.arrays import Array
from pyuima.estimation.fit import Fit

SUBJECTS, TRUTH = 50, {"sigma": 1.0, "kappa": 0.5, "mu": 10.0, "sd.mu": 1.5}
CASE = f"Vasicek with a random level, {SUBJECTS} subjects"
#: The law of a subject's first value: a share of its own level, a constant and a standard deviation.
STARTS = {"unrelated": (0, 8, 1), "common": (0, 8, 0), "stationary": (1, 0, 1)}
LOGISTIC, LOGISTIC_TRUTH = setModel("r*x*(1-x/K)", "s*x"), {"s": 0.1, "r": 0.5, "K": 10.0, "sd.K": 0.3}


def _fit(start: str, seed: int, spread: float = TRUTH["sd.mu"], rows: int = ROWS) -> tuple[Fit, Array]:
    """With the last values. Those are held out, and so is the whole of one more subject."""
    random, decay, (share, constant, sd) = np.random.default_rng(seed), np.exp(-0.5), STARTS[start]
    levels = random.normal(10, spread, SUBJECTS + 1)
    values = [random.normal(share * levels + constant, sd)]
    for _ in range(rows - 1):
        values.append(random.normal(levels + (values[-1] - levels) * decay, np.sqrt(1 - decay**2)))
    table = pd.DataFrame(values[:-1], np.arange(rows - 1.0)).iloc[:, :-1]
    return mle(setYuima(setPanel(table), VASICEK), random="mu"), values[-1]


def intervals(start: str, seed: int, spread: float = TRUTH["sd.mu"], rows: int = ROWS) -> dict[str, bool]:
    return covers(confint(_fit(start, seed, spread, rows)[0]), TRUTH | {"sd.mu": spread})


def bands(start: str, seed: int) -> dict[str, bool]:
    (fit, values), found = _fit(start, seed), {}
    for label, subject, value in (("known subject", 0, values[0]), ("new subject", None, values[-1])):
        forecast = predict(fit, times=ROWS - 1, subject=subject, nsim=1000, seed=seed)
        found[label] = bool(forecast.lower.item() <= value <= forecast.upper.item())
    return found


def tests(seed: int) -> dict[str, bool]:
    return dict(residuals(_fit("unrelated", seed)[0]).tests["p_value"] < 0.05)


def logistic_intervals(seed: int) -> dict[str, bool]:
    """The subjects have had twenty steps in which to settle about their own capacities."""
    random = np.random.default_rng(seed)
    logs = [levels := random.normal(np.log(10), 0.3, 30)]
    for _ in range(100 * (20 + ROWS - 1)):
        logs.append(random.normal(logs[-1] + (0.5 * (1 - np.exp(logs[-1] - levels)) - 0.1**2 / 2) / 100, 0.01))
    table = pd.DataFrame(np.exp(logs[2000::100]), np.arange(float(ROWS)))
    return covers(confint(mle(setYuima(setPanel(table), LOGISTIC), random={"K": "lognormal"})), LOGISTIC_TRUTH)


ENTRIES = [
    *(Entry("`confint`", f"{CASE}, {start} starts", 0.95, partial(intervals, start)) for start in STARTS),
    Entry("`confint`", f"{CASE}, stationary starts, sd.mu 0.4", 0.95, partial(intervals, "stationary", spread=0.4)),
    Entry("`confint`", f"{CASE}, stationary starts, 5 rows", 0.95, partial(intervals, "stationary", rows=6)),
    Entry("`confint`", "Logistic growth with a random capacity, 30 stationary subjects", 0.95, logistic_intervals, 50),
    *(
        Entry("`predict`", f"{CASE}, {start} starts", 0.95, partial(bands, start))
        for start in ("unrelated", "stationary")
    ),
    Entry("`residuals(fit).tests`", CASE, 0.05, tests),
]
