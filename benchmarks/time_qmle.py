"""Quasi-maximum likelihood"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks.harness import Comparison, Limit, megabytes, process_timed, r_timed, timed
from benchmarks.peers import PYMLE, pymle_fit
from pyuima import Fit, qmle, setData, setModel, setSampling, setYuima, simulate
from pyuima.arrays import Array

STEP = 0.01
IMPORTS = "import numpy, scipy.optimize, sympy, pandas"
TUTORIAL = """
from pyuima import *
n = 10000
ou = setYuima(mod=setModel(drift="-alpha1*(x-alpha2)", diffusion="beta"),
              sampling=setSampling(Initial=0, Terminal=5 * n ** (1 / 3), n=n))
set_seed(127)
obj = simulate(ou, xinit=1, true_parameter=dict(alpha1=3, alpha2=1, beta=0.3))
start = dict(alpha1=2, alpha2=1.3, beta=1.6)
lower = dict(alpha1=0.1, alpha2=0.5, beta=0.1)
upper = dict(alpha1=5, alpha2=2, beta=2.5)
res = qmle(obj, start=start, lower=lower, upper=upper, joint=True, rcpp=True)
summary(res)
"""


class Case(NamedTuple):
    pymle_name: str
    drift: str
    diffusion: str
    #: Truth, start, lower and upper bound, in pymle's order of parameters.
    parameters: dict[str, tuple[float, float, float, float]]

    def column(self, k: int) -> dict[str, float]:
        return {name: row[k] for name, row in self.parameters.items()}

    def path(self, n: int) -> Array:
        sampling = setSampling(n=n, delta=STEP)
        run = simulate(
            setModel(self.drift, self.diffusion), seed=1, xinit=1, true_parameter=self.column(0), sampling=sampling
        )
        return np.array(run.data.observations.values[:, 0])

    def ours(self, path: Array, joint: bool) -> partial[Fit]:
        """From a bare array to a fit, as the peer goes."""
        model, search = (
            setModel(self.drift, self.diffusion),
            {"start": self.column(1), "lower": self.column(2), "upper": self.column(3)},
        )
        return partial(lambda: qmle(setYuima(setData(path, delta=STEP), model), joint=joint, **search))

    def theirs(self, path: Array) -> partial[Array]:
        rows = self.parameters.values()
        return partial(pymle_fit, self.pymle_name, path, STEP, [row[1] for row in rows], [row[2:] for row in rows])


REVERTING = {"kappa": (3, 1, 0.01, 10), "mu": (1, 0.5, 0, 5), "sigma": (0.3, 0.5, 0.01, 3)}
CKLS = {"a": (3, 1, -10, 10), "b": (-3, -1, -10, 10), "s": (0.3, 0.5, 0.01, 3), "g": (0.7, 0.5, 0, 2)}
CASES = {
    "OU": Case("OrnsteinUhlenbeck", "kappa*(mu-x)", "sigma", REVERTING),
    "CIR": Case("CIR", "kappa*(mu-x)", "sigma*sqrt(x)", REVERTING),
    "CKLS": Case("CKLS", "a+b*x", "s*x^g", CKLS),
}

FIVE = [f"x{i}" for i in range(1, 6)]
FIVE_DRIFT = [f"a{i}*cos(t)-b{i}*x{i}+c{i}*tanh(x{i % 5 + 1})" for i in range(1, 6)]
FIVE_DIFFUSION = [f"s{i}*sqrt(1+x{i}^2)" for i in range(1, 6)]


def five_equations() -> Comparison:
    truth = {f"{letter}{i}": value for letter, value in zip("abcs", (1, 2, 0.5, 0.4), strict=True) for i in range(1, 6)}
    model = setModel(FIVE_DRIFT, FIVE_DIFFUSION, state_variable=FIVE)
    run = simulate(model, seed=1, true_parameter=truth, sampling=setSampling(n=1000, delta=STEP))

    def listed(values: dict[str, float]) -> str:
        return f"list({', '.join(f'{name} = {value}' for name, value in values.items())})"

    start, lower, upper = (dict.fromkeys(truth, value) for value in (1.0, 0.01, 10.0))
    setup = f"""
        b <- replace(matrix("0", 5, 5), cbind(1:5, 1:5), c{tuple(FIVE_DIFFUSION)})
        m <- setModel(c{tuple(FIVE_DRIFT)}, b, state.variable = c{tuple(FIVE)}, solve.variable = c{tuple(FIVE)})
        y <- simulate(m, true.parameter = {listed(truth)}, sampling = setSampling(n = 1000, delta = {STEP}))
    """
    work = f"qmle(y, start = {listed(start)}, lower = {listed(lower)}, upper = {listed(upper)}, rcpp = TRUE)"
    ours = timed(lambda: qmle(run, start=start, lower=lower, upper=upper))
    job = "5 equations, 20 parameters, time in the drift, n = 1,000"
    return Comparison(job, ours, "R, rcpp", r_timed(setup, work), 100)


def peak_memory(name: str) -> Limit:
    path = CASES[name].path(10**7)
    peak, size = megabytes(CASES[name].ours(path, joint=True)), path.nbytes / 1e6
    return Limit(f"Peak memory, {name}, n = 10,000,000", peak + size, "6 times the data", 6 * size, "MB")


def cold(job: str, script: str, factor: float) -> Limit:
    ours, imports = (min(process_timed("-c", code).first for _ in range(2)) for code in (script, IMPORTS))
    return Limit(job, ours, f"{factor} times the import of NumPy, SciPy, sympy and pandas", factor * imports)


def comparisons() -> Iterator[Comparison | Limit]:
    for name, n, target in [("OU", 10**4, 100), ("CIR", 10**4, 100), ("CKLS", 10**4, 50), ("CKLS", 10**6, 100)]:
        path = CASES[name].path(n)
        theirs = timed(CASES[name].theirs(path), PYMLE)
        for joint, label in [(False, "two stages"), (True, "joint")]:
            ours = timed(CASES[name].ours(path, joint))
            yield Comparison(f"{name}, n = {n:,}, {label}", ours, "pymle", theirs, target)
    yield five_equations()
    yield peak_memory("CKLS")
    yield cold("The tutorial up to `summary`, in a new process", TUTORIAL, 1.4)
