"""`toLatex` of several fits side by side."""

import math
from collections.abc import Mapping, Sequence

import pandas as pd

from pyuima.display.latex_table import LatexTable, number_cell, parameter_cell, tabular, text_cell
from pyuima.errors import InputError
from pyuima.estimation.fit import Fit
from pyuima.rlang import generics
from pyuima.rlang.arguments import as_count, r_function
from pyuima.selection.likelihoods import require_fit


@generics.toLatex.register(Mapping)
@generics.toLatex.register(list)
@generics.toLatex.register(tuple)
@r_function()
def _fits_latex(object: Mapping[str, Fit] | Sequence[Fit], digits: int = 4) -> LatexTable:
    labelled = object if isinstance(object, Mapping) else {f"({k})": fit for k, fit in enumerate(object, start=1)}
    if not (fits := [require_fit(fit, "toLatex of a list or dict") for fit in labelled.values()]):
        raise InputError("toLatex needs at least one fit.")
    digits, rows = as_count(digits, "digits"), []
    columns = [(fit.fullcoef, pd.Series(fit.errors, fit.names)) for fit in fits]
    for name in dict.fromkeys(name for values, _ in columns for name in values.index):
        rows.append([parameter_cell(name), *(number_cell(values.get(name, math.nan), digits) for values, _ in columns)])
        errors = (
            "(fixed)" if name in values and name not in own else number_cell(own.get(name, math.nan), digits, "({})")
            for values, own in columns
        )
        rows.append(["", *errors])
    logliks = ["" if fit.likelihood is None else f"${fit.loglik:.2f}$" for fit in fits]
    totals = [["Log-likelihood", *logliks], ["Observations", *(f"${fit.nobs}$" for fit in fits)]]
    return tabular([["", *map(text_cell, labelled)]], rows, totals)
