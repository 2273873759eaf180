"""The general method against known laws, with the closed forms switched off."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from pyuima import logLik, setData, setModel, setYuima, transitionDensity
from pyuima.families.family import family_of
from pyuima.transitions.density.halving import halved
from pyuima.transitions.density.short_steps import FULL, series
from pyuima.transitions.diffusion import Generated
from pyuima.transitions.moments.generator import generator
from pyuima.transitions.moments.steps import Steps

NONE = np.empty(0)
TAILS = stats.norm.cdf([-6, -3, -1, 0, 1, 3, 6])


def flat(x0, tau, x, t0=0.0):
    x0, tau, x, t0 = (values.ravel() for values in np.broadcast_arrays(x0, tau, x, t0))
    return Steps.of(x0[:, None], t0, tau), x[:, None].astype(float)


def general(model, steps, ends, theta=NONE):
    found = Generated(model).density(np.array(theta, float), steps, ends)
    assert found.errors.max() < 1e-5
    return found.values


CLOSED = {
    "OU": ("2*(1-x)", "0.5", [0, 1.3], [1e-8, 0.02, 0.5, 1000]),
    "CIR": ("2*(1-x)", "0.5*sqrt(x)", [0.3, 2], [1e-6, 0.08, 50]),
    "CIR that reflects": ("0.5*(0.04-x)", "0.3*sqrt(x)", [0, 1e-4, 0.1], [0.1, 50]),
    "CIR that clings to zero": ("0.6*(0.25-x)", "2.1*sqrt(x)", [0, 0.1], [10]),
    "GBM": ("0.1*x", "0.6*x", [50], [0.004, 30]),
    "log-OU": ("x*(2*(1-log(x))+0.32)", "0.8*x", [1, 9], [0.004, 1]),
    "3/2": ("0.5*x*(17-x)", "0.35*x^1.5", [15], [1e-4, 0.004, 0.5]),
    "CEV": ("0.1*x", "0.3*x^1.4", [2], [0.01, 1]),
    "seasonal": ("sin(3*t)-(1+t)*x", "0.5+0.2*cos(t)", [0.5], [0.03, 0.3]),
}


@pytest.mark.parametrize("name", CLOSED)
def test_it_gives_the_closed_forms_far_into_the_tails(name):
    drift, diffusion, starts, lengths = CLOSED[name]
    model = setModel(drift, diffusion)
    closed = family_of(model).transition(model)
    for length in lengths:
        steps = Steps.of(np.array(starts)[:, None], 0.4, length)
        assert closed.is_closed(NONE, steps)
        quantiles = closed.quantiles(NONE, steps)(TAILS)[..., 0]
        steps, ends = flat(starts, length, quantiles if min(starts) else quantiles.clip(min=1e-9), 0.4)
        assert general(model, steps, ends) == pytest.approx(closed.logpdf(NONE, steps, ends), abs=1e-5)


@pytest.mark.parametrize("name", ["CIR that reflects", "3/2"])
def test_the_distribution_function_and_its_inverse(name):
    model, shares = setModel(*CLOSED[name][:2]), TAILS[1:-1]
    steps = Steps.of([[CLOSED[name][2][-1]]], 0, [0.01, 0.02, 0.7])
    quantiles = family_of(model).transition(model).quantiles(NONE, steps)(shares)
    assert Generated(model).quantiles(NONE, steps)(shares) == pytest.approx(quantiles, rel=2e-3)
    found = Generated(model).cdf(NONE, *flat(steps.states[:, 0], steps.lengths, quantiles[..., 0]))
    assert found.reshape(5, 3) == pytest.approx(np.tile(shares[:, None], 3), rel=1e-4)


@pytest.mark.parametrize("tau", [1e-3, 0.3, 8])
def test_benes_drift(tau):
    steps, ends = flat(0.4, tau, 0.4 + tau**0.5 * np.linspace(-7, 7, 9))
    expected = stats.norm.logpdf(ends[:, 0], 0.4, tau**0.5) + np.log(np.cosh(ends[:, 0]) / np.cosh(0.4)) - tau / 2
    assert general(setModel("tanh(x)", "1"), steps, ends) == pytest.approx(expected, abs=1e-5)


def bang_bang(x0, tau, x):
    """The density of dX = -sign(X) dt + dW."""
    free = stats.norm.pdf(x, x0, tau**0.5) * np.exp(abs(x0) - abs(x) - tau / 2)
    return np.log(free + np.exp(-2 * abs(x)) * stats.norm.sf((abs(x0) + abs(x) - tau) / tau**0.5))


@pytest.mark.parametrize("tau", [1e-4, 0.1, 3])
def test_a_drift_that_leaps(tau):
    steps, ends = flat(np.array([[0], [0.5], [4]]) * tau**0.5, tau, np.linspace(-5, 5, 9) * tau**0.5)
    expected = bang_bang(steps.states[:, 0], tau, ends[:, 0])
    assert general(setModel("-sign(x)", "1"), steps, ends) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("s", "tau"), [(0.05, 3), (0.3, 10)])
def test_a_drift_that_carries_the_paths_far(s, tau):
    """X = sinh(t + s W)."""
    model, law = setModel(f"sqrt(1+x^2)+{s * s / 2}*x", f"{s}*sqrt(1+x^2)"), stats.norm(tau, s * tau**0.5)
    y = law.ppf(stats.norm.cdf([-4, 0, 4]))
    assert general(model, *flat(0.0, tau, np.sinh(y))) == pytest.approx(law.logpdf(y) - np.log(np.cosh(y)), abs=1e-5)


@pytest.mark.parametrize("tau", [50, 1e4])
def test_a_steady_pull_ends_in_a_narrow_law(tau):
    steps, ends = flat(0.4, tau, np.linspace(-8, 8, 9))
    assert general(setModel("-sign(x)", "1"), steps, ends) == pytest.approx(bang_bang(0.4, tau, ends[:, 0]), abs=1e-5)


@pytest.mark.parametrize(("x0", "tau"), [(0, 0.03), (1e-4, 0.03), (1e-4, 1e4)])
def test_a_boundary_at_which_the_formulas_cancel(x0, tau):
    """The logarithm of one plus a square-root process that clings to zero."""
    model = setModel("exp(-x)*(1.05-exp(x))-(exp(x)-1)*exp(-2*x)/2", "sqrt(exp(x)-1)*exp(-x)")
    scale = -np.expm1(-tau) / 4
    law = stats.ncx2(0.2, np.expm1(x0) * np.exp(-tau) / scale + 1e-30, scale=scale)
    for x in np.log1p(law.isf([0.5, 1e-8])):
        assert general(model, *flat(x0, tau, x)) == pytest.approx(law.logpdf(np.expm1(x)) + x, abs=1e-5)


@pytest.mark.parametrize(
    ("drift", "diffusion", "tau"),
    [
        ("cos(3*t)-x", "0.7+0.3*sin(t)", 4),
        ("ifelse(t>1.3, 1, -2*x)", "1+abs(t-0.6)", 1),
        ("100*(t>1)*(t<1.01)", "1", 1),
    ],
)
def test_long_steps_through_seasons_and_switches(drift, diffusion, tau):
    model, times = setModel(drift, diffusion), np.union1d(np.linspace(0.4, 0.4 + tau, 4001), [0.6, 1, 1.01, 1.3])
    middles, widths = (times[1:] + times[:-1]) / 2, np.diff(times)
    (push, at_one), (noise, _) = generator(model).evaluate([np.c_[[0.0, 1]]], [middles], NONE)
    kept = np.exp(((at_one - push) * widths)[::-1].cumsum()[::-1] - (at_one - push) * widths / 2)
    law = stats.norm(push * kept @ widths, np.sqrt(noise * kept**2 @ widths))
    x = law.ppf(TAILS[1:-1])
    assert general(model, *flat(0.0, tau, x, 0.4)) == pytest.approx(law.logpdf(x), abs=1e-5)


def test_differences_follow_a_kink_that_a_parameter_moves():
    steps, ends = flat(0.3, 1.0, np.array([-1, 0.5, 2]))
    nearby = Generated(setModel("-sign(x-c)", "1")).density(np.zeros(1), steps, ends).nearby
    assert nearby(np.array([0.01])) == pytest.approx(bang_bang(0.29, 1.0, ends[:, 0] - 0.01), abs=1e-5)


def test_a_diffusion_that_leaps():
    """In units of each side's own noise, the oscillating Brownian motion is a skew one."""
    x, skew = np.array([-2, -0.1, 0.1, 3]), -1 / 3
    noise = np.where(x > 0, 2, 1)
    skewed = stats.norm.pdf(x / noise - 0.25) + np.sign(x) * skew * stats.norm.pdf(abs(x) / noise + 0.25)
    found = general(setModel("0", "1.5+0.5*sign(x)"), *flat(0.5, 1.0, x))
    assert found == pytest.approx(np.log(skewed / noise), abs=1e-5)


