import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from pyuima import (
    NAMED_MODELS,
    Fit,
    coef,
    data,
    kmFit,
    logLik,
    plot,
    qmle,
    setData,
    setModel,
    setSampling,
    setYuima,
    simulate,
    summary,
)
from pyuima.errors import BoundaryWarning, DataWarning, IdentifiabilityWarning, InputError, PathWarning
from pyuima.estimation.problem import Problem
from pyuima.estimation.search.optimise import rationed_climb
from pyuima.families.diffusion.moment_matching.exact import exact_estimate

POINTS = np.linspace(-2, 2, 9)
PLANE = {"solve_variable": ["x", "y"], "xinit": [0, 0]}


def assert_recovers(fit, truth):
    assert fit.converged
    assert (np.abs(fit.coef - pd.Series(truth))[fit.names] < 3.5 * fit.errors).all()


def test_exact_moments_give_the_mle_of_ou(coarse_ou):
    x = coarse_ou.data.observations.values[:, 0]
    slope = x[:-1] @ x[1:] / (x[:-1] @ x[:-1])
    gamma, noise = -np.log(slope), np.sqrt(np.mean((x[1:] - slope * x[:-1]) ** 2))
    for fit in (qmle(coarse_ou, moments="exact"), kmFit(coarse_ou)):
        assert isinstance(fit, Fit)
        assert_allclose(coef(fit), [noise * np.sqrt(2 * gamma / (1 - slope**2)), gamma], rtol=1e-6)
        assert_allclose(logLik(fit), stats.norm.logpdf(x[1:], slope * x[:-1], noise).sum())
        assert_allclose(fit.errors[1], np.sqrt((1 - slope**2) / 10_000) / slope, rtol=0.05)


@pytest.mark.parametrize(
    ("drift", "diffusion", "truth", "step", "options"),
    [
        ("a*x-b*x^3", "s", {"a": 1, "b": 1, "s": 0.8}, 0.5, {}),
        ("k*(m-x)", "s*x^g", {"k": 1, "m": 1, "s": 0.4, "g": 0.8}, 1, {}),
        ("-a*sign(x)", "s", {"a": 1, "s": 0.8}, 0.5, {}),
        ("b*sin(t)-a*x", "s", {"a": 1, "b": 1, "s": 0.8}, 0.7, {}),
        ("b*sin(t)-a*tanh(x)", "s", {"a": 2, "b": 1, "s": 0.8}, 0.1, {}),
        ("a*x-x^3+b*sin(t)", "s", {"a": 1, "b": 0.5, "s": 0.8}, 0.5, {}),
        ("-a*tanh(k*(x-c))", "s", {"a": 2, "k": 3, "c": 1, "s": 0.8}, 0.3, {}),
        (["y", "-w*x-a*y"], [["0"], ["s"]], {"a": 1, "w": 2, "s": 0.8}, 0.5, PLANE),
        (["a*x-x^3-y", "b*x-y"], [["s", "0"], ["0", "q"]], {"a": 1, "b": 1, "s": 0.8, "q": 1}, 0.06, PLANE),
    ],
)
def test_coarse_data_give_the_truth(sampled, drift, diffusion, truth, step, options):
    assert_recovers(kmFit(sampled(drift, diffusion, truth, step, 1500, refine=100, **options)), truth)


@pytest.mark.parametrize("options", [{}, {"method": "spectral"}, {"x0": [-1, 0, 1], "lag": [1, 2]}])
def test_uneven_steps(options):
    random = np.random.default_rng(0)
    steps, x = random.exponential(1, 1500), np.zeros(1501)
    for i, step in enumerate(steps):
        x[i + 1] = random.normal(x[i] * np.exp(-step), np.sqrt(-np.expm1(-2 * step) / 2))
    uneven = setData(pd.Series(x, np.append(0, steps.cumsum())))
    assert_recovers(kmFit(setYuima(uneven, setModel("-gamma*x", "D")), **options), {"gamma": 1, "D": 1})


