"""Both methods against posteriors that are known in closed form, or that a dense grid on a line gives."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from scipy import special, stats

from pyuima import adaBayes, confint, lseBayes, qmle, set_seed, setData, setModel, setSampling, setYuima, simulate
from pyuima.errors import DiscretisationWarning
from pyuima.estimation.bayes import rules

pytestmark = pytest.mark.filterwarnings("ignore::pyuima.errors.DiscretisationWarning")
both_methods = pytest.mark.parametrize("method", ["nomcmc", "mcmc"])
NOISE = {"s": 0.5}


def credible_limits(fit):
    """The posterior's own, which `confint` widens where a drift is slow."""
    return np.array(list(fit._by_name(lambda block: block.quantiles(np.array([0.025, 0.975]))).values()))


def run(drift, diffusion, terminal, n, **truth):
    sampling = setSampling(Terminal=terminal, n=n)
    return simulate(setModel(drift, diffusion), seed=1, xinit=1, true_parameter=truth, sampling=sampling)


def steps(obj):
    observations = obj.data.observations
    return observations.values[:-1, 0], np.diff(observations.values[:, 0]), observations.steps


def speed_likelihood(obj, s=0.5):
    """In the drift -k*x it is normal."""
    x, dx, h = steps(obj)
    return stats.norm(-(x @ dx) / (h * x @ x), s / np.sqrt(h * x @ x))


def assert_moments(fit, mean, sd, precision=2e-5):
    """A chain of 1,000 draws gets four of its standard errors."""
    is_sampled = "Draws" in str(fit)
    assert (fit.estimates - mean) / sd == approx(0, abs=0.14 if is_sampled else precision)
    assert fit.errors / sd == approx(1, abs=0.2 if is_sampled else precision)


def on_grid(points, log_density):
    weights = np.exp(log_density - log_density.max()) * np.gradient(points)
    weights /= weights.sum()
    mean = weights @ points
    return mean, np.sqrt(weights @ (points - mean) ** 2)


@pytest.fixture(autouse=True)
def seeded():
    set_seed(1)


@pytest.fixture(scope="module")
def ou():
    return run("-k*x", "s", 50, 2000, k=1, s=0.5)


@both_methods
@pytest.mark.parametrize("n", [10, 100_000])
@pytest.mark.parametrize("box", [{}, {"lower": {"s": -1e9}, "upper": {"s": 1e300}}])
def test_a_variance_is_inverse_gamma(method, n, box):
    obj = run("0", "s", 1, n, s=0.5)
    _, dx, h = steps(obj)
    shape, scale = (n - 1) / 2, dx @ dx / (2 * h)
    mean = np.sqrt(scale) / special.poch(shape - 0.5, 0.5)
    fit, sd = adaBayes(obj, method=method, **box), np.sqrt(scale / (shape - 1) - mean**2)
    assert_moments(fit, mean, sd)
    limits = np.sqrt(stats.invgamma(shape, scale=scale).ppf([0.1, 0.9]))
    assert confint(fit, level=0.8).loc["s"].to_numpy() == approx(limits, abs=sd * (0.3 if method == "mcmc" else 1e-3))


@both_methods
@pytest.mark.parametrize(("low", "high"), [(-1e9, 1e9), (0, 1e9), (-1e6, -8), (40, 50), (0.1, 0.1001), (-1, 2)])
def test_a_box_truncates_a_normal_posterior(ou, method, low, high):
    normal = speed_likelihood(ou)
    lower, upper = ({"k": normal.mean() + z * normal.std()} for z in (low, high))
    z = np.linspace(max(low, min(high, 0) - 9), min(high, max(low, 0) + 9), 400_001)
    mean, sd = on_grid((z[1:] + z[:-1]) / 2, -((z[1:] + z[:-1]) ** 2) / 8)
    fit = adaBayes(ou, lower=lower, upper=upper, fixed=NOISE, method=method)
    assert_moments(fit, normal.mean() + mean * normal.std(), sd * normal.std())


@settings(max_examples=25)
@given(st.floats(-300, 300), st.floats(-6, 3))
def test_a_normal_prior_is_conjugate_however_sharp_or_far(ou, centre, log_sd):
    normal, sd = speed_likelihood(ou), 10**log_sd
    precision = 1 / normal.var() + sd**-2
    mean = (normal.mean() / normal.var() + centre / sd**2) / precision
    fit = adaBayes(ou, prior={"k": f"dnorm(z, {centre!r}, {sd!r})"}, fixed=NOISE, method="nomcmc")
    assert_moments(fit, mean, precision**-0.5)