@pytest.mark.parametrize(("a", "b"), [(0.4, 0.7), (3, 5)])
def test_jacobi_between_two_boundaries(a, b):
    x, n = np.array([1e-4, 0.1, 0.5, 0.9, 0.999]), np.arange(60)[:, None]
    nodes, weights = special.roots_jacobi(80, b - 1, a - 1)
    modes = [special.eval_jacobi(n, b - 1, a - 1, at) for at in (2 * x - 1, 2 * 0.3 - 1, nodes)]
    norms = (modes[2] ** 2 @ weights / weights.sum())[:, None]
    series = (modes[0] * modes[1] / norms * np.exp(-n * (n - 1 + a + b) * 0.1)).sum(axis=0)
    model = setModel(f"{a}-{a + b}*x", "sqrt(2*x*(1-x))")
    assert general(model, *flat(0.3, 0.1, x)) == pytest.approx(np.log(series * stats.beta.pdf(x, a, b)), abs=1e-5)


@pytest.mark.parametrize("gamma", [0.3, 0.5, 0.7])
def test_cev_is_absorbed_at_zero(gamma):
    x, order = np.array([0.01, 0.5, 1, 6]), 1 / (2 - 2 * gamma)
    y0, y = 1 / (1 - gamma), x ** (1 - gamma) / (1 - gamma)
    expected = (y0 / y) ** order * y / 2 * np.exp(-((y - y0) ** 2) / 4) * special.ive(order, y * y0 / 2) / x**gamma
    model = setModel("0", f"x^{gamma}")
    assert general(model, *flat(1.0, 2.0, x)) == pytest.approx(np.log(expected), abs=1e-5)
    assert family_of(model).transition(model).logpdf(NONE, *flat(1.0, 2.0, x)) == pytest.approx(
        np.log(expected), abs=1e-5
    )
    absorbed = Generated(model).cdf(NONE, *flat(1.0, 2.0, 1e-9)).item()
    assert absorbed == pytest.approx(special.gammaincc(order, y0**2 / 4), abs=1e-5)


