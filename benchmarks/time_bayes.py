"""Quasi-Bayes estimation"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import emcee
import numpy as np

from benchmarks.harness import Comparison, cold_seconds, seconds
from benchmarks.time_qmle import IMPORTS, TUTORIAL
from pyuima import adaBayes, qmle, set_seed, setModel, setSampling, simulate
from pyuima.arrays import Array
from pyuima.estimation.bayes.diagnostics import effective_sizes

WHOLE_TUTORIAL = f"""{TUTORIAL}
summary(adaBayes(obj, start=start, lower=lower, upper=upper, rcpp=True, method="nomcmc"))
"""
#: The peer runs this many steps, for want of time, and is charged nothing for burn-in.
PEER_STEPS = 150

#: From the parameters in a fit's order and the states, the drift and the diffusion of each equation.
Coefficients = Callable[[Array, Array], tuple[Any, Any]]


def seconds_per_thousand(obj: Any, **box: Any) -> float:
    set_seed(1)
    sizes: list[float] = []
    return seconds(lambda: sizes.append(adaBayes(obj, **box).ess.min())) * 1000 / float(np.median(sizes))


def emcee_per_thousand(obj: Any, coefficients: Coefficients) -> float:
    """emcee's default move on the same likelihood in plain NumPy, started from qmle's normal approximation.

    A run this short overstates the effective size, which favours the peer.
    """
    observations, fit = obj.data.observations, qmle(obj)
    x, dx, h = observations.values[:-1].T.copy(), np.diff(observations.values.T), observations.steps

    def log_density(theta: Array) -> float:
        drift, diffusion = coefficients(theta, x)
        return float(-((dx - h * drift) ** 2 / (2 * h * diffusion**2) + np.log(diffusion)).sum())

    walkers = fit.draws_of_theta(4 * len(fit.theta), np.random.default_rng(1))
    state = emcee.State(walkers, random_state=np.random.RandomState(1).get_state())
    sampler = emcee.EnsembleSampler(*walkers.shape, log_density)

    def run() -> None:
        sampler.reset()
        sampler.run_mcmc(state, PEER_STEPS)

    return seconds(run) * 1000 / effective_sizes(sampler.get_chain()).min()


def long_runs() -> Iterator[tuple[str, Any, Coefficients]]:
    run = partial(simulate, seed=1, xinit=1, sampling=setSampling(n=10**5, delta=0.01))
    ckls = run(setModel("a-b*x", "s*x^g"), true_parameter={"a": 1, "b": 1, "s": 0.3, "g": 0.7})
    yield "CKLS", ckls, lambda p, x: (p[2] - p[3] * x, p[0] * x ** p[1])
    model = setModel(["-a*x+b*sin(y)", "-c*y+d*cos(x)"], ["s", "r"], state_variable=["x", "y"])
    pair = run(model, true_parameter={"a": 1, "b": 0.5, "c": 1, "d": 0.5, "s": 0.4, "r": 0.6})
    yield (
        "Two equations",
        pair,
        lambda p, x: (np.array([p[3] * np.sin(x[1]) - p[2] * x[0], p[5] * np.cos(x[0]) - p[4] * x[1]]), p[:2, None]),
    )


def comparisons() -> Iterator[Comparison]:
    model, sampling = setModel("-alpha1*(x-alpha2)", "beta"), setSampling(Terminal=5 * 10 ** (4 / 3), n=10**4)
    obj = simulate(model, seed=127, xinit=1, true_parameter={"alpha1": 3, "alpha2": 1, "beta": 0.3}, sampling=sampling)
    box = {"lower": {"alpha1": 0.1, "alpha2": 0.5, "beta": 0.1}, "upper": {"alpha1": 5, "alpha2": 2, "beta": 2.5}}
    yield Comparison("Tutorial, `nomcmc`", seconds(lambda: adaBayes(obj, method="nomcmc", **box)), "the aim", 0.05, 1)
    ours, theirs = seconds_per_thousand(obj, **box), emcee_per_thousand(obj, lambda p, x: (p[1] * (p[2] - x), p[0]))
    yield Comparison("Tutorial, 1,000 effective draws", ours, "the aim", 1.0, 1)
    yield Comparison("Tutorial, 1,000 effective draws", ours, "emcee on NumPy", theirs)
    for name, run, coefficients in long_runs():
        theirs = emcee_per_thousand(run, coefficients)
        job = f"{name}, n = 100,000"
        ours = seconds_per_thousand(run)
        yield Comparison(f"{job}, 1,000 effective draws", ours, "the aim", 1.0, 1)
        yield Comparison(f"{job}, 1,000 effective draws", ours, "emcee on NumPy", theirs)
        integrating = seconds(partial(adaBayes, run, method="nomcmc"))
        yield Comparison(f"{job}, `nomcmc`", integrating, "1,000 effective draws by emcee on NumPy", theirs)
    cold = cold_seconds("-c", WHOLE_TUTORIAL)
    yield Comparison("The whole tutorial, cold", cold, "the imports", cold_seconds("-c", IMPORTS), 1 / 1.5)
