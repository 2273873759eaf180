"""The draws that stand for a fit's uncertainty."""

import tracemalloc

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from pyuima import qmle, setModel, setYuima, simulate

pytestmark = pytest.mark.filterwarnings("ignore::pyuima.errors.FitWarning")


def fitted(model, truth, span, n, **options):
    return qmle(simulate(model, seed=1, xinit=1, true_parameter=truth, Terminal=span, n=n), joint=True, **options)


def draws_of(fit):
    return fit.draws_of_theta(1500, np.random.default_rng(1))


def test_draws_do_not_depend_on_how_a_drift_is_written():
    """With so few data the level's own law has no variance."""
    fit = fitted(setModel("k*(m-x)", "s"), {"k": 0.2, "m": 1, "s": 0.5}, 5, 500)
    linear = qmle(setYuima(fit.data, setModel("a-k*x", "s")), joint=True)
    s, k, m = draws_of(fit).T
    assert np.mean([s, k * m, k], axis=1) == approx(draws_of(linear).mean(axis=0), rel=0.03)
    assert np.cov([s, k * m, k]) == approx(np.cov(draws_of(linear).T), rel=0.1, abs=1e-3)


def test_draws_of_a_regular_fit_have_its_moments():
    fit = fitted(setModel("k*(m-x)", "s"), {"k": 1, "m": 1, "s": 0.5}, 400, 4000)
    linear = qmle(setYuima(fit.data, setModel("a-k*x", "s")), joint=True)
    s, k, m = draws_of(fit).T
    assert np.mean([s, k * m, k], axis=1) == approx(linear.estimates, rel=1e-4)
    assert np.cov([s, k * m, k], ddof=0) == approx(linear.covariance, rel=1e-3, abs=1e-6)


def test_draws_of_a_slow_rate_allow_for_its_bias():
    """The estimate is too high by about 4 / T."""
    fit = fitted(setModel("k*(m-x)", "s"), {"k": 1, "m": 1, "s": 0.5}, 20, 1000)
    assert (fit.coef["k"] - draws_of(fit)[:, 1].mean()) * 20 == approx(3.5, abs=1.5)


def test_a_capacity_keeps_its_sign():
    fit = fitted(setModel("r*x*(1-x/K)", "s*x"), {"r": 0.1, "K": 20, "s": 0.03}, 15, 30)
    assert 0 < fit.coef["K"] < 2 * fit.errors[-1]
    assert draws_of(fit)[:, -1].min() > 0


def test_draws_off_a_ridge_that_no_coordinates_straighten_are_dropped():
    fit = fitted(setModel("-a*tanh(k*x)", "1"), {"a": 2, "k": 0.7}, 100, 2000)
    normals = np.random.default_rng(1).multivariate_normal(fit.theta, fit.covariance, 1500)
    plain, kept = (fit.loglik - fit.contrast.values(thetas) for thetas in (normals, draws_of(fit)))
    assert np.mean(plain > 20) > 0.02
    assert np.mean(kept > 20) < 0.002


def test_many_equations_need_little_memory():
    states = [f"x{i}" for i in range(10)]
    model = setModel([f"k{x}*(m{x}-{x})" for x in states], [f"s{x}" for x in states], state_variable=states)
    fit = fitted(model, dict.fromkeys(model.names, 1), 400, 2000)
    tracemalloc.start()
    draws_of(fit)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e8


def test_a_capacity_under_a_logarithm_is_drawn_in_its_logarithm():
    fit = fitted(setModel("r*x*log(K/x)", "s*x"), {"r": 0.05, "K": 1000, "s": 0.05}, 10, 20)
    capacities = draws_of(fit)[:, -1]
    assert capacities.min() > 0
    assert np.log(np.quantile(capacities, 0.9) / fit.coef["K"]) > 2 * np.log1p(fit.errors[-1] / fit.coef["K"])
