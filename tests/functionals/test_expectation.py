import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

from pyuima import expectation, namedModel, qmle, setModel, simulate, transitionDensity
from pyuima.errors import ConvergenceWarning, InputError, ModelError

SHARE = setModel("r*x", "s*x")
HESTON = {"mu": 0.03, "kappa": 2, "theta": 0.05, "xi": 0.4, "rho": -0.6}


def black_scholes(x, strike, r, s, tau):
    d = (np.log(x / strike) + (r + s * s / 2) * tau) / (s * np.sqrt(tau))
    return x * stats.norm.cdf(d) - strike * np.exp(-r * tau) * stats.norm.cdf(d - s * np.sqrt(tau))


def cir_bond(x, kappa, mu, sigma, tau):
    root = math.hypot(kappa, math.sqrt(2) * sigma)
    growth = np.expm1(root * tau)
    divisor = (root + kappa) * growth + 2 * root
    factor = (2 * root * np.exp((kappa + root) * tau / 2) / divisor) ** (2 * kappa * mu / sigma**2)
    return factor * np.exp(-2 * growth / divisor * x)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(
    st.floats(-3, 4), st.floats(-2, 2), st.floats(-0.02, 0.1), st.floats(0.05, 0.6), st.floats(0.004, 4),
    st.sampled_from(["backward", "transform"]),
)  # fmt: skip
def test_calls_at_any_scale_are_black_and_scholes(decade, moneyness, r, s, tau, method):
    x = 10**decade
    strike = x * math.exp(moneyness * s * math.sqrt(tau))
    call = expectation(SHARE, "max(x-K, 0)", x, tau, {"r": r, "s": s, "K": strike}, "r", method=method)
    assert call.value == pytest.approx(black_scholes(x, strike, r, s, tau), rel=1e-6)


@pytest.mark.parametrize("method", ["backward", "transform"])
def test_greeks_at_the_money_with_the_strike_as_a_parameter(method):
    call = expectation(SHARE, "max(x-K, 0)", 100, 2, {"r": 0.03, "s": 0.25, "K": 100}, "r", method=method)
    point = {"x": 100, "strike": 100, "r": 0.03, "s": 0.25, "tau": 2}
    for label, name in {"x": "x", "K": "strike", "r": "r", "s": "s", "tau": "tau"}.items():
        up, down = (black_scholes(**point | {name: point[name] * (1 + side * 1e-6)}) for side in (1, -1))
        assert call.derivatives[label] == pytest.approx((up - down) / (2e-6 * point[name]), rel=1e-5)
    spread = 0.25 * math.sqrt(2)
    assert call.second_derivatives["x"] == pytest.approx(
        stats.norm.pdf(0.06 / spread + spread / 2) / (100 * spread), 1e-4
    )
    assert pickle.loads(pickle.dumps(call)).derivatives.equals(call.derivatives)


@pytest.mark.parametrize(("method", "accuracy"), [("backward", 3e-5), ("transform", 1e-8)])
@pytest.mark.parametrize(("x", "sigma"), [(0.03, 0.1), (0.0, 0.1), (0.03, 0.5)])
def test_bonds_in_any_order_and_where_the_rate_reaches_zero(method, accuracy, x, sigma):
    taus = np.array([10, 0.25, 30, 10])
    bonds = expectation(namedModel("cir"), "1", x, taus, {"kappa": 0.3, "mu": 0.05, "sigma": sigma}, "x", method=method)
    assert bonds.value.to_numpy() == pytest.approx(cir_bond(x, 0.3, 0.05, sigma, taus), rel=accuracy)
    assert bonds.value.index.tolist() == taus.tolist()


def test_a_slope_at_the_end_of_the_state_space_is_taken_to_one_side():
    bond = expectation(namedModel("cir"), "1", 0, [5], {"kappa": 0.3, "mu": 0.05, "sigma": 0.1}, "x")
    slope = (cir_bond(1e-8, 0.3, 0.05, 0.1, 5) - cir_bond(0, 0.3, 0.05, 0.1, 5)) / 1e-8
    assert bond.derivatives.loc[5, "x"] == pytest.approx(slope, rel=1e-5)


def test_independent_factors_multiply_their_bonds():
    factors = setModel(
        ["0.3*(0.02-x)", "1.5*(0.01-y)", "0.1*(0.03-z)"],
        [["0.1*sqrt(x)", 0, 0], [0, "0.2*sqrt(y)", 0], [0, 0, "0.05*sqrt(z)"]],
        solve_variable=["x", "y", "z"],
    )
    true = cir_bond(0.01, 0.3, 0.02, 0.1, 7) * cir_bond(0.02, 1.5, 0.01, 0.2, 7) * cir_bond(0.03, 0.1, 0.03, 0.05, 7)
    start = {"z": 0.03, "x": 0.01, "y": 0.02}
    bond = expectation(factors, "1", start, 7, discount="x+y+z")
    assert (bond.method, bond.value) == ("transform", pytest.approx(true, rel=1e-8))
    drawn = expectation(factors, "1", start, 7, discount="x+y+z", method="simulation", nsim=2000, seed=1)
    assert abs(drawn.value - true) < 4 * drawn.error < 0.005


