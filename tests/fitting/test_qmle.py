import math
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyuima import (
    AIC,
    coef,
    confint,
    qmle,
    quasilogl,
    setData,
    setModel,
    setSampling,
    setYuima,
    simulate,
    summary,
    vcov,
)
from pyuima.errors import BoundaryWarning, FitWarning, IdentifiabilityWarning, InputError

VASICEK = setModel("kappa*(level-x)", "sigma")


def simulated(model, truth, xinit=1, n=1000, delta=0.01, seed=1):
    return simulate(model, seed=seed, xinit=xinit, true_parameter=truth, sampling=setSampling(n=n, delta=delta))


def with_model(data, drift="kappa*(level-x)", diffusion="sigma", delta=0.01):
    return setYuima(setData(data, delta=delta), setModel(drift, diffusion))


PATH = simulated(VASICEK, {"kappa": 2, "level": 1, "sigma": 0.3})
X = PATH.data.original_data.to_numpy()


def regression(x, h):
    """The Vasicek estimates in closed form: sigma, kappa, level."""
    slope, intercept = np.polyfit(x[:-1], np.diff(x), 1)
    return np.std(np.diff(x) - slope * x[:-1]) / math.sqrt(h), -slope / h, -intercept / slope


def test_the_joint_fit_is_the_regression():
    fit = qmle(PATH, joint=True)
    np.testing.assert_allclose(coef(fit), regression(X, 0.01), rtol=1e-9)
    assert vcov(fit).loc["sigma", "sigma"] == pytest.approx(coef(fit)["sigma"] ** 2 / 2000, rel=1e-4)
    assert fit.loglik == pytest.approx(quasilogl(PATH, coef(fit)), abs=1e-8)


def test_the_first_stage_takes_the_drift_as_zero():
    fit = qmle(PATH)
    assert coef(fit)["sigma"] == pytest.approx(math.sqrt(np.mean(np.diff(X) ** 2) / 0.01), rel=1e-10)
    assert vcov(fit).loc["sigma", "kappa"] == 0


@given(st.floats(-9, 9), st.floats(-7, 7), st.floats(-3, 3), st.floats(-3, 3))
def test_units_and_starts_do_not_matter(size, pace, first, second):
    c, k = 10**size, 10**pace
    start = {"kappa": 10**first, "level": math.copysign(10**second, first), "sigma": 10**second}
    fit, plain = qmle(with_model(X * c, delta=0.01 * k), start=start, joint=True), qmle(PATH, joint=True)
    units = [c / math.sqrt(k), 1 / k, c]
    np.testing.assert_allclose(fit.estimates / units, plain.estimates, rtol=1e-6)
    np.testing.assert_allclose(fit.errors / units, plain.errors, rtol=1e-4)


@given(st.permutations(["h", "data", "dL", "beta", "lambda", "E", "I", "T", "np", "n", "step", "scale", "theta.1"]))
def test_names_do_not_matter(names):
    fit = qmle(with_model(X, "{}*({}-x)".format(*names), names[2]), joint=True)
    np.testing.assert_allclose(coef(fit), regression(X, 0.01), rtol=1e-8)


HARD = [
    ("-k*x", "log(s+c*x^2)", {"k": 1, "s": 1.5, "c": 0.8}, 1),
    ("kappa*(level-x)", "sigma", {"kappa": 2, "level": 1e6, "sigma": 0.3}, 1e6),
    ("kappa*(level-x)", "sigma", {"kappa": 2, "level": 1, "sigma": 1e-7}, 3),
    ("kappa*(level-x)", "s*x^g", {"kappa": 0.5, "level": 0.05, "s": 0.3, "g": 0.8}, 0.05),
    ("r*x*(1-x/K)", "s*x", {"r": 1, "K": 500, "s": 0.2}, 100),
    ("a*x-b*x^3", "exp(s0+s1*sin(x))", {"a": 1, "b": 1, "s0": -0.5, "s1": 0.3}, 1),
    ("-pull*(x-c)/sqrt(1+(x-c)^2)", "s", {"pull": 2, "c": 50, "s": 0.9}, 50),
    ("amp*sin(w*t)-b*x", "s", {"amp": 3, "w": 7, "b": 1, "s": 0.5}, 1),
    (["-a*x1", "-b*x2"], [["s1", "m"], ["m", "s2*sqrt(1+x1^2)"]], {"a": 1, "b": 1, "s1": 1, "m": 0.3, "s2": 1}, 0),
]