@both_methods
@pytest.mark.parametrize(
    ("prior", "law"),
    [
        ("dgamma(z, shape=6, rate=3)", stats.gamma(6, scale=1 / 3)),
        ("dgamma(z, 6, scale=0.1)", stats.gamma(6, scale=0.1)),
        ("dbeta(z, 2, 3)", stats.beta(2, 3)),
        ("dexp(z, rate=9)", stats.expon(scale=1 / 9)),
        ("dlnorm(z, meanlog=1, sdlog=0.1)", stats.lognorm(0.1, scale=np.e)),
        ("dt(z, df=2)", stats.t(2)),
        ({"measure.type": "code", "df": "dcauchy(other, location=2, scale=0.5)"}, stats.cauchy(2, 0.5)),
        (stats.weibull_min(3), stats.weibull_min(3)),
    ],
)
def test_each_prior(ou, method, prior, law):
    grid = np.linspace(-1, 5, 200_000)
    expected = on_grid(grid, speed_likelihood(ou).logpdf(grid) + law.logpdf(grid))
    assert_moments(adaBayes(ou, prior={"k": prior}, fixed=NOISE, method=method), *expected)


@both_methods
def test_a_sharp_cauchy_prior_makes_a_second_mode(ou, method):
    normal = speed_likelihood(ou)
    spike = float(normal.mean() - 4.5 * normal.std())
    grid = spike + 1e-4 * np.sinh(np.linspace(-12, 12, 200_000))
    expected = on_grid(grid, normal.logpdf(grid) + stats.cauchy(spike, 1e-4).logpdf(grid))
    fit = adaBayes(ou, prior={"k": f"dcauchy(z, {spike!r}, 1e-4)"}, fixed=NOISE, method=method)
    assert 0.1 < (abs(fit.draws["k"] - spike) < 0.01).mean() < 0.9
    assert_moments(fit, *expected, 1e-4)


@both_methods
def test_a_prior_that_is_infinite_at_a_bound(method):
    obj = run("-k*x", "s", 2, 100, k=0.1, s=0.5)
    # The prior's pole is flat in k^0.2.
    grid = (np.arange(200_000) + 0.5) / 100_000
    weights = speed_likelihood(obj).pdf(grid**5) * np.exp(-(grid**5))
    mean = np.average(grid**5, weights=weights)
    sd = np.sqrt(np.average((grid**5 - mean) ** 2, weights=weights))
    assert_moments(adaBayes(obj, prior={"k": "dgamma(z, 0.2, 1)"}, fixed=NOISE, method=method), mean, sd)


@both_methods
@pytest.mark.parametrize("width", [5, 1e4])
@pytest.mark.filterwarnings("ignore:.*mean is itself an unlikely value")
def test_a_thin_ridge_in_a_wide_box(method, width):
    obj = run("k*(m-x)", "s", 10, 200, k=0.7, m=1, s=0.5)
    x, dx, h = steps(obj)
    # Given m, the likelihood is normal in k, and cut at 0.
    m = np.sinh(np.linspace(-np.arcsinh(width), np.arcsinh(width), 400_001))
    m = (m[1:] + m[:-1]) / 2
    spread = 0.5 / np.sqrt(h * (len(x) * m**2 - 2 * m * x.sum() + x @ x))
    z = (m * dx.sum() - x @ dx) * spread / 0.25
    weights = spread * np.exp(z**2 / 2) * special.ndtr(z) * np.gradient(m)
    first = spread * (z + stats.norm.pdf(z) / special.ndtr(z))
    mean = np.average([first, m], axis=1, weights=weights)
    squares = np.average([spread**2 + z * spread * first, m**2], axis=1, weights=weights)
    fit = adaBayes(obj, lower={"k": 0, "m": -width}, upper={"m": width}, fixed=NOISE, method=method, mcmc=3000)
    sd = np.sqrt(squares - mean**2)
    assert_moments(fit, mean, sd, 1e-3)
    if method == "nomcmc":
        limits = np.interp([0.025, 0.975], (weights.cumsum() - weights / 2) / weights.sum(), m)
        assert credible_limits(fit)[fit.names.index("m")] == approx(limits, rel=0.02)


@pytest.mark.parametrize(("algorithm", "is_bounded"), [("randomwalk", False), ("MpCN", False), ("randomwalk", True)])
def test_twenty_parameters(algorithm, is_bounded):
    """Over whole periods the sines are orthogonal, so the posterior is a product of normal laws, cut or not."""
    truth = {f"a{j}": 0 for j in range(1, 21)}
    obj = run("+".join(f"a{j}*sin({j}*t)" for j in range(1, 21)), "0.5", 4 * np.pi, 1000, **truth)
    _, dx, h = steps(obj)
    spread = 0.5 / np.sqrt(2 * np.pi)
    centres = np.sin(np.outer(range(1, 21), h * np.arange(1000))) @ dx / (2 * np.pi)
    law = stats.truncnorm(-centres / spread if is_bounded else -40, 40, centres, spread)
    fit = adaBayes(obj, lower=truth if is_bounded else None, algorithm=algorithm)
    assert_moments(fit, law.mean(), law.std())
    assert fit.ess.min() > 500


def test_five_correlated_parameters_are_normal():
    obj = run("a+b*x+c*x^2-d*x^3+e*sin(t)", "0.8", 20, 1000, a=0, b=1, c=0, d=1, e=0)
    fit, exact = adaBayes(obj, method="nomcmc"), qmle(obj)
    assert fit.estimates == approx(exact.estimates, abs=1e-6)
    assert fit.covariance == approx(exact.covariance, abs=1e-6)
    wald = exact.estimates[:, None] + np.outer(exact.errors, stats.norm.ppf([0.025, 0.975]))
    assert credible_limits(fit) == approx(wald, abs=1e-3)


