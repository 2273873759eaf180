"""Hidden states"""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np
import pandas as pd

from benchmarks.harness import Comparison, Limit, seconds, timed
from pyuima import Fit, fitModel, mle, namedModel, setData, setModel, setYuima, simulate

STEP, NOISY_OU = 0.1, {"k": 0.7, "m": 2.0, "s": 0.9, "tau": 0.35}
HESTON = {"mu": 0.08, "kappa": 4.0, "theta": 0.04, "xi": 0.5, "rho": -0.7}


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


@cache
def dynamax_loss():
    """Its filter, with automatic gradients in double precision."""
    import jax
    import jax.numpy as jnp
    from dynamax.linear_gaussian_ssm.inference import lgssm_filter, make_lgssm_params

    jax.config.update("jax_enable_x64", True)
    one = jnp.ones((1, 1))

    @jax.jit
    @jax.value_and_grad
    def loss(free, readings):
        (rate, sd, error), level = jnp.exp(free[:3]), free[3]
        decay, spread = jnp.exp(-rate * STEP), sd**2 / (2 * rate)
        parts = (jnp.zeros(1), spread * one, decay * one, spread * (1 - decay**2) * one, one, error**2 * one)
        return -lgssm_filter(make_lgssm_params(*parts), readings - level).marginal_loglik

    return loss


def dynamax_fit(values):
    from scipy.optimize import minimize

    def loss(free):
        return tuple(map(np.array, dynamax_loss()(free, values[:, None])))

    return minimize(loss, [0, 0, -1.5, 1], jac=True, method="L-BFGS-B").fun


def particle_passes(prices: pd.Series, count: int) -> None:
    """Bootstrap filters of 1,000 particles, for the package's own volatility model with leverage."""
    import particles
    from particles import state_space_models as models

    model = models.StochVolLeverage(mu=np.log(0.04 / 252), rho=0.98, sigma=0.16, phi=-0.7)
    for _ in range(count):
        particles.SMC(fk=models.Bootstrap(ssm=model, data=np.diff(np.log(prices))), N=1000).run()


def comparisons() -> Iterator[Comparison | Limit]:
    model = setModel("k*(m-x)", "s", observation="x", observation_sd="tau")
    for count, target in ((500, 2), (20_000, 50)):
        values = noisy_ou(count)
        job, ours = f"Noisy OU, fit, n = {count:,}", timed(partial(our_fit, model, values))
        theirs = timed(partial(statsmodels_fit, values), "statsmodels.tsa.statespace.sarimax")
        yield Comparison(job, ours, "statsmodels", theirs, target)
    theirs = timed(partial(dynamax_fit, values), "dynamax.linear_gaussian_ssm.inference")
    yield Comparison(job, ours, "dynamax under L-BFGS-B", theirs)
    longest = seconds(partial(our_fit, model, noisy_ou(2 * 10**6)), 0)
    yield Limit("Noisy OU, fit, n = 2,000,000", longest, "150 times n = 20,000", 150 * ours.warm)

    start = {"xinit": [100, 0.04], "delta": 1 / 252, "n": 2499, "refine": 20}
    prices = simulate(namedModel("heston"), seed=1, true_parameter=HESTON, **start).data.zoo_data[0]
    ours, once = timed(partial(fitModel, "heston", prices)), timed(partial(particle_passes, prices, 1), "particles")
    yield Comparison("Heston, whole fit to 2,500 prices", ours, "particles, five passes", once and once.scaled(5), 1)
