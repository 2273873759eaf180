import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from pyuima import setModel
from pyuima.errors import ModelError
from pyuima.families.family import family_of
from pyuima.transitions.diffusion import Euler
from pyuima.transitions.moments.steps import Steps

SHARES, NONE = np.array([0.001, 0.3, 0.5, 0.99]), np.empty(0)


def transition(*coefficients, **options):
    model = setModel(*coefficients, **options)
    return family_of(model).transition(model)


def chi_squared(alpha, beta, gamma, x, h):
    scale = gamma * -np.expm1(-beta * h) / (4 * beta)
    return stats.ncx2(4 * alpha / gamma, x * np.exp(-beta * h) / scale, scale=scale)


@pytest.mark.parametrize(
    ("found", "x", "law"),
    [
        (transition("1", "2"), 1, stats.norm(1.5, 2**0.5)),
        (transition("-x", "1"), 1, stats.norm(np.exp(-0.5), np.sqrt(-np.expm1(-1) / 2))),
        (transition("x", "x/2"), 2, stats.lognorm(0.125**0.5, scale=2 * np.exp(0.875 / 2))),
        (transition("0", "t*x"), 1, stats.lognorm(24**-0.5, scale=np.exp(-1 / 48))),
        (transition("3-2*x", "sqrt(x)"), 1, chi_squared(3, 2, 1, 1, 0.5)),
        (transition("0.1-x", "sqrt(x)"), 1, chi_squared(0.1, 1, 1, 1, 0.5)),
        (transition("30-x", "sqrt(x)"), 0, stats.gamma(60, scale=-np.expm1(-0.5) / 2)),
        (transition("1-x", "0.01*sqrt(x)"), 1, chi_squared(1, 1, 1e-4, 1, 0.5)),
        (Euler(setModel("-x^3", "x")), 2, stats.norm(-2, 2**0.5)),
    ],
)
def test_every_method_describes_the_same_known_law(found, x, law):
    steps, ends = Steps.of([x], np.zeros(4), 0.5), law.ppf(SHARES)[:, None]
    mean, covariance = found.moments(NONE, steps)
    assert (mean[0, 0], covariance[0, 0, 0]) == pytest.approx((law.mean(), law.var()))
    assert found.cdf(NONE, steps, ends)[:, 0] == pytest.approx(SHARES)
    assert found.quantiles(NONE, steps)(SHARES)[:, 0] == pytest.approx(ends, rel=1e-6)
    assert found.logpdf(NONE, steps, ends) == pytest.approx(np.log(law.pdf(ends[:, 0])), abs=1e-6)
    if found.is_exact:
        assert stats.kstest(found.sample(np.empty((2000, 0)), [x], [0.5]).ravel(), law.cdf).pvalue > 1e-4


@settings(max_examples=30, derandomize=True, deadline=None)
@given(*[st.floats(-3, 2).map(lambda power: 10**power)] * 4)
def test_the_square_root_density_is_the_slope_of_its_distribution_function(alpha, gamma, x, h):
    found, theta = transition("alpha+0.5-x", "sqrt(gamma*x)"), np.array([gamma, alpha])
    step = Steps.of([x], 0, h)
    mean, variance = (part.item() for part in found.moments(theta, step))
    width = 1e-3 * min(variance**0.5, mean)
    below, above = (found.cdf(theta, step, np.array([[mean + side * width]])).item() for side in (-1, 1))
    density = np.exp(found.logpdf(theta, step, np.array([[mean]]))).item()
    assert density == pytest.approx((above - below) / (2 * width), rel=1e-4)


def test_a_short_step_of_the_square_root_process_keeps_its_skew():
    found, step = transition("1-x", "0.1*sqrt(x)"), Steps.of([1], np.zeros(4), 1e-3)
    ends = chi_squared(1, 1, 0.01, 1, 1e-3).ppf(SHARES)[:, None]
    assert found.cdf(NONE, step, ends)[:, 0] == pytest.approx(SHARES, abs=2e-8)


def test_a_tiny_step_of_the_square_root_process_is_normal():
    found, step = transition("1-x", "0.001*sqrt(x)"), Steps.of([1], np.zeros(4), 1e-6)
    ends = stats.norm(1, 1e-6).ppf(SHARES)[:, None]
    assert found.cdf(NONE, step, ends)[:, 0] == pytest.approx(SHARES, abs=1e-5)
    assert found.quantiles(NONE, step)(SHARES)[:, 0] == pytest.approx(ends, abs=1e-10)


def test_the_density_of_a_system_is_joint():
    found, end = transition(["0", "0"], [["1", "0"], ["1", "2"]]), np.array([[0.3, -1.0]])
    expected = stats.multivariate_normal(cov=[[2, 2], [2, 10]]).logpdf(end)
    assert found.logpdf(NONE, Steps.of([0, 0], 0, 2), end) == pytest.approx(expected)


def test_what_a_transition_lacks_is_refused_by_name():
    well = transition(["x-x^3", "x-y"], [["1", "0"], ["0", "1"]], state_variable=["x", "y"])
    step, counter = (
        Steps.of([0, 0], 0, 1),
        setModel("-x^3", "1", jump_coeff="1", measure={"intensity": "1", "df": "dconst(z, 1)"}),
    )
    assert not well.knows_law(NONE, step)
    with pytest.raises(ModelError, match="transition density"):
        well.logpdf(NONE, step, step.states)
    with pytest.raises(ModelError, match="conditional moments"):
        family_of(counter).transition(counter).moments(NONE, Steps.of([0], 0, 1))
    with pytest.raises(ModelError, match="fractional"):
        transition("0", "1", hurst=0.7)