def test_the_grid_and_the_transform_agree_on_heston():
    exact, grid = (
        expectation(namedModel("heston"), "max(95-s, 0)", [100, 0.06], 0.5, HESTON, "mu", method=method, tolerance=1e-3)
        for method in ("transform", "backward")
    )
    assert abs(grid.value - exact.value) < grid.error < 1e-3 * exact.value
    assert (abs(grid.derivatives - exact.derivatives) < grid.derivative_errors).all()
    assert (grid.derivative_errors < 0.1 * abs(exact.derivatives)).all()


def test_an_exchange_option_is_margrabes():
    pair = setModel(["0.03*x", "0.03*y"], [["0.2*x", 0], ["0.15*y", "0.2*y"]], solve_variable=["x", "y"])
    option = expectation(pair, "max(x-y, 0)", [100, 95], 1, discount=0.03)
    assert option.method == "backward"
    assert option.value == pytest.approx(black_scholes(100, 95, 0, math.hypot(0.05, 0.2), 1), rel=1e-4)


@pytest.mark.parametrize("method", ["backward", "transform"])
def test_coefficients_that_depend_on_time(method):
    call = expectation(setModel("0.05*t*x", "0.1*t*x"), "max(x-100, 0)", 100, 1, discount="0.05*t", t0=2, method=method)
    assert call.value == pytest.approx(black_scholes(100, 100, 0.125, 0.1 * math.sqrt(19 / 3), 1), rel=1e-6)


@pytest.mark.parametrize("method", ["backward", "transform"])
def test_a_volatility_that_switches(method):
    call = expectation(setModel("0", "ifelse(t < 0.37, 0.1, 0.3)*x"), "max(x-100, 0)", 100, 1, method=method)
    assert call.value == pytest.approx(black_scholes(100, 100, 0, math.sqrt(0.0604), 1), rel=1e-6)


def test_a_day_of_high_volatility_is_not_missed():
    event = setModel("0", "ifelse(abs(t-0.41) < 0.002, 1, 0.2)*x")
    call = expectation(event, "max(x-100, 0)", 100, 1, method="transform")
    assert call.value == pytest.approx(black_scholes(100, 100, 0, math.sqrt(0.04384), 1), rel=1e-6)


@pytest.mark.parametrize("payoff", ["abs(x-1) < 0.001", "x > 0.999 & x < 1.001"])
def test_a_narrow_payoff_is_not_missed(payoff):
    chance = expectation(setModel("0", "1"), payoff, 0, 1).value
    assert chance == pytest.approx(stats.norm.cdf(1.001) - stats.norm.cdf(0.999), rel=1e-5)


@pytest.mark.parametrize(("r", "s", "tau"), [(0.226, 0.039, 17.9), (0.174, 0.015, 9.21), (0.15, 0.023, 19.8)])
def test_a_strong_drift_does_not_hide_the_error_of_a_grid(r, s, tau):
    strike = 100 * math.exp((r - s * s / 2) * tau + 0.5 * s * math.sqrt(tau))
    digital = expectation(SHARE, "x > K", 100, tau, {"r": r, "s": s, "K": strike}, method="backward", tolerance=1e-3)
    assert abs(digital.value - stats.norm.sf(0.5)) < digital.error < 1e-3


def test_a_grid_reaches_past_the_end_of_a_strong_drift():
    mean, sd = 1 - 2.4 * math.exp(-0.5), 0.01 * math.sqrt(-math.expm1(-1) / 2)
    call = expectation(setModel("1-x", "0.01"), "max(x-K, 0)", -1.4, 0.5, {"K": mean}, method="backward")
    assert call.value == pytest.approx(sd / math.sqrt(2 * math.pi), rel=1e-4)


@pytest.mark.parametrize("tau", [0.05, 1])
def test_noise_that_outgrows_the_state_loses_its_mean(tau):
    """One over a Bessel process in three dimensions is a local martingale, but no martingale."""
    mean = expectation(setModel("0", "x^2"), "x", 1, tau)
    assert abs(mean.value - math.erf((2 * tau) ** -0.5)) < mean.error < 1e-6


