import pickle

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from pyuima import NAMED_MODELS, get_zoo_data, namedModel, setModel, setPoisson, simulate
from pyuima.codegen.formula import symbol
from pyuima.errors import InputError, ModelWarning

CP = {"intensity": "lambda", "df": "dnorm(z, m, s)"}
x, x1, x2, z = map(symbol, ["x", "x1", "x2", "z"])


@pytest.mark.parametrize("name", ["beta", "lambda", "S", "I", "E", "N", "T", "theta.1", "dL", "h", "dW0", "path", "k"])
def test_a_name_is_only_a_name(name):
    model = setModel(f"-{name}*x", "1")
    assert model.parameter.all == [name]
    ours = simulate(model, seed=1, true_parameter={name: 2})
    assert get_zoo_data(ours)[0].equals(get_zoo_data(simulate(setModel("-2*x", "1"), seed=1))[0])


@given(st.permutations(["a", "b", "c", "d"]))
def test_parameters_are_listed_as_written(names):
    model = setModel("{}+{}*x".format(*names), "{3}*{2}+{1}".format(*names))
    assert model.parameter.all == [*names[:2], names[3], names[2]]
    assert model.parameter.common == [names[1]]
    assert model.names == tuple(reversed(names))


def test_pi_and_the_empty_string():
    model = setModel("pi", "")
    assert (model.drift[0], model.diffusion[0], model.parameter.all) == (sympy.pi, 0, [])


def test_a_drift_may_be_a_matrix_times_the_state():
    matrix, states = [[-sympy.Symbol("a"), 1], [0, -2]], sympy.symbols("x1 x2")
    for drift in (np.array(matrix) @ states, sympy.Matrix(matrix) * sympy.Matrix(states)):
        model = setModel(drift, ["1", "s"])
        assert list(model.drift) == [x2 - symbol("a") * x1, -2 * x2]
        assert model.diffusion == sympy.diag(1, symbol("s"))


def test_a_bare_square_drift_matrix_is_refused_with_both_readings():
    with pytest.raises(ValueError, match=r"give \['x2 - a\*x1', '-2\*x2'\]\. For R's .* give \['1 - a', '-2'\]"):
        setModel([["-a", "1"], ["0", "-2"]])


@pytest.mark.parametrize(("drift", "state"), [(["-x", "-y"], "x1"), ("-x1", "x")])
def test_a_state_under_its_other_default_name_warns(drift, state):
    with pytest.warns(UserWarning, match=f"read as a parameter.*write '{state}'"):
        setModel(drift)


def test_any_other_drift_matrix_is_summed_by_rows():
    assert setModel([["-a*x", "b"]]) == setModel("-a*x+b")
    assert setModel([["a", "b", "c"], ["1", "2", "3"]]) == setModel(["a+b+c", "6"])
    assert setModel([["-a*x1", "-b"], ["-b*x2", "-a"]]) == setModel(["-a*x1-b", "-b*x2-a"])


def test_many_noises():
    model = setModel(["0"] * 3, np.ones((3, 18)))
    assert (model.equation_number, model.noise_number) == (3, 18)


def test_correlated_noises():
    model = setModel(["0", "0"], ["2", "3"], correlation="rho")
    assert sympy.expand(model.covariance) == sympy.Matrix([[4, 6 * symbol("rho")], [6 * symbol("rho"), 9]])


def test_sympy_expressions_are_the_strings():
    plain, a = sympy.symbols("x a")
    assert setModel(-a * plain, sympy.sqrt(plain)) == setModel("-a*x", "x^{0.5}")


def test_solve_variable_alone_names_the_state():
    assert setModel("a-r", "1", solve_variable="r").state_variable == ["r"]


def test_a_miscased_state_warns():
    with pytest.warns(ModelWarning, match="'X'"):
        setModel("-X", "1")


def test_jump_parameters_come_last_in_a_fit():
    model = setModel("k*x", "v", jump_coeff="g*x", measure=CP, measure_type="CP")
    assert model.names == ("v", "k", "lambda", "m", "s", "g")
    assert model.parameter.all == ["k", "v", "g", "lambda", "m", "s"]


