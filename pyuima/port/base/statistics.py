"""Autocorrelations, tests and other statistics with R's conventions."""

import numpy as np
import pandas as pd
import scipy

from pyuima.port.base.objects import Function, RValue, Vector, flatten
from pyuima.port.base.strings import as_character
from pyuima.port.base.structures import cbind, simplify
from pyuima.port.base.vectors import complete, labelled_like, sort
from pyuima.rlang.random import generator

Test = dict[str, RValue]


def present(x: RValue) -> Vector:
    """The elements that are not NA."""
    return flatten(x)[pd.notna(flatten(x))]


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


def covariance(
    x: RValue, y: RValue = None, use: str = "everything", method: str = "pearson", *, scaled: bool = False
) -> RValue:
    """`cov`, or if scaled `cor`, of the columns of x with those of y."""
    first, second = (pd.DataFrame(cbind(part)).reset_index(drop=True) for part in (x, x if y is None else y))
    both = pd.concat([first, second], axis="columns", ignore_index=True).astype(float)
    both = both.dropna() if use[0] in "cn" else both
    values = (both.corr(method) if scaled else both.cov()).to_numpy(copy=True)
    has_gaps = both.isna().any().to_numpy() & (use[0] != "p")
    values[has_gaps] = values[:, has_gaps] = np.nan
    block = values[: first.shape[1], first.shape[1] :]
    if np.ndim(x) < 2 and np.ndim(y) < 2:
        return block[0, 0]
    return pd.DataFrame(block, first.columns, second.columns) if isinstance(x, pd.DataFrame) else block


def acf(x: RValue, lag_max: float | None = None) -> Vector:
    """The autocorrelations of one series from lag 0, by default up to lag 10 log10(n)."""
    centred = complete(np.reshape(np.asarray(x), len(x))) - np.mean(flatten(x))
    size = len(centred)
    last = min(int(10 * np.log10(size) if lag_max is None else lag_max), size - 1)
    return np.array([centred[lag:] @ centred[: size - lag] for lag in range(last + 1)]) / (centred @ centred)


def tapply(X: RValue, INDEX: RValue, FUN: Function) -> RValue:
    """A function of each group's values."""
    values, groups = flatten(X), flatten(INDEX)
    levels = sort(pd.unique(groups))
    return simplify([FUN(values[groups == level]) for level in levels], as_character(levels))


def table(x: RValue) -> RValue:
    """How often each value occurs."""
    return tapply(x, x, len)


def matches(x: Vector, table: Vector) -> Vector:
    """`match`: the first position of each element in the table, or NaN."""
    places = pd.Series(np.arange(1.0, len(table) + 1), table)
    return places[~places.index.duplicated()].reindex(x).to_numpy()


def mixed_increments(f: Function, measure_type: RValue, intensity: float, n: int, step: float) -> Vector:
    """Increments of Lévy noise whose "CP" components jump together. `f(n, step)` draws n rows of all components."""
    counts, sums = generator().poisson(intensity * step, n), np.zeros((n, len(measure_type)))
    np.add.at(sums, np.repeat(np.arange(n), counts), f(counts.sum() + 1, 1)[1:])
    return np.where(flatten(measure_type) == "CP", sums, f(n, step))


def as_test(result: RValue) -> Test:
    return {"statistic": result.statistic, "p.value": result.pvalue}


def t_test(x: RValue, y: RValue = None, *, mu: float = 0, var_equal: bool = False) -> Test:
    x = present(x) - mu
    result = scipy.stats.ttest_1samp(x, 0) if y is None else scipy.stats.ttest_ind(x, present(y), equal_var=var_equal)
    return as_test(result) | {"parameter": result.df, "conf.int": np.add(result.confidence_interval(), mu)}


def ks_test(x: RValue, y: RValue) -> Test:
    """The two-sided Kolmogorov-Smirnov test against a sample or a distribution function; exact for small samples."""
    x, y = present(x), y if callable(y) else present(y)
    is_exact = len(np.unique(x)) == len(x) < 100 if callable(y) else len(x) * len(y) < 10_000
    result = scipy.stats.kstest(x, y, method="exact" if is_exact else "asymp")
    size = len(x) if callable(y) else len(x) * len(y) / (len(x) + len(y))
    return as_test(result) | ({} if is_exact else {"p.value": scipy.special.kolmogorov(size**0.5 * result.statistic)})


def box_test(x: RValue, lag: int = 1, ljung: bool = False, fitdf: int = 0) -> Test:
    """The Box-Pierce or Ljung-Box test that the first `lag` autocorrelations are zero."""
    squares, size = acf(x, lag)[1:] ** 2, len(x)
    statistic = size * np.sum(squares * ((size + 2) / (size - np.arange(1, lag + 1)) if ljung else 1))
    return {"statistic": statistic, "p.value": scipy.stats.chi2.sf(statistic, lag - fitdf)}
