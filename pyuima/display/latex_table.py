"""Tables as LaTeX for a paper. They need no package, and labels are only ever text."""

import math
import numbers
from collections.abc import Collection, Sequence

import pandas as pd
import sympy

from pyuima.display.latex import Latex, formula_latex
from pyuima.display.result import Summary
from pyuima.errors import InputError
from pyuima.rlang import generics
from pyuima.rlang.arguments import as_count, r_function

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "<": "$<$", ">": "$>$", "|": "$|$", "\n": " "}
    # After the \\ that ends a row, these two would be read as its arguments.
    | {"[": "{[}", "*": "{*}"}
)
#: In these columns of a ranking differences matter, not ratios, so they have fixed decimals.
_DECIMALS: dict[object, int] = {"logLik": 2, "AIC": 2, "BIC": 2, "delta": 2, "weight": 3}


class LatexTable(Latex):
    """The source of a table. A notebook shows it as it is, since it typesets mathematics alone."""

    _repr_latex_ = None  # type: ignore[assignment]


def text_cell(label: object) -> str:
    return " ".join(map(text_cell, label)) if isinstance(label, tuple) else str(label).translate(_ESCAPES)


def parameter_cell(name: str) -> str:
    return f"${formula_latex(sympy.Symbol(name))}$"


def number_cell(value: object, digits: int, brackets: str = "{}") -> str:
    """To so many significant digits, but with all those before the point. A missing number is left empty."""
    if not isinstance(value, numbers.Real):
        return text_cell(value)
    if math.isnan(number := float(value)):
        return ""
    if math.isinf(number):
        text = r"-\infty" if number < 0 else r"\infty"
    elif isinstance(value, numbers.Integral) or not number:
        text = str(int(number))
    else:
        mantissa, power = f"{number:.{digits - 1}e}".split("e")
        is_plain = -5 < int(power) < 8
        text = (
            f"{number:.{max(0, digits - 1 - int(power))}f}" if is_plain else rf"{mantissa} \times 10^{{{int(power)}}}"
        )
    return f"${brackets.format(text)}$"


def tabular(*sections: Sequence[Sequence[str]]) -> LatexTable:
    """Sections of rows with a rule between them. The first column is set to the left."""
    lines = [r"\begin{tabular}{l" + "r" * (len(sections[0][0]) - 1) + "}", r"\hline"]
    for rows in filter(None, sections):
        lines += [*(" & ".join(row) + r" \\" for row in rows), r"\hline"]
    return LatexTable("\n".join([*lines, r"\end{tabular}"]))


def frame_latex(table: pd.DataFrame, digits: int, parameters: Collection[str] = ()) -> LatexTable:
    """Rows that are named in `parameters` are labelled by their symbols."""
    digits = as_count(digits, "digits")
    # Outside a ranking, delta is a parameter like any other.
    decimals = _DECIMALS if "logLik" in table.columns else {}

    def cell(column: object, value: object) -> str:
        is_fixed = column in decimals and isinstance(value, float) and math.isfinite(value)
        return f"${value:.{decimals[column]}f}$" if is_fixed else number_cell(value, digits)

    rows = [
        [parameter_cell(label) if label in parameters else text_cell(label), *map(cell, table.columns, values)]
        for label, *values in table.itertuples()
    ]
    return tabular([["", *map(text_cell, table.columns)]], rows)


@generics.toLatex.register(pd.DataFrame)
@r_function()
def _table_latex(object: pd.DataFrame, digits: int = 4) -> LatexTable:
    return frame_latex(object, digits)


@generics.toLatex.register(Summary)
@r_function()
def _summary_latex(object: Summary, digits: int = 4) -> LatexTable:
    tables = {name: part for name, part in object.items() if isinstance(part, pd.DataFrame)}
    if not tables:
        raise InputError("This summary holds no table for toLatex to set.")
    parts = (frame_latex(table, digits, table.index if name == "coef" else ()) for name, table in tables.items())
    return LatexTable("\n\n".join(parts))
