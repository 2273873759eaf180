"""The exact linear filter against conditioning the joint normal law of all states and readings."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from pyuima.codegen import lanes
from pyuima.families.hidden.linear import kalman
from pyuima.families.hidden.linear.likelihood import KalmanContrast
from pyuima.families.hidden.linear.smoother import path_draws, smoothed
from pyuima.families.hidden.linear.system import LinearSystem, Readings, Start, stationary_start
from pyuima.numerics.exponentials import linear_moments


@pytest.fixture(autouse=True)
def _interpreted(monkeypatch):
    monkeypatch.setattr(lanes, "INTERPRETED_ROWS", np.inf)
    monkeypatch.setattr(lanes, "_rows_filtered", Counter())


def log_likelihoods(system, readings):
    """An array (batch, subject)."""
    terms = kalman.log_densities(kalman.innovations(system, readings), readings.values).sum(axis=2)
    return np.add.reduceat(terms, readings.firsts, axis=1)


def random_case(seed, d, k, regimes=1, batch=1, n=9):
    random = np.random.default_rng(seed)
    root, turn = random.normal(size=(2, batch, regimes, d, d))
    dynamics = (turn - turn.mT - np.eye(d) - 0.2 * root @ root.mT, random.normal(size=root.shape[:-1]), root @ root.mT)
    reading = (random.normal(size=(batch, regimes, k, d)), *random.uniform(0.1, 1, (2, batch, regimes, k)))
    values = np.where(random.random((n, k)) < 0.2, np.nan, random.normal(size=(n, k)))
    values[0] = 0.3
    steps = 10 ** random.uniform(-2, 2, n - 1)
    readings = Readings.of(steps, values, random.random((n, k)), random.integers(regimes, size=n))
    return LinearSystem(*dynamics, *reading, stationary_start(*dynamics)), readings


def conditioned(system, readings, member=0):
    """The log-likelihood, and the mean and covariance of all the states given all the readings."""
    slope, inflow, noise, loading, offset, variance = (part[member][readings.regimes] for part in system[:6])
    n, k, d = loading.shape
    mean, joint, design = np.zeros((n, d)), np.zeros((n, d, n, d)), np.zeros((n, k, n, d))
    mean[0], joint[0, :, 0] = (part[member, readings.regimes[0]] for part in system.start[:2])
    for i, h in list(enumerate(readings.steps))[1:]:
        factor, shift, spread = linear_moments(slope[i] * h, inflow[i] * h, noise[i] * h)
        mean[i], joint[i] = factor @ mean[i - 1] + shift, np.tensordot(factor, joint[i - 1], 1)
        joint[:, :, i] = joint[i].transpose(1, 2, 0)
        joint[i, :, i] = factor @ joint[i - 1, :, i - 1] @ factor.T + spread
    design[range(n), :, range(n)] = loading
    seen = ~np.isnan(readings.values.ravel())
    design, joint = design.reshape(n * k, n * d)[seen], joint.reshape(n * d, n * d)
    errors = (readings.values - offset).ravel()[seen] - design @ mean.ravel()
    total = design @ joint @ design.T + np.diag((variance + readings.variances).ravel()[seen])
    gain = np.linalg.solve(total, design @ joint).T
    loglik = multivariate_normal(cov=total).logpdf(errors)
    return loglik, (mean.ravel() + gain @ errors).reshape(n, d), (joint - gain @ design @ joint).reshape(n, d, n, d)


def assert_exact(system, readings):
    loglik, mean, joint = conditioned(system, readings)
    assert log_likelihoods(system, readings)[0, 0] == pytest.approx(loglik, abs=1e-8)
    found = smoothed(kalman.filtered(system, readings), readings)
    np.testing.assert_allclose(found[0], mean, atol=1e-7)
    np.testing.assert_allclose(found[1], np.einsum("ninj->nij", joint), atol=1e-7)
    np.testing.assert_allclose(kalman.last_laws(system, readings)[1][0], joint[-1, :, -1], atol=1e-8)


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(1, 3), st.integers(1, 2), st.integers(1, 3))
def test_any_system_at_any_steps(seed, d, k, regimes):
    assert_exact(*random_case(seed, d, k, regimes))


def test_readings_without_error():
    system, readings = random_case(1, 2, 1)
    assert_exact(system._replace(variance=0 * system.variance), Readings.of(readings.steps, readings.values))


def test_the_compiled_filter_takes_a_batch_in_blocks_and_ignores_a_broken_member(monkeypatch):
    monkeypatch.setattr(lanes, "INTERPRETED_ROWS", 0)
    monkeypatch.setattr(kalman, "BLOCK", 16)
    system, readings = random_case(2, 2, 2, batch=11, n=70)
    expected = [conditioned(system, readings, member)[0] for member in range(11)]
    system.slope[0], system.slope[1] = np.nan, system.slope[1] * 1e9
    found = log_likelihoods(system, readings)[:, 0]
    assert np.isnan(found[0])
    np.testing.assert_allclose(found[2:], expected[2:], atol=1e-8)


def test_subjects_are_filtered_apart(monkeypatch):
    monkeypatch.setattr(kalman, "BLOCK", 4)
    system, readings = random_case(3, 2, 1, regimes=2, n=13)
    readings.steps[[4, 10]] = np.nan
    parts = [conditioned(system, readings.rows(*ends)) for ends in ((0, 4), (4, 10), (10, 13))]
    np.testing.assert_allclose(log_likelihoods(system, readings)[0], [part[0] for part in parts])
    means = smoothed(kalman.filtered(system, readings), readings)[0]
    np.testing.assert_allclose(means, np.concatenate([part[1] for part in parts]), atol=1e-8)


def test_a_diffuse_start_is_the_limit_of_vague_ones():
    trend = [[[0.0, 1], [0, 0]], [0.0, 0], [[0.3, 0], [0, 0.5]], [[1.0, 0]], [0.0], [0.2], [0.0, 0], np.zeros((2, 2))]
    *parts, mean, covariance = (np.array(part)[None, None] for part in trend)
    readings = Readings.of([0.5, 1, 0.2, 2, 1], [1.0, np.nan, 2.5, 2.4, 5, 5.5])
    diffuse = LinearSystem(*parts, Start(mean, covariance, (0, 1)))
    vague = LinearSystem(*parts, Start(mean, covariance + 1e6 * np.eye(2)))
    later = conditioned(vague, readings)[0] - conditioned(vague, readings.rows(0, 3))[0]
    assert log_likelihoods(diffuse, readings)[0, 0] == pytest.approx(later, abs=1e-4)
    found = smoothed(kalman.filtered(diffuse, readings), readings)
    np.testing.assert_allclose(found[0], conditioned(vague, readings)[1], atol=1e-4)
    np.testing.assert_allclose(found[1], np.einsum("ninj->nij", conditioned(vague, readings)[2]), atol=1e-3)


def test_draws_have_the_joint_law_of_the_path():
    system, readings = random_case(4, 2, 1, n=5)
    _, mean, joint = conditioned(system, readings)
    draws = path_draws(kalman.filtered(system, readings), readings, 40_000, np.random.default_rng(0))
    np.testing.assert_allclose(draws.mean(axis=0), mean, atol=4 * (joint.max() / 40_000) ** 0.5)
    np.testing.assert_allclose(np.cov(draws.reshape(-1, 10).T), joint.reshape(10, 10), atol=0.03 * joint.max())


def test_an_unstable_system_has_no_stationary_start():
    slopes = np.array([[[0.0, 1], [-1, -1]], [[0, 1], [-1, 0.1]], [[0, 1], [0, -1]]])[:, None]
    start = stationary_start(slopes, np.zeros((1, 1, 2)), np.eye(2)[None, None])
    assert np.isnan(start.covariance[:, 0, 0, 0]).tolist() == [False, True, True]


class NoisyOU(KalmanContrast):
    def system(self, thetas):
        rate, level, sd, error = thetas.T[:, :, None, None]
        dynamics = (-rate[..., None], rate * level, sd[..., None] ** 2)
        return LinearSystem(
            *dynamics, np.ones((1, 1, 1, 1)), np.zeros((1, 1, 1)), error**2, stationary_start(*dynamics)
        )


def test_the_derivatives_are_those_of_the_value_in_any_units():
    values = np.random.default_rng(0).normal(size=30).cumsum() * 1e-4
    contrast, theta = NoisyOU(Readings.of(1e3, values), 4), np.array([2e-4, 1e-15, 3e-6, 5e-5])
    point, widths = contrast.expand(theta, (0, 1, 2, 3)), np.array([2e-7, 1e-7, 3e-9, 5e-8])
    up, down = (contrast.values(theta + sign * np.diag(widths)) for sign in (1, -1))
    np.testing.assert_allclose(point.gradient, (up - down) / (2 * widths), rtol=1e-3)
    np.testing.assert_allclose(point.curvature().diagonal(), (2 * point.value - up - down) / widths**2, rtol=1e-2)
    np.testing.assert_allclose(contrast.scores(theta, (0, 1, 2, 3)).sum(axis=1), point.gradient, rtol=1e-3)