@pytest.mark.parametrize("estimator", [kmFit, lambda obj: kmFit(obj, x0=[0.5, 1, 1.5], lag=[1, 2], bandwidth=0.4)])
def test_standard_errors_match_the_scatter_of_skewed_data(estimator):
    model, truth, count = setModel("k*(m-x)", "s*sqrt(x)"), {"s": 0.8, "k": 1, "m": 1}, 150
    sampling = setSampling(n=2000, delta=0.7)
    paths = simulate(model, nsim=count, seed=2, xinit=1, true_parameter=truth, sampling=sampling, method="exact")
    fits = [estimator(paths[i]) for i in range(count)]
    scores = np.array([(fit.estimates - list(truth.values())) / fit.errors for fit in fits])
    assert_allclose(scores.std(axis=0), 1, atol=3.5 / np.sqrt(2 * count))
    assert_allclose(scores.mean(axis=0), 0, atol=0.4)


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_units_do_not_matter(sampled, unit):
    obj = sampled("a*x-b*x^3", "s", {"a": 1, "b": 1, "s": 0.8}, 0.5, 500, refine=50)
    scaled = setYuima(setData(unit * obj.data.observations.values, delta=0.5 * unit), obj.model)
    assert_allclose(kmFit(scaled).theta * unit ** np.array([-0.5, 1, 3]), kmFit(obj).theta, rtol=1e-4)


def test_a_wide_kernel_causes_no_bias(coarse_ou):
    assert_recovers(kmFit(coarse_ou, x0=POINTS, bandwidth=2), {"gamma": 1, "D": 1})


def test_all_methods_give_one_objective(coarse_ou):
    values = [0.8, 1, 1.2]
    fits = [kmFit(coarse_ou, x0=POINTS, method=name) for name in ("series", "spectral")]
    fits += [kmFit(coarse_ou, x0=POINTS, method=name, grid=np.linspace(-8, 8, 401)) for name in ("direct", "expanded")]
    exact, *others = (fit.objective(gamma=values, D=values) for fit in fits)
    assert exact.minimum == {"gamma": 1, "D": 1}
    assert stats.chi2.sf(exact.table.loc[1, 1], 2 * len(POINTS)) > 0.001
    for surface in others:
        assert_allclose(surface.table, exact.table, rtol=1e-3)


def test_bounds_fixed_values_and_unidentified_parameters(coarse_ou):
    assert kmFit(coarse_ou, fixed={"D": 1}).names == ["gamma"]
    assert logLik(kmFit(coarse_ou, fixed={"D": 1, "gamma": 1})) < logLik(kmFit(coarse_ou))
    with pytest.warns(BoundaryWarning):
        assert coef(kmFit(coarse_ou, upper={"gamma": 0.8}))["gamma"] == 0.8
    with pytest.warns(IdentifiabilityWarning):
        assert kmFit(setYuima(coarse_ou.data, setModel("-(a+b)*x", "D"))).unidentified == ["a", "b"]


def test_an_ill_fitting_model_stays_near_its_quasi_likelihood_estimate():
    obj = setYuima(setData(data("TBill"), unit="years"), setModel("k*(m-x)", "s*x^g"))
    assert_recovers(kmFit(obj), coef(qmle(obj, moments="exact")))


def coarse_example(sampled, name, seed):
    entry = NAMED_MODELS[name]
    return sampled(entry.drift, entry.diffusion, entry.example, 0.5, 500, refine=50, seed=seed, xinit=entry.xinit)


@pytest.mark.parametrize("name", ["hyperbolic", "cev"])
def test_a_sharp_drift_and_a_path_over_eight_decades_are_fitted(sampled, name):
    entry = NAMED_MODELS[name]
    assert_recovers(qmle(coarse_example(sampled, name, 1), lower=entry.lower, moments="exact"), entry.example)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_scale_keeps_the_sign_of_its_start(sampled, sign):
    fit = qmle(coarse_example(sampled, "hyperbolic", 1), {"delta": sign, "sigma": sign}, moments="exact")
    assert (sign * fit.coef[["delta", "sigma"]] > 0).all()


def test_a_model_that_tends_to_a_simpler_one_converges_to_its_fit():
    """As delta grows, the hyperbolic drift becomes linear, with the slope kappa / delta."""
    rates = setData(data("TBill"), unit="years")
    linear = qmle(setYuima(rates, NAMED_MODELS["vasicek"].model), moments="exact")
    start = {"kappa": 2e6, "delta": 1e7, "mu": 5, "sigma": 2}
    problem = Problem.of(setYuima(rates, NAMED_MODELS["hyperbolic"].model), start)
    found = exact_estimate(problem.holding(problem.start, problem.free))[1]
    assert found.converged
    assert found.value == pytest.approx(linear.loglik, abs=1e-3)
    assert found.theta[1] / found.theta[3] == pytest.approx(linear.coef["kappa"], rel=1e-3)


