"""A model comes back from its file as the same model."""

import json
import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats

import pyuima as yu
from pyuima.codegen.formula import to_sympy
from pyuima.codegen.vocabulary import FUNCTIONS
from pyuima.errors import InputError
from pyuima.rlang.parser import parse_expression
from pyuima.storage.formulas import Writer


def jumping(df, coefficient="1", **options):
    return yu.setModel("-k*x", "s", jump_coeff=coefficient, measure={"intensity": "r*(1+t)", "df": df}, **options)


def with_covariate_equation():
    equations = yu.setModel(["0", "-k*y"], ["0", "s1"], state_variable=["N", "y"])
    return yu.setPPR(equations, "N", "exp(mu+b*y)", "c*y*exp(-a*(t-s))", "N", lower_var="1")


MODELS = {
    **{name: lambda name=name: yu.namedModel(name) for name in yu.NAMED_MODELS},
    "order of parameters": lambda: yu.setModel("z9*x+b-a*x^2", "w*v", xinit="x0"),
    "names": lambda: yu.setModel("`a b`*y+beta*E+I.1+lambda*θ+`if`", "gamma", state_variable="y", time_variable="u"),
    "factors": lambda: yu.setModel("(a+x)*(b+x)*0.1", "1/(c+x)/3"),
    "correlation": lambda: yu.setModel(["-x1", "-x2"], ["s*x1", "0.1*x2"], correlation="rho"),
    "numeric correlation": lambda: yu.setModel(["-x1", "-x2"], ["s", "1+x2"], correlation=0.3),
    "stratonovich": lambda: yu.setModel("a*x", "s*(1+x)", calculus="stratonovich"),
    "unknown hurst": lambda: yu.setModel("-k*x", "s", hurst=None),
    "covariates": lambda: yu.setModel("a*u+v*t", "s", covariates={"u": "held", "v": "linear"}),
    "traced function": lambda: yu.setModel("f(x, k)", "c", functions={"f": lambda x, k: -k * np.tanh(x), "c": 0.3}),
    "whole jump": lambda: jumping("dexp(z, 1/m)", "x*(exp(z)-1)"),
    "named number in a law": lambda: jumping("dnorm(z, m, c)", functions={"c": 0.3}),
    "vector law": lambda: yu.setPoisson("r", "dmvnorm(z, mu, S)", dimension=2, functions={"S": [[2, 1], [1, 3]]}),
    "Student noise": lambda: yu.setModel("-k*x", jump_coeff="s", measure={"df": yu.setLaw_th(0.5)}),
    "readings": lambda: yu.setModel("-k*x", "s", observation=["dpois(z, exp(x))", "a+x"], observation_sd="tau"),
    "first state": lambda: yu.setModel(
        ["-x1", "x1", "x2"], ["s", "1", "1"], observed_variable="x3", xinit="m", xinit_sd=["v", math.inf, 0]
    ),
    "carma": lambda: yu.setCarma(3, 1, "c", "s", XinExpr=True, measure={"df": "rNIG(z, al, 0, 1, 0)"}),
    "cogarch of order 2": lambda: yu.setCogarch(1, 2, XinExpr=True, startCogarch=1.5, V_var="w"),
    "hawkes of two kinds": lambda: yu.setHawkes(dimension=2),
    "point process": with_covariate_equation,
    "power kernel": lambda: yu.setPPR(gFun="mu*u", Kernel="c*u/(a+t-s)^p", covariates="u"),
    "carma hawkes": lambda: yu.setCarmaHawkes(3, 1, ar_par="r"),
    "regression": lambda: yu.setLRM(yu.setLaw_th(), yu.setModel(["-k*x1", "0"], ["1", "s"]), "R", ("b", "c")).model,
}


def reloaded(model, folder, **options):
    yu.saveJSON(model, folder / "model.json")
    return yu.loadJSON(folder / "model.json", **options)


@pytest.mark.parametrize("name", MODELS)
def test_a_model_is_the_same_after_loading(name, tmp_path):
    loaded = reloaded(model := MODELS[name](), tmp_path)
    assert loaded == model
    assert loaded.all_names == model.all_names


def test_a_law_of_scipy_is_stored_by_name(tmp_path):
    loaded = reloaded(model := jumping(stats.laplace(0.5, scale=2)), tmp_path)
    paths = [yu.simulate(own, seed=1, true_parameter={"k": 1, "s": 1, "r": 9}).original_data for own in (model, loaded)]
    assert paths[0].equals(paths[1])


def test_the_file_holds_the_call_that_makes_the_model(tmp_path):
    reloaded(model := jumping("dnorm(z, m, 0.3)"), tmp_path)
    stored = json.loads((tmp_path / "model.json").read_text())["model"]
    assert stored["arguments"]["drift"] == ["-k*x"]
    assert getattr(yu, stored["constructor"])(**stored["arguments"]) == model


def test_a_python_function_is_asked_for_by_name(tmp_path):
    model = yu.setModel("-k*wall(x)", "s", functions={"wall": math.erf})
    assert reloaded(model, tmp_path, functions={"wall": math.erf}) == model
    with pytest.raises(InputError, match=r"Python function 'wall'. Give functions="):
        yu.loadJSON(tmp_path / "model.json")


def test_a_law_of_python_functions_is_refused(tmp_path):
    with pytest.raises(InputError, match="made of Python functions"):
        yu.saveJSON(jumping(yu.setLaw(rng=lambda n, m: np.full(n, m))), tmp_path / "model.json")
    assert not any(tmp_path.iterdir())


def test_a_model_that_its_constructor_cannot_make_is_refused(tmp_path):
    model = yu.setModel(["-x1", "-x2"], ["1", "1"], observation="x1+x2", observation_sd="tau")
    with pytest.raises(InputError, match="would be read back as"):
        yu.saveJSON(model.starting_from([0, 0], [[2, 1], [1, 2]]), tmp_path / "model.json")


def read(text):
    return to_sympy(parse_expression(text), text)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_is_written_as_it_is_read(name):
    is_binary = name.startswith(("bessel", "beta", "atan2")) or name.endswith(("min", "max"))
    formula = read(
        f"2*{name}({'x > 1 & !(a == 2) | x < -1, a, x %% 2' if name == 'ifelse' else 'x, a' if is_binary else 'a*x'})"
    )
    assert read(Writer().text(formula)) == formula


FORMULAS = st.recursive(
    st.sampled_from(["x", "a", "b", "2", "0.1", "1e-7", "pi"]),
    lambda parts: (
        st.builds("({}){}({})".format, parts, st.sampled_from([*"+-*/^<", "%%"]), parts)
        | st.builds("{}({})".format, st.sampled_from(["-", "exp", "sqrt", "abs", "pnorm"]), parts)
    ),
    max_leaves=6,
)


@given(FORMULAS)
@settings(max_examples=150, derandomize=True, deadline=None)
def test_a_written_formula_has_the_same_value(text):
    try:
        formula = read(text)
    except InputError:
        assume(False)
    values = {leaf: 0.3 + ord(leaf.name) / 70 for leaf in formula.free_symbols}
    try:
        value = complex(formula.subs(values))
    except (TypeError, ZeroDivisionError):
        assume(False)
    assert complex(read(Writer().text(formula)).subs(values)) == pytest.approx(value, rel=1e-9, nan_ok=True)
