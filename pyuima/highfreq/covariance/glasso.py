"""The graphical lasso, by block coordinate descent (Friedman, Hastie and Tibshirani, 2008).

scikit-learn's solver (1.9) raises "Non SPD result" on 100 stocks with a market factor, whatever its tolerances and
mode, and takes no starting value with which to avoid that.
"""

import functools
import math
from collections.abc import Iterable, Iterator

import numpy as np

from pyuima.arrays import Array
from pyuima.codegen.jit import kernel
from pyuima.codegen.lanes import form_for
from pyuima.errors import ConvergenceWarning, warn

#: For a matrix whose diagonal is about 1.
TOLERANCE = 1e-6
MOST_SWEEPS = 1000


def diagonal_penalty(target: Array) -> float:
    """The least penalty that leaves only the diagonal."""
    return float(np.abs(np.triu(target, 1)).max())


def lasso_path(target: Array, penalties: Iterable[float]) -> Iterator[Array]:
    """For each descending penalty, the P that minimises tr(P target) - log det P + penalty sum_(i != j) |P[i, j]|."""
    fitted, slopes, last = np.diag(np.diag(target)), np.zeros(target.shape), diagonal_penalty(target)
    sweep = form_for(_sweep, 1, 4 * len(target) ** 3)
    for penalty in penalties:
        if penalty < last:
            # A start that is positive definite and within the penalty of the target stays so in every sweep.
            fitted, last = np.ascontiguousarray(target + penalty / last * (fitted - target)), penalty
            if not any(sweep(target, penalty, fitted, slopes) < TOLERANCE for _ in range(MOST_SWEEPS)):
                warn(f"The graphical lasso did not converge in {MOST_SWEEPS} sweeps.", ConvergenceWarning)
        residual_variances = np.diag(fitted) - np.sum(fitted * slopes, axis=1)
        precision = (np.eye(len(target)) - slopes) / residual_variances[:, None]
        yield (precision + precision.T) / 2


@kernel
def _sweep(target: Array, penalty: float, fitted: Array, slopes: Array) -> float:
    """Regress each series on the others by the lasso, updating `slopes` and `fitted`. Returns the largest change."""
    size, change = len(target), 0.0
    for j in range(size):
        explained = np.zeros(size)
        for k in range(size):
            if slopes[j, k] != 0:
                _add(explained, slopes[j, k], fitted, k)
        for _ in range(MOST_SWEEPS):
            largest = 0.0
            for k in range(size):
                partial = target[j, k] - explained[k] + fitted[k, k] * slopes[j, k]
                if slopes[j, k] == 0 and abs(partial) <= penalty:
                    continue
                slope = math.copysign(max(abs(partial) - penalty, 0.0), partial) / fitted[k, k]
                step = slope - slopes[j, k]
                if k != j and step != 0:
                    slopes[j, k], largest = slope, max(largest, abs(step))
                    _add(explained, step, fitted, k)
            if largest < TOLERANCE:
                break
        for k in range(size):
            if k != j:
                change = max(change, abs(explained[k] - fitted[j, k]))
                fitted[j, k] = fitted[k, j] = explained[k]
    return change


@functools.partial(kernel, forceinline=True, _nrt=False, fastmath={"contract"})
def _add(total: Array, weight: float, matrix: Array, row: int) -> None:
    for k in range(len(total)):
        total[k] += weight * matrix[row, k]