def test_a_maximum_without_information_is_reached(sampled):
    """On this path the best hyperbolic drift is the step function, at delta = 0."""
    fit = qmle(coarse_example(sampled, "hyperbolic", 5), moments="exact")
    assert fit.converged
    assert fit.coef["delta"] == pytest.approx(0, abs=0.01)


def test_a_model_without_noise_is_refused():
    with pytest.raises(InputError, match="singular"):
        qmle(setYuima(setData([1, 2, -1, 3, 2, 4, 1]), setModel("-a*x", "0")), moments="exact")


def test_a_call_of_qmle_is_a_call_of_kmfit(coarse_ou, capsys):
    arguments = {name: parameter.default for name, parameter in inspect.signature(qmle).parameters.items()}
    del arguments["moments"]
    fit = kmFit(**arguments | {"yuima": coarse_ou, "print": True})
    assert "gamma" in capsys.readouterr().out
    assert_allclose(fit.call.again(coarse_ou).theta, kmFit(coarse_ou).theta)
    with pytest.raises(InputError, match="needs one object"):
        kmFit()


def test_data_may_touch_the_edge_of_the_domain_but_not_leave_it(sampled, coarse_ou):
    truth = {"k": 1, "m": 1, "s": 1}
    obj = sampled("k*(m-x)", "s*sqrt(x)", truth, 1, 1000, xinit=0)
    assert_recovers(kmFit(obj), truth)
    with pytest.raises(InputError, match="outside the model's domain"):
        kmFit(setYuima(coarse_ou.data, obj.model))


def test_thin_points_are_left_out(coarse_ou):
    with pytest.warns(DataWarning, match="x0 = 9"):
        assert_allclose(kmFit(coarse_ou, x0=[*POINTS, 9]).theta, kmFit(coarse_ou, x0=POINTS).theta)
    with pytest.raises(InputError, match="every x0"):
        kmFit(coarse_ou, x0=[8, 9])


def test_absurd_parameters_have_no_likelihood_and_raise_nothing(sampled):
    fit = kmFit(sampled("a*x-b*x^3", "s", {"a": 1, "b": 1, "s": 0.8}, 0.5, 300, refine=50))
    random = np.random.default_rng(0)
    absurd = random.lognormal(0, 20, (20, 3)) * random.choice([-1, 0, 1], (20, 3))
    assert (fit.contrast.values(absurd) < fit.loglik).all()


def test_a_climb_stops_when_its_effort_is_spent(coarse_ou):
    fit = kmFit(coarse_ou)
    brief, full = (
        rationed_climb(fit.contrast, 5 * fit.theta, (0, 1), fit.problem.box, effort) for effort in (0.5, 100)
    )
    assert (brief.converged, full.converged) == (False, True)
    assert brief.value < full.value


def test_a_fit_prints_pickles_and_plots(coarse_ou):
    fit = pickle.loads(pickle.dumps(kmFit(coarse_ou)))
    assert "efficient weights" in summary(fit).text
    x, mean = next(line for line in plot(fit)[0].lines if line.get_label() == "model").get_data()
    assert_allclose(mean[5:-5], x[5:-5] * np.expm1(-fit.theta[1]))
    assert plot(fit.objective(gamma=[0.9, 1, 1.1])).get_xlabel() == "gamma"
    assert plot(fit.objective({"gamma": [0.9, 1], "D": [0.9, 1]})).get_ylabel() == "D"
    with pytest.raises(InputError, match="not a parameter"):
        fit.objective(gama=[1, 2])


@pytest.mark.parametrize("estimator", [kmFit, lambda obj: qmle(obj, moments="exact")])
def test_data_that_rest_where_the_noise_vanishes_are_refused(estimator):
    design = {
        "seed": 1,
        "xinit": 0.5,
        "true_parameter": {"kappa": 1, "mu": 0.3, "sigma": 0.9},
        "n": 2000,
        "delta": 0.05,
    }
    with pytest.warns(PathWarning):
        clipped = simulate(NAMED_MODELS["cir"].model, **design)
    with pytest.raises(InputError, match="In 66 of 2,000 steps the data rest"):
        estimator(clipped)
    assert not estimator(simulate(NAMED_MODELS["cir"].model, method="exact", **design)).cautions
