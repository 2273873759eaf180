"""Hidden states: the error of the likelihood of Heston's model from prices, and the coverage of intervals.

`python -m benchmarks.study_hidden` prints the first, against Fourier inversion. `study_coverage` measures the second.
"""

from functools import partial

import numpy as np
from scipy.special import ive
from scipy.stats import gamma

from benchmarks.coverage import Entry, covers
from pyuima import confint, filterStates, fitModel, logLik, mle, namedModel, setData, setModel, setYuima, simulate

HESTON = {"mu": 0.08, "kappa": 4.0, "theta": 0.04, "xi": 0.4, "rho": -0.7}
LOGISTIC = {"r": 0.3, "K": 100.0, "s": 0.15, "tau": 0.15}
NOISY_OU = {"k": 0.7, "m": 2.0, "s": 0.9, "tau": 0.35}


def heston_path(truth: dict[str, float], seed: int, count: int, step: float = 1 / 252) -> object:
    """From the stationary variance, in many short steps."""
    scale = truth["xi"] ** 2 / (2 * truth["kappa"])
    start = [100, np.random.default_rng(seed).gamma(truth["theta"] / scale, scale)]
    design = {"xinit": start, "delta": step, "n": count - 1, "refine": 100}
    return simulate(namedModel("heston"), seed=seed, true_parameter=truth, **design).data


def fourier_log_likelihood(prices: np.ndarray, step: float, truth: dict[str, float], nodes: int = 90) -> float:
    """The filter with the exact joint law of a return and the variance, for a variance that keeps clear of zero.

    Given the variance at both ends, its integral has a Laplace transform that is a ratio of Bessel functions.
    """
    mu, kappa, theta, xi, rho = (truth[name] for name in HESTON)
    order, law = 2 * kappa * theta / xi**2 - 1, gamma(2 * kappa * theta / xi**2, scale=xi**2 / (2 * kappa))
    roots, spacing = np.linspace(0, law.isf(1e-9) ** 0.5, nodes + 1, retstep=True)
    v, widths, returns = roots[1:] ** 2, 2 * roots[1:] * spacing, np.diff(np.log(prices))
    first, last = np.nonzero(abs(roots[1:, None] - roots[1:]) < 5 * xi * step**0.5 + kappa * step * roots[-1])
    reach = 4 * abs(returns).max() + 10 * (v[-1] * step) ** 0.5
    u = np.arange(0, 12 / (step * law.ppf(1e-3) * (1 - rho**2)) ** 0.5, 2 * np.pi / reach)[:, None]
    rate = np.sqrt(kappa**2 + xi**2 * (u**2 * (1 - rho**2) - 2j * u * (rho * kappa / xi - 0.5)))
    log_ratio = np.log(4 * rate / xi**2) - rate * step / 2 - np.log(1 - np.exp(-rate * step))
    log_z = log_ratio + np.log(v[first] * v[last]) / 2
    z = np.exp(log_z)
    exponent = log_ratio + order * (log_z - np.log(z)) + abs(z.real) + order / 2 * np.log(v[last] / v[first])
    exponent += (kappa * (v[first] - v[last]) - rate / np.tanh(rate * step / 2) * (v[first] + v[last])) / xi**2
    exponent += kappa**2 * theta * step / xi**2 + 1j * u * (
        mu * step + rho / xi * (v[last] - v[first] - kappa * theta * step)
    )
    transform = np.exp(exponent) * ive(order, z) / 2 * widths[last] * np.where(u, 2, 1) / reach
    masses, total = law.pdf(v) * widths, -np.log(prices[1:]).sum()
    for kernel in (np.exp(-1j * returns[:, None] * u.T) @ transform).real:
        masses = np.bincount(last, masses[first] * kernel)
        total, masses = total + np.log(masses.sum()), masses / masses.sum()
    return float(total)


def heston_trial(truth: dict[str, float], count: int, seed: int) -> dict[str, float]:
    prices, variance = heston_path(truth, seed, count).zoo_data
    fit = fitModel("heston", prices)
    states = filterStates(fit)
    band = [states.quantile(tail)["v"].to_numpy() for tail in (0.025, 0.975)]
    return covers(confint(fit), truth) | {"smoothed v on each day": variance.between(*band).mean()}


def noisy_trial(
    drift: str, diffusion: str, sd: str, truth: dict[str, float], design: dict, seed: int
) -> dict[str, bool]:
    model = setModel(drift, diffusion, observation="x", observation_sd=sd)
    return covers(confint(mle(simulate(model, seed=seed, true_parameter=truth, refine=30, **design))), truth)


ENTRIES = [
    Entry("`confint` of `fitModel`", "Heston from 2,500 daily prices", 0.95, partial(heston_trial, HESTON, 2500), 100),
    Entry(
        "`confint` of `mle`",
        "OU with measurement noise, n = 1,000",
        0.95,
        partial(noisy_trial, "k*(m-x)", "s", "tau", NOISY_OU, {"xinit": 2, "delta": 0.25, "n": 999}),
        400,
    ),
    Entry(
        "`confint` of `mle`",
        "Logistic growth with 15% measurement noise, n = 400",
        0.95,
        partial(noisy_trial, "r*x*(1-x/K)", "s*x", "tau*x", LOGISTIC, {"xinit": 100, "delta": 1, "n": 399}),
        150,
    ),
]


def main() -> None:
    print("| Prices | xi | Error of the log-likelihood, on three paths |\n|---|---|---|")
    for name, step, count, xi in [
        ("daily", 1 / 252, 2500, 0.3),
        ("daily", 1 / 252, 2500, 0.4),
        ("weekly", 1 / 52, 520, 0.4),
        ("monthly", 1 / 12, 240, 0.4),
    ]:
        truth, errors = HESTON | {"xi": xi}, []
        for seed in (1, 2, 3):
            prices = heston_path(truth, seed, count, step).zoo_data[0].to_numpy()
            ours = logLik(setYuima(setData(prices, delta=step), namedModel("heston")), truth)
            errors.append(ours - fourier_log_likelihood(prices, step, truth))
        print(f"| {count:,} {name} | {xi} | {', '.join(f'{error:.3f}' for error in errors)} |", flush=True)


if __name__ == "__main__":
    main()
