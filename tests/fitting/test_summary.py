import code
import subprocess
import sys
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
    assert f"{result}\n" == SAVED


def test_a_repl_prints_it_once(fit, capsys):
    console = code.InteractiveConsole({"summary": summary, "fit": fit})
    for line, shown in [("summary(fit)", SAVED), ("1 + 1", "2\n"), ("fit.summary()", SAVED)]:
        console.push(line)
        assert capsys.readouterr().out == shown
    console.runsource("for each in (fit, fit): summary(each)\n")
    assert capsys.readouterr().out == 2 * SAVED


def test_a_notebook_shows_it_once_wherever_it_stands_in_a_cell():
    cells = ["summary(fit)", "summary(fit)\nx = 1", "s = summary(fit)", "s", "fit.summary()"]
    script = f"""
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
shell.run_cell("from pyuima import *; fit = qmle(setYuima(setData([0, 1, 0, 1]), setModel(diffusion='s')))")
for cell in {cells}:
    shell.run_cell(cell)
    print("END")
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert [cell.count("Std. Error") for cell in output.split("END")[:-1]] == [1] * len(cells)


def test_without_source_the_call_is_described(fit):
    described = eval("qmle(y, fixed=dict(beta=1), joint=True)", {"qmle": qmle, "y": fit.problem.yuima})
    assert str(described.call) == "qmle(yuima = yuima, fixed = fixed, joint = TRUE)"
    assert "Fixed: beta = 1" in repr(described)


def test_printing_or_formatting_the_method_shows_it_once(fit, capsys):
    print(fit.summary(), end="\n")
    assert capsys.readouterr().out == SAVED
    print(f"{fit.summary()}")
    assert capsys.readouterr().out == SAVED
