"""Rolling windows, autocorrelations and other statistics with R's conventions."""

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from pyuima.port.base.conditions import NotAsInRError
from pyuima.port.base.strings import as_character
from pyuima.port.base.vectors import Function, RValue, Vector, complete, flatten, labelled_like


def rollapply(x: RValue, width: int, function: Function, align: str = "center") -> RValue:
    """A function of each full window, at the time of the window's first, middle or last value."""
    values = np.array([function(window) for window in sliding_window_view(np.asarray(x), width)])
    first = {"l": 0, "c": (width - 1) // 2, "r": width - 1}[align[0]]
    return pd.Series(values, x.index[first : first + len(values)]) if isinstance(x, pd.Series) else values


def apply_across(x: Vector, margins: RValue, function: Function) -> Vector:
    """`apply` of an array of three dimensions, over two of them."""
    return np.apply_along_axis(function, 2, np.moveaxis(x, np.subtract(margins, 1), (0, 1)))


def scale(x: RValue) -> RValue:
    """Each column of a matrix with mean 0 and standard deviation 1."""
    values = np.asarray(x, dtype=float)
    return labelled_like(x, (values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0, ddof=1))


def eigenvalues(x: RValue) -> Vector:
    """In decreasing order for a symmetric matrix, and otherwise by decreasing modulus."""
    if np.allclose(x, np.transpose(x), rtol=1e-14, atol=0):
        return np.linalg.eigvalsh(x)[::-1]
    values = np.linalg.eigvals(x)
    return values[np.argsort(-abs(values), kind="stable")]


def acf(x: RValue, lag_max: float | None = None) -> Vector:
    """The autocorrelations of one series from lag 0, by default up to lag 10 log10(n)."""
    centred = complete(flatten(x)) - np.mean(flatten(x))
    size = len(centred)
    last = min(int(10 * np.log10(size) if lag_max is None else lag_max), size - 1)
    return np.array([centred[lag:] @ centred[: size - lag] for lag in range(last + 1)]) / (centred @ centred)


def least_squares(y: RValue, x: RValue, name: str) -> dict[str, RValue]:
    """`lm(y ~ x)` for one vector, whose text in the formula is `name`."""
    if np.ndim(x) != 1 or np.ndim(y) != 1:
        raise NotAsInRError("Only a regression of one vector on another is translated.")
    x, y = (complete(np.asarray(values, dtype=float)) for values in (x, y))
    line = np.polynomial.Polynomial.fit(x, y, 1)
    return {"coefficients": pd.Series([line(0), line.deriv()(0)], ["(Intercept)", name]), "residuals": y - line(x)}


def tapply(x: Vector, groups: Vector, function: Function) -> pd.Series:
    """A function of each group's values. Groups that are text are sorted alphabetically, as in most locales."""
    levels = sorted(
        pd.Series(groups).dropna().unique(), key=lambda g: (g.lower(), g.swapcase()) if isinstance(g, str) else g
    )
    return pd.Series([function(x[groups == level]) for level in levels], as_character(np.array(levels)))


def as_test(result: RValue) -> dict[str, float]:
    return {"statistic": result.statistic, "p.value": result.pvalue}


def box_test(x: Vector, lag: int, ljung: bool = False) -> dict[str, float]:
    """The Box-Pierce or Ljung-Box test that the first `lag` autocorrelations are zero."""
    from scipy.stats import chi2

    squares, size = acf(x, lag)[1:] ** 2, len(x)
    statistic = size * np.sum(squares * ((size + 2) / (size - np.arange(1, lag + 1)) if ljung else 1))
    return {"statistic": statistic, "p.value": chi2.sf(statistic, lag)}


def expand_grid(**columns: RValue) -> pd.DataFrame:
    """Every combination of the values, with the first column varying fastest."""
    grids = np.meshgrid(*columns.values(), indexing="ij")
    return pd.DataFrame({name: flatten(grid) for name, grid in zip(columns, grids, strict=True)})
