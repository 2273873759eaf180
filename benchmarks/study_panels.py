"""The levels of intervals, bands and tests with random effects, for the coverage study."""

import numpy as np

from benchmarks.coverage import Entry, covers
from benchmarks.time_panels import ROWS, VASICEK, long_table
from pyuima import confint, mle, predict, residuals, setPanel, setYuima
from pyuima.estimation.fit import Fit

SUBJECTS, TRUTH = 50, {"sigma": 1.0, "kappa": 0.5, "mu": 10.0, "sd.mu": 1.5}
CASE = f"Vasicek with a random level, {SUBJECTS} subjects"


def _fit_and_last_values(seed: int) -> tuple[Fit, np.ndarray]:
    """The last row of each subject is held out, and so is the whole of one more subject."""
    table = long_table(SUBJECTS + 1, TRUTH["sd.mu"], seed)
    is_last = table["time"] == ROWS - 1
    fit = mle(setYuima(setPanel(table[~is_last & (table["id"] < SUBJECTS)]), VASICEK), random="mu")
    return fit, table.loc[is_last, "x"].to_numpy()


def intervals(seed: int) -> dict[str, bool]:
    return covers(confint(_fit_and_last_values(seed)[0]), TRUTH)


def bands(seed: int) -> dict[str, bool]:
    fit, values = _fit_and_last_values(seed)
    found = {}
    for label, subject, value in (("known subject", 0, values[0]), ("new subject", None, values[-1])):
        forecast = predict(fit, times=ROWS - 1, subject=subject, nsim=1000, seed=seed)
        found[label] = bool(forecast.lower.item() <= value <= forecast.upper.item())
    return found


def tests(seed: int) -> dict[str, bool]:
    return dict(residuals(_fit_and_last_values(seed)[0]).tests["p_value"] < 0.05)


ENTRIES = [
    Entry("`confint`", CASE, 0.95, intervals),
    Entry("`predict`", CASE, 0.95, bands),
    Entry("`residuals(fit).tests`", CASE, 0.05, tests),
]
