import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from pyuima.codegen.derivatives import Derivatives
from pyuima.codegen.formula import symbol
from pyuima.codegen.graph import as_term
from pyuima.codegen.source import array_function
from pyuima.codegen.split import SplitTotal, totals_in

a, b, x = map(symbol, "abx")
POINTS = np.array([0.3, 0.9, 1.7])

#: Positive wherever a, b and x are, so that every one of them is defined.
positive_formulas = st.recursive(
    st.sampled_from([a, b, x, x, sympy.Integer(2)]),
    lambda inner: (
        st.builds(sympy.Add, inner, inner)
        | st.builds(sympy.Mul, inner, inner)
        | st.builds(sympy.Pow, inner, st.sampled_from([-1, 2, sympy.S.Half, sympy.Rational(-3, 2), 0.3, a]))
        | st.builds(lambda u: sympy.log(1 + u), inner)
        | st.builds(lambda u: sympy.exp(-sympy.tanh(u)), inner)
    ),
    max_leaves=7,
)


def at_points(formulas):
    return array_function([[a, b], [x]], formulas)([0.7, 1.3], [POINTS])


@given(positive_formulas)
def test_values_and_second_derivatives_are_sympys(expression):
    slope, term = Derivatives(), as_term(expression)
    found = at_points([term, slope(slope(term, as_term(a)), as_term(x))])
    expected = [
        [float(e.subs({a: 0.7, b: 1.3, x: point})) for point in POINTS] for e in (expression, expression.diff(a, x))
    ]
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-11)


@given(positive_formulas)
def test_a_split_sum_and_its_derivative_equal_the_whole_ones(expression):
    term = as_term(expression + sympy.log(expression))
    total = SplitTotal(frozenset([as_term(x)]), frozenset([as_term(a), as_term(b)]), term)
    split = [total(term), Derivatives(total)(total(term), as_term(a))]
    totals = totals_in(split)
    sums = at_points([each.operands[0] for each in totals]).sum(axis=1)
    found = array_function([[a, b], totals], split)([0.7, 1.3], sums)
    np.testing.assert_allclose(
        found, at_points([term, Derivatives()(term, as_term(a))]).sum(axis=1), rtol=1e-9, atol=1e-11
    )


def test_parameters_leave_the_sums_of_a_square_root_model():
    term = as_term((1 - a * (2 - x)) ** 2 / (b**2 * x) + sympy.log(b**2 * x))
    totals = totals_in([SplitTotal(frozenset([as_term(x)]), frozenset([as_term(a), as_term(b)]), term)(term)])
    assert all(each.variables <= {as_term(x)} for each in totals)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (sympy.Piecewise((a * sympy.sqrt(x - 0.5), x > 0.5), (a**2, True)), [1.4, 0.4**0.5, 1.2**0.5]),
        (sympy.Max(a, x), [1, 0, 0]),
        (abs(x - a), [1, -1, -1]),
        ((x - 0.3) ** a, [0, 0.6**0.7 * np.log(0.6), 1.4**0.7 * np.log(1.4)]),
    ],
)
def test_derivatives_at_branches_and_zeros(expression, expected):
    np.testing.assert_allclose(at_points([Derivatives()(as_term(expression), as_term(a))])[0], expected)