@pytest.mark.parametrize(("drift", "diffusion", "truth", "xinit"), HARD)
def test_poor_and_absent_starts_reach_the_optimum(drift, diffusion, truth, xinit):
    path = simulated(setModel(drift, diffusion), truth, xinit, n=2000)
    best, random = qmle(path, start=truth, joint=True), np.random.default_rng(0)
    assert (abs(best.coef - pd.Series(truth))[best.names] < 4 * best.errors).all()
    scattered = ({name: value * 10 ** random.uniform(-2, 2) for name, value in truth.items()} for _ in range(3))
    for start in (None, dict.fromkeys(truth, 0), dict.fromkeys(truth, 1), *scattered):
        assert qmle(path, start=start, joint=True).loglik == pytest.approx(best.loglik, abs=1e-4)


def test_a_long_series_reaches_a_zero_of_the_score():
    path = simulated(setModel("a-b*x", "s*x^g"), {"a": 3, "b": 3, "s": 0.3, "g": 0.7}, n=80_000)
    fit = qmle(path, joint=True)
    assert abs(fit.contrast.scores(fit.theta, fit.problem.free).sum(axis=1) * fit.errors).max() < 1e-5


def test_intervals_cover():
    model, truth = setModel("a-b*x", "s*x^g"), pd.Series({"s": 0.3, "g": 0.7, "a": 2, "b": 2})
    covered = []
    for seed in range(300):
        lower, upper = confint(qmle(simulated(model, truth, n=4000, delta=0.05, seed=seed), joint=True)).T.to_numpy()
        covered.append((lower < truth) & (truth < upper))
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=3.5 * math.sqrt(0.95 * 0.05 / 300))


@pytest.mark.parametrize(
    ("drift", "truth", "xinit", "n", "expected"),
    [("a*t", 2, 0, 500, 2.00893), ("-a*max(x,0)", 1, 5, 300, 0.90167)],
)
def test_time_and_max_act_point_by_point(drift, truth, xinit, n, expected):
    path = simulated(setModel(drift, "s"), {"a": truth, "s": 0.5}, xinit, n)
    assert coef(qmle(path, joint=True, rcpp=True))["a"] == pytest.approx(expected, abs=1e-5)


def test_a_scale_keeps_the_sign_of_its_start():
    assert coef(qmle(PATH, start={"sigma": -5}))["sigma"] == pytest.approx(-coef(qmle(PATH))["sigma"])


def test_fixed_parameters_come_last_and_do_not_count():
    fit = qmle(PATH, start=coef(qmle(PATH)), fixed={"kappa": 2})
    assert list(coef(fit).index) == ["sigma", "level", "kappa"]
    assert AIC(fit) == -2 * fit.loglik + 4
    np.testing.assert_array_equal(
        coef(fit), coef(qmle(PATH, lower={"kappa": 2}, upper={"kappa": 2}, start=coef(qmle(PATH))))
    )
    assert qmle(PATH, fixed=coef(fit)).loglik == pytest.approx(fit.loglik)


def test_rs_habits_work_on_a_fit():
    full, held = qmle(PATH, control={"maxit": 10}), qmle(PATH, fixed={"level": 1})
    assert AIC(full, held).to_dict("list") == {"df": [3, 2], "AIC": [AIC(full), AIC(held)]}
    np.testing.assert_array_equal(coef(summary(full))["Std. Error"], full.errors)
    assert full.details.convergence == 0


def test_an_estimate_on_a_bound_is_named():
    with pytest.warns(BoundaryWarning, match="'kappa'") as caught:
        fit = qmle(PATH, upper={"kappa": 0.5})
    assert (fit.at_bound, coef(fit)["kappa"], caught[0].filename) == (["kappa"], 0.5, __file__)
    assert fit.loglik == pytest.approx(qmle(PATH, fixed={"kappa": 0.5}).loglik)


