"""Each law's density, sampler, moments and characteristic function are checked against one another."""

import itertools

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.integrate import cubature

from pyuima import cdf, dbgamma, dGH, dGIG, dIG, dNIG, dvgamma, rGIG, rIG, rNIG, rpts, set_seed
from pyuima.errors import ModelError
from pyuima.laws.define import read_law
from pyuima.laws.families.bessel import log_scaled_bessel_k
from pyuima.laws.table import LAWS

DRAWS = 20_000
#: The error of an empirical characteristic function has a root mean square of at most 1 / sqrt(DRAWS).
SAMPLING_ERROR = 4 / np.sqrt(DRAWS)


def grid(name, *values):
    return [f"d{name}(z, {', '.join(map(str, point))})" for point in itertools.product(*values)]


# The cusp or pole of each of these is at 0.
GIG = [
    *grid("GIG", [-60, -2, -0.5, 0, 0.5, 1, 2.5, 200], [1e-12, 1, 30], [1e-3, 2]),
    *grid("GIG", [0.1, 3], [0], [1.5]),
    *grid("GIG", [-0.3, -2, -7], [1.5], [0]),
    *grid("IG", [1e-6, 1, 100], [0, 0.5, 50]),
]
HYPERBOLIC = [
    *grid("GH", [-3, 0, 0.7, 40], [2], [-1.9, 0.5], [1e-4, 3], [0]),
    *grid("GH", [-0.8, -5], [1], [1, -1], [1.5], [0]),
    *grid("GH", [-0.5, -2.5, -100], [0], [0], [1.5], [0]),
    *grid("NIG", [1, 800], [0, -0.7, 1], [1e-6, 1], [0]),
    *grid("vgamma", [0.05, 0.5, 1.4, 300], [2], [0, -1.5], [0]),
]
BILATERAL = grid("bgamma", [0.05, 0.5, 40], [1.5], [0.05, 0.5, 3], [0.2])
CLASSICAL = ["dnorm(z,1,2)", "dgamma(z,0.4,3)", "dexp(z,2)", "dchisq(z,3)", "dlnorm(z,1,0.4)", "dt(z,7)"]
CLASSICAL += ["dcauchy(z,0,2)", "dlogis(z,1,2)", "dweibull(z,2,3)", "dbeta(z,3,4)", "dmvnorm(z,1,4)"]
WITHOUT_DENSITY = [
    *grid("stable", [0.4, 1, 1.5, 2], [-1, 0.3], [2], [0.3]),
    *grid("pts", [0.02, 0.5, 0.97], [1e-3, 0.1, 0.5, 5, 1e6], [1.3]),
    *grid("nts", [0.3, 0.8], [0.05, 4], [0.9], [0, -2], [0.3]),
    *["dunif(z,-1,3)", "dpois(z,3)", "dbinom(z,10,0.3)"],
]
UNIVARIATE = GIG + HYPERBOLIC + BILATERAL + CLASSICAL
LAMBDA = "matrix(c(2,1,1,1),2,2)"
MULTIVARIATE = [
    f"dGH(z, 1.3, 2, c(0.4,-0.3), 0.8, c(0.1,0.2), {LAMBDA})",
    f"dNIG(z, 2, c(0.4,-0.3), 0.8, c(0.1,0.2), {LAMBDA})",
    f"dvgamma(z, 3, 2, c(0.4,-0.3), c(0.1,0.2), {LAMBDA})",
    f"dmvnorm(z, c(1,-1), 0.3*{LAMBDA})",
    f"dnts(z, 0.6, 0.3, 0.9, c(0.4,-0.3), c(0.1,0.2), {LAMBDA})",
]


def law_of(text):
    return read_law(text).at({})


def draws_of(law, size=DRAWS):
    return law.draw(np.random.default_rng(1), size)


def frequencies(draws):
    return np.array([0.3, 1, -2.5]) / np.ptp(np.quantile(draws, [0.1, 0.9]))


def empirical(draws, u):
    return np.exp(1j * (np.multiply.outer(u, draws) if draws.ndim == 1 else u @ draws.T)).mean(axis=1)


def quadrature(law):
    """Points and their probabilities, by the trapezoidal rule in asinh(log|x|) on either side of 0."""
    v, step = np.linspace(-6.5, 5, 6000, retstep=True)
    sizes = np.exp(np.sinh(v))
    points = np.r_[-sizes, sizes]
    return points, np.exp(law.log_density(points)) * np.tile(sizes * np.cosh(v) * step, 2)


