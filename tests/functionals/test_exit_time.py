import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

from pyuima import exitTime, mle, namedModel, plot, qmle, setModel, setPanel, setYuima, simulate, stationaryDensity
from pyuima.errors import FitWarning, InputError

DRIFTING = setModel("m", "s")


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.floats(0.1, 3), st.floats(0.2, 3), st.floats(0.1, 4), st.floats(-4, 4), st.sampled_from([-1, 1]))
def test_a_drifting_walk_passes_by_the_inverse_gaussian_law(m, s, distance, decade, side):
    unit = 10**decade
    barrier = {"upper" if side > 0 else "lower": (5 + side * distance) * unit}
    passage = exitTime(DRIFTING, 5 * unit, **barrier, true_parameter={"m": side * m * unit, "s": s * unit})
    law = stats.invgauss(s**2 / (m * distance), scale=(distance / s) ** 2)
    assert (passage.mean, passage.sd) == pytest.approx((law.mean(), law.std()), rel=1e-7)
    assert passage.p_upper == (side > 0)
    assert passage.survival(law.isf([0.99, 0.5, 0.01])) == pytest.approx([0.99, 0.5, 0.01], abs=2e-6)


@pytest.mark.parametrize(
    ("drift", "noise", "x0", "barriers", "mean", "p_lower", "p_upper"),
    [
        ("0", "1", 1, {"lower": 0, "upper": 4}, 3, 0.75, 0.25),
        ("0", "1", 1, {"lower": 0}, math.inf, 1, 0),
        ("-1", "1", 0, {"upper": 2}, math.inf, 0, math.exp(-4)),
        ("0.1*x", "0.2*x", 1, {"upper": 2}, math.log(2) / 0.08, 0, 1),
        # A share that dwindles never gets to zero, but Wright and Fisher's frequency does.
        ("0", "0.2*x", 1, {"lower": 0, "upper": 2}, math.inf, 0, 0.5),
        ("0", "sqrt(x*(1-x))", 0.5, {"lower": 0, "upper": 1}, 2 * math.log(2), 0.5, 0.5),
        # Squared Bessel processes: zero is not reached, reflects, or absorbs.
        ("3", "2*sqrt(x)", 1, {"lower": 0, "upper": 4}, 1, 0, 1),
        ("0.5", "2*sqrt(x)", 1, {"upper": 4}, 6, 0, 1),
        ("0.5", "2*sqrt(x)", 0, {"upper": 4}, 8, 0, 1),
        ("0", "2*sqrt(x)", 1, {"upper": 4}, math.inf, 0, 0.25),
        ("0", "1", 4, {"lower": 0, "upper": 4}, 0, 0, 1),
    ],
)
def test_every_kind_of_end(drift, noise, x0, barriers, mean, p_lower, p_upper):
    passage = exitTime(setModel(drift, noise), x0, **barriers)
    assert (passage.mean, passage.p_lower, passage.p_upper) == pytest.approx((mean, p_lower, p_upper), rel=1e-6)


@pytest.mark.parametrize("dimension", [0, 0.5, 1.8])
def test_survival_until_a_square_root_process_reaches_zero(dimension):
    passage, times = exitTime(setModel(dimension, "2*sqrt(x)"), 1, lower=0), np.array([0.2, 1, 20])
    assert passage.survival(times) == pytest.approx(special.gammainc(1 - dimension / 2, 0.5 / times), abs=1e-6)


def test_a_deep_well_follows_kramers():
    escape = exitTime(setModel("x-x^3", "0.05"), -1, upper=0)
    assert escape.mean == pytest.approx(np.pi / np.sqrt(2) * np.exp(0.5 / 0.05**2), rel=0.005)
    assert escape.sd == pytest.approx(escape.mean)


def test_the_survival_function_has_the_moments_at_a_kink():
    passage = exitTime(setModel("-sign(x)", "1+x^2/4"), 0.3, -1, 2)
    times = np.linspace(0, 70, 3501)
    chances = passage.survival(times)
    assert integrate.simpson(chances, x=times) == pytest.approx(passage.mean, rel=1e-4)
    assert integrate.simpson(2 * times * chances, x=times) == pytest.approx(passage.mean**2 + passage.sd**2, rel=1e-4)


