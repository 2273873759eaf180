"""Hidden states"""

import inspect
import warnings
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd

from benchmarks.harness import Comparison, cold_seconds, seconds
from pyuima import Fit, fitModel, mle, namedModel, setData, setModel, setYuima, simulate

STEP, NOISY_OU = 0.1, {"k": 0.7, "m": 2.0, "s": 0.9, "tau": 0.35}
HESTON = {"mu": 0.08, "kappa": 4.0, "theta": 0.04, "xi": 0.5, "rho": -0.7}
MODEL = 'setModel("k*(m-x)", "s", observation="x", observation_sd="tau")'


def noisy_ou(count: int) -> np.ndarray:
    model = setModel("k*(m-x)", "s", observation="x", observation_sd="tau")
    path = simulate(model, seed=1, xinit=2, true_parameter=NOISY_OU, method="exact", delta=STEP, n=count - 1)
    return np.ascontiguousarray(path.data.observations.values[:, 1])


def our_fit(model: object, values: np.ndarray) -> Fit:
    """With no start, and with standard errors. The data are set anew each time."""
    return mle(setYuima(setData(values, delta=STEP), model))


def statsmodels_fit(values):
    """The same model in discrete time: an AR(1) with a constant, read with noise."""
    from statsmodels.tsa.statespace.sarimax import SARIMAX

    return SARIMAX(values, order=(1, 0, 0), trend="c", measurement_error=True).fit(disp=False).llf


def dynamax_fitter(values):
    """Its filter under L-BFGS-B, with automatic gradients in double precision. Compiling is left out."""
    import jax
    import jax.numpy as jnp
    from dynamax.linear_gaussian_ssm.inference import lgssm_filter, make_lgssm_params
    from scipy.optimize import minimize

    jax.config.update("jax_enable_x64", True)
    readings, one = jnp.asarray(values[:, None]), jnp.ones((1, 1))

    @jax.jit
    @jax.value_and_grad
    def loss(free):
        (rate, sd, error), level = jnp.exp(free[:3]), free[3]
        decay, spread = jnp.exp(-rate * STEP), sd**2 / (2 * rate)
        parts = (jnp.zeros(1), spread * one, decay * one, spread * (1 - decay**2) * one, one, error**2 * one)
        return -lgssm_filter(make_lgssm_params(*parts), readings - level).marginal_loglik

    return lambda: minimize(lambda x: tuple(map(np.array, loss(x))), [0, 0, -1.5, 1], jac=True, method="L-BFGS-B").fun


def particle_passes(prices: pd.Series, count: int) -> None:
    """Bootstrap filters of 1,000 particles, for the package's own volatility model with leverage."""
    import particles
    from particles import state_space_models as models

    model = models.StochVolLeverage(mu=np.log(0.04 / 252), rho=0.98, sigma=0.16, phi=-0.7)
    for _ in range(count):
        particles.SMC(fk=models.Bootstrap(ssm=model, data=np.diff(np.log(prices))), N=1000).run()


def comparisons() -> Iterator[Comparison]:
    model, has_statsmodels = setModel("k*(m-x)", "s", observation="x", observation_sd="tau"), find_spec("statsmodels")
    with warnings.catch_warnings(action="ignore"):
        values = noisy_ou(20_000)
        job, ours = "Noisy OU, fit, n = 20,000", seconds(partial(our_fit, model, values))
        yield Comparison(job, ours, "statsmodels", has_statsmodels and seconds(partial(statsmodels_fit, values)), 50)
        yield Comparison(job, ours, "dynamax", find_spec("dynamax") and seconds(dynamax_fitter(values)))
        longest = seconds(partial(our_fit, model, noisy_ou(10**7)), 0)
        yield Comparison("Noisy OU, fit, n = 10,000,000", longest, "500 times our fit of 20,000", 500 * ours, 1 / 1.5)

        start = {"xinit": [100, 0.04], "delta": 1 / 252, "n": 2499, "refine": 20}
        prices = simulate(namedModel("heston"), seed=1, true_parameter=HESTON, **start).data.zoo_data[0]
        theirs = find_spec("particles") and 5 * seconds(partial(particle_passes, prices, 1))
        ours = seconds(partial(fitModel, "heston", prices))
        yield Comparison("Heston, whole fit to 2,500 prices", ours, "particles, five passes", theirs, 1)

        for count in (500, 20_000):
            given = f"import numpy as np\nz = np.random.default_rng(1).normal(size=(2, {count}))\n"
            given += "y = 2 + 0.27 * np.convolve(z[0], 0.93 ** np.arange(200), 'same') + 0.35 * z[1]\n"
            own = f"{given}from pyuima import *\nmle(setYuima(setData(y, delta=0.1), {MODEL}))"
            other = f"{given}{inspect.getsource(statsmodels_fit)}statsmodels_fit(y)"
            theirs = has_statsmodels and cold_seconds("-c", other, runs=1)
            yield Comparison(
                f"Noisy OU, n = {count:,}, first call", cold_seconds("-c", own, runs=1), "statsmodels", theirs
            )
