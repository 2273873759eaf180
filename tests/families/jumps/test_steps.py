"""The law of a step with jumps, against transforms, mixtures and linear models in disguise."""

import pickle

import numpy as np
import pytest
from scipy import integrate, stats

import pyuima as yu
from pyuima.errors import ConvergenceWarning
from pyuima.families.family import family_of
from pyuima.families.jumps.transition import JumpTransition
from pyuima.transitions.moments.steps import Steps

NONE = np.empty(0)


def jumpy(drift, diffusion, move, intensity, df):
    return yu.setModel(drift, diffusion, jump_coeff=move, measure={"intensity": str(intensity), "df": df})


ROOT = jumpy("2*(1-x)", "0.3*sqrt(x)", "1", 3, "dexp(z, 4)")


def root_terms(x0, tau, period=12):
    """The Fourier series of its density, from the solution of Riccati's equation."""
    u = 2j * np.pi / period * np.arange(int(period / (0.1 * min(tau, 0.01) ** 0.5)))
    a, decay = 0.09 / 4, np.exp(-2 * tau)
    scale, gap = a * (1 - decay), 4 * a - 1
    jumps = -1.5 / gap * np.log((4 - u * (4 * a - gap * decay)) / (4 - u))
    return u[1:], np.exp(u * decay * x0 / (1 - u * scale) - np.log(1 - u * scale) / a + jumps)[1:] * 2 / period


def root_density(x, x0, tau):
    u, terms = root_terms(x0, tau)
    return 1 / 12 + (terms @ np.exp(-u * x)).real


def root_cdf(x, x0, tau):
    u, terms = root_terms(x0, tau)
    return x / 12 + (terms @ ((1 - np.exp(-u * x)) / u)).real


@pytest.mark.parametrize("tau", [1e-6, 0.004, 0.3, 20, np.geomspace(0.02, 0.07, 9)])
def test_cir_with_exponential_jumps(tau):
    x = 1 + 0.3 * np.sqrt(np.minimum(tau, 0.1)) * np.array([-4, -1, 0, 2, 4, 6, 0, 0, 0])
    x[-3:] = 1.2, 1.5, 1.9
    expected = np.log([root_density(end, 1, length) for end, length in np.broadcast(x, tau)])
    assert yu.transitionDensity(ROOT, x, 1, tau, log=True) == pytest.approx(expected, abs=1e-5)


def test_its_distribution_function_quantiles_and_moments():
    law, steps = family_of(ROOT).transition(ROOT), Steps.of([[1.3]], 0, [0.004, 0.5])
    shares = np.array([1e-4, 0.2, 0.9, 0.995, 0.9999])
    for share, ends in zip(shares, law.quantiles(NONE, steps)(shares), strict=True):
        expected = [root_cdf(end, 1.3, tau) for end, tau in zip(ends[:, 0], steps.lengths, strict=True)]
        assert stats.norm.ppf(expected) == pytest.approx(stats.norm.ppf(share), abs=1e-3)
    assert stats.norm.ppf(law.cdf(NONE, steps, ends)[:, 0]) == pytest.approx(stats.norm.ppf(expected), abs=1e-3)
    assert law.moments(NONE, steps)[0][:, 0] == pytest.approx(1.375 - 0.075 * np.exp(-2 * steps.lengths), rel=1e-5)


@pytest.mark.parametrize(
    ("tau", "df"), [(0.004, "dnorm(z, 0.1, 0.3)"), (2, "dnorm(z, 0, 0.02)"), (0.004, "dgamma(z, 0.5, 3)")]
)
def test_a_linear_model_in_disguise(tau, df):
    """X = sinh(Y), so that the drift, the diffusion and the move all depend on the state."""
    drift = "-2*asinh(x)*sqrt(1+x^2)+0.045*x"
    disguised, y = jumpy(drift, "0.3*sqrt(1+x^2)", "sinh(asinh(x)+z)-x", 3, df), np.array([0.45, 0.5, 0.55, 0.6, 0.7])
    expected = yu.transitionDensity(jumpy("-2*x", "0.3", "1", 3, df), y, 0.5, tau) / np.cosh(y)
    assert yu.transitionDensity(disguised, np.sinh(y), np.sinh(0.5), tau) == pytest.approx(expected, rel=1e-5)


