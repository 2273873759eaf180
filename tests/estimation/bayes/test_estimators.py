"""What users give the estimators, and what they get back."""

import pickle
import re
import subprocess
import sys

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats

from pyuima import (
    adaBayes,
    coef,
    confint,
    data,
    logLik,
    lseBayes,
    namedModel,
    plot,
    qmle,
    quasilogl,
    set_seed,
    setData,
    setModel,
    setSampling,
    setYuima,
    simulate,
    summary,
)
from pyuima.errors import ConvergenceWarning, FitWarning, IdentifiabilityWarning, InputError
from pyuima.estimation.bayes import rules

pytestmark = pytest.mark.filterwarnings("ignore::pyuima.errors.DiscretisationWarning")


def run(model, terminal=50, n=2000, **truth):
    return simulate(model, seed=1, xinit=1, true_parameter=truth, sampling=setSampling(Terminal=terminal, n=n))


@pytest.fixture(scope="module")
def obj():
    return run(setModel("a-b*x", "s"), a=1, b=1, s=0.5)


@pytest.fixture(params=["nomcmc", "mcmc"])
def fit(request, obj):
    set_seed(1)
    return adaBayes(obj, prior={"b": "dgamma(z, 2, 2)"}, method=request.param)


def test_the_summary_has_r_layout_and_the_likelihood(obj, fit):
    result = summary(fit)
    lines = result.text.splitlines()
    assert lines[0] == "Maximum likelihood estimation"
    assert lines[lines.index("Coefficients:") + 1].split() == ["Estimate", "Std.", "Error"]
    assert list(result.coef.index) == ["s", "a", "b"]
    assert result.m2logL == approx(-2 * quasilogl(obj, coef(fit))) == -2 * logLik(fit)


def test_a_fit_survives_pickling(fit):
    copy = pickle.loads(pickle.dumps(fit))
    assert copy.draws.equals(fit.draws)
    assert confint(copy).equals(confint(fit))


def test_draws_describe_the_posterior(fit):
    assert fit.draws.shape == (1000, 3)
    assert ((fit.draws.mean() - fit.coef) / fit.errors).to_numpy() == approx(0, abs=0.15)
    assert fit.draws.corr().loc["a", "b"] == approx(fit.covariance[1, 2] / fit.errors[1:].prod(), abs=0.03)
    assert (fit.ess > 600).all()
    assert (fit.rhat < 1.05).all()


def test_draws_of_theta_keep_fixed_values_and_bounds(obj):
    fit = adaBayes(obj, fixed={"a": 1}, lower={"b": 1.1}, method="nomcmc")
    thetas = fit.draws_of_theta(3000, np.random.default_rng(1))
    assert (thetas[:, 1] == 1).all()
    assert thetas[:, 2].min() > 1.1
    assert thetas[:, [0, 2]].std(axis=0) == approx(fit.errors, rel=0.15)
    assert list(coef(fit).index) == ["s", "b", "a"]


def test_the_seed_alone_decides_the_draws(obj):
    def draws(seed):
        set_seed(seed)
        np.random.seed()
        return adaBayes(obj, iteration=333).draws

    assert len(draws(1)) == 333
    assert draws(1).equals(draws(1))
    assert not draws(1).equals(draws(2))


def test_r_tuning_arguments_change_the_chain_but_not_its_target(obj):
    exact, found = adaBayes(obj, method="nomcmc"), []
    for tuning in ({}, {"sd": {"a": 1e-4}}, {"center": {"b": 3}}, {"rho": 0.1}):
        set_seed(1)
        found.append(adaBayes(obj, algorithm="MpCN", path=True, **tuning).estimates)
    assert len(np.unique(found, axis=0)) == 4
    assert (found - exact.estimates) / exact.errors == approx(0, abs=0.15)


def test_a_short_chain_warns(obj):
    with pytest.warns(ConvergenceWarning, match="The chain is poor"):
        assert "Note: The chain is poor" in str(adaBayes(obj, mcmc=30))


def test_an_integral_that_fails_warns(obj, monkeypatch):
    monkeypatch.setattr(rules, "ORDERS", (2, 3))
    for name in ("by_cubature", "by_nquad"):
        monkeypatch.setattr(rules, name, lambda parts, dimension, tolerance: np.ones((2, 3)))
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        adaBayes(obj, fixed={"a": 1, "s": 0.5}, lower={"b": 1}, method="nomcmc")


@pytest.mark.filterwarnings("ignore:\\s*ArviZ is undergoing:FutureWarning")
def test_arviz_gets_the_walkers_as_chains(fit):
    arviz = pytest.importorskip("arviz")
    posterior = fit.to_arviz().posterior
    assert posterior["a"].shape == (20, 50)
    assert float(arviz.rhat(posterior["a"].values, method="split")) == approx(fit.rhat["a"])
    assert min(float(arviz.ess(posterior["a"].values, method="mean")), 1000) == approx(fit.ess["a"], rel=0.1)
    assert set(arviz.summary(fit.to_arviz()).index) == set(fit.names)


