"""The accuracy of transition densities, and the bias and coverage of mle: python -m benchmarks.study_densities"""

import warnings
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from benchmarks.coverage import Entry, covers
from pyuima import Yuima, mle, qmle, setModel, simulate
from pyuima.arrays import Array
from pyuima.families.family import family_of
from pyuima.families.jumps.transition import JumpTransition
from pyuima.transitions.diffusion import Generated
from pyuima.transitions.moments.steps import Steps
from pyuima.transitions.transition import ACCURACY

DATA_SETS, STEPS, DRAWS = 50, 500, 100
#: Models with a closed form, which the general method does not use. Their parameters are drawn between 0.2 and 3.
KNOWN = {
    "CIR": ("k*(m-x)", "s*sqrt(x)"),
    "3/2": ("k*x*(m-x)", "s*x^1.5"),
    "log-OU": ("k*x*(m-log(x))", "s*x"),
    "Bessel with reversion": ("(m+s^2/2)/x-k*x", "s"),
}


class Case(NamedTuple):
    drift: str
    diffusion: str
    truth: dict[str, float]
    step: float

    def path(self, seed: int) -> Yuima:
        model, design = setModel(self.drift, self.diffusion), {"n": STEPS, "delta": self.step, "refine": 1000}
        return simulate(model, seed=seed, xinit=1, true_parameter=self.truth, method="milstein", **design)


CASES = {
    "Gompertz, demographic noise": Case("-k*x*log(x/m)", "s*sqrt(x)", {"s": 0.4, "k": 1, "m": 2}, 0.7),
    "Pearson, heavy tails": Case("-k*x", "s*sqrt(1+x^2)", {"s": 0.6, "k": 1}, 0.8),
    "saturating pull": Case("-k*tanh(x-m)", "s", {"s": 0.8, "k": 1.5, "m": 0.5}, 1.0),
    "seasonal logistic": Case("k*x*(1+a*cos(t)-x)", "s*x", {"s": 0.2, "k": 1, "a": 0.4}, 0.3),
}


def accuracy(name: str) -> dict[str, float]:
    """Steps from 1e-5 to 30, to points up to six normal deviates out in the true law."""
    model, random, misses, estimates = setModel(*KNOWN[name]), np.random.default_rng(1), [], []
    closed = family_of(model).transition(model)
    for _ in range(DRAWS):
        theta, length = np.exp(random.uniform(np.log(0.2), np.log(3), 3)), 10 ** random.uniform(-5, 1.5)
        start = np.exp(random.normal())
        ends = closed.quantiles(theta, Steps.of([start], 0, length))(ndtr(random.uniform(-6, 6, 10)))[:, 0].clip(1e-9)
        steps = Steps.of(np.full((10, 1), start), 0, length)
        values, errors, _ = Generated(model).density(theta, steps, ends, budget=2e9)
        misses.append(abs(values - closed.logpdf(theta, steps, ends)))
        estimates.append(errors)
    return claims(misses, estimates)


def jump_accuracy(df: str) -> dict[str, float]:
    """The method for any equation against Fourier inversion, for a linear one. Steps are from 1e-4 to 10."""
    model = setModel("-k*x", "s", jump_coeff="c", measure={"intensity": "rate", "df": df})
    closed, random, misses, estimates = family_of(model).transition(model), np.random.default_rng(1), [], []
    for _ in range(DRAWS // 4):
        theta, length = np.exp(random.uniform(np.log(0.2), np.log(3), 4)), 10 ** random.uniform(-4, 1)
        steps = Steps.of(np.full((10, 1), random.normal()), 0, length)
        ends = closed.quantiles(theta, steps.take([0]))(ndtr(random.uniform(-5, 5, 10)))[:, 0]
        values, errors, _ = JumpTransition(model).density(theta, steps, ends, budget=2e9)
        misses.append(abs(values - closed.logpdf(theta, steps, ends)))
        estimates.append(errors)
    return claims(misses, estimates)


def claims(misses: list[Array], estimates: list[Array]) -> dict[str, float]:
    is_claimed = np.ravel(estimates) <= ACCURACY
    return {"share without a warning": is_claimed.mean(), "their largest error": np.ravel(misses)[is_claimed].max()}


def trial(name: str, seed: int) -> dict[str, bool]:
    return covers(mle(CASES[name].path(seed)).confint(), CASES[name].truth)


TRIALS = dict.fromkeys(CASES, DATA_SETS) | {"Gompertz, demographic noise": 250, "seasonal logistic": 120}
ENTRIES = [Entry("`confint` of `mle`", name, 0.95, partial(trial, name), count) for name, count in TRIALS.items()]


def study(name: str) -> pd.DataFrame:
    truth, paths = CASES[name].truth, [CASES[name].path(seed) for seed in range(DATA_SETS)]
    fits, eulers = ([estimator(path) for path in paths] for estimator in (mle, partial(qmle, joint=True)))
    estimates = pd.DataFrame([fit.coef for fit in fits])
    table = {
        "truth": pd.Series(truth),
        "Euler's mean": pd.DataFrame([fit.coef for fit in eulers]).mean(),
        "mean": estimates.mean(),
        "bias / sd": (estimates.mean() - pd.Series(truth)) / estimates.std(),
        "coverage": pd.DataFrame([covers(fit.confint(), truth) for fit in fits]).mean(),
    }
    return pd.DataFrame(table)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name in CASES:
        print(f"\n{name}\n{study(name).round(3).to_string()}", flush=True)
    found = {name: accuracy(name) for name in KNOWN} | {
        df: jump_accuracy(df) for df in ("dnorm(z, 0.3, 0.5)", "dexp(z, 2)")
    }
    print(pd.DataFrame(found).T.to_string(), flush=True)
