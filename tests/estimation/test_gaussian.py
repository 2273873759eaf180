import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pyuima import setData, setModel, setSampling, simulate
from pyuima.estimation.contrasts.contrast import Contrast
from pyuima.estimation.contrasts.gaussian import GaussianContrast
from pyuima.estimation.contrasts.increments import Increments
from pyuima.estimation.contrasts.recipes import euler

MODEL = setModel(
    ["a*cos(t)-b*u", "-b*tanh(v-a)+u"], [["s*(1+u^2)^g", "0.2"], ["r*s", "sqrt(1+g*v^2)"]], state_variable=["u", "v"]
)
THETA = np.array([0.6, 0.3, 0.4, 1.0, 1.5])
FREE = (0, 1, 2, 3, 4)


def contrast_of(n, uneven=False, compiled=False):
    truth = dict(zip(MODEL.names, THETA, strict=True))
    path = simulate(MODEL, seed=1, true_parameter=truth, sampling=setSampling(n=n, delta=0.01)).data.original_data
    path = path[np.random.default_rng(0).random(n + 1) < 0.7] if uneven else path
    return GaussianContrast(euler, MODEL, Increments(setData(path).observations), compiled)


class ByDifferences(Contrast):
    def __init__(self, exact):
        self.exact = exact

    def terms(self, theta):
        return self.exact.terms(theta)


@pytest.mark.parametrize("uneven", [False, True])
def test_each_term_is_a_normal_log_density(uneven):
    contrast = contrast_of(40, uneven)
    s, g, r, a, b = THETA
    times, path = contrast.increments.observations.times, contrast.increments.observations.values
    expected = []
    for t, h, (u, v), change in zip(times, np.diff(times), path, np.diff(path, axis=0), strict=False):
        noise = np.array([[s * (1 + u**2) ** g, 0.2], [r * s, np.sqrt(1 + g * v**2)]])
        mean = h * np.array([a * np.cos(t) - b * u, -b * np.tanh(v - a) + u])
        expected.append(stats.multivariate_normal(mean, h * noise @ noise.T).logpdf(change))
    np.testing.assert_allclose(contrast.terms(THETA), expected, rtol=1e-9)
    assert contrast.value(THETA) == pytest.approx(sum(expected), rel=1e-10)


def test_exact_derivatives_agree_with_differences():
    contrast = contrast_of(500, uneven=True)
    exact, rough = contrast.expand(THETA, FREE), ByDifferences(contrast).expand(THETA, FREE)
    np.testing.assert_allclose(exact.gradient, rough.gradient, rtol=1e-5)
    np.testing.assert_allclose(exact.curvature(), rough.curvature(), rtol=1e-4, atol=1e-4)
    np.testing.assert_allclose(contrast.scores(THETA, FREE).sum(axis=1), exact.gradient, rtol=1e-9)


def test_information_and_curvature_agree_at_the_truth():
    point = contrast_of(50_000).expand(THETA, FREE)
    np.testing.assert_allclose(point.curvature().diagonal(), point.information.diagonal(), rtol=0.1)


def test_numba_gives_the_same_numbers_over_several_blocks(monkeypatch):
    monkeypatch.setattr("pyuima.estimation.contrasts.passes.COMPILE_ALLOWANCE", np.inf)
    plain, compiled = (contrast_of(130_000, compiled=choice).expand(THETA, (0, 3)) for choice in (False, True))
    assert compiled.value == pytest.approx(plain.value, rel=1e-12)
    np.testing.assert_allclose(compiled.gradient, plain.gradient, rtol=1e-8)
    np.testing.assert_allclose(compiled.curvature(), plain.curvature(), rtol=1e-9)


def test_many_values_at_once_are_the_single_values():
    contrast = pickle.loads(pickle.dumps(contrast_of(200)))
    thetas = THETA * np.random.default_rng(0).choice([1, 1.1, -30], size=(12, 5), p=[0.5, 0.4, 0.1])
    expected = [contrast.value(theta) for theta in thetas]
    assert -np.inf in expected
    np.testing.assert_allclose(contrast.values(thetas), expected, rtol=1e-12)


@pytest.mark.parametrize(("level", "sigma"), [(1e7, 0.3), (1, 1e-8)])
def test_no_digits_cancel_far_from_zero_or_with_little_noise(level, sigma):
    model, truth = setModel("k*(level-x)", "sigma"), {"sigma": sigma, "k": 2, "level": level}
    path = simulate(model, seed=1, xinit=level + 2, true_parameter=truth).data.original_data.to_numpy()
    contrast = GaussianContrast(euler, model, Increments(setData(path, delta=0.01).observations))
    expected = stats.norm.logpdf(np.diff(path), 0.01 * 2 * (level - path[:-1]), sigma * 0.1).sum()
    assert contrast.value(pd.Series(truth).to_numpy()) == pytest.approx(expected, rel=1e-7)


def test_differences_stay_in_range_for_a_parameter_without_effect():
    class Idle(Contrast):
        def terms(self, theta):
            return -((np.arange(5) - theta[0]) ** 2) + 0 * np.sqrt(1 - theta[1] ** 2)

    point = Idle().expand(np.array([1.0, 0.5]), (0, 1))
    np.testing.assert_allclose(point.gradient, [10, 0], atol=1e-8)