def test_a_law_with_edges():
    x = np.array([-0.3, 0, 0.6, 0.95, 1.4])

    def wave(u, end):
        return np.cos(u * end) * np.exp(-0.01 * u**2 + np.sinc(u / np.pi) - 1) / np.pi

    expected = [integrate.quad(wave, 0, 60, (end,), limit=200)[0] for end in x]
    model = jumpy("0", "0.2", "1", 2, "dunif(z, -1, 1)")
    assert yu.transitionDensity(model, x, 0, 0.5) == pytest.approx(expected, rel=1e-5)
    on_a_mesh = JumpTransition(model).logpdf(NONE, Steps.of(np.zeros((5, 1)), 0, 0.5), x[:, None])
    assert on_a_mesh == pytest.approx(np.log(expected), abs=1e-5)


def test_an_intensity_that_varies_in_time():
    x, model = np.array([-0.5, 0, 0.4]), jumpy("0", "0.3", "1", "6*t", "dnorm(z, 0, 0.2)")
    expected = yu.transitionDensity(jumpy("0", "0.3", "1", 7.5, "dnorm(z, 0, 0.2)"), x, 0, 0.5)
    assert yu.transitionDensity(model, x, 0, 0.5, t0=1) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    "parts",
    [
        ("cos(5*t)-(1+t)*x", "0.3+0.1*t", "1+sin(t)", "3+2*cos(4*t)"),
        ("-x", "0.3", "ifelse(t>1.2, 1, 0.5)", "4*(t>1.1)"),
    ],
)
def test_the_transform_and_the_mesh_agree_with_time_in_every_part(parts):
    model, x = jumpy(*parts, "dnorm(z, 0.1, 0.2)"), np.array([-0.5, 0.1, 0.9])
    on_a_mesh = JumpTransition(model).logpdf(NONE, Steps.of(np.zeros((3, 1)), 1.05, 0.2), x[:, None])
    assert yu.transitionDensity(model, x, 0, 0.2, t0=1.05, log=True) == pytest.approx(on_a_mesh, abs=1e-5)


def test_a_long_path_with_a_seasonal_intensity_has_a_true_likelihood():
    model, truth = jumpy("0", "s", "1", "r*(1+sin(t))", "dnorm(z, 0, 0.8)"), {"s": 0.2, "r": 2}
    path = yu.simulate(model, seed=1, true_parameter=truth, Terminal=100, n=200, refine=20)
    fit, counts = yu.fitModel(model, path), np.arange(30)[:, None]
    (s, r), moves = fit.coef[["s", "r"]], np.diff(path.data.observations.values[:, 0])
    chances = stats.poisson.pmf(counts, r * (0.5 - np.diff(np.cos(np.linspace(0, 100, 201)))))
    parts = stats.norm(0, np.sqrt(0.5 * s**2 + 0.64 * counts))
    assert fit.loglik == pytest.approx(np.log((chances * parts.pdf(moves)).sum(axis=0)).sum(), abs=1e-5)
    scores = stats.norm.ppf((chances * parts.cdf(moves)).sum(axis=0))
    assert yu.residuals(fit, "quantile").to_numpy() == pytest.approx(scores, abs=1e-3)


def test_a_jump_out_of_the_state_space_ends_the_path():
    model, x = jumpy("2*(1-x)", "0.3*sqrt(x)", "1", 1, "dnorm(z, -5, 0.1)"), np.array([0.8, 1, 1.2])
    expected = np.exp(-0.5) * yu.transitionDensity(yu.setModel("2*(1-x)", "0.3*sqrt(x)"), x, 1, 0.5)
    assert yu.transitionDensity(model, x, 1, 0.5) == pytest.approx(expected, rel=1e-5)
    lost = JumpTransition(model).cdf(NONE, Steps.of([[1]], 0, 0.5), np.array([[0.1]]))
    assert lost.item() == pytest.approx(-np.expm1(-0.5), rel=1e-4)


def test_jumps_over_a_zero_of_the_diffusion_get_a_warning():
    with pytest.warns(ConvergenceWarning, match="2 of 2"):
        yu.transitionDensity(jumpy("0", "0.3*x", "1", 1, "dnorm(z, 0, 1)"), [-1, 1], 1, 0.5)


def test_a_wide_grid_gives_zeros_without_remark():
    x = np.linspace(-0.5, 5, 1101)
    assert np.trapezoid(yu.transitionDensity(ROOT, x, 1, 0.01), x) == pytest.approx(1, abs=1e-6)


