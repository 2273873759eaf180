import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyuima.codegen.formula import names_in, symbol, to_sympy
from pyuima.codegen.source import array_function, compilable
from pyuima.errors import ExpressionError
from pyuima.rlang.parser import parse_expression

X = np.array([-1.5, -0.5, 0.25, 2.5])


def formula(text, **functions):
    return to_sympy(parse_expression(text), text, functions)


def values(text, **functions):
    return array_function([[symbol("x")]], [formula(text, **functions)])([X])[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x^2", -(X**2)),
        ("2^-x", 2.0**-X),
        ("2^x^2", 2.0 ** (X**2)),
        ("abs(x)^{1/3}", np.abs(X) ** (1 / 3)),
        ("x**3", X**3),
        ("3", [3, 3, 3, 3]),
        ("0x10 + 2L", [18] * 4),
        ("max(x, 0)", [0, 0, 0.25, 2.5]),
        ("pmin(x, 0, -1)", [-1.5, -1, -1, -1]),
        ("ifelse(x > 0 & x < 1, 5, x)", [-1.5, -0.5, 5, 2.5]),
        ("if (!(x >= 0)) 1 else 2", [1, 1, 2, 2]),
        ("(x > 0) * x", [0, 0, 0.25, 2.5]),
        ("x %% 1", [0.5, 0.5, 0.25, 0.5]),
        ("x %/% 2", [-1, -1, 0, 1]),
        ("round(x)", [-2, 0, 0, 2]),
        ("round(" * 20 + "x" + "+1)" * 20, [19, 19, 20, 23]),
        ("round(2.5) + trunc(-1.7)", [1] * 4),
        ("trunc(x)", [-1, 0, 0, 2]),
        ("sqrt(x)", [np.nan, np.nan, 0.5, math.sqrt(2.5)]),
        ("log(abs(x), base = 2)", np.log2(np.abs(X))),
        ("cos(pi * x)", np.cos(np.pi * X)),
        ("gamma(x)", [math.gamma(x) for x in X]),
        ("pnorm(x, sd = 2)", [math.erfc(-x / 2 / math.sqrt(2)) / 2 for x in X]),
    ],
)
def test_formulas_mean_what_they_do_in_r(text, expected):
    np.testing.assert_allclose(values(text), expected, atol=1e-14)


def test_names_come_in_order_of_appearance():
    assert names_in(parse_expression("beta*S - gamma(E)*pi + I/theta.1 + beta")) == ["beta", "S", "E", "I", "theta.1"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("9^9^9^9", "exponent"),
        ("gamma(1e9)", "finite"),
        ("exp(exp(exp(100)))", "finite"),
        ("((2*x)^1000)^1000", "finite"),
        ("sqrt(-1)", "real"),
        ("x/0", "finite"),
        ("sqr(x)", "Did you mean 'sqrt'"),
        ("system('ls')", "real numbers"),
        ("quit()", "Unknown function 'quit'"),
        ("x[1]", "arithmetic"),
        ("x <- 3", "arithmetic"),
        ("sin(x, 2)", "'sin' does not take"),
        ("NA * x", "real numbers"),
    ],
)
def test_what_is_not_a_formula_is_refused(text, message):
    with pytest.raises(ExpressionError, match=message):
        formula(text)


@given(st.lists(st.sampled_from([*"x2+-*/^(),<&!", "0", "exp(", "max(", "ifelse(", "1e300", "TRUE"]), max_size=9))
def test_any_text_gives_a_formula_or_a_located_error(pieces):
    try:
        found = values("".join(pieces))
    except ExpressionError:
        return
    assert found.shape == X.shape


def test_a_numpy_function_is_traced_into_the_formula():
    wave = {"a": lambda t: np.where(t > 0, 2 * np.sin(t), t**2), "k": 3}
    assert compilable([formula("a(x) + k", **wave)])
    np.testing.assert_allclose(values("a(x) + k", **wave), wave["a"](X) + 3)


@pytest.mark.parametrize(
    "function", [lambda t: 1.0 if t > 0 else t, lambda t: math.cos(t), lambda t: np.interp(t, [0, 1], [2, 3])]
)
def test_any_other_function_is_called_point_by_point_and_pickles(function):
    restored = pickle.loads(pickle.dumps(formula("x * a(x)", a=function)))
    assert not compilable([restored])
    np.testing.assert_allclose(array_function([[symbol("x")]], [restored])([X])[0], [x * function(x) for x in X])


def test_a_function_is_undefined_outside_its_domain():
    np.testing.assert_allclose(values("a(x)", a=math.sqrt), [np.nan, np.nan, 0.5, 2.5**0.5])


def test_a_function_with_other_arguments_is_named():
    with pytest.raises(ExpressionError, match="'a' does not take 2"):
        formula("a(x, 1)", a=lambda t: t)


def test_a_long_chain_of_ifelse_is_computed_and_printed():
    text = "".join(f"ifelse(x<{i}, {i}, " for i in range(120)) + "-1" + ")" * 120
    chain = formula(text)
    assert "x < 119" in str(chain)
    np.testing.assert_array_equal(array_function([[symbol("x")]], [chain])([[-1, 7.5, 200]])[0], [0, 8, -1])
