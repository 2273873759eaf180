"""Bias, coverage and efficiency of kmFit with a step near the relaxation time: python -m benchmarks.study_moments"""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from pyuima import kmFit, qmle, setModel, setSampling, simulate
from pyuima.arrays import Array
from pyuima.errors import FitWarning

DATA_SETS, STEPS = 200, 2000
#: Drift, diffusion, truth, step, and how a path is drawn. The double well relaxes within a well in 1 / (2 a).
CASES: dict[str, tuple[str, str, dict[str, float], float, dict[str, Any]]] = {
    "OU": ("-gamma*x", "D", {"gamma": 1, "D": 1}, 1.0, {"method": "exact"}),
    "CIR": ("kappa*(mu-x)", "sigma*sqrt(x)", {"kappa": 1, "mu": 1, "sigma": 0.7}, 1.0, {"method": "exact"}),
    "double well": ("a*x-b*x^3", "s", {"a": 1, "b": 1, "s": 0.8}, 0.5, {"refine": 500}),
}


def exact_ou_estimate(path: Array, step: float) -> dict[str, float]:
    """The maximum-likelihood estimate, from the autoregression that the sampled process is."""
    slope = path[:-1] @ path[1:] / (path[:-1] @ path[:-1])
    gamma = -np.log(slope) / step
    return {"gamma": gamma, "D": np.sqrt(2 * gamma * np.mean((path[1:] - slope * path[:-1]) ** 2) / (1 - slope**2))}


def study(name: str) -> pd.DataFrame:
    drift, diffusion, true, step, drawing = CASES[name]
    model, sampling, truth = setModel(drift, diffusion), setSampling(n=STEPS, delta=step), pd.Series(true)
    paths = simulate(model, nsim=DATA_SETS, seed=1, xinit=1, true_parameter=true, sampling=sampling, **drawing)
    fits = [kmFit(paths[i]) for i in range(DATA_SETS)]
    with warnings.catch_warnings(action="ignore", category=FitWarning):
        euler = pd.DataFrame([qmle(paths[i]).coef for i in range(DATA_SETS)])
    misses = pd.DataFrame([fit.coef - truth[fit.names] for fit in fits])
    errors = pd.DataFrame([fit.errors for fit in fits], columns=fits[0].names)
    table = {
        "truth": truth,
        "Euler's mean": euler.mean(),
        "mean": truth + misses.mean(),
        "bias / SE": misses.mean() / errors.mean(),
        "coverage": (misses.abs() < 1.96 * errors).mean(),
    }
    if name == "OU":
        exact = pd.DataFrame([exact_ou_estimate(path[:, 0], step) for path in paths.paths]) - truth
        table["RMSE / MLE's"] = ((misses**2).mean() / (exact**2).mean()) ** 0.5
    return pd.DataFrame(table)


if __name__ == "__main__":
    print(pd.concat({name: study(name) for name in CASES}).round(3).to_string())
