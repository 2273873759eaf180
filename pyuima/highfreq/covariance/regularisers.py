"""Ways to make a large, poorly estimated covariance matrix invertible."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from pyuima.arrays import Array
from pyuima.display.progress import progress_bar
from pyuima.errors import DataError, InputError, choose
from pyuima.highfreq.covariance.glasso import diagonal_penalty, lasso_path
from pyuima.highfreq.pairs import absolute, spectral
from pyuima.highfreq.tuning import as_numbers, positive
from pyuima.inputs import Matrix, Vector
from pyuima.rlang.arguments import as_count

#: A covariance matrix and its inverse.
Regularised = tuple[Array, Array]

#: The price of one more entry in the precision matrix, given the sample size.
CRITERIA: dict[str, Callable[[float], float]] = {"aic": lambda size: 2, "bic": math.log}
#: Each step in the search for a threshold costs a decomposition.
LEAST_STEP = 1e-4


def _scales(covariance: Array) -> Array:
    deviations = np.sqrt(np.diag(covariance))
    return np.outer(deviations, deviations)


def _is_positive_definite(covariance: Array) -> bool:
    return bool(np.linalg.eigvalsh(covariance / _scales(covariance))[0] > 1e-12)


def with_inverse(covariance: Array, description: str) -> Regularised:
    scales = _scales(covariance)
    if np.linalg.matrix_rank(covariance / scales, hermitian=True) < len(covariance):
        raise DataError(f"The {description} is singular, so it has no inverse.")
    return covariance, np.linalg.inv(covariance / scales) / scales


def graphical_lasso(
    covariance: Array, lambda_: float | str, weight: bool, nlambda: int, ratio: float | None, N: float
) -> Regularised:
    """Penalise the off-diagonal entries of the inverse; weighted, those of the inverse correlation (Koike, 2020)."""
    # The solver's tolerances are absolute, so the unweighted problem is brought to unit size as well.
    unit = 1.0 if weight else np.diag(covariance).mean()
    scales = _scales(covariance) if weight else unit
    target = covariance / scales
    if np.linalg.eigvalsh(target)[0] < 0:
        target = absolute(target)
    if isinstance(lambda_, str):
        precision = _best_lasso(target, choose(CRITERIA, lambda_, "lambda_")(N), nlambda, ratio, N)
    else:
        (precision,) = lasso_path(target, [positive(lambda_, "lambda_") / unit])
    return np.linalg.inv(precision) * scales, precision / scales


def _best_lasso(target: Array, price: float, nlambda: int, ratio: float | None, size: float) -> Array:
    span = math.sqrt(math.log(max(len(target), 2)) / size) if ratio is None else positive(ratio, "ratio")
    # A single penalty is the smallest, since the largest leaves only the diagonal.
    penalties = diagonal_penalty(target) * np.geomspace(span, 1, as_count(nlambda, "nlambda"))[::-1]
    with progress_bar(len(penalties), "penalties") as bar:

        def criterion(precision: Array) -> float:
            bar.update()
            misfit = np.sum(precision * target) - np.linalg.slogdet(precision).logabsdet
            return size * misfit + price * np.count_nonzero(np.triu(precision))

        return min(lasso_path(target, penalties), key=criterion)


def tapering(covariance: Array, taper: Matrix | None, group: Vector | Sequence[str] | None) -> Regularised:
    """Multiply entry by entry with `taper`, which by default keeps the entries within a group."""
    groups = np.arange(len(covariance)) if group is None else np.ravel(group)
    weights = groups[:, None] == groups if taper is None else as_numbers(taper, "taper")
    if weights.shape != covariance.shape:
        argument = "group needs an entry" if taper is None else "taper needs a row and a column"
        raise InputError(f"{argument} for each of the {len(covariance)} series that are not factors.")
    return with_inverse(covariance * weights, "tapered residual covariance")


def _soft(sizes: Array, levels: Array) -> Array:
    return np.maximum(sizes - levels, 0)


def _adaptive(sizes: Array, levels: Array, power: float) -> Array:
    ratios = np.divide(levels, sizes, out=np.ones_like(sizes), where=sizes > levels)
    return sizes * (1 - ratios ** (power + 1))


def _scad(sizes: Array, levels: Array, a: float) -> Array:
    return np.clip(((a - 1) * sizes - a * levels) / (a - 2), _soft(sizes, levels), sizes)


def thresholding(
    covariance: Array,
    thr_type: str,
    thr: float | Matrix | None,
    tau: float | None,
    par_alasso: float,
    par_scad: float,
    thr_delta: float,
) -> Regularised:
    """Shrink small off-diagonal entries to zero (Dai, Lu and Xiu, 2019)."""
    if positive(par_scad, "par_scad") <= 2:
        raise InputError(f"par_scad must be above 2, not {par_scad!r}.")
    rules: dict[str, Callable[[Array, Array], Array]] = {
        "hard": lambda sizes, levels: sizes * (sizes > levels),
        "soft": _soft,
        "alasso": lambda sizes, levels: _adaptive(sizes, levels, positive(par_alasso, "par_alasso", or_zero=True)),
        "scad": lambda sizes, levels: _scad(sizes, levels, par_scad),
    }
    rule, scales = choose(rules, thr_type, "thr_type"), _scales(covariance)

    def shrunk(levels: Array) -> Array:
        matrix = np.sign(covariance) * rule(np.abs(covariance), levels)
        np.fill_diagonal(matrix, np.diag(covariance))
        return matrix

    if thr is not None:
        levels = as_numbers(thr, "thr")
        if levels.shape not in ((), covariance.shape) or (levels < 0).any():
            raise InputError(f"thr must be a number or a matrix of shape {covariance.shape}, and not negative.")
    elif tau is not None:
        levels = positive(tau, "tau", or_zero=True) * scales
    else:
        if (step := positive(thr_delta, "thr_delta")) < LEAST_STEP:
            raise InputError(f"thr_delta must be at least {LEAST_STEP:g}, not {thr_delta!r}.")
        # The last of these leaves only the diagonal, so the search always ends.
        shares = np.arange(0, np.abs(covariance / scales).max() + step, step)
        levels = scales * next(share for share in shares if _is_positive_definite(shrunk(share * scales)))
    return with_inverse(shrunk(levels), "thresholded residual covariance")


def eigenvalue_cleaning(covariance: Array, N: float) -> Regularised:
    """Level the correlation's eigenvalues that noise alone could explain (Hautsch, Kyj and Oomen, 2012)."""

    def cleaned(values: Array) -> Array:
        share = len(values) / N
        noise = values <= (1 - values.max() / len(values)) * (1 + math.sqrt(share)) ** 2
        noise |= values <= 0
        return np.where(noise, np.maximum(values[noise], 0).sum() / max(noise.sum(), 1), values)

    scales = _scales(covariance)
    return with_inverse(spectral(cleaned, covariance / scales) * scales, "cleaned residual covariance")


#: Each takes the residual covariance and, by name, those of `cce_factor`'s arguments that tune it.
REGULARISERS: dict[str, Callable[..., Regularised]] = {
    "glasso": graphical_lasso,
    "tapering": tapering,
    "thresholding": thresholding,
    "eigen.cleaning": eigenvalue_cleaning,
    "eigen_cleaning": eigenvalue_cleaning,
}