@both_methods
def test_a_shared_parameter_has_one_posterior(method):
    obj = run("-s*x", "s", 20, 100, s=0.5)
    x, dx, h = steps(obj)
    grid = np.linspace(0.2, 1.2, 5000)
    log_density = stats.norm(-np.outer(grid, x) * h, grid[:, None] * np.sqrt(h)).logpdf(dx).sum(axis=1)
    assert_moments(adaBayes(obj, method=method), *on_grid(grid, log_density))


def test_each_stage_holds_the_other_block():
    obj = run("-k*x", "s", 10, 40, k=1, s=0.5)
    fit = adaBayes(obj, method="nomcmc")
    first = adaBayes(obj, fixed={"k": qmle(obj).coef["k"]}, method="nomcmc")
    second = speed_likelihood(obj, first.coef["s"])
    assert_moments(fit, [first.coef["s"], second.mean()], np.array([first.errors[0], second.std()]))
    assert fit.vcov.loc["s", "k"] == 0


@both_methods
def test_rate_uses_the_first_points_and_tempers(ou, method):
    # 2001 h^3 < 0.1, so q = 3; floor(2001^0.8) = 437.
    short = setYuima(setData(ou.data.observations.values[:437], delta=0.025), ou.model)
    normal, power = speed_likelihood(short), (437 * 0.025) ** (2 / (3 * 0.8) - 1)
    precision = 1 / normal.var() + 1
    fit = adaBayes(ou, prior={"k": "dnorm(z, 0, 1)"}, fixed=NOISE, rate=0.8, method=method)
    assert_moments(fit, normal.mean() / normal.var() / precision, (power * precision) ** -0.5)
    assert fit.nobs == 436


@both_methods
def test_least_squares_ignore_the_diffusion(ou, method):
    normal = speed_likelihood(ou, s=1)
    assert_moments(lseBayes(ou, fixed=NOISE, method=method), normal.mean(), normal.std())


def test_least_squares_count_each_entry_of_a_covariance():
    model = setModel(["0", "0"], [["1", "0"], ["c", "1"]], state_variable=["x", "y"])
    obj = simulate(model, seed=1, true_parameter={"c": 0.6}, sampling=setSampling(n=50))
    dx = np.diff(obj.data.observations.values, axis=0)
    grid = np.linspace(-2, 3, 2000)
    matrices = np.array([[[1, c], [c, 1 + c**2]] for c in grid])
    squares = ((dx[:, :, None] * dx[:, None] / 0.02 - matrices[:, None]) ** 2).sum(axis=(1, 2, 3))
    assert_moments(lseBayes(obj, method="nomcmc"), *on_grid(grid, -squares / 2))


@both_methods
def test_exact_moments_give_the_true_posterior_of_coarse_data(method):
    sampling = setSampling(n=400, delta=1)
    obj = simulate(setModel("-k*x", "s"), seed=1, true_parameter={"k": 1, "s": 1}, sampling=sampling, method="exact")
    x, dx, _ = steps(obj)
    s, k = np.meshgrid(np.linspace(0.5, 2, 400), np.linspace(0.2, 3, 400))
    variance, decay = -(s**2) * np.expm1(-2 * k) / (2 * k), np.expm1(-k)
    squares = dx @ dx - 2 * decay * (x @ dx) + decay**2 * (x @ x)
    log_density = -squares / (2 * variance) - 200 * np.log(variance)
    weights = np.exp(log_density - log_density.max()).ravel()
    points = np.array([s.ravel(), k.ravel()])
    covariance = np.cov(points, aweights=weights, ddof=0)
    fit = adaBayes(obj, upper={"s": 2, "k": 3}, moments="exact", method=method)
    assert_moments(fit, np.average(points, axis=1, weights=weights), np.sqrt(covariance.diagonal()), 1e-3)
    assert fit.vcov.loc["s", "k"] == approx(covariance[0, 1], rel=0.25)
    with pytest.warns(DiscretisationWarning, match='adaBayes.*moments="exact"'):
        adaBayes(obj, method=method)


@pytest.mark.parametrize("rule", [rules.by_cubature, rules.by_nquad])
def test_adaptive_rules_integrate_a_kink_and_a_heavy_tail(rule):
    parts = [lambda z: np.exp(-np.abs(z - 0.3)), lambda z: 1 / (1 + z**2)]
    (integral,), (error,) = rule(parts, 1, 1e-8)
    assert integral == approx(2 + np.pi, abs=1e-7)
    assert error < 1e-6


def test_nquad_takes_over_when_cubature_fails(ou, monkeypatch):
    monkeypatch.setattr(rules, "ORDERS", (2, 3))
    monkeypatch.setattr(rules, "by_cubature", lambda parts, dimension, tolerance: np.ones((2, 3)))
    normal = speed_likelihood(ou)
    fit = adaBayes(ou, lower={"k": normal.mean()}, fixed=NOISE, method="nomcmc")
    law = stats.halfnorm(normal.mean(), normal.std())
    assert_moments(fit, law.mean(), law.std())
