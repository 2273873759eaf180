import code
from pathlib import Path

import pytest

from pyuima import qmle, setModel, setSampling, simulate, summary

SAVED = (Path(__file__).parent / "summaries" / "tutorial.txt").read_text()


@pytest.fixture(scope="module")
def fit():
    n = 10000
    model, sampling = setModel("-alpha1*(x-alpha2)", "beta"), setSampling(Terminal=5 * n ** (1 / 3), n=n)
    obj = simulate(model, seed=127, xinit=1, true_parameter={"alpha1": 3, "alpha2": 1, "beta": 0.3}, sampling=sampling)
    start = {"alpha1": 2, "alpha2": 1.3, "beta": 1.6}
    lower, upper = {"alpha1": 0.1, "alpha2": 0.5, "beta": 0.1}, {"alpha1": 5, "alpha2": 2, "beta": 2.5}
    return qmle(obj, start, rcpp=True, lower=lower, upper=upper, joint=True)


def test_a_script_prints_the_tutorials_table_once(fit, capsys):
    result = summary(fit)
    assert capsys.readouterr().out == SAVED
    assert result.coef.loc["alpha1", "Estimate"] == pytest.approx(3.046452)
    print(summary(fit))
    assert capsys.readouterr().out == SAVED


def test_a_repl_prints_it_once(fit, capsys):
    code.InteractiveConsole({"summary": summary, "fit": fit}).push("summary(fit)")
    assert capsys.readouterr().out == SAVED


def test_without_source_the_call_is_described(fit):
    described = eval("qmle(y, fixed=dict(beta=1), joint=True)", {"qmle": qmle, "y": fit.problem.yuima})
    assert str(described.call) == "qmle(yuima = yuima, fixed = fixed, joint = TRUE)"
    assert "Fixed: beta = 1" in repr(described)


def test_printing_or_formatting_it_shows_it_once(fit, capsys):
    print(summary(fit), end="\n")
    assert capsys.readouterr().out == SAVED
    print(f"{summary(fit)}")
    assert capsys.readouterr().out == SAVED