def test_a_payoff_counts_the_paths_that_a_boundary_absorbs():
    alive = expectation(setModel("0", "0.6*sqrt(x)"), "x > 0", 1, 4)
    assert alive.value == pytest.approx(-math.expm1(-2 / 1.44), abs=1e-5)
    assert expectation(setModel("0", "sqrt(x*(1-x))"), "x >= 1", 0.3, 40).value == pytest.approx(0.3, abs=1e-5)
    assert expectation(setModel("0", "3*x"), "1", 1, 4, lower=0).value == pytest.approx(1, abs=1e-6)


def test_what_lies_closer_to_a_boundary_than_the_grid_is_in_the_error():
    scale = 0.25 * -math.expm1(-0.6) / 1.2
    true = stats.ncx2(0.24, 0.03 * math.exp(-0.6) / scale, scale=scale).expect(np.sqrt)
    root = expectation(setModel("0.3*(0.05-x)", "0.5*sqrt(x)"), "sqrt(x)", 0.03, 2)
    assert abs(root.value - true) < root.error < 1e-4


@pytest.mark.parametrize(
    ("payoff", "method", "true"),
    [
        ("exp(8*x)", "auto", math.exp(32)),
        ("floor(x+0.3)", "auto", -0.2),
        ("1000*exp(-1e6*(x-0.7)^2)", "auto", 0.55345578),
        ("1000*exp(-1e6*(x-0.7)^2)", "backward", 0.55345578),
    ],
)
def test_payoffs_that_are_steep_stepped_or_narrow(payoff, method, true):
    assert expectation(setModel("0", "1"), payoff, 0, 1, method=method).value == pytest.approx(true, rel=1e-5)


def test_a_simulation_that_never_meets_the_payoff_says_so():
    with pytest.warns(ConvergenceWarning, match="too rare"):
        expectation(setModel("0", "1"), "x > 7", 0, 1, method="simulation", nsim=400, seed=1)


def jumpy(drift, diffusion, move, intensity, df):
    return setModel(drift, diffusion, jump_coeff=move, measure={"intensity": intensity, "df": df})


def test_a_short_rate_with_jumps_has_an_affine_bond():
    def price(tau):
        def rate(s):
            b = -math.expm1(-0.2 * s) / 0.2
            return -0.03 * math.exp(-0.2 * s) - 0.01 * b + 5e-5 * b**2 - b / (100 + b)

        return math.exp(integrate.quad(rate, 0, tau)[0])

    bonds = expectation(jumpy("0.01-0.2*x", "0.01", "1", "1", "dexp(z, 100)"), "1", 0.03, [1, 5, 30], discount="x")
    assert bonds.value.to_numpy() == pytest.approx([price(1), price(5), price(30)], rel=1e-7)


@pytest.mark.parametrize("df", ["dexp(z, 2)", "dgamma(z, 2, 2)", "dgamma(z, 0.5, 2)", "dcauchy(z, 0, 0.01)"])
def test_a_transform_is_not_carried_past_its_pole(df):
    with pytest.raises(ModelError, match="infinite"):
        expectation(jumpy("-0.2*x", "0.01", "-1", "1", df), "1", 0.03, 10, discount="x", method="transform")


@pytest.mark.parametrize(
    "parts",
    [
        ("2*(1-x)", "0.3*sqrt(x)", "1", "3", "dexp(z, 4)"),
        ("cos(3*t)-x", "0.3", "1+t", "2*(t>0.4)", "dunif(z, -1, 1)"),
    ],
)
def test_the_transform_of_jumps_that_decay_agrees_with_the_density(parts):
    x, weights = np.polynomial.legendre.leggauss(20)
    chance = expectation(model := jumpy(*parts), "abs(x-1) < 0.3", 1, 0.5, method="transform")
    assert chance.value == pytest.approx(0.3 * transitionDensity(model, 1 + 0.3 * x, 1, 0.5) @ weights, rel=1e-5)


def test_a_rare_jump_is_not_missed():
    model = setModel("0", "0.1", jump_coeff="1", measure={"intensity": "0.1", "df": "dnorm(z, -1, 0.05)"})
    assert expectation(model, "x < -0.5", 0, 1 / 252).value == pytest.approx(-np.expm1(-0.1 / 252), rel=1e-4)


def test_a_long_call_with_heavy_tails_keeps_parity():
    values = {"mu": 0, "kappa": 1, "theta": 0.09, "xi": 0.8, "rho": -0.7}
    call, put = (
        expectation(namedModel("heston"), payoff, [100, 0.09], 10, values, tolerance=1e-4)
        for payoff in ("max(s-110, 0)", "max(110-s, 0)")
    )
    assert (call.method, call.value - put.value) == ("transform", pytest.approx(-10, abs=0.005))


