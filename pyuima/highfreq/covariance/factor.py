"""`cce_factor`: covariance matrices of many series, through factors and a regularised remainder."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from pyuima.arrays import Array
from pyuima.display.result import Result
from pyuima.errors import DataError, InputError, choose, quoted, suggestion
from pyuima.highfreq.covariance.cce import METHODS, cce, covariation
from pyuima.highfreq.covariance.regularisers import REGULARISERS, with_inverse
from pyuima.highfreq.covariance.subsampled import seconds_in_unit
from pyuima.highfreq.ticks import Prices, Ticks, moving_ticks
from pyuima.highfreq.tuning import PerPair, PerSeries, positive, tuned
from pyuima.highfreq.windows import Weight
from pyuima.inputs import Matrix, Names, Numbers, Vector
from pyuima.numerics.threads import one_blas_thread
from pyuima.rlang.arguments import as_count, r_function

#: The most factors that are chosen without being asked for.
MOST_FACTORS = 10


@dataclass(frozen=True, repr=False, eq=False)
class FactorCovariation(Result):
    """Covariance and precision matrices in Y = beta X + Z. Without factors, `beta_hat` and `covmat_x` are None."""

    covmat_y: pd.DataFrame
    premat_y: pd.DataFrame
    beta_hat: pd.DataFrame | None
    covmat_x: pd.DataFrame | None
    covmat_z: pd.DataFrame
    premat_z: pd.DataFrame
    #: The covariance of Z before it was regularised.
    sigma_z: pd.DataFrame
    #: The variances of all principal components, if they were asked for.
    pc: pd.Series | None


class Factors(NamedTuple):
    loadings: pd.DataFrame
    covariance: pd.DataFrame
    components: pd.Series | None = None


@r_function(cce)
def cce_factor(
    yuima: Prices,
    method: str = "HY",
    factor: Names | Numbers | None = None,
    PCA: bool = False,
    nfactor: int | str = "interactive",
    regularize: str = "glasso",
    taper: Matrix | None = None,
    group: Vector | Sequence[str] | None = None,
    lambda_: float | str = "bic",
    weight: bool = True,
    nlambda: int = 10,
    ratio: float | None = None,
    N: float | None = None,
    thr_type: str = "soft",
    thr: float | Matrix | None = None,
    tau: float | None = None,
    par_alasso: float = 1,
    par_scad: float = 3.7,
    thr_delta: float = 0.01,
    frequency: int = 300,
    utime: float | None = None,
    **tuning: PerSeries | PerPair | Weight | None,
) -> FactorCovariation:
    """Estimate a large covariance matrix and its inverse in the factor model Y = beta X + Z.

    `cce` gives the covariation of Y and X, and so beta and [Z]. Then [Y] = beta [X] beta' + [Z], with [Z] regularised
    (Ait-Sahalia and Xiu, 2017; Koike, 2020).

    Args:
        yuima: Log prices, in any form that `cce` takes.
        method: The method of `cce`.
        factor: The series that are factors: names, or numbers that count from 1 as in R.
        PCA: Whether to take principal components for the factors.
        nfactor: How many. By default, as many as come before the largest ratio of one eigenvalue to the next.
        regularize: "glasso" (the graphical lasso), "tapering", "thresholding" or "eigen.cleaning".
        taper: Tapering: the matrix by which [Z] is multiplied, entry by entry.
        group: Tapering: a label for each series; covariances between groups become zero. By default each is alone.
        lambda_: Lasso: the penalty, or "aic" or "bic" to choose it.
        weight: Lasso: whether to penalise on the scale of correlations.
        nlambda: Lasso: how many penalties to try.
        ratio: Lasso: the smallest of them over the largest; by default sqrt(log(d) / N).
        N: Lasso and cleaning: the effective sample size; by default it follows from the method's rate.
        thr_type: Thresholding: "hard", "soft", "alasso" or "scad".
        thr: Thresholding: the level, a number or a matrix.
        tau: Thresholding: the level for correlations; by default the least that leaves [Z] positive definite.
        par_alasso: Thresholding: the exponent of "alasso".
        par_scad: Thresholding: the constant of "scad".
        thr_delta: Thresholding: the step in the search for `tau`.
        frequency: As in `cce`.
        utime: As in `cce`.
        **tuning: Other arguments of `cce`.

    Returns:
        The covariance `covmat_y` and its inverse `premat_y`; the same for Z; the loadings `beta_hat` and [X].

    Example:
        >>> set_seed(1)
        >>> returns = rnorm(1000)[:, None] + rnorm(8000).reshape(1000, 8)
        >>> cce_factor(returns.cumsum(axis=0), PCA=True, regularize="thresholding").beta_hat.shape
        (8, 1)
    """
    arguments = locals()
    regulariser = choose(REGULARISERS, regularize, "regularize")
    series = moving_ticks(yuima)
    observed = _factor_names(factor, [ticks.name for ticks in series])
    if PCA and observed:
        raise InputError("Give either factor or PCA=True, not both.")
    size = _effective_size(series, method, frequency, utime) if N is None else positive(N, "N")
    total = covariation(series, {"method": method, "frequency": frequency, "utime": utime, **tuning}).covmat
    loadings, common, components = _principal_factors(total, nfactor) if PCA else _observed_factors(total, observed)
    names, beta = loadings.index, loadings.to_numpy()
    explained = beta @ common.to_numpy() @ beta.T
    residual = total.loc[names, names].to_numpy() - explained
    if (spent := np.diag(residual) <= 1e-12 * np.abs(np.diag(explained))).any():
        raise DataError(f"The factors leave {quoted(names[spent])} no variance: use fewer factors, or psd=True.")
    with one_blas_thread():
        covariance, precision = tuned(regulariser, (residual + residual.T) / 2, arguments | {"N": size})
    # Woodbury's identity.
    weighted = precision @ beta
    inverse = precision - weighted @ np.linalg.solve(np.linalg.inv(common) + beta.T @ weighted, weighted.T)
    covmat_y, premat_y, covmat_z, premat_z, sigma_z = (
        pd.DataFrame(matrix, names, names)
        for matrix in (explained + covariance, inverse, covariance, precision, residual)
    )
    beta_hat, covmat_x = (loadings, common) if len(common) else (None, None)
    return FactorCovariation(covmat_y, premat_y, beta_hat, covmat_x, covmat_z, premat_z, sigma_z, components)


def _factor_names(factor: Names | Numbers | None, names: list[str]) -> list[str]:
    by_label: dict[int | str, str] = {label: name for k, name in enumerate(names) for label in (k + 1, name)}
    given = [] if factor is None else np.ravel(np.array(factor, dtype=object)).tolist()
    for label in given:
        if label not in by_label:
            hint = suggestion(label, names) if isinstance(label, str) else f"Numbers count from 1 to {len(names)}."
            raise InputError(f"factor {label!r} is not a series. {hint}")
    chosen = list(dict.fromkeys(by_label[label] for label in given))
    if len(chosen) == len(names):
        raise InputError("factor names every series, which leaves none to explain.")
    return chosen


def _effective_size(series: Sequence[Ticks], method: str, frequency: int, utime: float | None) -> float:
    exponent = choose(METHODS, method, "method").exponent
    if exponent is None:
        span = max(ticks.end for ticks in series) - min(ticks.start for ticks in series)
        return span * seconds_in_unit(series, utime) / as_count(frequency, "frequency")
    return min(len(ticks.times) for ticks in series) ** exponent


def _observed_factors(total: pd.DataFrame, factors: list[str]) -> Factors:
    common, cross = total.loc[factors, factors], total.drop(index=factors)[factors]
    if not factors:
        return Factors(cross, common)
    inverse = with_inverse(common.to_numpy(), "covariance of the factors")[1]
    return Factors(pd.DataFrame(cross.to_numpy() @ inverse, cross.index, factors), common)


def _principal_factors(total: pd.DataFrame, nfactor: int | str) -> Factors:
    values, vectors = np.linalg.eigh(total)
    values, vectors = values[::-1], vectors[:, ::-1]
    count = _largest_gap(values) if nfactor == "interactive" else as_count(nfactor, "nfactor", least=0)
    if count >= (rank := np.count_nonzero(values > 0)):
        raise InputError(
            f"nfactor must be less than the {rank} principal components that have a variance, not {count}."
        )
    labels = [f"PC{k + 1}" for k in range(len(values))]
    # The sign of an eigenvector is arbitrary: make a market factor's loadings positive.
    loadings = (vectors * np.where(vectors.sum(axis=0) < 0, -1, 1))[:, :count]
    common = pd.DataFrame(np.diag(values[:count]), labels[:count], labels[:count])
    return Factors(pd.DataFrame(loadings, total.index, labels[:count]), common, pd.Series(values, labels))


def _largest_gap(values: Array) -> int:
    """The eigenvalue-ratio estimate of the number of factors (Ahn and Horenstein, 2013)."""
    leading = values[values > 0][: min(MOST_FACTORS, len(values) // 2) + 1]
    return int(np.argmax(leading[:-1] / leading[1:])) + 1 if len(leading) > 1 else 0