def test_every_law_of_the_table_is_on_the_grid():
    covered = {text[1 : text.index("(")] for text in UNIVARIATE + WITHOUT_DENSITY}
    assert covered == LAWS.keys() - {"const"}


@pytest.mark.parametrize("text", UNIVARIATE)
def test_density_integrates_to_one_and_gives_the_moments(text):
    law = law_of(text)
    points, weights = quadrature(law)
    assert weights.sum() == pytest.approx(1, abs=1e-6)
    if np.isfinite(law.variance):
        mean = weights @ points
        assert law.mean == pytest.approx(mean, abs=1e-5 * np.sqrt(law.variance))
        assert law.variance == pytest.approx(weights @ (points - mean) ** 2, rel=1e-5, abs=0)


@pytest.mark.parametrize("text", UNIVARIATE + WITHOUT_DENSITY)
def test_draws_agree_with_the_characteristic_function(text):
    law = law_of(text)
    draws = draws_of(law)
    u = frequencies(draws)
    assert_allclose(empirical(draws, u), law.characteristic(u), atol=SAMPLING_ERROR)
    assert law.support[0] <= draws.min()


@pytest.mark.parametrize("text", CLASSICAL[:-1])
def test_density_and_quantiles_agree_with_scipy(text):
    law, levels = law_of(text), np.array([0.1, 0.5, 0.9])
    points = law.quantile(levels)
    assert_allclose(law.log_density(points), law.in_scipy("density").logpdf(points), rtol=1e-10)
    assert_allclose(law.cdf(np.quantile(draws_of(law), levels)), levels, atol=SAMPLING_ERROR / 2)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("dGH(z, 0.8, 2, 0.5, 1, 0.2)", stats.genhyperbolic(0.8, 2, 0.5, loc=0.2)),
        ("dGH(z, -0.5, 0, 0, 1.5, 0)", stats.cauchy(0, 1.5)),
        ("dGIG(z, 2, 1, 1)", stats.geninvgauss(2, 1)),
        ("dGIG(z, 300, 0, 1)", stats.chi2(600)),
        ("dIG(z, 2, 3)", stats.invgauss(1 / 6, scale=4)),
        ("dvgamma(z, 1, 2, 0, 3)", stats.laplace(3, 0.5)),
        ("dbgamma(z, 1, 2, 1, 0.5)", stats.laplace_asymmetric(2)),
    ],
)
def test_an_integrated_density_gives_scipy_s_distribution(text, expected):
    law, levels = law_of(text), np.array([1e-4, 0.1, 0.6, 0.999])
    points = expected.ppf(levels)
    assert_allclose(law.log_density(points), expected.logpdf(points), rtol=1e-9)
    assert_allclose(law.cdf(points), levels, rtol=1e-6)
    assert_allclose(law.quantile([0, *levels, 1]), expected.ppf([0, *levels, 1]), rtol=1e-6)
    assert_allclose(law.cdf([-np.inf, np.nan, np.inf]), [0, np.nan, 1])


@pytest.mark.parametrize("text", [*(GIG + HYPERBOLIC + BILATERAL)[::3], "dNIG(z, 2000, 1500, 100, 3)"])
def test_quantiles_agree_with_the_draws_and_invert_the_distribution_function(text):
    law, levels = law_of(text), np.array([0.01, 0.4, 0.9])
    points = law.quantile(levels)
    assert_allclose(law.cdf(points), levels, rtol=1e-9)
    assert_allclose((draws_of(law)[:, None] <= points).mean(axis=0), levels, atol=SAMPLING_ERROR / 2)


def test_increments_over_a_short_step_keep_all_their_mass():
    assert law_of("dNIG(z, 2, 0.7, 1.1, -0.2)").over(1e-4).cdf(50) == pytest.approx(1)
    # Nearly all of this law lies within 1e-100 of 0. It is negative when a beta variable is below 2/3.
    assert law_of("dbgamma(z, 1, 2, 3, 1)").over(1e-4).cdf(0) == pytest.approx(stats.beta.cdf(2 / 3, 1e-4, 3e-4))