def test_a_barrier_and_a_digital_payoff():
    values = {"r": 0.05, "s": 0.2}
    out = expectation(SHARE, "max(x-100, 0)", 100, 1, values, "r", lower=90).value
    reflected = 0.9**1.5 * black_scholes(81, 100, 0.05, 0.2, 1)
    assert out == pytest.approx(black_scholes(100, 100, 0.05, 0.2, 1) - reflected, rel=1e-7)
    digital = expectation(SHARE, "x > 105", 100, 1, values).value
    assert digital == pytest.approx(stats.norm.cdf((np.log(100 / 105) + 0.03) / 0.2), rel=1e-7)


def test_feynman_and_kac_for_models_that_are_not_affine():
    # Cameron and Martin's formula, and the second moment of a double well long after its start.
    assert expectation(setModel("0", "1"), "1", 0, 2, discount="x^2/2").value == pytest.approx(np.cosh(2) ** -0.5, 1e-7)
    mass, square = (integrate.quad(lambda x, k: x**k * np.exp(x**2 - x**4 / 2), -6, 6, (k,))[0] for k in (0, 2))
    assert expectation(setModel("x-x^3", "1"), "x^2", 0.3, 50).value == pytest.approx(square / mass, rel=1e-6)


@pytest.mark.parametrize(
    ("coefficient", "jump", "method"),
    [("1", "z", "transform"), ("x*(exp(z)-1)", "", "transform"), ("1", "z", "simulation")],
)
def test_a_call_with_jumps_is_mertons(coefficient, jump, method):
    measure = {"intensity": "1.5", "df": "dnorm(z, -0.1, 0.2)"}
    drift, noise, price, x0 = ("-0.02", "0.2", "exp(x)", math.log(100)) if jump else ("0", "0.2*x", "x", 100)
    model = setModel(drift, noise, jump_coeff=coefficient, measure=measure, measure_type="CP")
    call = expectation(model, f"max({price}-100, 0)", x0, 1, method=method, nsim=40_000, seed=1)
    n = np.arange(40)
    true = stats.poisson.pmf(n, 1.5) @ black_scholes(100 * np.exp(-0.08 * n), 100, 0, np.sqrt(0.04 + 0.04 * n), 1)
    assert call.value == pytest.approx(true, abs=4 * call.error + 1e-7)
    assert call.error < (0.3 if method == "simulation" else 1e-5)


def test_a_simulation_states_the_errors_of_its_derivatives():
    drawn, exact = (
        expectation(SHARE, "max(x-100, 0)", 100, 1, {"r": 0.05, "s": 0.2}, "r", method=method, nsim=4000, seed=3)
        for method in ("simulation", "backward")
    )
    assert (abs(drawn.derivatives - exact.derivatives) < 4 * drawn.derivative_errors + 0.003 * exact.derivatives).all()
    assert (drawn.derivative_errors < 0.05 * exact.derivatives).all()


def test_a_fit_is_overruled_only_where_it_is_told():
    fit = qmle(simulate(SHARE, true_parameter={"r": 0.1, "s": 0.2}, xinit=100, n=500, seed=1))
    call = expectation(fit, "max(x-K, 0)", 100, 1, {"r": 0.02, "K": 90}, "r")
    assert call.value == pytest.approx(black_scholes(100, 90, 0.02, fit.coef["s"], 1), rel=1e-7)
    with pytest.raises(InputError, match="'rate'"):
        expectation(fit, "x", 100, 1, {"rate": 0.02})
    told, whole = (
        simulate(fit, seed=1, true_parameter=given) for given in ({"r": 0.0}, {"r": 0.0, "s": fit.coef["s"]})
    )
    assert np.array_equal(told.data.observations.values, whole.data.observations.values)


def test_an_infinite_expectation_does_not_pass_in_silence():
    with pytest.warns(ConvergenceWarning, match="may be infinite"):
        expectation(setModel("0", "1"), "exp(x^2)", 0, 1, nsim=4000, seed=1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"payoff": "max(S-1, 0)"}, "no value for 'S'.*states are 'x'"),
        ({"payoff": "log(-x)"}, "undefined"),
        ({"x0": [1, 2]}, "x0 needs one number"),
        ({"x0": -1}, "undefined at x0"),
        ({"tau": [1, 0]}, "tau must be"),
        ({"lower": 2}, "must lie between"),
        ({"method": "tree"}, "'backward'"),
        ({"method": "transform", "discount": "x^2"}, "affine"),
        ({"object": "cir"}, "must be a model"),
        ({"object": setModel("0", "1", hurst=0.7)}, "fractional"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        expectation(**{"object": setModel("1-x", "sqrt(x)"), "payoff": "x", "x0": 1, "tau": 1, "nsim": 200} | changes)