@pytest.mark.parametrize("drift", ["-0.2-x", "0.3*x"])
def test_a_square_root_process_without_a_push_is_absorbed(drift):
    model, (steps, ends) = setModel(drift, "0.7*sqrt(x)"), flat(0.3, 0.8, np.array([1e-4, 0.1, 1, 4]))
    closed = family_of(model).transition(model)
    assert closed.is_closed(NONE, steps)
    assert closed.logpdf(NONE, steps, ends) == pytest.approx(general(model, steps, ends), abs=1e-5)


def test_a_diffusion_in_which_time_and_state_do_not_separate():
    """X = exp(t) sinh(W)."""
    x = np.array([-1.5, 0.3, 2.0])
    expected = stats.norm.logpdf(np.arcsinh(x / np.exp(0.2)), 0, 0.2**0.5) - np.log(x**2 + np.exp(0.4)) / 2
    assert general(setModel("1.5*x", "sqrt(exp(2*t)+x^2)"), *flat(0.0, 0.2, x)) == pytest.approx(expected, abs=1e-5)


def test_a_boundary_that_moves_is_not_trusted():
    assert Generated(setModel("0", "x+t")).density(NONE, *flat(1.0, 1.0, [-0.5, 0.1])).errors.tolist() == [np.inf] * 2


ROOT = setModel("k*(1-x)", "s*sqrt(x)")


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.floats(0.3, 2), st.floats(0.2, 4), st.floats(-4, 1), st.integers(0, 99))
def test_uneven_steps_of_any_square_root_process(s, k, magnitude, seed):
    random, theta, closed = np.random.default_rng(seed), np.array([s, k]), family_of(ROOT).transition(ROOT)
    steps = Steps.of(random.uniform(0.05, 2, (8, 1)), 0, 10**magnitude * random.uniform(0.1, 1, 8))
    ends = closed.quantiles(theta, steps)(random.uniform(0.2, 0.9999, 1))[0].clip(min=1e-8)
    assert general(ROOT, steps, ends, theta) == pytest.approx(closed.logpdf(theta, steps, ends), abs=1e-5)


