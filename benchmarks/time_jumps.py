"""Estimation with jumps, Lévy noise and fractional noise"""

import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.harness import Comparison, Limit, Times, r_timed, seconds, timed
from pyuima import JBtest, Model, mmfrac, qmle, qmleLevy, setData, setModel, setPoisson, setYuima, simulate, snr

STEP = 0.002


class Case(NamedTuple):
    """A model in both languages, and the values at which it is simulated."""

    model: Model
    in_r: str
    truth: dict[str, float]

    @property
    def box(self) -> dict[str, dict[str, float]]:
        factors = {"start": 0.7, "lower": 0.1, "upper": 10}
        return {key: {name: factor * value for name, value in self.truth.items()} for key, factor in factors.items()}

    def path(self, steps: int) -> np.ndarray:
        hurst = 0.7 if self.model.hurst is None else None
        path = simulate(self.model, seed=1, true_parameter=self.truth, n=steps, delta=STEP, hurst=hurst)
        return path.data.observations.values[:, 0]

    def ours(self, estimator: Callable[..., Any], path: np.ndarray, **options: Any) -> Callable[[], Any]:
        """The data are set anew each time, so that no fit inherits another's sums."""
        return lambda: estimator(setYuima(setData(path, delta=STEP), self.model), **options)

    def theirs(self, call: str, path: np.ndarray) -> Times | None:
        lists = (f"{key} = list({', '.join(f'{n} = {v}' for n, v in box.items())})" for key, box in self.box.items())
        with tempfile.TemporaryDirectory() as folder:
            np.savetxt(file := Path(folder, "path.txt"), path)
            setup = f'y <- setYuima(model = {self.in_r}, data = setData(scan("{file.as_posix()}"), delta = {STEP}))'
            return r_timed(f"pdf(NULL)\n{setup}", call.format(box=", ".join(lists)))


LEVY = Case(
    setModel("k*(m-x)", jump_coeff="g/sqrt(1+x^2)", measure={"df": "rNIG(z, 3, 0, 3, 0)"}),
    'setModel(drift = "k*(m-x)", jump.coeff = "g/sqrt(1+x^2)", measure.type = "code",'
    ' measure = list(df = list("rNIG(z, 3, 0, 3, 0)")))',
    {"k": 1.2, "m": 0.5, "g": 0.7},
)
JUMPS = Case(
    setModel("-k*x", "sigma", jump_coeff="1", measure={"intensity": "lambda", "df": "dnorm(z, m, s)"}),
    'setModel(drift = "-k*x", diffusion = "sigma", jump.coeff = "1", measure.type = "CP",'
    ' measure = list(intensity = "lambda", df = list("dnorm(z, m, s)")))',
    {"k": 1, "sigma": 0.4, "lambda": 2, "m": 0.6, "s": 0.15},
)
KNOWN_JUMPS = Case(
    setModel("-k*x", "sigma", jump_coeff="1", measure={"intensity": "1", "df": "dunif(z, 0.5, 1)"}),
    'setModel(drift = "-k*x", diffusion = "sigma", jump.coeff = "1", measure.type = "CP",'
    ' measure = list(intensity = "1", df = list("dunif(z, 0.5, 1)")))',
    {"k": 1, "sigma": 0.4},
)
POISSON = Case(
    setPoisson("lambda", "dnorm(z, m, s)"),
    'setPoisson(intensity = "lambda", df = list("dnorm(z, m, s)"))',
    {"lambda": 3, "m": 0.4, "s": 0.7},
)
FRACTIONAL = Case(
    setModel("-k*x", "sigma", hurst=None),
    'setModel(drift = "-k*x", diffusion = "sigma", hurst = NA)',
    {"k": 2, "sigma": 1.5},
)

#: The job, its case and length, our estimator and its options, R's call, and the ratio aimed at.
JOBS: list[tuple[str, Case, int, Callable[..., Any], dict[str, Any], str, float]] = [
    ("qmleLevy", LEVY, 20_000, qmleLevy, LEVY.box, "qmleLevy(y, {box})", 100),
    ("qmle, threshold", JUMPS, 10**4, qmle, JUMPS.box | {"threshold": 0.1}, "qmle(y, {box}, threshold = 0.1)", 2),
    ("qmle, compound Poisson", POISSON, 10**5, qmle, POISSON.box, "qmle(y, {box})", 2),
    ("JBtest", KNOWN_JUMPS, 5000, JBtest, KNOWN_JUMPS.box, "JBtest(y, {box}, alpha = 0.01)", 2),
    ("snr", KNOWN_JUMPS, 10**4, snr, KNOWN_JUMPS.box, "snr(y, {box})", 2),
    ("mmfrac", FRACTIONAL, 10**6, mmfrac, {}, "mmfrac(y)", 2),
]
GROWING = [("qmleLevy", LEVY, qmleLevy), ("qmle, no threshold", JUMPS, qmle), ("mmfrac", FRACTIONAL, mmfrac)]


def comparisons() -> Iterator[Comparison | Limit]:
    with warnings.catch_warnings(action="ignore"):
        for job, case, steps, estimator, options, call, target in JOBS:
            path = case.path(steps)
            ours, theirs = timed(case.ours(estimator, path, **options)), case.theirs(call, path)
            yield Comparison(f"{job}, n = {steps:,}", ours, "R yuima", theirs, target)
        for job, case, estimator in GROWING:
            path = case.path(10**7)
            long, short = (seconds(case.ours(estimator, part), 0) for part in (path, path[: 10**6]))
            yield Limit(f"{job}, n = 10^7", long, "20 times n = 10^6", 20 * short)