@pytest.mark.parametrize(
    ("name", "values", "law"),
    [
        ("vasicek", {"kappa": 2, "mu": 1e4, "sigma": 0.02}, stats.norm(1e4, 0.01)),
        ("cir", {"kappa": 1, "mu": 0.1, "sigma": 1}, stats.gamma(0.2, scale=0.5)),
        ("jacobi", {"kappa": 1, "mu": 0.3, "sigma": 0.5}, stats.beta(2.4, 5.6)),
    ],
)
def test_stationary_laws(name, values, law):
    x = np.append(law.ppf([1e-9, 0.1, 0.5, 0.9, 1 - 1e-9]), -1)
    assert stationaryDensity(namedModel(name), x, values) == pytest.approx(law.pdf(x), rel=1e-6)
    whole = stationaryDensity(namedModel(name), true_parameter=values)
    assert (whole.mean, whole.sd) == pytest.approx((law.mean(), law.std()), rel=1e-6)
    assert law.cdf(whole.median) == pytest.approx(0.5, abs=0.005)


def test_a_heavy_tail_has_no_moments():
    cauchy = setModel("0", "sqrt(1+x^2)")
    assert stationaryDensity(cauchy, 30) == pytest.approx(stats.cauchy.pdf(30), rel=1e-7)
    assert np.isnan(stationaryDensity(cauchy).mean)


def test_plots_of_a_fit():
    truth = {"alpha": 1, "beta": 1, "sigma": 0.7}
    fit = qmle(simulate(namedModel("double_well"), true_parameter=truth, xinit=1, n=5000, delta=0.01, seed=1))
    density, wells = plot(stationaryDensity(fit, true_parameter=truth))
    x, heights = wells.lines[0].get_data()
    assert len(density.patches) > 10
    assert np.asarray(heights) == pytest.approx((np.asarray(x) ** 2 - 1) ** 2 / 4, abs=1e-3)
    assert plot(exitTime(fit, -1, upper=0))[1].lines[0].get_ydata()[-1] < 0.05
    assert len(plot(exitTime(setModel("0", "sqrt(x)"), 1, lower=0))) == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: exitTime(setModel("0", "1"), 0), "Give lower or upper"),
        (lambda: exitTime(setModel("0", "1"), 5, 0, 1), "must lie between"),
        (lambda: exitTime(setModel("1", "0"), 0, upper=1), "not zero"),
        (lambda: exitTime(setModel("t", "1"), 0, upper=1), "depend on time"),
        (lambda: exitTime(namedModel("merton"), 0, upper=1), "jump diffusions"),
        (lambda: stationaryDensity(namedModel("heston"), 1), "one equation"),
        (lambda: stationaryDensity(setModel("0", "1"), 1), "no stationary law"),
    ],
)
def test_refusals_name_the_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_an_end_other_than_zero_is_like_zero():
    jacobi = setModel("0.1-0.2*x", "sqrt(x*(1-x))")
    assert stationaryDensity(jacobi, [0.01, 0.6]) == pytest.approx(stats.beta(0.2, 0.2).pdf([0.01, 0.6]), rel=1e-6)
    up, down = exitTime(jacobi, 0.3, upper=0.9), exitTime(jacobi, 0.7, lower=0.1)
    assert (down.mean, down.sd, down.p_lower) == pytest.approx((up.mean, up.sd, 1), rel=1e-6)


def test_a_fit_with_random_effects_says_whose_result_it_gives():
    walks = np.random.default_rng(1).normal(np.linspace(0, 2, 12), 1, (40, 12)).cumsum(axis=0)
    walks -= walks[0]
    fit = mle(setYuima(model=DRIFTING, data=setPanel(pd.DataFrame(walks), delta=1)), random=["m"])
    with pytest.warns(FitWarning, match="subjects differ in 'm'"):
        assert exitTime(fit, 0, upper=1).mean == pytest.approx(1 / fit.coef["m"])
    own = fit.subjects["m"].iloc[-1]
    assert exitTime(fit, 0, upper=1, true_parameter={"m": own}).mean == pytest.approx(1 / own)