def test_a_long_step_leaves_no_bias():
    model, truth = jumpy("-k*x^3", "s", "1", 1, "dnorm(z, 0, 0.8)"), {"s": 0.5, "k": 1.5}
    path = yu.simulate(model, seed=1, true_parameter=truth, Terminal=300, n=1000, refine=100)
    fit = yu.fitModel(model, path)
    assert fit.likelihood.terms.approximation is None
    assert (abs(fit.estimates - list(truth.values())) < 3 * fit.errors).all()
    assert stats.kstest(yu.residuals(fit, "quantile"), "norm").pvalue > 0.01
    assert pickle.loads(pickle.dumps(fit)).loglik == fit.loglik


@pytest.mark.parametrize("name", ["merton", "merton_price"])
def test_mertons_forecast_and_residuals_are_those_of_the_mixture(name):
    entry = yu.NAMED_MODELS[name]
    path = yu.simulate(entry.model, seed=1, true_parameter=entry.example, xinit=entry.xinit, Terminal=5, n=1250)
    fit, counts, logs = yu.fitModel(name, path), np.arange(40)[:, None], np.log if "price" in name else np.asarray
    sigma, mu, rate, m, s = fit.coef[["sigma", "mu", "lambda", "m", "s"]]
    trend, values = mu - sigma**2 / 2 * ("price" in name), logs(path.data.observations.values[:, 0])

    def scores(moves, tau):
        parts = stats.norm.cdf(moves, trend * tau + m * counts, np.sqrt(sigma**2 * tau + s**2 * counts))
        return stats.norm.ppf((stats.poisson.pmf(counts, rate * tau) * parts).sum(axis=0))

    assert yu.residuals(fit, "quantile").to_numpy() == pytest.approx(scores(np.diff(values), 0.004), abs=1e-4)
    forecast, tau = yu.predict(fit, times=[5.004, 6], level=0.999, uncertainty=False), np.array([0.004, 1])
    assert forecast.method.startswith("exact")
    assert scores(logs(forecast.lower) - values[-1], tau) == pytest.approx(stats.norm.ppf(0.0005), abs=1e-3)
    if name == "merton":
        assert forecast.sd.to_numpy() == pytest.approx(np.sqrt(tau * (sigma**2 + rate * (m**2 + s**2))), rel=1e-4)


EXCITED = jumpy("2*(1-x)", "0.3*sqrt(x)", "1", "3*x", "dexp(z, 4)")


@pytest.mark.parametrize("tau", [0.004, 0.5])
def test_an_intensity_that_grows_with_the_state(tau):
    """The model is affine, so Riccati's equation gives its transform."""
    u, x = 2j * np.pi / 12 * np.arange(1, 1200), np.array([0.97, 1, 1.06, 1.2, 2])

    def rates(_, both):
        b = both[: len(u)]
        return np.append(-2 * b + 0.045 * b**2 + 3 * b / (4 - b), 2 * b)

    solved = integrate.solve_ivp(rates, (0, tau), np.append(u, 0 * u), "DOP853", rtol=1e-11, atol=1e-11).y[:, -1]
    expected = (1 + 2 * (np.exp(solved.reshape(2, -1).sum(axis=0)) @ np.exp(-np.outer(u, x))).real) / 12
    assert yu.transitionDensity(EXCITED, x, 1, tau) == pytest.approx(expected, rel=1e-5)


def test_its_paths_have_that_law():
    ends = yu.simulate(EXCITED, 4000, seed=1, xinit=1, Terminal=0.5, n=100).paths[:, -1]
    law, mean = JumpTransition(EXCITED), 1.6 - 0.6 * np.exp(-0.625)
    assert law.moments(NONE, Steps.of([[1]], 0, 0.5))[0].item() == pytest.approx(mean, rel=1e-4)
    assert stats.kstest(law.cdf(NONE, Steps.of(np.ones_like(ends), 0, 0.5), ends)[:, 0], "uniform").pvalue > 0.01


def test_an_intensity_that_leaps():
    """Jumps of almost no size leave the diffusion's law, however often they come."""
    x, model = np.array([-0.5, 0.1, 0.7]), jumpy("-x", "1", "1", "4*(x>0.3)", "dnorm(z, 0, 1e-4)")
    assert yu.transitionDensity(model, x, 0, 0.5) == pytest.approx(
        stats.norm.pdf(x, 0, (0.5 - 0.5 / np.e) ** 0.5), rel=1e-5
    )
