import numpy as np
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.linalg import solve_continuous_lyapunov

from pyuima.families.companion.matrices import companion, from_roots, is_stable, stationary_covariance
from pyuima.numerics.exponentials import recursion

quick = settings(max_examples=60, derandomize=True, deadline=None)


@quick
@given(st.lists(st.floats(-0.5, 20), min_size=1, max_size=7))
def test_rouths_table_agrees_with_the_roots(polynomial):
    largest = np.roots([1, *polynomial[::-1]]).real.max()
    assume(abs(largest) > 1e-6)
    assert is_stable(np.array(polynomial)) == (largest < 0)


@quick
@given(st.lists(st.floats(0.2, 5), min_size=1, max_size=6))
def test_the_stationary_covariance_solves_lyapunovs_equation(rates):
    polynomial = from_roots(np.array(rates))[:-1]
    expected = solve_continuous_lyapunov(companion(polynomial), -np.diag(np.eye(len(rates))[-1]))
    sizes = np.sqrt(np.outer(expected.diagonal(), expected.diagonal()))
    np.testing.assert_allclose(stationary_covariance(polynomial) / sizes, expected / sizes, atol=1e-6)


def test_an_unstable_matrix_has_no_covariance_and_spoils_no_other():
    first, second = stationary_covariance(np.array([[0.0, 1.0], [2.0, 3.0]]))
    assert np.isnan(first).all()
    np.testing.assert_allclose(second, np.diag([1 / 12, 1 / 6]))


def test_the_recursion_is_the_plain_loop():
    random = np.random.default_rng(1)
    factors, shifts, states = random.normal(0, 0.5, (11, 3, 3)), random.normal(size=(11, 3)), [np.ones(3)]
    for factor, shift in zip(factors, shifts, strict=True):
        states.append(factor @ states[-1] + shift)
    np.testing.assert_allclose(recursion(states[0], factors, shifts), states)