@pytest.mark.parametrize(
    ("coefficient", "jump", "factor"), [("x", x * z, x), ("2*z", 2 * z, 2), ("z^2", z**2, None), ("1+z", 1 + z, None)]
)
def test_a_coefficient_that_uses_z_is_the_jump(coefficient, jump, factor):
    model = setModel("0", jump_coeff=coefficient, measure=CP)
    assert model.jump[0] == jump
    assert model.jump_factor == (None if factor is None else sympy.Matrix([factor]))


def test_a_flat_jump_coefficient_follows_the_dimension_of_the_law():
    assert setModel(jump_coeff=["1", "2"], measure=CP).jump_coeff.shape == (2, 1)
    model = setPoisson("5", "dmvnorm(z, c(0, 0), diag(2))", scale=3, dimension=2)
    assert model.jump_coeff == 3 * sympy.eye(2)
    assert model.is_poisson


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "needs a drift"),
        ({"drift": "foo(x)"}, "foo"),
        ({"drift": "(x"}, r"\(x"),
        ({"drift": "system('ls')"}, "system"),
        ({"drift": "x", "observed_variable": "y"}, "not a state variable"),
        ({"drift": "a*x", "functions": {"a": [1, 2]}}, "'a' as a number"),
        ({"drift": "x", "hurst": 2}, "hurst"),
        ({"drift": ["1", "2"], "diffusion": [["1"]] * 3}, "3 row.*2 equation"),
        ({"drift": ["1", "2"], "xinit": [1, 2, 3]}, "3 values.*2 equation"),
        ({"drift": "1", "xinit": "x"}, "xinit cannot depend on the state"),
        ({"drift": "1", "state_variable": "t"}, "both a state and the time"),
        ({"drift": ["0", "0"], "diffusion": ["1", "1"], "correlation": 2}, "positive definite"),
        ({"drift": "1", "measure": CP}, "needs a jump_coeff"),
        ({"jump_coeff": "1"}, "needs a measure"),
        ({"jump_coeff": "1", "measure": CP, "measure_type": "code"}, "intensity"),
        ({"jump_coeff": "1", "measure": CP, "measure_type": "density"}, "measure_type"),
        ({"jump_coeff": "1", "measure": CP | {"intensity": "x"}}, "state 'x'"),
        ({"jump_coeff": "1", "measure": CP | {"intensity": -1}}, "intensity"),
        ({"jump_coeff": "1", "measure": CP | {"df": "dnorm(z, t, 1)"}}, "time"),
        ({"jump_coeff": [["1", "1"]], "measure": CP}, "2 column.*dimension 1"),
        ({"jump_coeff": "z^2", "measure": {"df": "rIG(z, 1, 1)"}}, "not linear"),
        ({"drift": "z", "jump_coeff": "1", "measure": CP}, "jump variable 'z'"),
    ],
)
def test_a_malformed_model_is_refused(arguments, words):
    with pytest.raises(InputError, match=words):
        setModel(**arguments)


@pytest.mark.parametrize("key", list(NAMED_MODELS))
def test_a_named_model_has_an_example_within_its_bounds(key):
    entry = NAMED_MODELS[key]
    model = namedModel(key.upper())
    assert set(entry.example) == set(model.names) >= {*entry.lower, *entry.upper}
    assert all(entry.lower.get(k, -np.inf) < value < entry.upper.get(k, np.inf) for k, value in entry.example.items())
    paths = simulate(model, 20, 1, entry.xinit, entry.example).paths
    assert np.isfinite(paths).all()
    restored = pickle.loads(pickle.dumps(model))
    assert (restored, hash(restored)) == (model, hash(model))


def test_a_model_is_immutable():
    with pytest.raises(AttributeError):
        setModel("1").hurst = 0.3


def test_a_model_with_a_users_function_is_picklable():
    model = setModel("a(t)", functions={"a": lambda t: 1.0 if t < 0.5 else 3.0})
    path = get_zoo_data(simulate(pickle.loads(pickle.dumps(model)), n=4))[0]
    assert path.tolist() == [0, 0.25, 0.5, 1.25, 2]
