"""Tests that a series is independent normal noise."""

import math
from collections.abc import Mapping

import mpmath
import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.display.result import Summary
from pyuima.display.text import paragraphs, table_text

MOST_LAGS, PLOTTED_LAGS, SIGNIFICANCE = 10, 20, 0.05
#: Each test, and what its rejection says.
FINDINGS = {
    "normality (Jarque-Bera)": "their shape is not the model's (heavy tails, skew or jumps)",
    "autocorrelation (Ljung-Box)": "they are correlated (the drift misses something)",
    "autocorrelation of squares": "their size comes in spells (the volatility changes)",
}


def autocorrelations(values: Array, lags: int) -> Array:
    """At the lags 1 to `lags`."""
    centred = values - values.mean()
    products = np.array([np.einsum("i,i", centred[lag:], centred[: len(values) - lag]) for lag in range(lags + 1)])
    return products[1:] / (products[0] or 1.0)


def jarque_bera(values: Array) -> float:
    scaled = (values - values.mean()) / (values.std() or 1.0)
    squares = scaled**2
    return float(len(values) * (np.mean(squares * scaled) ** 2 / 6 + (np.mean(squares**2) - 3) ** 2 / 24))


def tested_lags(count: int) -> int:
    return max(1, min(MOST_LAGS, count // 5))


def ljung_box(values: Array, lags: int) -> float:
    n = len(values)
    return float(n * (n + 2) * (autocorrelations(values, lags) ** 2 / (n - np.arange(1, lags + 1))).sum())


def reading_error_p_value(residuals: Array, states: Array) -> float:
    """The one-sided score test for errors in the readings, which make neighbouring residuals anticorrelated.

    A fitted drift absorbs what the `states` (equation, step) at the steps' starts explain of the residual before. So
    that part is taken out first, as in Durbin's test.
    """
    centred = states - states.mean(axis=1, keepdims=True)
    scaled = centred / (np.sqrt(np.mean(centred**2, axis=1, keepdims=True)) + 1e-300)
    basis, before = np.vstack([np.ones(len(residuals)), scaled, scaled**2]), np.append(0, residuals[:-1])
    products = residuals * (before - np.linalg.lstsq(basis @ basis.T, basis @ before)[0] @ basis)
    return math.erfc(-products.sum() / (math.sqrt(2) * np.linalg.norm(products) or 1.0)) / 2


def noise_tests(residuals: Array, normal_scores: Array) -> pd.DataFrame:
    residuals, normal_scores = (values[~np.isnan(values)] for values in (residuals, normal_scores))
    lags = tested_lags(len(residuals))
    statistics = [jarque_bera(normal_scores), ljung_box(residuals, lags), ljung_box(residuals**2, lags)]
    degrees = [2, lags, lags]
    # sympy has loaded mpmath, and importing SciPy for these tails would take longer than most fits.
    tails = [mpmath.gammainc(df / 2, x / 2, regularized=True).real for df, x in zip(degrees, statistics, strict=True)]
    return pd.DataFrame({"statistic": statistics, "df": degrees, "p_value": np.array(tails, float)}, [*FINDINGS])


def by_series(tests: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """One table. If there are several series, each row bears the name of its own."""
    return pd.concat(own.add_prefix(f"{name}: ", axis=0) if len(tests) > 1 else own for name, own in tests.items())


def verdict(tests: pd.DataFrame, meanings: Mapping[str, str] = FINDINGS) -> str:
    """The findings in words."""
    rejected = tests.index[tests["p_value"] < SIGNIFICANCE]
    findings = [f"\n  {finding}" for name, finding in meanings.items() if rejected.str.endswith(name).any()]
    if findings:
        return f"At the {SIGNIFICANCE:.0%} level the residuals speak against the model:{''.join(findings)}"
    return f"No test rejects the model at the {SIGNIFICANCE:.0%} level."


def checks_summary(heading: str, moments: pd.DataFrame, tests: pd.DataFrame, findings: str) -> Summary:
    text = paragraphs([heading, table_text(moments.round(4), 4)], table_text(tests, 4), findings)
    return Summary(text, moments=moments, tests=tests)
