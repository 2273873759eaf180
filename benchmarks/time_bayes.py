"""Quasi-Bayes estimation"""

import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Comparison, Limit, Times, seconds, timed
from benchmarks.time_qmle import TUTORIAL, cold
from benchmarks.unsummed import CASES
from pyuima import adaBayes, set_seed, setModel, setSampling, simulate
from pyuima.arrays import Array
from pyuima.estimation.bayes.chain import effective_sizes

WHOLE_TUTORIAL = f"""{TUTORIAL}
summary(adaBayes(obj, start=start, lower=lower, upper=upper, rcpp=True, method="nomcmc"))
"""
#: NUTS keeps this many draws after as many of warm-up, which counts as our burn-in does.
PEER_DRAWS = 500


def our_sizes(name: str, path: Array) -> Array:
    set_seed(1)
    return adaBayes(CASES[name].yuima(path), **CASES[name].search).ess


@cache
def _nuts(name: str) -> Callable[[Array], Array]:
    """The whole chain is compiled as one function, so that a warm call compiles nothing."""
    import jax
    from numpyro.infer.hmc import hmc

    jax.config.update("jax_enable_x64", True)
    case = CASES[name]
    truth, _, lower, upper = np.array([*case.parameters.values()], float).T

    def in_box(free: Any) -> Any:
        return lower + (upper - lower) * jax.nn.sigmoid(free)

    @jax.jit
    def chain(path: Any) -> Any:
        def potential(free: Any) -> Any:
            jacobian = jax.nn.log_sigmoid(free) + jax.nn.log_sigmoid(-free)
            return -case.log_likelihood(in_box(free), path) - jacobian.sum()

        begin, step = hmc(potential, algo="NUTS")
        start = jax.numpy.log((truth - lower) / (upper - truth))
        state = begin(start, PEER_DRAWS, dense_mass=True, rng_key=jax.random.key(1))
        draws = jax.lax.scan(lambda state, _: (step(state), state.z), state, length=2 * PEER_DRAWS)[1]
        return in_box(draws[PEER_DRAWS:])

    return chain


def nuts_sizes(name: str, path: Array) -> Array:
    """With flat priors on the same box and a dense mass matrix. It starts at the truth, which favours it."""
    return effective_sizes(np.array(_nuts(name)(path))[:, None])


def per_thousand(sizes: Callable[[], Array], needs: str | None = None) -> Times | None:
    """The time for 1,000 effective draws of the parameter that has the fewest."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "sizes.npy")
        times = timed(lambda: np.save(file, sizes()), needs)
        return times and times.scaled(1000 / np.load(file).min())


def comparisons() -> Iterator[Comparison | Limit]:
    for name in ("Hyperbolic", "Seasonal"):
        path = CASES[name].path(10**4)
        ours, theirs = (
            per_thousand(partial(our_sizes, name, path)),
            per_thousand(partial(nuts_sizes, name, path), "numpyro"),
        )
        yield Comparison(f"{name}, n = 10,000, 1,000 effective draws", ours, "NumPyro's NUTS", theirs, 5)
    model, sampling = setModel("-alpha1*(x-alpha2)", "beta"), setSampling(Terminal=5 * 10 ** (4 / 3), n=10**4)
    obj = simulate(model, seed=127, xinit=1, true_parameter={"alpha1": 3, "alpha2": 1, "beta": 0.3}, sampling=sampling)
    box = {"lower": {"alpha1": 0.1, "alpha2": 0.5, "beta": 0.1}, "upper": {"alpha1": 5, "alpha2": 2, "beta": 2.5}}
    yield Limit("Tutorial, `nomcmc`", seconds(lambda: adaBayes(obj, method="nomcmc", **box)), "a budget", 0.05)
    yield Limit("Tutorial, 1,000 effective draws", per_thousand(lambda: adaBayes(obj, **box).ess).warm, "a budget", 1)
    truth = {"a": 1, "b": 1, "s": 0.3, "g": 0.7}
    ckls = simulate(setModel("a-b*x", "s*x^g"), seed=1, xinit=1, true_parameter=truth, n=10**5, delta=0.01)
    yield Limit(
        "CKLS, n = 100,000, 1,000 effective draws", per_thousand(lambda: adaBayes(ckls).ess).warm, "a budget", 1
    )
    yield cold("The whole tutorial, in a new process", WHOLE_TUTORIAL, 1.5)