@pytest.mark.parametrize("rate", ["a*b", "(a+b)"])
def test_only_unidentifiable_parameters_lose_their_errors(rate):
    with pytest.warns(IdentifiabilityWarning, match="'a', 'b'"):
        fit = qmle(with_model(X, f"{rate}*(level-x)"), joint=True)
    plain = qmle(PATH, joint=True)
    assert fit.unidentified == ["a", "b"]
    np.testing.assert_allclose(fit.errors[[0, 3]], plain.errors[[0, 2]], rtol=1e-4)


def test_a_strong_drift_in_two_stages_points_to_the_joint_fit():
    path = simulated(setModel("a*t", "s"), {"a": 3, "s": 0.3}, n=500)
    with pytest.warns(FitWarning) as caught:
        qmle(path)
    assert any("joint=True gives s = 0.3" in str(warning.message) for warning in caught)


@pytest.mark.filterwarnings("ignore::pyuima.errors.DiscretisationWarning", "ignore:The first of the two stages")
def test_two_stage_variances_are_never_negative():
    path = simulated(setModel("a-b*x", "s*x^g"), {"a": 10, "b": 2, "s": 0.1, "g": 1}, xinit=5, n=500, delta=0.1)
    with pytest.warns(FitWarning, match="not concave"):
        assert (qmle(path).errors > 0).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: qmle(PATH, upper={"kapa": 1}), "upper has 'kapa'.*Did you mean 'kappa'"),
        (lambda: qmle(PATH, start={"kappa": np.nan}), "'kappa'"),
        (lambda: qmle(PATH, start=[1, 1, 1]), "by name"),
        (lambda: qmle(PATH, method="junk"), "junk"),
        (lambda: qmle(VASICEK), "setYuima"),
        (lambda: qmle(setYuima(model=VASICEK)), "no data"),
        (lambda: qmle(with_model(np.ones(50))), "constant"),
        (lambda: qmle(with_model([1.0, 2.0])), "too few"),
        (lambda: qmle(with_model([1, 2, 0, 1, 2, 3], "-x", "sigma*x")), "diffusion is undefined or zero at time 0.02"),
        (lambda: qmle(with_model(X - 1, "-x", "s*x^g")), "diffusion is undefined"),
        (lambda: qmle(with_model(X - 1, "a*log(x)")), "drift is undefined"),
        (lambda: qmle(with_model(np.c_[X, X**2], ["-x1", "-x2"], [["s"], ["2*s"]])), "singular.*qmleDegenerate"),
        (lambda: quasilogl(PATH, {"kappa": 1, "sigma": 1}), "no value for 'level'"),
        (lambda: confint(qmle(PATH), level=95), "level"),
    ],
)
def test_errors_name_the_culprit(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_fit_pickles_and_runs_again():
    fit = pickle.loads(pickle.dumps(qmle(PATH, joint=True, fixed={"level": 1})))
    np.testing.assert_array_equal(fit.call.again(PATH).theta, fit.theta)
    with pytest.raises(ValueError, match="read-only"):
        fit.theta[0] = 0


def test_draws_have_the_fits_covariance_and_respect_its_box():
    long = simulated(VASICEK, {"kappa": 2, "level": 1, "sigma": 0.3}, n=4000, delta=0.05)
    fit = qmle(long, joint=True, lower={"kappa": 0})
    draws = fit.draws_of_theta(20_000, np.random.default_rng(0))
    # The draws are normal in the drift's coefficients, kappa and kappa*level.
    slopes = np.array([[1, 0, 0], [0, 1, 0], [0, fit.theta[2], fit.theta[1]]])
    coefficients = np.column_stack([draws[:, :2], draws[:, 1] * draws[:, 2]])
    np.testing.assert_allclose(coefficients.std(axis=0), np.diag(slopes @ fit.covariance @ slopes.T) ** 0.5, rtol=0.03)
    assert draws[:, 1].min() > 0
