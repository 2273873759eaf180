import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from pyuima import cdf, char, dconst, dens, dNIG, quant, rand, rconst, rNIG, rnorm, rvgamma, set_seed, setLaw, setModel
from pyuima.errors import InputError
from pyuima.laws.samplers import SAMPLERS
from pyuima.laws.table import LAWS

BROWNIAN = setLaw(
    rng=lambda n, lambda_, t: rnorm(n, 0, lambda_ * t**0.5),
    density=lambda x, t, lambda_: stats.norm.pdf(x, 0, lambda_ * t**0.5),
    cdf=lambda q, lambda_, t: stats.norm.cdf(q, 0, lambda_ * t**0.5),
    quant=lambda p, lambda_, t: stats.norm.ppf(p, 0, lambda_ * t**0.5),
    characteristic=lambda u, lambda_, t: np.exp(-t * (lambda_ * u) ** 2 / 2),
)


@pytest.mark.parametrize(
    ("law", "param"),
    [
        (BROWNIAN, {"lambda": 4, "t": 0.25}),
        (BROWNIAN, pd.Series({"lambda_": 2})),
        (BROWNIAN, [1, 4]),
        (pickle.loads(pickle.dumps(BROWNIAN)), 2),
        (setLaw(stats.norm(0, 2)), None),
        (setLaw(stats.norm()), {"t": 4}),
        (setLaw("dnorm(z, 0, s)"), {"s": 2}),
    ],
)
def test_the_five_methods_describe_one_law(law, param):
    expected, x = stats.norm(0, 2), np.array([-1, 0.5])
    set_seed(1)
    assert stats.kstest(rand(law, 2000, param), expected.cdf).pvalue > 0.01
    assert_allclose(dens(law, x, param), expected.pdf(x))
    assert dens(law, 1, param, log=True) == pytest.approx(expected.logpdf(1))
    assert_allclose(cdf(law, x, param), expected.cdf(x))
    assert quant(law, 0.2, param) == pytest.approx(expected.ppf(0.2))
    assert_allclose(char(law, x, param), np.exp(-2 * x**2), atol=1e-8)


@pytest.mark.parametrize("scale", [1e-6, 1e4])
def test_the_characteristic_function_of_a_scipy_law_is_right_at_any_scale(scale):
    u = np.array([0, 1, -8])
    assert_allclose(char(stats.gamma(0.5, scale=scale), u / scale), (1 - 1j * u) ** -0.5, atol=1e-7)
    shifted = stats.gamma(0.1, loc=scale, scale=scale)
    assert_allclose(char(shifted, u / scale), np.exp(1j * u) * (1 - 1j * u) ** -0.1, atol=1e-7)


def test_a_users_sampler_gives_the_numbers_of_r():
    set_seed(5)
    expected = rnorm(3, 0, 2)
    set_seed(5)
    assert_array_equal(rand(BROWNIAN, 3, lambda_=2), expected)


def test_a_users_law_follows_the_generator_over_uneven_steps():
    assert BROWNIAN.parameters == ("lambda",)
    law = BROWNIAN.at({"lambda": 1}).over(np.array([4, 1, 9]))
    draws = law.draw(np.random.default_rng(1), (5000, 3))
    assert_array_equal(draws, law.draw(np.random.default_rng(1), (5000, 3)))
    assert_allclose(draws.std(axis=0), [2, 1, 3], rtol=0.04)
    assert_allclose(law.log_density([1, 2, 3]), stats.norm.logpdf([1, 2, 3], 0, [2, 1, 3]))


@pytest.mark.parametrize("n", [0, 1, 2, 3])
@pytest.mark.parametrize("layout", [np.asarray, np.transpose])
def test_multivariate_draws_are_d_by_n_however_the_sampler_lays_them_out(n, layout):
    law = setLaw(lambda n: layout(np.tile([1, 2], (n, 1))), dim=2)
    assert_array_equal(rand(law, n), np.tile([[1], [2]], n))


def test_multivariate_draws_can_be_handed_to_the_density():
    arguments = 2, [0.5, 0], 1, [0, 0], np.eye(2)
    draws = rNIG(5, *arguments)
    assert draws.shape == (2, 5)
    assert_allclose(dNIG(draws, *arguments), [dNIG(point, *arguments) for point in draws.T])
    assert dNIG([0.2, 0.1], *arguments) == pytest.approx(0.4453, abs=1e-4)


def test_a_matrix_scaled_to_determinant_one_is_accepted():
    matrix = np.array([[1, 0.99], [0.99, 1]])
    assert rvgamma(3, lambda_=1, alpha=2, beta=0, mu=0, Lambda=matrix / np.linalg.det(matrix) ** 0.5).shape == (2, 3)


def test_the_constant_law():
    assert_array_equal(rconst(2, 3), [3, 3])
    assert_array_equal(dconst([1, 2, 0.1 + 0.2], [1, 1, 0.3]), [1, 0, 1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: setLaw(), "at least one function"),
        (lambda: setLaw(density=3), "density must be a function"),
        (lambda: setLaw(stats.norm), "frozen"),
        (lambda: rand(BROWNIAN, 1), "no value for 'lambda'"),
        (lambda: rand(BROWNIAN, 1, {"lamda": 1}), "Did you mean"),
        (lambda: rand(BROWNIAN, 1, [1, 2, 3]), "has 3 values"),
        (lambda: rand(BROWNIAN, 1, [1, -1]), "t must lie"),
        (lambda: quant(BROWNIAN, 2, 1), "p must lie"),
        (lambda: dens(setLaw(rnorm), 0, [0, 1]), "'density', which setLaw was not given"),
        (lambda: rand(setLaw(lambda n: np.ones(n)), 1, t=0.1), "needs an argument 't'"),
        (lambda: rand(setLaw(lambda n: np.ones((n, 2))), 3), "dim=1"),
        (lambda: dens(setLaw(density=lambda x: 1), [1, 2]), "one value for each point"),
        (lambda: cdf("dmvnorm(z, c(0, 0))", [1, 1]), "not available"),
        (lambda: cdf("dIG(z, d, 1)", 1, d=[1, 2]), "one value of each parameter"),
        (lambda: dNIG([1, 2, 3], 2, 0, 1, 0, np.eye(2)), "vector of length 2"),
        (lambda: dNIG([1, 2, 3], [2, 3], 0, 1, 0), "do not fit"),
        (lambda: rNIG(2, [2, 3], 0, 1, 0, np.eye(2)), "alpha must be one number"),
        (lambda: rNIG(1, "a", 0, 1, 0), "rNIG: alpha"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_list_of_one_law_is_a_measure():
    assert setModel("0", jump_coeff="1", measure=["rNIG(z, 1, 0, d, 0)"], measure_type="code").parameter.measure == [
        "d"
    ]


def test_every_law_has_a_sampler_by_r_s_names():
    assert set(SAMPLERS) == {f"r{law}" for law in LAWS}
    assert SAMPLERS["rpois"](4, **{"lambda": [0, 1e4]})[::2].tolist() == [0, 0]
    assert SAMPLERS["rmvnorm"](3, mean=[0, 1], sigma=np.eye(2)).shape == (2, 3)
