import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyuima.numerics.panels import Panels, integrals, jumps, refined
from pyuima.numerics.quadrature import closed_rule


@settings(max_examples=20, derandomize=True)
@given(st.floats(0.01, 0.99), st.floats(-8, 8))
def test_each_panel_gets_its_own_integral_across_a_kink(kink, decade):
    unit, rule, edges = 10**decade, closed_rule(9), np.linspace(0, 1, 4)
    areas, errors = integrals(
        lambda panels: abs(panels.nodes(rule) / unit - kink)[None], Panels.between(unit * edges), rule, 1e-9
    )
    exact = unit * np.diff((edges - kink) * abs(edges - kink) / 2)
    assert areas[0] == pytest.approx(exact, rel=0, abs=1e-8 * unit)
    assert errors.max() < 1e-7 * unit


@pytest.mark.parametrize("times", [[0.5], [0.25, 0.252, 1 / 3]])
def test_jumps_are_found_and_kinks_are_not(times):
    def course(t):
        return (np.searchsorted(times, t) + abs(t - 0.7) + np.sin(20 * t))[None]

    assert jumps(course, 1.0) == pytest.approx(times, abs=1e-11)


def test_a_function_that_is_never_resolved_stops_at_the_limit():
    count, is_resolved = refined(
        Panels.between(np.array([0.0, 1.0])),
        lambda panels: panels.widths[:, None],
        lambda panels, values: (len(values), values[:, 0] > 0),
        most_added=100,
    )
    assert (count, is_resolved) == (64, False)