def test_many_draws_follow_the_seed_and_repeat_no_block():
    samples = []
    for _ in range(2):
        set_seed(1)
        samples.append(rIG(300_000, 1, 2))
    assert np.array_equal(*samples)
    assert len(np.unique(samples[0])) == 300_000
    assert stats.kstest(samples[0], stats.invgauss(0.5).cdf).pvalue > 0.01


@pytest.mark.parametrize("text", MULTIVARIATE)
def test_multivariate_draws_agree_with_characteristic_function_and_moments(text):
    law = law_of(text)
    draws, u = draws_of(law), np.array([[0.5, 0], [0, 1], [0.7, -1], [0.3, 0.4]])
    assert_allclose(empirical(draws, u), law.characteristic(u), atol=SAMPLING_ERROR)
    assert_allclose(draws.mean(axis=0), law.mean, atol=SAMPLING_ERROR * np.sqrt(law.variance.max()))
    assert_allclose(np.cov(draws.T), law.variance, rtol=0.08)


@pytest.mark.parametrize("text", MULTIVARIATE[:-1])
def test_multivariate_density_integrates_to_one(text):
    law = law_of(text)
    total = cubature(lambda x: np.exp(law.log_density(x)), [-25, -25], [25, 25], rtol=1e-6).estimate
    assert total == pytest.approx(1, abs=1e-5)


LEVY = ["rNIG(z,2,0.8,1.5,-0.4)", "rIG(z,1,2)", "rgamma(z,2,3)", "rbgamma(z,2,1,3,2)", "rvgamma(z,1,2,0.5,0.3)"]
LEVY += ["rpts(z,0.6,2,1)", "rnts(z,0.6,2,1,0.5,1)", "rstable(z,1,0.5,2,1)", "rstable(z,1.5,0.5,2,1)", "rnorm(z,1,2)"]
LEVY += ["rcauchy(z,1,2)", "rpois(z,3)", "rconst(z,2)"]


@pytest.mark.parametrize("text", [*LEVY, *MULTIVARIATE[1:], stats.norminvgauss(2, 1, 0.3), stats.invgauss(2, scale=3)])
def test_increments_over_uneven_steps_add_up_to_the_law_at_time_one(text):
    law = law_of(text)
    steps = np.array([1e-9, 0.05, 0.25, 0.7])
    totals = draws_of(law.over(steps), (DRAWS, 4)).sum(axis=1)
    u = np.array([0.2, 0.9]) if law.dimension == 1 else np.array([[0.5, 0], [0.7, -1]])
    assert_allclose(empirical(totals, u), law.characteristic(u), atol=SAMPLING_ERROR)


@pytest.mark.parametrize("text", [LEVY[0], LEVY[3], MULTIVARIATE[1], MULTIVARIATE[3]])
def test_density_over_uneven_steps_is_that_of_each_step(text):
    law, steps = law_of(text), np.array([0.1, 0.5, 2])
    points = draws_of(law, 3)
    singly = [law.over(step).log_density(point) for step, point in zip(steps, points, strict=True)]
    assert_allclose(law.over(steps).log_density(points), singly, rtol=1e-9)


@pytest.mark.parametrize("text", ["rGH(z,1,2,0,1,0)", "rGIG(z,1,1,1)", "rt(z,3)", stats.laplace()])
def test_a_law_not_closed_under_convolution_is_refused_as_noise(text):
    with pytest.raises(ModelError, match="cannot be the noise"):
        law_of(text).over(0.1)


def test_short_steps_keep_the_digits_of_inverse_gaussian_draws():
    # As the step shrinks, (delta h)^2 / X tends to a chi-squared variable.
    draws = draws_of(law_of("rIG(z,1,1)").over(1e-14))
    assert stats.kstest(1e-28 / draws, stats.chi2(1).cdf).pvalue > 0.01


def test_parameters_may_differ_from_draw_to_draw():
    set_seed(1)
    cases = np.array([[-0.5, 1, 2], [3, 0, 1], [-6, 2, 0], [1.5, 0.5, 1]])
    means = rGIG(4 * DRAWS, *cases.T).reshape(-1, 4).mean(axis=0)
    assert_allclose(means, [law_of(f"dGIG(z,{a},{b},{c})").mean for a, b, c in cases], rtol=0.02)
    assert_allclose(rpts(2 * DRAWS, 0.5, [0.2, 9], 1).reshape(-1, 2).mean(axis=0), np.pi**0.5 * np.r_[0.2, 9], 0.04)


