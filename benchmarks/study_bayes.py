"""How often the 95% intervals of `adaBayes` cover the truth in models with jumps. It takes a few minutes."""

import sys
import warnings
from functools import partial

import pandas as pd

from benchmarks.coverage import Entry, covers
from pyuima import adaBayes, confint, setModel, setPoisson, simulate

NIG, GAMMA = {"df": "rNIG(z, 2, 0, 2, 0)"}, {"df": "rbgamma(z, 1, 1.41421356, 1, 1.41421356)"}
JUMPS = {"intensity": "rate", "df": "dnorm(z, 0, size)"}

#: The model, the truth, the time span, the steps, the method and the number of replications.
DESIGNS = {
    "NIG": (setModel("-k*x", jump_coeff="s", measure=NIG), {"k": 1, "s": 0.5}, 200, 20_000, "nomcmc", 400),
    "NIG, short": (setModel("-k*x", jump_coeff="s", measure=NIG), {"k": 1, "s": 0.5}, 30, 3000, "nomcmc", 400),
    "bilateral gamma": (
        setModel("-k*x", jump_coeff="s", measure=GAMMA),
        {"k": 1, "s": 0.5},
        200,
        20_000,
        "nomcmc",
        400,
    ),
    "compound Poisson": (setPoisson(**JUMPS), {"rate": 2, "size": 1}, 30, 10_000, "mcmc", 100),
    "jump diffusion": (
        setModel("-k*x", "s", jump_coeff="1", measure=JUMPS, measure_type="CP"),
        {"k": 1, "s": 0.3, "rate": 2, "size": 0.5},
        *(20, 1000, "mcmc", 100),
    ),
}


def trial(name: str, seed: int) -> dict[str, bool]:
    model, truth, span, steps, method, _ = DESIGNS[name]
    path = simulate(model, seed=seed, true_parameter=truth, Terminal=span, n=steps)
    return covers(confint(adaBayes(path, method=method, mcmc=500)), truth)


def coverage(name: str) -> pd.Series:
    return pd.DataFrame([trial(name, seed) for seed in range(DESIGNS[name][-1])]).mean()


ENTRIES = [
    Entry("`confint` of `adaBayes`", f"Design `{name}` of `study_bayes`", 0.95, partial(trial, name), count)
    for name, count in (dict.fromkeys(DESIGNS, 100) | {"NIG, short": 1000, "jump diffusion": 150}).items()
]

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for design in sys.argv[1:] or DESIGNS:
        print(design, coverage(design).round(3).to_dict(), flush=True)
