import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pyuima as yu
from pyuima.errors import InputError, ModelError
from pyuima.numerics.panels import nested_integral
from pyuima.numerics.time_stepping import solve_ode

WELL = "x-x^3+sin(3*t)", "sqrt(1+x^2)"


def test_the_error_against_the_true_density_falls_with_the_order():
    model, span = yu.setModel("x-x^3", "s*sqrt(1+x^2)"), yu.setSampling(Terminal=0.7)
    expansion = yu.ae(model, 0.5, 3, sampling=span, eps_var="s")

    def errors(size):
        x = expansion.Z0[0] + size * np.linspace(-2, 2, 9)
        true = yu.transitionDensity(model, x, 0.5, 0.7, {"s": size})
        return [size * abs(yu.aeDensity(x=x, ae=expansion, eps=size, order=m) - true).max() for m in range(4)]

    np.testing.assert_allclose(np.log2(np.divide(errors(0.08), errors(0.04))), [1, 2, 3, 4], atol=0.3)


@given(st.floats(-6, 6), st.floats(-3, 3))
@settings(max_examples=8)
def test_units_of_the_state_and_the_time_do_not_matter(log_unit, log_time):
    unit, time = 10.0**log_unit, 10.0**log_time
    model = yu.setModel("r*u*(x/u-(x/u)^3)", "0.2*u*sqrt(r)*sqrt(1+(x/u)^2)")
    scaled = yu.ae(model, unit / 2, 2, {"u": unit, "r": 1 / time}, yu.setSampling(Terminal=time))
    plain = yu.ae(model, 0.5, 2, {"u": 1, "r": 1})
    for statistic, factor in [(yu.aeMean, unit), (yu.aeSd, unit), (yu.aeSkewness, 1), (yu.aeKurtosis, 1)]:
        np.testing.assert_allclose(statistic(scaled), factor * statistic(plain), rtol=1e-7)


def test_a_linear_system_with_noise_in_one_equation_is_normal():
    model = yu.setModel(["x2", "x3", "0"], [["0"], ["0"], ["1"]])
    expansion = yu.ae(model, 0, 2)
    np.testing.assert_allclose(expansion.Sigma, [[1 / 20, 1 / 8, 1 / 6], [1 / 8, 1 / 3, 1 / 2], [1 / 6, 1 / 2, 1]])
    np.testing.assert_allclose(yu.aeKurtosis(expansion), 3)
    positive = yu.aeExpectation("1", {"x1": [0, np.inf], "x3": [0, np.inf]}, expansion).integral
    assert positive == pytest.approx(1 / 4 + np.arcsin(np.sqrt(20) / 6) / (2 * np.pi), rel=1e-6)


def test_the_density_has_the_moments_that_are_reported():
    expansion = yu.ae(yu.setModel(*WELL), 0.3, 3)
    for power in range(4):
        found = yu.aeExpectation(f"x^{power}", {"x": [-np.inf, np.inf]}, expansion, eps=-0.3)
        assert found.integral == pytest.approx(yu.aeMoment(expansion, power, eps=-0.3), rel=1e-8)


def test_the_last_term_tells_a_poor_expansion_from_a_good_one():
    expansion = yu.ae(yu.setModel("0", "x"), 1, 3)
    assert expansion.last_term(0.1).item() < 0.001 < 0.3 < expansion.last_term().item()
    assert "last term" in repr(expansion)
    calls = [yu.aeExpectation("max(x-1, 0)", {"x": [0, 50]}, expansion, 0.3, order) for order in (1, 2)]
    assert calls[1].last_term == pytest.approx(calls[1].integral - calls[0].integral)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda e: yu.aeDensity(y=1, ae=e), "need 'x', but have 'y'"),
        (lambda e: yu.aeDensity([1, 2], ae=e), "by name"),
        (lambda e: yu.aeMean(e, eps=0), "eps must not be 0"),
        (lambda e: yu.aeExpectation("x-K", {"x": [0, 1]}, e), "f uses 'K'"),
        (lambda e: yu.aeExpectation("x", {"x": [1, 0]}, e), "lower limit"),
        (lambda e: yu.aeExpectation("log(x)", {"x": [-1, 1]}, e), "undefined"),
        (lambda e: yu.ae(yu.setModel("x^2", "1"), 2), "explodes"),
        (lambda e: yu.ae(yu.setModel(["0"] * 9, ["1"] * 9), 0, 9), "too high"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((InputError, ModelError), match=message):
        call(yu.ae(yu.setModel("-x", "1"), 0))


def test_a_jump_in_the_rate_and_in_an_integrand_is_resolved():
    end = solve_ode(lambda t, y: (t > 0.3) * y, np.array([0]), np.ones(1), 0, 1, 1e-11)
    assert end == pytest.approx(np.exp(0.7), rel=1e-9)
    disc = nested_integral(
        lambda x: 1.0 * ((x**2).sum(axis=0) < 1)[None], lambda x: np.outer([-2, 2], np.ones(x.shape[1])), 2, 1e-6
    )
    assert disc[0] == pytest.approx(np.pi, rel=1e-3)


def test_a_price_agrees_with_the_backward_equation_to_within_the_last_term():
    model = yu.setModel("0.05*x", "1.5*x^0.6")
    true = yu.expectation(model, "max(x-110, 0)", 100, 1).value
    for order in (1, 2, 4):
        found = yu.aeExpectation("max(x-110, 0)", {"x": [0, np.inf]}, yu.ae(model, 100, order))
        assert abs(found.integral - true) < abs(found.last_term)
    assert found.integral == pytest.approx(true, rel=1e-4)
