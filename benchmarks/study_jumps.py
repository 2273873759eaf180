"""Coverage of 95% intervals for jumps, Lévy noise and fractional noise, at fine steps and at coarse ones.

Run `python -m benchmarks.study_jumps [NAME ...]`.
"""

import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from benchmarks.coverage import Entry, covers
from pyuima import (
    NAMED_MODELS,
    Model,
    Yuima,
    confint,
    fitModel,
    mmfrac,
    monteCarlo,
    namedModel,
    qgv,
    qmle,
    qmleLevy,
    setModel,
    setPoisson,
    setSampling,
    simulate,
)

REPLICATIONS = 400


class Design(NamedTuple):
    model: Model
    truth: dict[str, float]
    span: float
    steps: int
    estimator: Callable[..., Any]
    options: dict[str, Any]


def jump_diffusion(law: str) -> Model:
    return setModel("-k*x", "sigma", jump_coeff="1", measure={"intensity": "lambda", "df": law})


def by_default(path: Yuima) -> Any:
    return fitModel(path.model, path.data)


POISSON, POISSON_TRUTH = setPoisson("lambda", "dnorm(z, m, s)"), {"lambda": 3, "m": 0.4, "s": 0.7}
NORMAL, DIFFUSION_TRUTH = jump_diffusion("dnorm(z, m, s)"), {"k": 1, "sigma": 0.3, "lambda": 2}
SMALL, LARGE = DIFFUSION_TRUTH | {"m": 0, "s": 0.3}, DIFFUSION_TRUTH | {"m": 1, "s": 0.2}
LEVY = setModel("k*(m-x)", jump_coeff="g/sqrt(1+x^2)", measure={"df": "rNIG(z, a, 0, a, 0)"})
LEVY_TRUTH, KNOWN_LAW = {"k": 1, "m": 0.5, "g": 0.7, "a": 2}, {"fixed": {"a": 2}}
MANY = {"sigma": 0.15, "mu": 0.1, "lambda": 100, "m": -0.002, "s": 0.012}
FRACTIONAL, FRACTIONAL_TRUTH = setModel("-k*x", "sigma", hurst=None), {"k": 2, "sigma": 1.5}
LEVELLED = setModel("k*(m-x)", "sigma", hurst=None)

DESIGNS = {
    "poisson": Design(POISSON, POISSON_TRUTH, 100, 20_000, qmle, {}),
    "poisson-coarse": Design(POISSON, POISSON_TRUTH, 300, 1500, qmle, {}),
    "poisson-exact": Design(POISSON, POISSON_TRUTH, 300, 1500, qmle, {"moments": "exact"}),
    "default": Design(NORMAL, SMALL, 100, 20_000, qmle, {"refine": 4}),
    "default-coarse": Design(NORMAL, SMALL | {"lambda": 0.5, "s": 1}, 500, 5000, qmle, {"refine": 20}),
    "default-exponential": Design(jump_diffusion("dexp(z, r)"), DIFFUSION_TRUTH | {"r": 3}, 100, 20_000, qmle, {}),
    "threshold": Design(NORMAL, LARGE, 100, 100_000, qmle, {"threshold": 0.1, "joint": True}),
    "threshold-coarse": Design(NORMAL, SMALL, 100, 10_000, qmle, {"threshold": 0.12}),
    "levy": Design(LEVY, LEVY_TRUTH, 500, 100_000, qmleLevy, KNOWN_LAW),
    "levy-law": Design(LEVY, LEVY_TRUTH, 2000, 200_000, qmleLevy, {"Est_Incr": "IncrPar"}),
    "levy-coarse": Design(LEVY, LEVY_TRUTH, 1000, 2000, qmleLevy, KNOWN_LAW | {"refine": 20}),
    "levy-coarse-law": Design(LEVY, LEVY_TRUTH, 1000, 2000, by_default, {"refine": 50}),
    "qgv": Design(FRACTIONAL, FRACTIONAL_TRUTH, 10, 10_000, qgv, {"hurst": 0.3}),
    "mmfrac": Design(FRACTIONAL, FRACTIONAL_TRUTH, 200, 50_000, mmfrac, {"hurst": 0.7}),
    "mmfrac-smooth": Design(FRACTIONAL, FRACTIONAL_TRUTH, 100, 10_000, mmfrac, {"hurst": 0.9}),
    "mmfrac-coarse": Design(FRACTIONAL, FRACTIONAL_TRUTH, 400, 2000, mmfrac, {"hurst": 0.7, "refine": 20}),
    "whittle": Design(FRACTIONAL, FRACTIONAL_TRUTH, 400, 2000, by_default, {"hurst": 0.7, "refine": 20}),
    "whittle-rough": Design(FRACTIONAL, FRACTIONAL_TRUTH, 100, 1000, by_default, {"hurst": 0.3, "refine": 20}),
    "whittle-far": Design(LEVELLED, {"k": 1, "m": 10, "sigma": 1}, 50, 5000, by_default, {"hurst": 0.6, "refine": 4}),
    "whittle-slow": Design(LEVELLED, {"k": 0.4, "m": 0, "sigma": 1}, 5, 1260, by_default, {"hurst": 0.6, "refine": 4}),
}


def report(name: str) -> str:
    model, truth, span, steps, estimator, options = DESIGNS[name]
    sampling = setSampling(Terminal=span, n=steps)
    study = monteCarlo(model, REPLICATIONS, 1, 0, truth, estimator, sampling=sampling, **options)
    covered = ((study.lower <= study.truth) & (study.truth <= study.upper)).mean()
    shares = ", ".join(f"{parameter} {share:.0%}" for parameter, share in covered.items())
    warned = len({*study.warnings.index[study.warnings["category"] == "DiscretisationWarning"]}) / REPLICATIONS
    return f"{name}: {shares}; bias reported in {warned:.0%}; {len(study.failures)} failures"


def entry(name: str, count: int = 100) -> Entry:
    model, truth, span, steps, estimator, options = DESIGNS[name]
    drawing = {key: value for key, value in options.items() if key in ("refine", "hurst")}
    fitting = {key: value for key, value in options.items() if key not in drawing}

    def trial(seed: int) -> dict[str, bool]:
        path = simulate(model, 1, seed, 0, truth, Terminal=span, n=steps, **drawing)
        return covers(confint(estimator(path, **fitting)), truth | drawing)

    called = "fitModel" if estimator is by_default else estimator.__name__
    return Entry(f"`confint` of `{called}`", f"Design `{name}` of `study_jumps`", 0.95, trial, count)


def merton(seed: int, truth: Mapping[str, float] = NAMED_MODELS["merton"].example) -> dict[str, bool]:
    path = simulate(namedModel("merton"), 1, seed, 4.6, truth, n=1260, delta=1 / 252)
    return covers(confint(fitModel("merton", path)), truth)


ENTRIES = [
    Entry('`confint`, `"auto"`', "Merton, five jumps a year, five years daily", 0.95, merton, 300),
    Entry(
        '`confint`, `"auto"`', "Merton, 100 small jumps a year, five years daily", 0.95, partial(merton, truth=MANY), 60
    ),
    *map(entry, ("poisson", "poisson-exact", "default", "default-coarse", "threshold")),
    *map(entry, ("levy", "levy-coarse", "levy-coarse-law")),
    *map(entry, ("qgv", "mmfrac", "mmfrac-coarse", "whittle", "whittle-slow")),
    *(entry(name, 300) for name in ("whittle-rough", "whittle-far")),
]

if __name__ == "__main__":
    for chosen in sys.argv[1:] or DESIGNS:
        print(report(chosen), flush=True)