def test_single_draws_are_ordinary_draws():
    set_seed(1)
    assert min(rIG(1, 1, 1)[0] for _ in range(50)) > 0
    assert rNIG(0, 1, 0, 1, 0).shape == (0,)


@given(st.floats(0, 500, allow_subnormal=False), st.floats(-300, 12))
def test_bessel_logarithm_matches_arbitrary_precision(order, exponent):
    x = 10.0**exponent
    with mpmath.workdps(30):
        expected = float(mpmath.log(mpmath.besselk(order, x) * mpmath.exp(x)))
    with np.errstate(all="ignore"):
        assert log_scaled_bessel_k(order, x) == pytest.approx(expected, rel=1e-11, abs=1e-11)


@given(st.floats(1e-4, 300), st.floats(-200, 5))
def test_bilateral_gamma_of_equal_shapes_is_variance_gamma_far_into_the_tails(shape, exponent):
    points = np.array([-1, 1]) * 10.0**exponent
    expected = law_of(f"dvgamma(z, {shape}, 2, 0.5, 0)").log_density(points)
    assert_allclose(law_of(f"dbgamma(z, {shape}, 1.5, {shape}, 2.5)").log_density(points), expected, 1e-9, 1e-8)


def test_tails_do_not_underflow():
    law = law_of("dNIG(z, 2, 0.5, 1, 0)")
    # The tail is |x|^(-3/2) exp(-alpha |x| + beta x).
    assert np.diff(law.log_density([1e6, 2e6]))[0] == pytest.approx(-1.5e6 - 1.5 * np.log(2), abs=1e-5)
    skew_student = law_of("dGH(z, -2, 1, 1, 1, 0)")
    assert np.diff(skew_student.log_density([1e100, 1e101]))[0] == pytest.approx(-3 * np.log(10))


def test_limits_of_the_parameters_are_the_limiting_laws():
    x = np.array([0.3, 1, 4])
    assert_allclose(dGH(x, -2.5, 0, 0, 5**0.5, 0), stats.t(5).pdf(x))
    assert_allclose(dNIG(x, 0, 0, 2, 1), stats.cauchy(1, 2).pdf(x))
    assert_allclose(dIG(x, 2, 0), stats.levy(scale=4).pdf(x))
    assert_allclose(dGIG(x, 2, 0, 3), stats.gamma(2, scale=2 / 9).pdf(x))
    assert_allclose(dGIG(x, -2, 1.5, 0), stats.invgamma(2, scale=1.125).pdf(x))
    assert_allclose(dNIG(x, 1e6, 0, 1e6, 0), stats.norm.pdf(x), rtol=1e-9)
    assert np.isnan(law_of("dNIG(z, 0, 0, 2, 1)").mean)
    assert law_of("dGH(z, -1, 0, 0, 2, 1)").mean == 1


def test_densities_at_the_cusp_and_the_ends():
    assert dvgamma(0, 1, 2, 0, 0) == pytest.approx(1)
    assert dbgamma(0, 1, 2, 1, 2) == pytest.approx(1)
    assert dvgamma(0, 0.5, 2, 0, 0) == dbgamma(0, 0.5, 2, 0.5, 2) == np.inf
    assert dGIG(0, 1, 0, 2) == pytest.approx(2)
    assert_allclose(dIG([-1, 0, np.inf, np.nan], 1, 1), [0, 0, 0, np.nan])
    assert_allclose(dbgamma([-np.inf, np.nan], 1, 1, 1, 1), [0, np.nan])
    assert_allclose(dNIG([-np.inf, np.nan], 1, 0, 1, 0), [0, np.nan])


@pytest.mark.parametrize("arguments", [(0, 1e-4, 1e-4), (200, 1, 1), (0.01, 1e-8, 1), (2, 1e3, 1e3), (-0.2, 1, 1e-170)])
def test_gig_draws_follow_the_law_over_its_whole_range(arguments):
    set_seed(1)
    levels = [0.01, 0.1, 0.5, 0.9, 0.99]
    found = cdf(f"dGIG(z, {str(arguments)[1:]}", np.quantile(rGIG(50_000, *arguments), levels))
    assert found == pytest.approx(levels, abs=0.008)