def test_the_plot_has_each_parameter(fit):
    axes = plot(fit)
    assert [ax.get_xlabel() for ax in axes if ax.get_xlabel() != "draw"] == fit.names
    assert len(axes) == (6 if "Draws" in str(fit) else 3)
    with pytest.raises(InputError, match="axes in ax"):
        plot(fit, ax=axes[0])


@pytest.mark.parametrize(
    "model",
    [
        setModel("0", "sqrt(a^2+b^2*x^2)"),
        setModel("0", "a+b*sin(x)/2"),
        setModel(["0", "0"], [["a", "0"], ["b", "1"]], state_variable=["x", "y"]),
    ],
)
def test_a_sign_that_the_model_ignores_is_that_of_the_start(model):
    short = run(model, 10, 30, a=1, b=1)
    for sign in (1, -1):
        start = {"a": sign, "b": sign}
        fit = adaBayes(short, start, lower={"a": -5, "b": -5}, upper={"a": 5, "b": 5}, method="nomcmc")
        assert fit.coef["a"] * sign > 0.5
        assert fit.coef["a"] == approx(qmle(short, start).coef["a"], abs=1.5 * fit.errors[0])


def test_signs_that_cancel_do_not_cancel_in_the_mean():
    short = run(setModel("-a*tanh(k*x)", "1"), 20, 400, a=2, k=2)
    fit = adaBayes(short, {"a": 1, "k": 1}, lower={"a": -5, "k": -5}, upper={"a": 5, "k": 5})
    assert (fit.draws > 0).all().any()
    assert (fit.coef > 1).all()


@pytest.mark.parametrize("name", ["vasicek", "cir", "ckls"])
def test_an_improper_posterior_gets_the_bounds_that_its_warning_names(name):
    rates = setYuima(setData(data("TBill"), unit="years"), namedModel(name))
    with pytest.warns(IdentifiabilityWarning, match="hardly limit 'mu'") as caught:
        fit = adaBayes(rates, method="nomcmc")
    lower, upper = (
        {"mu": float(bound)}
        for bound in sorted(
            re.findall(r"at (?:least|most) (-?[.\d]*\d)", str(caught.pop(IdentifiabilityWarning).message)), key=float
        )
    )
    assert fit.estimates == approx(adaBayes(rates, lower=lower, upper=upper, method="nomcmc").estimates)
    assert (fit.estimates - qmle(rates).estimates) / fit.errors == approx(0, abs=1)
    assert adaBayes(rates, prior={"mu": "dnorm(z, 5, 2)"}, method="nomcmc").errors[-1] < 2.5


def test_a_ridge_is_closed_also_beyond_values_that_are_undefined():
    rates = setYuima(setData(data("TBill"), delta=0.25), namedModel("cir"))
    with pytest.warns(IdentifiabilityWarning, match="at least .* and at most"):
        adaBayes(rates, moments="exact", fixed={"sigma": 0.63}, mcmc=300)


def test_the_sampler_finds_both_lobes_of_an_hourglass():
    """A rising series fits a high level that attracts, and a low one that repels."""
    prices = setYuima(setData(data("SPX500"), delta=1 / 252), namedModel("vasicek"))
    box = {"lower": {"mu": -360}, "upper": {"mu": 4820}}
    exact = adaBayes(prices, method="nomcmc", **box)
    for seed in range(4):
        set_seed(seed)
        assert (adaBayes(prices, **box).estimates - exact.estimates) / exact.errors == approx(0, abs=0.14)


def test_a_mean_off_a_curved_ridge_is_doubted():
    prices = data("SPX500")
    with pytest.warns(FitWarning, match="mean is itself an unlikely value"):
        adaBayes(setYuima(setData(prices, delta=1), namedModel("cev")), upper={"sigma": 0.5}, method="nomcmc")
    assert not adaBayes(setYuima(setData(prices / 1700, delta=1), namedModel("cev")), method="nomcmc").doubts


