import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from pyuima.errors import InputError, ParameterError
from pyuima.laws.define import read_law


def test_a_call_keeps_its_parameters_in_the_order_written():
    law = read_law(["rNIG(z, mu=m, 2*a, lambda, de=a+d)"])
    assert law.parameters == ("m", "a", "lambda", "d")
    assert law.at({"m": 1, "a": 1, "lambda": 0, "d": 3, "other": 5}).variance == pytest.approx(2)


def test_a_call_is_a_value():
    law = read_law("dnorm(z, m, s)")
    assert {law, pickle.loads(pickle.dumps(law)), read_law("dnorm(y,m,s)")} == {law}
    assert law != read_law("dnorm(z, s, m)")
    assert str(law) == "dnorm(z, m, s)"


def test_bounds_are_those_of_arguments_that_are_bare_names():
    assert read_law("rstable(z, a, b, a, 2*g)").bounds == {"a": (0, 2), "b": (-1, 1)}


def test_arguments_may_use_functions_and_arrays_of_values():
    law = read_law("dnorm(z, f(m), 1)", {"f": lambda m: 2 * m})
    assert_allclose(law.at({"m": np.array([1, 2])}).mean, [2, 4])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("dunif(alpha1, 0.1, 5)", stats.uniform(0.1, 4.9)),
        ("dunif(z)", stats.uniform()),
        ("dnorm(x=z, sd=2)", stats.norm(0, 2)),
        ("dgamma(z, 6, 3)", stats.gamma(6, scale=1 / 3)),
        ("dgamma(z, 6, scale=3)", stats.gamma(6, scale=3)),
        ("dgamma(z, 1)", stats.expon()),
        ("dbeta(z, shape2=1, 2)", stats.beta(2, 1)),
        ("dexp(z, 1/4)", stats.expon(scale=4)),
        ("dlnorm(z, sdl=2)", stats.lognorm(2)),
        ("dt(z, df=3)", stats.t(3)),
        ("dcauchy(z, , 2)", stats.cauchy(0, 2)),
    ],
)
def test_priors_follow_the_conventions_of_r(text, expected):
    law, points = read_law(text).at({}), np.array([-1, 0, 0.3, 1, 4, 6, np.nan])
    assert_allclose(law.log_density(points), expected.logpdf(points), atol=1e-13)
    assert_allclose(law.support, expected.support())


def test_common_priors_and_noises_do_not_import_scipy_stats():
    script = """
import sys
from pyuima.laws.define import read_law
for name in "unif norm gamma beta lnorm cauchy IG".split() + ["exp", "t", "NIG"]:
    arguments = {"exp": "1", "t": "3", "NIG": "2, 1, 1, 0"}.get(name, "1, 2")
    law = read_law(f"d{name}(z, {arguments})").at({})
    law.log_density(law.sample(3))
sys.exit("scipy.stats" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize(
    ("sigma", "expected"),
    [
        ("diag(2)", [[1, 0], [0, 1]]),
        ("diag(s, 2, 2)", [[3, 0], [0, 3]]),
        ("diag(c(s, s^2))", [[3, 0], [0, 9]]),
        ("(s*diag(2) + 1)/2", [[2, 0.5], [0.5, 2]]),
        ("matrix(c(s, 1, 1, 2), ncol=2, byrow=T)", [[3, 1], [1, 2]]),
        ("rbind(c(s, -1), -c(1, -2))", [[3, -1], [-1, 2]]),
        ("cbind(c(s, 1), rep(1, 2))", [[3, 1], [1, 1]]),
    ],
)
def test_vectors_and_matrices(sigma, expected):
    law = read_law(f"dmvnorm(z, c(m, 0), {sigma})")
    assert law.dimension == 2
    assert_allclose(law.at({"m": 1, "s": 3}).variance, expected)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("dnrom(z)", "Did you mean 'dnorm'"),
        ("z + 1", "Unknown law"),
        ("dnorm", "written as a call"),
        ("dnorm(0, 1)", "placeholder"),
        ("dnorm(sd=1)", "placeholder"),
        ("rNIG(z, 1, 0)", "also needs 'delta', 'mu'"),
        ("dnorm(z, 0, 1, 2)", "once, and no more"),
        ("dnorm(z, sd=1, sd=2)", "once, and no more"),
        ("dnorm(z, var=1)", "no argument 'var'"),
        ("dbeta(z, shape=1, 2)", "could be any of"),
        ("dnorm(z, 0, -1)", r"dnorm: sd must lie in \(0, inf\), but sd = -1"),
        ("dunif(z, 2, 1)", "min must be below max"),
        ("dgamma(z, 1, rate=1, scale=2)", "not both"),
        ("rNIG(z, 1, 2, 1, 0)", r"alpha must be at least \|beta\|"),
        ("rvgamma(z, 1, 2, 2, 0)", "alpha must exceed"),
        ("rGIG(z, 1, 1, 0)", "gamma can be 0 only"),
        ("dnorm(z, c(1, 2))", "'mean' of dnorm must be one number"),
        ("rNIG(z, 3, c(0, 0), 1, 0)", "needs Lambda"),
        ("rNIG(z, 3, c(0, 0), 1, 0, diag(3))", "vector of length 3"),
        ("rNIG(z, 3, 0, 1, 0, 2*diag(2))", "determinant 1"),
        ("dmvnorm(z, 0, matrix(c(1, 2, 2, 1), 2))", "positive definite"),
        ("dmvnorm(z, 0, matrix(c(1, 0, 2, 9), 2))", "symmetric"),
        ("dmvnorm(z, 0, matrix(c(1, 2, 3), 2, 2))", "do not fill"),
        ("dmvnorm(z, 0, diag(1e9))", "from 1 to 100"),
        ("dmvnorm(z, rep(0, 5000))", "at most 100"),
        ("dmvnorm(z, exp(c(1, 2)))", "write out each entry"),
        ("dmvnorm(z, c())", "cannot be computed"),
        ("dnorm(z, system(1))", "Unknown function"),
        (["dnorm(z)", "dexp(z)"], "one call"),
        (stats.norm, "frozen"),
        (stats.norm(0, -1), "within its range"),
    ],
)
def test_errors_name_the_cause(given, message):
    with pytest.raises(InputError, match=message):
        read_law(given)


def test_names_may_stand_for_given_arrays():
    law = read_law("dmvnorm(z, m, s*S)", {"m": [1, 2.5], "S": np.eye(2)}, dimension=2)
    assert law.parameters == ("s",)
    assert_allclose(law.at({"s": 3}).mean, [1, 2.5])
    assert_allclose(law.at({"s": 3}).variance, 3 * np.eye(2))


def test_bare_names_stand_for_vectors_and_matrices_of_the_expected_dimension():
    law = read_law("rNIG(z, a, b, 1, 0, L)", dimension=2)
    assert law.parameters == ("a", "b[1]", "b[2]", "L[1,1]", "L[1,2]", "L[2,1]", "L[2,2]")
    assert_allclose(law.at(dict(zip(law.parameters, [1, 0, 0, 2, 1, 1, 1], strict=True))).variance, [[2, 1], [1, 1]])
    assert read_law("rNIG(z, a, b, 1, 0)", dimension=2).dimension == 1


def test_a_missing_value_is_named():
    with pytest.raises(ParameterError, match="no value for 's'"):
        read_law("dnorm(z, m, s)").at({"m": 0})
