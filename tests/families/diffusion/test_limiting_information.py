import pickle

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import cumulative_trapezoid, quad
from scipy.linalg import solve_continuous_lyapunov

from pyuima import limiting_gamma, runif, set_seed, setModel, summary
from pyuima.errors import ConvergenceWarning, ModelError, ParameterError

SCALES = st.floats(-4, 4).map(lambda power: 10**power)


@given(SCALES, SCALES, st.floats(-1e4, 1e4))
def test_a_normal_law_of_any_width_anywhere(s, k, m):
    result = limiting_gamma(setModel("k*(m-x)", "s"), [s, [k, m]])
    assert [*result.vec[[0, 1, 4]]] == pytest.approx([2 / s**2, 1 / (2 * k), k**2 / s**2], rel=1e-5, abs=0)


@given(st.floats(1.3, 1e4), SCALES, SCALES)
def test_the_square_root_process_on_the_half_line(shape, b, s):
    a = shape * s**2 / 2
    expected = np.array([[b / (a - s**2 / 2), -1], [-1, a / b]]) / s**2
    result = limiting_gamma(setModel("a-b*x", "s*sqrt(x)"), {"a": a, "b": b, "s": s})
    assert result.gamma2.to_numpy() == pytest.approx(expected, rel=1e-6, abs=0)


@pytest.mark.parametrize(
    ("drift", "diffusion", "theta", "expected"),
    [
        ("a-x", "sqrt(x)", {"a": 0.3}, np.inf),
        ("a-x", "sqrt(x)", {"a": 0.5}, np.inf),
        ("-a*x", "sqrt(1+x^2)", {"a": 0.1}, 1 / 2.2),
        ("-a*sign(x-0.3)", "2", {"a": 1}, 1 / 4),
        ("2*(m-x)", "sqrt(x*(1-x))", {"m": 0.5}, 4 * 6),
        ("-1-b*x", "sqrt(-x)", {"b": 2}, 1 / 2),
        ("r*x*(1-x/1000)", "0.3*x", {"r": 1}, 1 / 2),
    ],
)
def test_closed_forms(drift, diffusion, theta, expected):
    assert limiting_gamma(setModel(drift, diffusion), theta).vec == pytest.approx([expected], rel=1e-7)


def test_both_of_two_narrow_wells_count():
    def density(x):
        return np.exp((x**2 - x**4 / 2 - 0.5 + 2e-4 * x) / 0.02**2)

    def integral(function):
        return sum(quad(lambda x: function(x) * density(x), well - 0.2, well + 0.2)[0] for well in (-1, 1))

    result = limiting_gamma(setModel("c+a*x-x^3", "0.02"), {"c": 1e-4, "a": 1}, xinit=-1)
    assert result.gamma2.loc["c", "a"] == pytest.approx(integral(lambda x: x) / integral(lambda x: 1) / 0.02**2)


@pytest.mark.parametrize("drift", ["-a*sinh(x)", "a*(1-exp(x))", "-a*x^9", "-a*x*exp(x^2)"])
def test_steep_drifts(drift):
    model = setModel(drift, "exp(cos(x)/2)")
    x = np.linspace(-40, 4.5, 400_001) if "1-exp" in drift else np.linspace(-6, 6, 400_001)
    a, squared = sympy.lambdify(model.states, model.drift[0].subs(model.symbols[0], 1))(x), np.exp(np.cos(x))
    # Cutting off the steepest part changes nothing, and keeps the digits of the running sum.
    logs = cumulative_trapezoid((2 * a / squared).clip(-1e4, 1e4), x, initial=0)
    expected = np.average(a**2 / squared, weights=np.exp(logs - logs.max()) / squared)
    assert limiting_gamma(model, {"a": 1}).vec == pytest.approx([expected])


@pytest.mark.parametrize("a", [1e-8, 1e8])
def test_the_step_is_found_where_the_drift_starts_flat(a):
    simulated = limiting_gamma(setModel(["-a*x1^3", "-a*x2^3"], ["1", "1"]), {"a": a}, steps=500_000)
    assert simulated.vec == pytest.approx(2 * limiting_gamma(setModel("-a*x^3", "1"), {"a": a}).vec, rel=0.1, abs=0)


def test_every_noise_counts():
    assert limiting_gamma(setModel("-x", [["s", "1"]]), [0.5, []]).gamma1.iloc[0, 0] == pytest.approx(0.32)


@pytest.mark.parametrize("speed", [1e-3, 1e3])
def test_several_equations_agree_with_lyapunovs_equation(speed):
    model, theta = (
        setModel(["-a*x1", "c*x1-b*x2"], [["s", 0], ["r", 1]]),
        {"a": speed, "c": speed, "b": speed, "s": 1, "r": 0.5},
    )
    squared = np.array([[1, 0.5], [0.5, 1.25]])
    moments = solve_continuous_lyapunov(speed * np.array([[1, 0], [-1, 1]]), squared)
    rows, columns, signs = [0, 1, 1], [0, 0, 1], np.array([-1, 1, -1])
    expected = np.linalg.inv(squared)[np.ix_(rows, rows)] * moments[np.ix_(columns, columns)] * np.outer(signs, signs)
    set_seed(1)
    result = pickle.loads(pickle.dumps(limiting_gamma(model, theta, steps=500_000)))
    assert runif(1) == pytest.approx(0.2655087)
    assert result.gamma1.to_numpy().ravel() == pytest.approx([2.25, -0.5, -0.5, 1])
    assert (abs(result.gamma2 - expected) < 4 * result.error.gamma2).all(axis=None)
    assert "Simulation error of gamma2" in summary(result).text


def test_a_wandering_system_is_doubted():
    with pytest.warns(ConvergenceWarning, match="no stationary law"):
        limiting_gamma(setModel(["-a*x1", "b*x2"], ["1", "1"]), {"a": 1, "b": 0}, steps=20_000)


@pytest.mark.parametrize(
    ("drift", "diffusion", "theta", "error", "message"),
    [
        ("a", "s", [1, 0], ModelError, "no stationary law"),
        ("a*x", "s", [1, 1], ModelError, "no stationary law"),
        ("a*x", "s*x", [1, -1], ModelError, r"no stationary law on \(0, inf\)"),
        ("-a*x*t", "s", [1, 1], ModelError, "depend on time"),
        ("-a*x", "s", [0, 1], ParameterError, "zero or undefined"),
        ("a-b*x", "s", [1, 1, 1], ParameterError, "list of two lists"),
        ("-s*x", "s", [1, 2], ParameterError, "two values"),
    ],
)
def test_bad_input(drift, diffusion, theta, error, message):
    with pytest.raises(error, match=message):
        limiting_gamma(setModel(drift, diffusion), theta)
