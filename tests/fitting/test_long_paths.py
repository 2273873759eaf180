"""The shortcuts that closed-form likelihoods take on long paths change no value."""

import numpy as np
import pytest
from scipy.special import ive

from pyuima import mle, setData, setModel, setYuima, simulate
from pyuima.estimation.contrasts.true_likelihood import PathLikelihood
from pyuima.transitions.square_root import DEBYE_SIZE, _log_scaled_bessel

MODELS = {
    "OU": (["k*(m-x)", "s"], {"k": 2, "m": 1, "s": 0.5}, 1),
    "OU far from zero": (["k*(m-x)", "s"], {"k": 2, "m": 2e3, "s": 0.5}, 2e3),
    "OU too far to condense": (["k*(m-x)", "s"], {"k": 2, "m": 1e5, "s": 0.5}, 1e5),
    "Brownian": (["m", "s"], {"m": 0.1, "s": 0.5}, 1),
    "geometric": (["m*x", "s*x"], {"m": 0.1, "s": 0.3}, 1),
    "Gompertz": (["x*(a-b*log(x))", "s*x"], {"a": 1, "b": 2, "s": 0.3}, 1),
    "oscillator": ([["x2", "-a*x1-b*x2"], ["0", "s"]], {"a": 2, "b": 1, "s": 0.5}, [1, 0]),
}


@pytest.mark.parametrize(("coefficients", "truth", "xinit"), MODELS.values(), ids=MODELS)
def test_a_condensed_path_gives_the_fit_of_the_whole(coefficients, truth, xinit, monkeypatch):
    model = setModel(*coefficients)
    path = simulate(model, seed=1, xinit=xinit, true_parameter=truth, n=20_000, delta=0.01, refine=10)
    yuima = setYuima(setData(path.data.observations.values, delta=0.01), model)
    fit = mle(yuima, start=truth)
    assert (fit.contrast.summary is None) == (xinit == 1e5)
    assert fit.contrast.value(1.3 * fit.theta) == pytest.approx(fit.contrast.terms(1.3 * fit.theta).sum(), rel=1e-9)
    monkeypatch.setattr(PathLikelihood, "summary", None)
    whole = mle(yuima, start=truth)
    assert (fit.theta - whole.theta) / whole.errors == pytest.approx(0, abs=1e-3)
    assert fit.errors == pytest.approx(whole.errors, rel=5e-3)
    scores = [each.contrast.scores(fit.theta, fit.problem.free) for each in (fit, whole)]
    assert (abs(scores[0] - scores[1]).max(axis=1) < 1e-3 * scores[1].std(axis=1)).all()
    assert fit.loglik == pytest.approx(whole.loglik, abs=1e-5)


@pytest.mark.parametrize("coefficients", [("k*(1-x)", "s*x^g"), ("k*(1-x)", "g*s*sqrt(x)"), ("g-k*abs(x-0.5)*x", "s")])
def test_an_interpolated_sum_gives_the_fit_of_the_whole_or_stands_aside(coefficients, monkeypatch):
    truth, fixed = {"k": 2, "s": 0.5, "g": 0.8}, {"g": 0.8}
    path = simulate(setModel(*coefficients), seed=1, xinit=1, true_parameter=truth, n=5000, delta=0.004, refine=5)
    fit = mle(path, fixed=fixed)
    assert (len(fit.contrast._weighted(fit.theta)[0].values) < 500) == ("abs" not in coefficients[0])
    for theta in fit.theta, 1.3 * fit.theta:
        assert fit.contrast.value(theta) == pytest.approx(fit.contrast.terms(theta).sum(), abs=2e-3)
    few, weights = fit.contrast.weighted_scores(fit.theta, fit.problem.free)
    assert (len(weights) < 500) == ("abs" not in coefficients[0])
    scores = fit.contrast.scores(fit.theta, fit.problem.free)
    assert (few * weights) @ few.T == pytest.approx(scores @ scores.T, rel=1e-3)
    assert weights.sum() == pytest.approx(5000)
    monkeypatch.setattr(PathLikelihood, "summary", None)
    whole = mle(path, fixed=fixed)
    assert (fit.estimates - whole.estimates) / whole.errors == pytest.approx(0, abs=2e-3)
    assert fit.errors == pytest.approx(whole.errors, rel=5e-3)


@pytest.mark.parametrize("order", [-0.9, 0, 3.5, 200, 450, 590])
def test_debyes_expansion_meets_the_bessel_function(order):
    z = np.geomspace(1.001 * np.sqrt(DEBYE_SIZE**2 - order**2) + 100 * (order > 500), 1e6, 50)
    assert _log_scaled_bessel(np.array(order), z) == pytest.approx(np.log(ive(order, z)), abs=2e-12)
