"""Panels, random effects and fields"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.harness import Comparison, Limit, is_installed, seconds, timed
from pyuima import kmFields, mle, namedModel, qmle, setData, setModel, setPanel, setYuima, simulate
from pyuima.arrays import Array

VASICEK, LOGISTIC, ROWS = namedModel("vasicek"), setModel("r*x*(1-x/K)", "s*x"), 12


def long_table(subjects: int, spread: float, seed: int = 1) -> pd.DataFrame:
    """Exact paths of dX = (mu - X) dt / 2 + dW at unit steps, where mu is normal about 10."""
    random, decay = np.random.default_rng(seed), np.exp(-0.5)
    levels, values = random.normal(10, spread, subjects), [random.normal(8, 1, subjects)]
    for _ in range(ROWS - 1):
        values.append(random.normal(levels + (values[-1] - levels) * decay, np.sqrt(1 - decay**2)))
    ids, times = np.divmod(np.arange(subjects * ROWS), ROWS)
    return pd.DataFrame({"id": ids, "time": times.astype(float), "x": np.transpose(values).ravel()})


def against_one_path() -> Iterator[Limit]:
    table, truth = long_table(10_000, 0), {"kappa": 0.5, "mu": 10, "sigma": 1}
    path = simulate(VASICEK, seed=1, true_parameter=truth, xinit=10, n=len(table) - 1, delta=1, method="exact")
    series = path.data.zoo_data[0]
    estimators: dict[str, Callable[..., object]] = {"mle": mle, "qmle": qmle}
    for name, estimator in estimators.items():
        ours = seconds(lambda fit=estimator: fit(setYuima(setPanel(table), VASICEK)))
        theirs = seconds(lambda fit=estimator: fit(setYuima(setData(series), VASICEK)))
        yield Limit(f"`{name}` of a table of 10^4 subjects at {ROWS} times", ours, "twice one path as long", 2 * theirs)


def mixed_regression(table: pd.DataFrame) -> float:
    """At even steps a random level is a random intercept in the regression of each value on the one before."""
    from statsmodels.regression.mixed_linear_model import MixedLM

    ends, starts = table[table["time"] > 0], table.loc[table["time"] < ROWS - 1, "x"].to_numpy()
    regressors = np.column_stack([np.ones(len(starts)), starts])
    return float(MixedLM(ends["x"].to_numpy(), regressors, ends["id"].to_numpy()).fit(reml=False).llf)


def against_statsmodels() -> Iterator[Comparison]:
    for subjects in (50, 1000):
        table, theirs = long_table(subjects, 1.5), None

        def fit(table: pd.DataFrame = table) -> float:
            return mle(setYuima(setPanel(table), VASICEK), random="mu").loglik

        if is_installed("statsmodels"):
            assert abs(fit() - mixed_regression(table)) < 0.01
            theirs = timed(partial(mixed_regression, table), "statsmodels.regression.mixed_linear_model")
        yield Comparison(f"A random level in {subjects} subjects", timed(fit), "statsmodels `MixedLM`", theirs)


def logistic_table(spreads: list[float], subjects: int = 30, seed: int = 1, settling: int = 0) -> pd.DataFrame:
    """dX = r X (1 - X / K) dt + s X dW from 1, where K, r and s are lognormal about 10, 0.5 and 0.1."""
    random = np.random.default_rng(seed)
    (capacity, rate, noise), logs = (
        random.lognormal(np.log([10, 0.5, 0.1]), spreads, (subjects, 3)).T,
        [np.zeros(subjects)],
    )
    for _ in range(100 * (settling + ROWS - 1)):
        drift = rate * (1 - np.exp(logs[-1]) / capacity) - noise**2 / 2
        logs.append(random.normal(logs[-1] + drift / 100, noise / 10))
    return pd.DataFrame(np.exp(logs[100 * settling :: 100]), np.arange(float(ROWS)))


def nonlinear_effects() -> Iterator[Limit]:
    for names, spreads in (("K", [0.3, 0, 0]), ("Krs", [0.3, 0.2, 0.3])):
        obj, laws = setYuima(setPanel(logistic_table(spreads)), LOGISTIC), dict.fromkeys(names, "lognormal")
        job = f"Logistic growth of 30 subjects with {len(names)} random effect(s)"
        yield Limit(job, seconds(partial(mle, obj, random=laws)), "a few seconds", 4.0)


def by_kramersmoyal(values: Array, bins: int) -> object:
    from kramersmoyal import km

    d, axes = values.shape[1], np.eye(values.shape[1], dtype=int)
    powers = [0 * axes[0], *axes, *(axes[i] + axes[j] for i in range(d) for j in range(i + 1))]
    return km(values, bins=[bins] * d, powers=np.array(powers))


def by_pydaddy(values: Array, bins: int) -> object:
    """Its binned drift and diffusion alone, without the autocorrelations and tests that `Characterize` adds."""
    from pydaddy.sde import SDE

    sde = SDE()
    sde.bins = bins
    sde.op_x_range, sde.op_y_range = zip(values.min(axis=0), values.max(axis=0), strict=True)
    widths = np.ptp(values, axis=0) / bins
    return sde._vector_drift_diff(*values.T, *widths, 0.01, 1, 1, *[None] * 6, fast_mode=True)


def against_fields() -> Iterator[Comparison]:
    peers = {"kramersmoyal": by_kramersmoyal, "pydaddy": by_pydaddy}
    for d, bins in ((2, 20), (3, 12)):
        model = setModel([f"x{k + 1}-x{k + 1}^3" for k in range(d)], ["1"] * d)
        values = np.array(simulate(model, seed=1, n=10**6, delta=0.01).data.observations.values)
        ours = timed(lambda values=values, bins=bins: kmFields(setData(values, delta=0.01), bins))
        for name in list(peers)[: 4 - d]:
            theirs = timed(partial(peers[name], values, bins), name)
            yield Comparison(f"`kmFields` in {d} dimensions, 10^6 steps", ours, name, theirs)


def comparisons() -> Iterator[Comparison | Limit]:
    yield from against_one_path()
    yield from against_statsmodels()
    yield from nonlinear_effects()
    yield from against_fields()