def test_the_series_has_order_four_and_bounds_its_error():
    theta, misses = np.array([0.8, 2.0]), []
    for tau in (0.04, 0.02):
        steps, ends = flat(1.2, tau, 1.2 + 2 * tau**0.5)
        value, error = series(ROOT, FULL)(theta, steps, ends[:, 0])[:, 0]
        misses.append(abs(value - family_of(ROOT).transition(ROOT).logpdf(theta, steps, ends).item()))
        assert misses[-1] < error
    assert misses[0] / misses[1] > 12


def test_held_covariates_act_as_parameters_of_each_step():
    table = pd.DataFrame({"x": [0.2, 0.9, -0.4, 0.1, 0.3], "push": [0, 1, 1, 0, 2.0]}, [0, 1, 2, 3, 3.001])
    driven = setYuima(setData(table), setModel("c*push-x^3", "1", covariates=["push"]))
    parts = zip(table["x"].iloc[1:], table["x"], np.diff(table.index), table["push"], strict=False)
    each = [transitionDensity(setModel("c-x^3", "1"), x, x0, tau, {"c": 0.7 * push}) for x, x0, tau, push in parts]
    assert logLik(driven, {"c": 0.7}) == pytest.approx(np.log(each).sum(), abs=2e-5)


def test_halving_reaches_a_strong_drift_without_a_mesh():
    model, theta = setModel("k*(1-x)", "s*sqrt(x)"), np.array([0.004, 2.0])
    steps, ends = flat(0.6, 0.15, 1 - 0.4 * np.exp(-0.3) + np.array([-0.002, 0, 0.001]))
    expected = family_of(model).transition(model).logpdf(theta, steps, ends)
    misses = [abs(halved(model, depth, theta, steps, ends[:, 0])[0] - expected).max() for depth in range(4)]
    assert misses[3] < 1e-5 < misses[1] < misses[0] / 8


@pytest.mark.parametrize(("bump", "tau"), [("exp(-(u)^2)/sqrt(pi)", 1), ("1/(2*cosh(u)^2)", 0.01)])
def test_a_narrow_bump_in_the_drift_skews_brownian_motion(bump, tau):
    """In the limit the side that it pushes to has the share (1 + tanh of its area) / 2."""
    x = np.array([-1, 0.4, 1]) * tau**0.5
    model = setModel(f"0.3/1e-7*{bump}".replace("u", "(x-0.001)/1e-7"), "1")
    skew = np.sign(x) * np.tanh(0.3) * stats.norm.pdf(abs(x), -0.3 * tau**0.5, tau**0.5)
    expected = np.log(stats.norm.pdf(x, 0.3 * tau**0.5, tau**0.5) + skew)
    assert general(model, *flat(0.001 + 0.3 * tau**0.5, tau, 0.001 + x)) == pytest.approx(expected, abs=1e-5)


def test_a_kink_that_moves_is_accurate_far_from_it_and_doubted_near():
    steps, ends = flat(np.array([0, 2.02, 2.1]), 0.01, np.array([0.1, 2.05, 2.2]), np.array([1, 2, 2.05]))
    found = Generated(setModel("1-sign(x-t)", "1")).density(NONE, steps, ends)
    misses = abs(found.values - bang_bang(steps.states[:, 0] - steps.times, 0.01, ends[:, 0] - steps.times - 0.01))
    assert max(misses[0], found.errors[0]) < 1e-5
    assert (np.maximum(misses, 1e-5) < found.errors)[1:].all()


@pytest.mark.parametrize("pulse", ["100*exp(-((t-0.037)/1e-4)^2)", "1e-6/(1e-8+(t-0.037)^2)"])
def test_a_pulse_within_a_step_is_not_passed_over_in_silence(pulse):
    errors = Generated(setModel(f"{pulse}-x^3", "1")).density(NONE, *flat(0, 0.05, 0.1, np.array([0, 0.5]))).errors
    assert errors[1] < 1e-5 < errors[0]
