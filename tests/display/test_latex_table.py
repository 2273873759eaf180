import numpy as np
import pandas as pd
import pytest

import pyuima as yu
from pyuima.display.latex_table import number_cell
from pyuima.errors import InputError


@pytest.fixture(scope="module")
def fits():
    data = yu.simulate(yu.setModel("-2*x", "0.5"), seed=1, Terminal=100, n=2000, method="exact").data
    return {"OU": yu.fitModel("ou", data), "level & 50%": yu.fitModel("vasicek", data, fixed={"sigma": 0.5})}


def rows(latex):
    return [line.removesuffix(r" \\").split(" & ") for line in latex.splitlines() if line.endswith(r"\\")]


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        (0.5, "$0.500$"),
        (-12345.6, "$-12346$"),
        (9.996, "$10.0$"),
        (2e-9, r"$2.00 \times 10^{-9}$"),
        (7, "$7$"),
        (np.nan, ""),
    ],
)
def test_numbers_keep_their_digits(value, cell):
    assert number_cell(value, 3) == cell


def test_a_summary_is_its_table_of_estimates(fits):
    header, _, kappa = rows(yu.toLatex(fits["OU"].summary(), digits=3))
    assert header == ["", "Estimate", "Std. Error"]
    assert kappa[:2] == [r"$\kappa$", f"${fits['OU'].coef['kappa']:.2f}$"]


def test_a_ranking_keeps_the_decimals_of_its_criteria(fits):
    header, *lines = rows(yu.toLatex(ranking := yu.compare(fits)))
    assert [line[header.index("AIC")] for line in lines] == [f"${value:.2f}$" for value in ranking["AIC"]]


def test_fits_go_side_by_side(fits):
    table = rows(yu.toLatex(fits))
    assert table[0] == ["", "OU", r"level \& 50\%"]
    assert [table[1][2], table[2][2], table[5][:2]] == ["$0.5000$", "(fixed)", [r"$\mu$", ""]]
    assert table[-1] == ["Observations", "$2000$", "$2000$"]
    with pytest.raises(InputError, match="takes fits"):
        yu.toLatex([1])


def test_labels_stay_text():
    table = pd.DataFrame({r"\input{x}": ["a_b"]}, ["[1]"])
    assert rows(yu.toLatex(table)) == [["", r"\textbackslash{}input\{x\}"], ["{[}1]", r"a\_b"]]


def test_a_parameter_called_delta_keeps_its_digits():
    assert rows(yu.toLatex(pd.DataFrame({"delta": [0.001234]}, ["a"])))[1] == ["a", "$0.001234$"]


def test_a_missing_criterion_is_left_empty():
    assert rows(yu.toLatex(pd.DataFrame({"logLik": [np.nan], "AIC": [3.0]}, ["a"])))[1] == ["a", "", "$3.00$"]