@pytest.mark.parametrize(("diffusion", "is_smooth"), [("s*x^g", True), ("s+abs(x-g)/9", False)])
def test_sums_are_interpolated_only_where_that_is_exact(diffusion, is_smooth):
    fit = qmle(run(setModel("1-x", diffusion), 50, 5000, s=0.3, g=0.9), {"s": 0.3, "g": 0.9})
    quick = fit.contrast.values_within(fit.theta - 3 * fit.errors, fit.theta + 3 * fit.errors)
    thetas = fit.theta + np.random.default_rng(0).uniform(-5, 5, (50, 2)) * fit.errors
    assert (quick is not None) == is_smooth
    assert quick is None or quick(thetas) == approx([fit.contrast.value(theta) for theta in thetas], abs=1e-7)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"prior": {"b": "dunif(z, 6, 7)"}, "upper": {"b": 5}}, "prior of 'b'.*no mass"),
        ({"prior": {"b": "dgamma(z, 1, 1)"}, "upper": {"b": 0}}, "prior of 'b'.*no mass"),
        ({"prior": {"b": "dnorm(z, 100, 0.1)"}, "upper": {"b": 5}}, "prior of 'b'.*no mass"),
        ({"prior": {"b": "dnorm(z, 0, -1)"}}, "prior of 'b'.*sd"),
        ({"prior": {"b": "dnorm(z, m, 1)"}}, "numbers in place of 'm'"),
        ({"prior": {"b": "dnrom(z, 0, 1)"}}, "prior of 'b'"),
        ({"prior": {"b": stats.poisson(2)}}, "not a density"),
        ({"prior": {"b": {"measure_type": "CP", "df": "dnorm(z)"}}}, "measure_type"),
        ({"prior": {"b": 3}}, "prior of 'b'"),
        ({"prior": {"c": "dnorm(z)"}}, "prior has 'c'"),
        ({"prior": "dnorm(z)"}, "by name"),
        ({"method": "gibbs"}, "'mcmc', 'nomcmc'"),
        ({"algorithm": "NUTS"}, "'randomwalk', 'MpCN'"),
        ({"moments": "third"}, "'euler', 'exact'"),
        ({"mcmc": 0}, "mcmc must"),
        ({"mcmc": 1e12}, "mcmc is at most"),
        ({"rate": 0}, "rate must"),
        ({"rate": 0.1}, "keeps 2"),
        ({"rho": 1}, "rho must"),
        ({"sd": {"a": 0}}, "sd gives 0"),
        ({"fixed": {"a": 1, "b": 1, "s": 1}}, "nothing to estimate"),
    ],
)
def test_bad_input_names_its_culprit(obj, arguments, message):
    with pytest.raises(InputError, match=message):
        adaBayes(obj, **arguments)


@pytest.mark.parametrize("estimator", [adaBayes, lseBayes])
def test_cubature_refuses_many_parameters(estimator):
    model = setModel("+".join(f"a{j}*sin({j}*t)" for j in range(1, 7)), "1")
    with pytest.raises(InputError, match=r'at most 5.*method="mcmc"'):
        estimator(run(model, **dict.fromkeys(model.names, 0)), method="nomcmc")


def test_cubature_imports_nothing_slow():
    script = """
import sys
from pyuima import *
obj = simulate(setModel("-k*x", "s"), seed=1, true_parameter=dict(k=1, s=1), sampling=setSampling(Terminal=50, n=5000))
summary(adaBayes(obj, prior=dict(k="dnorm(z, 1, 1)"), lower=dict(s=0.1), method="nomcmc", rcpp=True))
assert not {"scipy.stats", "scipy.integrate", "emcee", "numba", "matplotlib"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr == ""


def test_a_level_that_nothing_reverts_to_is_refused():
    trend = setData(np.random.default_rng(3).normal(0.05, size=500).cumsum(), delta=1)
    with pytest.raises(InputError, match=r"do not determine .*'mu'"):
        adaBayes(setYuima(trend, namedModel("vasicek")), lower={"kappa": 0})


@pytest.mark.filterwarnings("ignore::pyuima.errors.DiscretisationWarning")
def test_an_interval_takes_in_the_bias_of_a_long_step_unless_the_prior_decides():
    truth = {"k": 1, "s": 1}
    path = simulate(setModel("-k*x", "s"), seed=1, true_parameter=truth, n=20_000, delta=0.08, method="exact")
    flat, tight = (adaBayes(path, prior=prior, method="nomcmc") for prior in (None, {"s": "dnorm(z, 0.9, 1e-4)"}))
    assert flat.coef["s"] + 4 * flat.errors[0] < 1 < confint(flat).iloc[0, 1]
    assert confint(tight).iloc[0].tolist() == approx([0.9, 0.9], abs=5e-4)


def test_the_intervals_of_least_squares_are_no_narrower_for_a_larger_unit():
    path = simulate(setModel("-k*x", "s"), seed=1, true_parameter={"k": 1, "s": 5}, Terminal=200, n=5000)
    fit = lseBayes(path, method="nomcmc")
    assert (np.ptp(confint(fit).to_numpy(), axis=1) > 3.7 * qmle(path).errors).all()
    assert (fit.errors < qmle(path).errors / 3).all()


@pytest.mark.filterwarnings("ignore::pyuima.errors.PyuimaWarning")
def test_a_flat_prior_does_not_make_a_random_walk_revert():
    walk = simulate(setModel("0", "1"), seed=3, Terminal=5, n=500).data
    model, limits = setModel("k*(m-x)", "s"), {"lower": {"k": 0, "m": -9, "s": 0}, "upper": {"k": 30, "m": 9, "s": 9}}
    set_seed(1)
    fit = adaBayes(setYuima(walk, model), **limits)
    assert confint(fit).loc["k"].iloc[0] == 0 < fit.draws["k"].quantile(0.025)
