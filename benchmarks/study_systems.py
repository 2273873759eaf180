"""Bias and coverage of fitModel for nonlinear systems at long steps: python -m benchmarks.study_systems"""

import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.coverage import Entry, covers
from pyuima import fitModel, namedModel, predict, rollingFit, setModel, simulate
from pyuima.errors import FitWarning

#: Drift, diffusion, truth, step, steps and data sets.
CASES: dict[str, tuple[list[str], Any, dict[str, float], float, int, int]] = {
    "double well beside OU": (
        ["a*x-b*x^3", "-k*y"], [["s", 0], [0, "r"]], {"a": 1, "b": 1, "k": 1, "s": 0.8, "r": 0.5}, 0.2, 4000, 200,
    ),
    "coupled, with correlated noise": (
        ["-a*tanh(x)+c*y", "-k*y-sin(x)"], [["s", 0], ["0.3", "r"]], {"a": 2, "c": 0.5, "k": 1, "s": 0.7, "r": 0.6},
        0.7, 1000, 100,
    ),
    "FitzHugh-Nagumo": (
        ["(x-x^3-y)/e", "g*x-y+b"], [[0], ["s"]], {"e": 0.1, "g": 1.5, "b": 0.8, "s": 0.3}, 0.2, 500, 100,
    ),
    "three genes": (
        ["a/(1+z^2)-k*x", "a/(1+x^2)-k*y", "a/(1+y^2)-k*z"], [["s*x", 0, 0], [0, "s*y", 0], [0, 0, "s*z"]],
        {"a": 4, "k": 1, "s": 0.25}, 0.5, 400, 40,
    ),
}  # fmt: skip


def study(name: str) -> pd.DataFrame:
    drift, diffusion, true, step, steps, data_sets = CASES[name]
    model = setModel(drift, diffusion, solve_variable=["x", "y", "z"][: len(drift)])
    paths = simulate(model, nsim=data_sets, seed=1, xinit=0.5, true_parameter=true, n=steps, delta=step, refine=1000)
    with warnings.catch_warnings(action="ignore", category=FitWarning):
        fits = [fitModel(model, path) for path in paths]
    truth = pd.Series(true)[fits[0].names]
    misses = pd.DataFrame([fit.coef - truth for fit in fits])
    covered = [(ends[:, 0] < truth) & (truth < ends[:, 1]) for ends in (fit.confint().to_numpy() for fit in fits)]
    table = {
        "truth": truth,
        "mean": truth + misses.mean(),
        "bias / SE": misses.mean() / np.nanmean([fit.errors for fit in fits], axis=0),
        "coverage": np.mean(covered, axis=0),
        "fits with a doubt": sum(bool(fit.doubts) for fit in fits),
    }
    return pd.DataFrame(table)


def covered(name: str, refine: int, seed: int) -> dict[str, bool]:
    drift, diffusion, true, step, steps, _ = CASES[name]
    model = setModel(drift, diffusion, solve_variable=["x", "y", "z"][: len(drift)])
    path = simulate(model, seed=seed, true_parameter=true, n=steps, delta=step, refine=refine)
    return covers(fitModel(model, path).confint(), true)


def backtest_of_the_true_model(seed: int) -> dict[str, bool]:
    values = {"mu": 0.08, "sigma": 0.2}
    path = simulate(namedModel("gbm"), seed=seed, xinit=100, true_parameter=values, n=3000, delta=1 / 252)
    tests = predict(rollingFit(path, 1000, 250, cores=1)).tests.loc["5 %"]
    return {name: bool(tests[name] < 0.05) for name in ("p_coverage", "p_independence", "p_joint")}


ENTRIES = [
    Entry("confint", "A double well beside OU, step 0.2", 0.95, partial(covered, "double well beside OU", 100), 100),
    Entry("confint", "FitzHugh-Nagumo, step 0.2", 0.95, partial(covered, "FitzHugh-Nagumo", 1000), 100),
    Entry("predict of a rollingFit", "The 5% value at risk of GBM, 2,000 days", 0.05, backtest_of_the_true_model),
]

if __name__ == "__main__":
    for case in CASES:
        print(f"{case}\n{study(case).round(3)}\n", flush=True)
