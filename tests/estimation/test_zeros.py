"""Models with a zero among the data: in the base of a power, or in the diffusion."""

import numpy as np
import pytest
from scipy import optimize, stats

from pyuima import qmle, setModel, setSampling, simulate

STEP = 0.01


def simulated(drift, diffusion, truth, seed=1):
    sampling = setSampling(n=3000, delta=STEP)
    return simulate(setModel(drift, diffusion), seed=seed, xinit=0, true_parameter=truth, sampling=sampling)


@pytest.mark.parametrize(
    ("drift", "diffusion", "plain"),
    [
        ("-a*x+4*t^p", "s", lambda t, x, a, p, s: (-a * x + 4 * t**p, s)),
        ("-a*x+sqrt(p*t)", "s", lambda t, x, a, p, s: (-a * x + np.sqrt(p * t), s)),
        ("-a*x+(p*t)^p", "s", lambda t, x, a, p, s: (-a * x + (p * t) ** p, s)),
        ("-a*sign(x)*abs(x)^p", "s", lambda t, x, a, p, s: (-a * np.sign(x) * abs(x) ** p, s)),
        ("-a*x", "s+pmax(x,0)^p", lambda t, x, a, p, s: (-a * x, s + np.maximum(x, 0) ** p)),
        ("-a*x", "s+sqrt(pmax(p*x,0))", lambda t, x, a, p, s: (-a * x, s + np.sqrt(np.maximum(p * x, 0)))),
    ],
)
def test_a_power_of_zero_is_fitted(drift, diffusion, plain):
    truth = {"a": 2, "p": 0.8, "s": 0.5}
    obj = simulated(drift, diffusion, truth)
    x = obj.data.original_data.to_numpy().ravel()

    def deviance(values):
        mean, scale = plain(STEP * np.arange(len(x) - 1), x[:-1], *values)
        return -stats.norm.logpdf(np.diff(x), STEP * mean, np.sqrt(STEP) * scale).sum()

    best = optimize.minimize(deviance, list(truth.values()), method="Nelder-Mead")
    fit = qmle(obj, joint=True)
    np.testing.assert_allclose(fit.coef[list(truth)], best.x, rtol=2e-3)
    scores = fit.contrast.scores(fit.theta, fit.problem.free)
    np.testing.assert_allclose(scores.sum(axis=1) * fit.errors, 0, atol=1e-4)


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize(
    ("diffusion", "truth"), [("s+c*x", {"a": 1, "s": 2, "c": 0.1}), ("s*(1+c*x)", {"a": 1, "s": 20, "c": 0.01})]
)
def test_the_search_leaves_a_zero_of_the_diffusion_between_the_data(diffusion, truth, seed):
    obj = simulated("-a*x", diffusion, truth, seed)
    expected = qmle(obj, start=truth).coef
    assert expected["s"] == pytest.approx(truth["s"], rel=0.05)
    np.testing.assert_allclose(qmle(obj).coef, expected, rtol=1e-5)
    np.testing.assert_allclose(qmle(obj, start={"a": 1, "s": 1, "c": 1}).coef, expected, rtol=1e-5)
