import numpy as np
import pytest

from pyuima import setModel
from pyuima.codegen.source import array_function
from pyuima.transitions.moments.generator import generator
from pyuima.transitions.moments.state_space import state_space


def test_generator_follows_itos_formula():
    model = setModel(drift=["y", "-x"], diffusion=[["1", "0"], ["x", "2"]], solve_variable=["x", "y"])
    (x, y), t = model.states, model.time
    image = array_function([[x, y, t]], [generator(model)(t * x * y**2)])
    x, y, t = 0.3, -1.2, 2.0
    assert image([x, y, t])[0] == pytest.approx(x * y**2 + t * (y**3 - 2 * x**2 * y + 2 * x * y + x * (x**2 + 4)))


@pytest.mark.parametrize(
    ("drift", "diffusion", "closes"),
    [
        ("-a*x", "s", True),
        ("a*(b-x)", "s*x^0.5", True),
        ("sin(t)*x/a", "s*sqrt(1+x^2)", True),
        ("0", "s", True),
        (["-x1", "x1^2-x2"], [["1"], ["0"]], True),
        ("x-x^3", "s", False),
        ("-x", "s*x^g", False),
        ("-x", "x^2", False),
        ("-sin(x)", "1", False),
        ("1/x", "1", False),
        (["-x1*x2", "x1-x2"], [["1"], ["1"]], False),
    ],
)
def test_closure(drift, diffusion, closes):
    assert generator(setModel(drift=drift, diffusion=diffusion)).closes == closes


@pytest.mark.parametrize(
    ("drift", "diffusion", "point", "ends"),
    [
        ("x-x^3", "1", 0.0, (-np.inf, np.inf)),
        ("1-x", "sqrt(x)", 1e-5, (0, np.inf)),
        ("1-x", "sqrt(abs(x))", 3.0, (0, np.inf)),
        ("1-x", "sqrt(max(x,0))", 3.0, (0, np.inf)),
        ("x", "x", -2.0, (-np.inf, 0)),
        ("1-2*x", "sqrt(x*(1-x))", 0.3, (0, 1)),
        ("-x", "abs(3*x-1)^0.7", 2.0, (1 / 3, np.inf)),
        ("1/x-x", "1", 2.0, (0, np.inf)),
        ("-log(x)", "1", 2.0, (0, np.inf)),
        ("-tan(x)", "1", 0.2, (-np.pi / 2, np.pi / 2)),
        ("-x", "exp(-x^2)", 0.2, (-np.inf, np.inf)),
        ("1-x", "sqrt(x)", -1.0, (-1, -1)),
    ],
)
def test_state_space(drift, diffusion, point, ends):
    assert state_space(setModel(drift=drift, diffusion=diffusion), np.empty(0), point) == pytest.approx(ends, 1e-14, 0)
