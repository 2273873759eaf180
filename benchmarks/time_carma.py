"""CARMA and COGARCH"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.harness import Comparison, timed
from pyuima import Fit, qmle, setCarma, setCogarch, setData, setYuima, simulate

#: By order: a damped oscillation, and two of them beside a slow decay. Times are one apart on average.
TRUTHS = {
    (2, 1): ([-0.1 + 0.4j, -0.1 - 0.4j], [-0.3]),
    (5, 2): ([-0.02, -0.03 + 0.2j, -0.03 - 0.2j, -0.1 + 0.9j, -0.1 - 0.9j], [-0.1, -0.5]),
}


def light_curve(order: tuple[int, int], count: int, seed: int = 1) -> tuple[pd.Series, np.ndarray, np.ndarray]:
    """Values at Poisson times, their errors, and the true (a1, ..., ap, bq, ..., b0)."""
    random, (p, q), (poles, zeros) = np.random.default_rng(seed), order, TRUTHS[order]
    truth = np.append(np.poly(poles)[1:].real, np.poly(zeros))
    names = [f"a{k}" for k in range(1, p + 1)] + [f"b{k}" for k in range(q, -1, -1)]
    times = np.append(0, 500 + random.exponential(size=count).cumsum())
    path = simulate(setCarma(p, q), 1, seed, None, dict(zip(names, truth, strict=True)), method="exact", grid=times)
    values = path.data.observations.values[1:, 0]
    errors = values.std() * random.uniform(0.03, 0.1, count)
    return pd.Series(values + errors * random.standard_normal(count), times[1:]), errors, truth


def celerite_fit(series, errors, start, p):
    """From one start, by L-BFGS-B in the logarithms. Each root of a(z) gives a term of the kernel."""
    import celerite2
    from scipy.optimize import minimize

    times, values = series.index.to_numpy(), series.to_numpy()

    def loss(logs):
        a, b = np.append(1, np.exp(logs[:p])), np.exp(logs[p:])
        roots = np.roots(a).astype(complex)
        weights = (
            np.polyval(b, roots) * np.polyval(b, -roots) / np.polyval(np.polyder(a), roots) / np.polyval(a, -roots)
        )
        terms = [
            celerite2.terms.ComplexTerm(a=2 * w.real, b=-2 * w.imag, c=-r.real, d=r.imag)
            if r.imag
            else celerite2.terms.RealTerm(a=w.real, c=-r.real)
            for r, w in zip(roots, weights, strict=True)
            if r.imag >= 0
        ]
        process = celerite2.GaussianProcess(celerite2.terms.TermSum(*terms))
        process.compute(times, yerr=errors, check_sorted=False, quiet=True)
        return min(-process.log_likelihood(values), 1e30) if roots.real.max() < 0 else 1e30

    return -minimize(loss, np.log(start), method="L-BFGS-B").fun


def carma_fit(model: object, series: pd.Series, errors: np.ndarray) -> Fit:
    """With no start, and with standard errors. The data are set anew each time."""
    return qmle(setYuima(setData(series), model), measurement_error=errors)


def log_price(count: int, seed: int = 1) -> np.ndarray:
    truth = {"a0": 0.2, "a1": 0.08, "b1": 0.1, "alpha": 2}
    path = simulate(setCogarch(1, 1), 1, seed, [0, 0, 10], truth, method="mixed", n=count, delta=1)
    return path.data.observations.values[:, 0]


def arch_fit(prices):
    import arch

    return arch.arch_model(np.diff(prices), mean="Zero", rescale=False).fit(disp="off").std_err


def cogarch_fit(model: object, prices: np.ndarray) -> Fit:
    return qmle(setYuima(setData(prices, delta=1), model))


def comparisons() -> Iterator[Comparison]:
    for order, count, target in [((2, 1), 10**3, 4), ((2, 1), 10**5, 4), ((5, 2), 10**3, 2), ((5, 2), 10**4, 2)]:
        series, errors, truth = light_curve(order, count)
        # celerite2 is given a start near the truth: the same model on a time scale that is off by a third.
        start = truth * 0.7 ** np.append(np.arange(1, order[0] + 1), np.arange(order[1] + 1))
        ours = timed(partial(carma_fit, setCarma(*order), series, errors))
        theirs = timed(partial(celerite_fit, series, errors, start, order[0]), "celerite2")
        yield Comparison(f"CARMA{order}, uneven times, n = {count:,}", ours, "celerite2", theirs, target)
    for count in (10**3, 10**5):
        prices = log_price(count)
        ours, theirs = timed(partial(cogarch_fit, setCogarch(1, 1), prices)), timed(partial(arch_fit, prices), "arch")
        yield Comparison(f"COGARCH(1, 1), n = {count:,}", ours, "arch, GARCH(1, 1)", theirs, 4)
