"""Work for each pair of series, spread over threads, and the matrices that hold its results."""

import itertools
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pyuima.arrays import Array
from pyuima.display.progress import progress_bar
from pyuima.highfreq.ticks import Ticks
from pyuima.numerics.threads import cores, one_blas_thread, thread_map

Item = TypeVar("Item")
Result = TypeVar("Result")

#: The steps that pay for starting threads: about a twentieth of a second.
THREADED_STEPS = 4_000_000


def spread(work: Callable[[Item], Result], items: Sequence[Item], steps: float, label: str) -> list[Result]:
    """`work` of each item, in order. An item costs about `steps` steps, a step being the merging of one tick."""
    if len(items) * steps < THREADED_STEPS:
        return [work(item) for item in items]
    with progress_bar(len(items), label) as bar, one_blas_thread():

        def counted(item: Item) -> Result:
            result = work(item)
            bar.update()
            return result

        # On short arrays NumPy seldom releases the interpreter's lock. The cap on threads bounds memory.
        return thread_map(counted, items, min(cores(), 8) if steps > 20_000 else 1)


def pairs(count: int) -> list[tuple[int, int]]:
    """(0, 1), (0, 2), ..., (1, 2), ...: the order in which results list pairs."""
    return list(itertools.combinations(range(count), 2))


def mirrored(upper: ArrayLike, diagonal: ArrayLike, lower: ArrayLike | None = None) -> Array:
    """The matrix with a value for each of `pairs` above its diagonal; below it, the same unless `lower` is given."""
    matrix = np.diag(np.asarray(diagonal, dtype=float))
    rows, columns = np.triu_indices(len(matrix), 1)
    matrix[rows, columns] = upper
    matrix[columns, rows] = upper if lower is None else lower
    return matrix


def pair_steps(series: Sequence[Ticks]) -> float:
    """The number of ticks in a typical pair."""
    return 2 * sum(len(ticks.times) for ticks in series) / len(series)


def pairwise(entry: Callable[[int, int], float], count: int, steps: float) -> Array:
    """The symmetric matrix of `entry(i, j)`, each of which costs about `steps`."""
    values = spread(
        lambda pair: entry(*pair), [*zip(range(count), range(count), strict=True), *pairs(count)], steps, "pairs"
    )
    return mirrored(values[count:], values[:count])


def spectral(function: Callable[[Array], Array], matrices: Array) -> Array:
    """Symmetric matrices with `function` applied to their eigenvalues."""
    values, vectors = np.linalg.eigh(matrices)
    result = (vectors * function(values)[..., None, :]) @ vectors.mT
    return (result + result.mT) / 2


def absolute(matrices: Array) -> Array:
    """(C C)^(1/2), which is positive semi-definite and equals C if C already is."""
    return spectral(np.abs, matrices)


def correlation(covariance: Array) -> Array:
    """Correlations; NaN for a series whose estimated variance is not positive."""
    variances = np.diag(covariance)
    scale = np.sqrt(np.where(variances > 0, variances, np.nan))
    matrix = covariance / np.outer(scale, scale)
    np.fill_diagonal(matrix, scale / scale)
    return matrix


def labelled(matrix: Array, series: Sequence[Ticks]) -> pd.DataFrame:
    names = pd.Index([ticks.name for ticks in series])
    return pd.DataFrame(matrix, names, names)
