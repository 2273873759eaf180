"""What help, editors and type checkers show of the public names."""

import ast
import inspect
import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

import jedi
import pytest

import pyuima
from pyuima import fitModel, plot
from pyuima.paths.options import SimulationOptions
from pyuima.rlang import generics
from pyuima.studies.results import Bootstrap

ROOT = Path(pyuima.__file__).parents[1]
NAMES = pyuima.__all__
FUNCTIONS = [name for name in NAMES if callable(entry := getattr(pyuima, name)) and not inspect.isclass(entry)]


def definition(name):
    """The function as it is written, in which a named type still has its name."""
    return ast.parse(textwrap.dedent(inspect.getsource(getattr(pyuima, name)))).body[0]


def parameters(name):
    return [node for node in ast.walk(definition(name).args) if isinstance(node, ast.arg)]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_docstring_has_arguments_a_result_and_an_example(name):
    text = ast.get_docstring(definition(name)) or ""
    sections = dict(re.findall(r"^(\w+):\n((?:(?:    .*)?(?:\n|$))+)", text, flags=re.MULTILINE))
    described = re.findall(r"^    \**(\w+):", sections.get("Args", ""), flags=re.MULTILINE)
    assert sorted(described) == sorted(parameter.arg for parameter in parameters(name))
    assert sections.get("Returns", "").strip() or ast.unparse(definition(name).returns) == "None"
    assert re.search(rf"(>>>|\.\.\.) .*\b{name}\(", sections.get("Example", ""))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_signature_has_named_types(name):
    types = {parameter.arg: parameter.annotation for parameter in parameters(name)}
    types["return"] = definition(name).returns
    assert [key for key, kind in types.items() if kind is None or re.search(r"\bAny\b", ast.unparse(kind))] == []


def test_the_reference_lists_every_name_once():
    page = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert sorted(re.findall(r"^\.\. auto(?:function|class|data):: pyuima\.(\w+)$", page, re.MULTILINE)) == sorted(
        NAMES
    )


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("simulate(model, ", {"true_parameter=", "Terminal="}),
        ("predict(fit, ", {"n_ahead="}),
        ("fit.predict(", {"n_ahead="}),
        ("plot(fit, ", {"ax=", "history="}),
        ("qmle(obj, ", {"start=", "joint="}),
        ("predict(fit).", {"table"}),
    ],
)
def test_an_editor_completes_keywords_and_results(typed, offered):
    source = f"from pyuima import *\nfit = qmle(obj)\n{typed}"
    assert offered <= {found.name for found in jedi.Script(source, project=jedi.Project(ROOT)).complete()}


def test_plot_declares_the_arguments_of_its_methods_with_their_defaults():
    declared = inspect.signature(plot).parameters
    shared = [
        parameter
        for method in generics.plot._methods.registry.values()
        for parameter in inspect.signature(method).parameters.values()
        if parameter.name in declared
    ]
    assert {parameter.name for parameter in shared} == set(declared)
    assert [parameter for parameter in shared if parameter.default != declared[parameter.name].default] == []


def test_a_new_type_registers_a_method_with_arguments_of_its_own():
    @dataclass
    class Filtered:
        states: list

    @generics.plot.register(Filtered)
    def draw(x, smoothed=False):
        """The hidden states."""
        return x.states, smoothed

    assert plot(x=Filtered([1]), smoothed=True) == ([1], True)
    assert "plot(x, smoothed=False)``\n\nThe hidden states." in plot.__doc__


def test_a_type_checker_is_told_of_every_keyword_of_simulate():
    _, _, _, *keywords = inspect.signature(pyuima.simulate).parameters.values()
    assert SimulationOptions.__annotations__ == {keyword.name: keyword.annotation for keyword in keywords}


def test_a_fit_has_the_verbs_as_methods(vasicek):
    fit = fitModel("vasicek", vasicek.data)
    assert fit.confint(level=0.9).equals(pyuima.confint(fit, level=0.9))
    assert fit.predict(n_ah=3, seed=1).table.equals(pyuima.predict(fit, n_ahead=3, seed=1).table)
    assert fit.residuals().equals(pyuima.residuals(fit))
    assert fit.simulate(nsim=2, n=5).paths.shape == (2, 6, 1)
    assert len(fit.plot()) == 3
    assert "n_ahead" in inspect.signature(fit.predict).parameters


def test_confint_declares_the_kind_of_interval_that_a_bootstrap_takes_by_default():
    method = generics.confint.dispatch(Bootstrap)
    assert inspect.signature(pyuima.confint).parameters["type"].default == "studentised"
    assert inspect.signature(method).parameters["type"].default == "studentised"
